import { readFileSync } from "node:fs";

// The build writes this file, and puts its bytes into the bundles in place of this module.
export const OUTLINER_BINARY: Uint8Array<ArrayBuffer> = readFileSync(
  new URL("../../dist/outliner.wasm", import.meta.url),
);
