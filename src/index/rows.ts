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
export const enum Column {
  kind = 0,
  nameStart = 1,
  nameEnd = 2,
  start = 3,
  /** The opening brace, or -1. */
  body = 4,
  end = 5,
  /** The enclosing class, enum or namespace. For an `#else` or `#elif`, the arm before it. */
  parent = 6,
  /** The `A` of `A::f`. */
  qualifierStart = 7,
  qualifierEnd = 8,
  /** The `#if` arm that holds the row. */
  condition = 9,
  /** 1 for a private or protected member. */
  hidden = 10,
}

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

const CHUNK_WORDS = 1 << 16;

/**
 * Every builder writes here, after the one before it, as only one is at work at a time. An array for each file would
 * cost more to make than to fill.
 */
class Chunk {
  words = new Int32Array(0);
  /** The current builder's words lie from `start` to `end`. */
  start = 0;
  end = 0;

  /** Returns the place of `count` more words. */
  extend(count: number): number {
    if (this.end + count > this.words.length) this.renew();
    return (this.end += count) - count;
  }

  take(): Int32Array {
    return this.words.subarray(this.start, (this.start = this.end));
  }

  private renew(): void {
    const begun = this.words.subarray(this.start, this.end);
    this.words = new Int32Array(CHUNK_WORDS + 2 * begun.length);
    this.words.set(begun);
    this.start = 0;
    this.end = begun.length;
  }
}

const rowChunk = new Chunk();
const keyChunk = new Chunk();

export class OutlineBuilder {
  readonly includes: string[] = [];
  private rowCount = 0;
  private readonly serial = ++fileSerial;

  constructor() {
    // A builder that was interrupted has left its words behind.
    rowChunk.end = rowChunk.start;
    keyChunk.end = keyChunk.start;
  }

  add(
    kind: DefinitionKind,
    nameStart: number,
    nameEnd: number,
    start: number,
    end: number,
    parent: number,
    condition: number,
  ): number {
    const at = rowChunk.extend(ROW_WIDTH);
    const rows = rowChunk.words;
    rows[at + Column.kind] = KIND_NUMBERS.get(kind) as number;
    rows[at + Column.nameStart] = nameStart;
    rows[at + Column.nameEnd] = nameEnd;
    rows[at + Column.start] = start;
    rows[at + Column.body] = -1;
    rows[at + Column.end] = end;
    rows[at + Column.parent] = parent;
    rows[at + Column.condition] = condition;
    rows[at + Column.qualifierStart] = rows[at + Column.qualifierEnd] = rows[at + Column.hidden] = 0;
    return this.rowCount++;
  }

  set(row: number, column: number, value: number): void {
    rowChunk.words[rowChunk.start + row * ROW_WIDTH + column] = value;
  }

  register(space: number, nameHash: number, row: number): void {
    this.addKey(keyOf(space, nameHash), row);
  }

  /** Most repeats are dropped by a small direct-mapped table; one that slips through is harmless. */
  mention(space: Space.call | Space.fieldUse, nameHash: number): void {
    const key = keyOf(space, nameHash);
    const slot = key & (SEEN_SLOTS - 1);
    if (seenKey[slot] === key && seenIn[slot] === this.serial) return;
    seenKey[slot] = key;
    seenIn[slot] = this.serial;
    this.addKey(key, NO_ROW);
  }

  finish(): Outline {
    return { rows: rowChunk.take(), keys: keyChunk.take(), includes: this.includes };
  }

  private addKey(key: number, row: number): void {
    const at = keyChunk.extend(2);
    keyChunk.words[at] = key;
    keyChunk.words[at + 1] = row;
  }
}
