import { createRequire } from "node:module";

/** The WebAssembly in a grammar's package. The build copies it into dist/, and makes this function look there. */
export function grammarFile(name: string): string | URL {
  return createRequire(import.meta.url).resolve(`${name}/${name}.wasm`);
}
