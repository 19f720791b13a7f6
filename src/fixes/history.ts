import { lastLineOf, lineOf, type SourceFile } from "../core/source.js";
import { size, type Block, type FileChange } from "../diff/file-change.js";
import type { CodeIndex } from "../index/code-index.js";
import type { Definition } from "../index/definition.js";
import type { Compare } from "./proof/prove.js";

/** What a review knows about the base, by the head's paths. */
export interface History {
  changeOf(path: string): FileChange | undefined;
  baseOf(path: string): SourceFile | undefined;
  wasDefined(name: string): boolean;
  /** Whether a line that the change added, in any file, has this word. */
  addsWord(word: string): boolean;
  compare: Compare;
}

export function isDefinedIn(index: CodeIndex, name: string): boolean {
  return [...index.globals(name), ...index.macros(name), ...index.methods(name)].length > 0;
}

export interface Removal {
  block: Block;
  /** The base's whole lines. */
  text: string;
}

export function removedFrom({ span }: Definition, history: History | undefined): Removal[] {
  const blocks = history?.changeOf(span.file.path)?.blocksIn({ first: lineOf(span), last: lastLineOf(span) }) ?? [];
  return blocks.flatMap((block) => {
    const base = size(block.old) > 0 ? history?.baseOf(span.file.path) : undefined;
    return base
      ? [{ block, text: base.text.slice(base.offsetOf(block.old.first), base.offsetOf(block.old.last + 1)) }]
      : [];
  });
}
