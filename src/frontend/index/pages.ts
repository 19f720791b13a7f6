/** A segment's file: its words, then a checksum for each page of them. Damage is found without reading all of it. */
import { readvSync, writeFileSync } from "node:fs";
import type { Words } from "./segment.js";

const PAGE_SHIFT = 10;
const PAGE_WORDS = 1 << PAGE_SHIFT;

function checksum(words: Int32Array, page: number): number {
  let hash = page + 1;
  const end = Math.min(words.length, (page + 1) << PAGE_SHIFT);
  for (let at = page << PAGE_SHIFT; at < end; at++)
    hash = Math.imul(hash ^ (hash >>> 13) ^ (words[at] as number), 0x01000193);
  return hash;
}

export function writePages(descriptor: number, words: Int32Array): void {
  const checksums = new Int32Array(Math.ceil(words.length / PAGE_WORDS)).map((_, page) => checksum(words, page));
  writeFileSync(descriptor, words);
  writeFileSync(descriptor, checksums);
}

/** Reads and checks each page when it is first needed. */
export class PagedWords implements Words {
  /** As long as the segment, but memory that is never written costs nothing. */
  private readonly words: Int32Array;
  private readonly checksums: Int32Array;
  private readonly isLoaded: Uint8Array;

  constructor(
    private readonly descriptor: number,
    fileBytes: number,
    private readonly onDamage: () => never,
  ) {
    const fileWords = Math.floor(fileBytes / 4);
    const pages = Math.ceil(fileWords / (PAGE_WORDS + 1));
    this.words = new Int32Array(fileWords - pages);
    this.checksums = new Int32Array(pages);
    this.isLoaded = new Uint8Array(pages);
    this.read(this.checksums, this.words.byteLength);
  }

  at(offset: number): number | undefined {
    if (!this.isLoaded[offset >> PAGE_SHIFT]) this.load(offset >> PAGE_SHIFT);
    return this.words[offset];
  }

  subarray(start: number, end: number): Int32Array {
    for (let page = start >> PAGE_SHIFT; page << PAGE_SHIFT < end; page++) if (!this.isLoaded[page]) this.load(page);
    return this.words.subarray(start, end);
  }

  private load(page: number): void {
    const into = this.words.subarray(page << PAGE_SHIFT, (page + 1) << PAGE_SHIFT);
    this.read(into, into.byteOffset);
    if (checksum(this.words, page) !== this.checksums[page]) this.onDamage();
    this.isLoaded[page] = 1;
  }

  private read(into: Int32Array, position: number): void {
    try {
      // Unlike `readSync`, this spends next to nothing on its arguments.
      readvSync(this.descriptor, [into], position);
    } catch {
      this.onDamage();
    }
  }
}
