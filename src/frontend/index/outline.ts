import { Outliner } from "./outliner/outliner.js";

export interface Outline {
  rows: Int32Array;
  /** Pairs of key and row. */
  keys: Int32Array;
  /** What its `#include` lines name, each after its opening `"` or `<`. A search through headers then reads none. */
  includes: string[];
}

export function outline(path: string, bytes: Buffer): Outline {
  return new Outliner(bytes, path.endsWith(".c")).run();
}
