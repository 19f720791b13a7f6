export function doubled(words: Int32Array): Int32Array {
  const larger = new Int32Array(2 * words.length);
  larger.set(words);
  return larger;
}

/** Numbers in an array that grows. */
export class List {
  words: Int32Array = new Int32Array(1 << 10);
  length: number = 0;

  /** Returns the place of `count` more words. */
  extend(count: number): number {
    if (this.length + count > this.words.length) this.words = doubled(this.words);
    this.length += count;
    return this.length - count;
  }

  add(word: number): void {
    const at = this.extend(1);
    this.words[at] = word;
  }

  addPair(first: number, second: number): void {
    const at = this.extend(2);
    this.words[at] = first;
    this.words[at + 1] = second;
  }
}
