import { lastLineOf, lineOf, type SourceFile, type Span } from "../base/core/source.js";
import { size, type Block, type FileChange } from "../base/diff/file-change.js";
import type { CodeIndex } from "../frontend/index/code-index.js";
import type { Definition } from "../frontend/index/definition.js";

/** What a review knows about the base, by the head's paths. */
export interface History {
  changeOf(path: string): FileChange | undefined;
  baseOf(path: string): SourceFile | undefined;
  wasDefined(name: string): boolean;
  /** The blocks, in any file, whose added lines have this word. */
  blocksAdding(word: string): Block[];
}

export function isDefinedIn(index: Pick<CodeIndex, "globals" | "macros" | "methods">, name: string): boolean {
  return [...index.globals(name), ...index.macros(name), ...index.methods(name)].length > 0;
}

export interface Removal {
  block: Block;
  /** The base's whole lines. */
  text: string;
}

export function blocksIn(span: Span, history: History | undefined): Block[] {
  return history?.changeOf(span.file.path)?.blocksIn({ first: lineOf(span), last: lastLineOf(span) }) ?? [];
}

export function removedFrom({ span }: Definition, history: History | undefined): Removal[] {
  return blocksIn(span, history).flatMap((block) => {
    const base = size(block.old) > 0 ? history?.baseOf(span.file.path) : undefined;
    return base
      ? [{ block, text: base.text.slice(base.offsetOf(block.old.first), base.offsetOf(block.old.last + 1)) }]
      : [];
  });
}
