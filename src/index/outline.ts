import { compiledOutliner, scriptOutliner, type Outliner } from "./outliners.js";

export interface Outline {
  rows: Int32Array;
  /** Pairs of key and row. */
  keys: Int32Array;
  /** What its `#include` lines name, each after its opening `"` or `<`. A search through headers then reads none. */
  includes: string[];
}

const CHUNK_WORDS = 1 << 16;

let outliner: Outliner | undefined;
let chunk = new Int32Array(0);
let used = 0;

export function outline(bytes: Buffer): Outline {
  const { rows, keys, includes } = (outliner ??= compiledOutliner() ?? scriptOutliner())(bytes);
  const names: string[] = [];
  for (let at = 0; at < includes.length; at += 2) names.push(bytes.toString("latin1", includes[at], includes[at + 1]));
  return { rows: copyOf(rows), keys: copyOf(keys), includes: names };
}

/** Copies share a chunk. An array for each would cost more to make than to fill. */
function copyOf(words: Int32Array): Int32Array {
  if (used + words.length > chunk.length) {
    chunk = new Int32Array(CHUNK_WORDS + words.length);
    used = 0;
  }
  chunk.set(words, used);
  return chunk.subarray(used, (used += words.length));
}
