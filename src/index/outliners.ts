/**
 * The code in outliner/ runs in two ways. As WebAssembly it is quick from the first byte, where JavaScript would
 * spend a whole review warming up. So that AssemblyScript can compile it, that folder and what it imports use no
 * closures, destructuring, `undefined` or regular expressions, and every number in them is a 32-bit integer.
 */
import { OUTLINER_BINARY } from "./outliner-binary.js";
import { OutlineBuilder } from "./outliner/builder.js";
import type { List } from "./outliner/list.js";
import { outlineInto } from "./outliner/outliner.js";

/** The lists of `OutlineBuilder`. The next file overwrites them. */
export type Outliner = (bytes: Uint8Array) => Record<"rows" | "keys" | "includes", Int32Array>;

/** What scripts/outliner/module.ts exports. */
interface Compiled {
  memory: { buffer: ArrayBuffer };
  reserve(length: number): number;
  outline(length: number): void;
  addressOf(list: number): number;
  lengthOf(list: number): number;
  collect(): void;
}

/** Undefined where WebAssembly cannot have the gigabytes of addresses that it reserves, as under `ulimit -v`. */
export function compiledOutliner(): Outliner | undefined {
  let compiled: Compiled;
  try {
    compiled = new WebAssembly.Instance(new WebAssembly.Module(OUTLINER_BINARY)).exports as unknown as Compiled;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  const list = (at: number): Int32Array =>
    new Int32Array(compiled.memory.buffer, compiled.addressOf(at), compiled.lengthOf(at));
  return (bytes) => {
    const address = compiled.reserve(bytes.length);
    new Uint8Array(compiled.memory.buffer).set(bytes, address);
    compiled.outline(bytes.length);
    compiled.collect();
    return { rows: list(0), keys: list(1), includes: list(2) };
  };
}

export function scriptOutliner(): Outliner {
  const builder = new OutlineBuilder();
  const list = ({ words, length }: List): Int32Array => words.subarray(0, length);
  return (bytes) => {
    outlineInto(builder, bytes);
    return { rows: list(builder.rows), keys: list(builder.keys), includes: list(builder.includes) };
  };
}
