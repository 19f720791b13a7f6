import type { Value } from "./value.js";

/** Room for the places that the copies of a table will add. */
const SLOTS_PER_KEY = 8;

/**
 * Where a key may lie in a large `Table`. A table and all its copies share one, so copying costs nothing: it lists every
 * place that any of them has given to a key, and each checks what it finds against its own keys.
 */
export class PlaceIndex {
  /** Open addressing. A slot holds a place plus one, or zero. */
  private readonly slots: Int32Array;
  private readonly shift: number;
  private used = 0;

  constructor(keys: readonly (Value | undefined)[]) {
    this.shift = Math.clz32(keys.length * SLOTS_PER_KEY);
    this.slots = new Int32Array(2 ** (32 - this.shift));
    keys.forEach((key, place) => key && this.add(key, place));
  }

  find(key: Value, keys: readonly (Value | undefined)[]): number {
    const { slots } = this;
    for (let at = this.slotOf(key); slots[at] !== 0; at = (at + 1) & (slots.length - 1)) {
      const place = (slots[at] as number) - 1;
      if (place < keys.length && keys[place] === key) return place;
    }
    return -1;
  }

  /** False if it is full, and the table needs one of its own. */
  add(key: Value, place: number): boolean {
    const { slots } = this;
    let at = this.slotOf(key);
    for (; slots[at] !== 0; at = (at + 1) & (slots.length - 1)) if (slots[at] === place + 1) return true;
    if (++this.used > slots.length / 2) return false;
    slots[at] = place + 1;
    return true;
  }

  private slotOf({ id }: Value): number {
    return Math.imul(id, 0x9e3779b1) >>> this.shift;
  }
}
