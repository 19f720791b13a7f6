import { setFlagsFromString } from "node:v8";

/**
 * Keeps V8 from optimising the parser's WebAssembly. A grammar's lexer is one huge function, and optimising it takes
 * half a second of CPU, which a single command never wins back. The flags hold for the whole process, so the library
 * and the service leave them alone.
 */
export function tuneForShortRun(): void {
  setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
}
