import { keyOf, Space } from "./keys.js";

export const KINDS = [
  "function",
  "prototype",
  "class",
  "enum",
  "enumerator",
  "alias",
  "variable",
  "macro",
  "namespace",
  "include",
  "condition",
  "lambda",
] as const;

export type DefinitionKind = (typeof KINDS)[number];

/** A row is numbers only, mostly offsets into the file, so that the index stores no code. */
export const Column = {
  kind: 0,
  nameStart: 1,
  nameEnd: 2,
  start: 3,
  /** The opening brace, or -1. */
  body: 4,
  end: 5,
  /** The enclosing class, enum or namespace. For an `#else` or `#elif`, the arm before it. */
  parent: 6,
  /** The `A` of `A::f`. */
  qualifierStart: 7,
  qualifierEnd: 8,
  /** The `#if` arm that holds the row. */
  condition: 9,
  /** 1 for a private or protected member. */
  hidden: 10,
} as const;

export const ROW_WIDTH = 11;

/** The row of a key that only says that the file mentions a name. */
export const NO_ROW = -1;

export interface Outline {
  rows: Int32Array;
  /** Pairs of key and row. */
  keys: Int32Array;
  /** What its `#include` lines name, each after its opening `"` or `<`. A search through headers then reads none. */
  includes: string[];
}

const SEEN_SLOTS = 1 << 14;
const seenKey = new Int32Array(SEEN_SLOTS);
const seenIn = new Int32Array(SEEN_SLOTS);
let fileSerial = 0;

const KIND_NUMBERS = new Map(KINDS.map((kind, number) => [kind, number]));

/** Every builder writes here, as only one is at work at a time. */
let rows: Int32Array = new Int32Array(1 << 14);
let keys: Int32Array = new Int32Array(1 << 14);

export function doubled(words: Int32Array): Int32Array {
  const larger = new Int32Array(2 * words.length);
  larger.set(words);
  return larger;
}

export class OutlineBuilder {
  readonly includes: string[] = [];
  private rowCount = 0;
  private keyWords = 0;
  private readonly serial = ++fileSerial;

  add(
    kind: DefinitionKind,
    nameStart: number,
    nameEnd: number,
    start: number,
    end: number,
    parent: number,
    condition: number,
  ): number {
    const row = this.rowCount++;
    const at = row * ROW_WIDTH;
    if (at + ROW_WIDTH > rows.length) rows = doubled(rows);
    rows[at + Column.kind] = KIND_NUMBERS.get(kind) as number;
    rows[at + Column.nameStart] = nameStart;
    rows[at + Column.nameEnd] = nameEnd;
    rows[at + Column.start] = start;
    rows[at + Column.body] = -1;
    rows[at + Column.end] = end;
    rows[at + Column.parent] = parent;
    rows[at + Column.condition] = condition;
    rows[at + Column.qualifierStart] = rows[at + Column.qualifierEnd] = rows[at + Column.hidden] = 0;
    return row;
  }

  set(row: number, column: number, value: number): void {
    rows[row * ROW_WIDTH + column] = value;
  }

  register(space: number, nameHash: number, row: number): void {
    this.addKey(keyOf(space, nameHash), row);
  }

  /** Most repeats are dropped by a small direct-mapped table; one that slips through is harmless. */
  mention(space: typeof Space.call | typeof Space.fieldUse, nameHash: number): void {
    const key = keyOf(space, nameHash);
    const slot = key & (SEEN_SLOTS - 1);
    if (seenKey[slot] === key && seenIn[slot] === this.serial) return;
    seenKey[slot] = key;
    seenIn[slot] = this.serial;
    this.addKey(key, NO_ROW);
  }

  finish(): Outline {
    return {
      rows: rows.slice(0, this.rowCount * ROW_WIDTH),
      keys: keys.slice(0, this.keyWords),
      includes: this.includes,
    };
  }

  private addKey(key: number, row: number): void {
    if (this.keyWords === keys.length) keys = doubled(keys);
    keys[this.keyWords++] = key;
    keys[this.keyWords++] = row;
  }
}
