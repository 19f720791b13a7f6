import { keyOf, type Space } from "../keys.js";
import type { Outline } from "../outline.js";
import { Column, NO_ROW, ROW_WIDTH, type Kind } from "../rows.js";

export interface Range {
  start: number;
  end: number;
}

export const NO_NAME: Range = { start: 0, end: 0 };

/** Collects the outline of one file. */
export class OutlineBuilder {
  readonly includes: string[] = [];
  /** While this is set, rows get no keys. */
  isLocal = false;
  private readonly rows: number[] = [];
  private readonly keys: number[] = [];
  private readonly mentioned = new Set<number>();

  /** Returns the new row. */
  add(kind: Kind, name: Range, { start, end }: Range, parent: number, condition: number): number {
    // In the order of `Column`.
    return this.rows.push(kind, name.start, name.end, start, -1, end, parent, 0, 0, condition, 0) / ROW_WIDTH - 1;
  }

  set(row: number, column: Column, value: number): void {
    this.rows[row * ROW_WIDTH + column] = value;
  }

  rename(row: number, { start, end }: Range): void {
    this.set(row, Column.nameStart, start);
    this.set(row, Column.nameEnd, end);
  }

  register(space: number, nameHash: number, row: number): void {
    if (!this.isLocal) this.keys.push(keyOf(space, nameHash), row);
  }

  mention(space: Space, nameHash: number): void {
    const key = keyOf(space, nameHash);
    if (this.mentioned.has(key)) return;
    this.mentioned.add(key);
    this.keys.push(key, NO_ROW);
  }

  finish(): Outline {
    return { rows: new Int32Array(this.rows), keys: new Int32Array(this.keys), includes: this.includes };
  }
}
