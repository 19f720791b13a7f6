/** Loads tree-sitter's WebAssembly, and keeps its memory sound whatever it is given to parse. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Language, Parser } from "web-tree-sitter";
import { grammarFile } from "./grammar-file.js";

/**
 * tree-sitter recurses once for each ambiguity that is still open, as in a thousand times `(a, <`. Its own stack has
 * 64 KiB and no guard, so that would overwrite its data and spoil every later parse. With this much, V8's stack is
 * the first to run out, and that throws.
 */
const STACK_BYTES = 8 * 2 ** 20;

let loading: Promise<void> | undefined;
let stack: { pointer: WebAssembly.Global; top: number } | undefined;

/** Must have ended before the first parse. It is the only step that the binding cannot take synchronously. */
export function loadParser(): Promise<void> {
  return (loading ??= load());
}

async function load(): Promise<void> {
  const module = compile(createRequire(import.meta.url).resolve("web-tree-sitter/web-tree-sitter.wasm"));
  let pointer!: WebAssembly.Global;
  let allocate!: (bytes: number) => number;
  await Parser.init({
    instantiateWasm(
      imports: WebAssembly.Imports,
      done: (made: WebAssembly.Instance, from: WebAssembly.Module) => void,
    ) {
      const instance = new WebAssembly.Instance(module, imports);
      pointer = imports.env?.__stack_pointer as WebAssembly.Global;
      allocate = instance.exports.malloc as typeof allocate;
      done(instance, module);
    },
  });
  // Frames are aligned to 16 bytes, and the stack grows downwards.
  stack = { pointer, top: (allocate(STACK_BYTES) + STACK_BYTES) & ~15 };
  unwind();
}

/** An exception that passes through WebAssembly leaves its frames on the stack. */
export function unwind(): void {
  if (stack) stack.pointer.value = stack.top;
}

export function loadGrammar(name: string): Language {
  return Language.loadSync(compile(grammarFile(name)));
}

function compile(file: string | URL): WebAssembly.Module {
  return new WebAssembly.Module(readFileSync(file));
}
