// AssemblyScript: what the outliner's WebAssembly module exports. src/index/outliners.ts is the other side.
import { OutlineBuilder } from "../../src/index/outliner/builder.js";
import { List } from "../../src/index/outliner/list.js";
import { outlineInto } from "../../src/index/outliner/outliner.js";
import "./integer-math.js";

/** The outliner looks a few bytes past either end of a file. Nothing checks bounds here, so it must find zeros there. */
const MARGIN = 16;

const builder = new OutlineBuilder();
const lists: List[] = [builder.rows, builder.keys, builder.includes];
let room = new Uint8Array(0);

/** Returns the address at which the next file is to be put. */
export function reserve(length: i32): usize {
  if (room.length < length + 2 * MARGIN) room = new Uint8Array(2 * (length + MARGIN));
  room.fill(0, MARGIN + length, 2 * MARGIN + length);
  return room.dataStart + MARGIN;
}

export function outline(length: i32): void {
  outlineInto(builder, room.subarray(MARGIN, MARGIN + length));
}

export function addressOf(list: i32): usize {
  return lists[list].words.dataStart;
}

export function lengthOf(list: i32): i32 {
  return lists[list].length;
}

/** Frees what the last file left. It is only safe when no other function of the module is running. */
export function collect(): void {
  __collect();
}
