import { keyOf, Space } from "../keys.js";
import { Column, Kind, NO_ROW, ROW_WIDTH } from "../rows.js";
import { List } from "./list.js";

const SEEN_SLOTS = 1 << 14;

/** Collects the outline of one file after another. */
export class OutlineBuilder {
  readonly rows: List = new List();
  /** Pairs of key and row. */
  readonly keys: List = new List();
  /** Where each included name starts and ends. */
  readonly includes: List = new List();
  private rowCount: number = 0;
  private fileSerial: number = 0;
  private readonly seenKey: Int32Array = new Int32Array(SEEN_SLOTS);
  private readonly seenIn: Int32Array = new Int32Array(SEEN_SLOTS);

  clear(): void {
    this.rows.length = this.keys.length = this.includes.length = this.rowCount = 0;
    this.fileSerial++;
  }

  add(
    kind: Kind,
    nameStart: number,
    nameEnd: number,
    start: number,
    end: number,
    parent: number,
    condition: number,
  ): number {
    const at = this.rows.extend(ROW_WIDTH);
    const rows = this.rows.words;
    rows[at + Column.kind] = kind;
    rows[at + Column.nameStart] = nameStart;
    rows[at + Column.nameEnd] = nameEnd;
    rows[at + Column.start] = start;
    rows[at + Column.body] = -1;
    rows[at + Column.end] = end;
    rows[at + Column.parent] = parent;
    rows[at + Column.condition] = condition;
    rows[at + Column.qualifierStart] = 0;
    rows[at + Column.qualifierEnd] = 0;
    rows[at + Column.hidden] = 0;
    return this.rowCount++;
  }

  set(row: number, column: Column, value: number): void {
    this.rows.words[row * ROW_WIDTH + column] = value;
  }

  register(space: number, nameHash: number, row: number): void {
    this.keys.addPair(keyOf(space, nameHash), row);
  }

  /** Most repeats are dropped by a small direct-mapped table; one that slips through is harmless. */
  mention(space: Space, nameHash: number): void {
    const key = keyOf(space, nameHash);
    const slot = key & (SEEN_SLOTS - 1);
    if (this.seenKey[slot] === key && this.seenIn[slot] === this.fileSerial) return;
    this.seenKey[slot] = key;
    this.seenIn[slot] = this.fileSerial;
    this.keys.addPair(key, NO_ROW);
  }
}
