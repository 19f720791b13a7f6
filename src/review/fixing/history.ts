/** What the fixes need to know about the base of a review. */
import { diffArrays } from "diff";
import { wordsIn } from "../../base/core/source.js";
import { FileChange, type Block } from "../../base/diff/file-change.js";
import { isDefinedIn, type History } from "../../fixes/history.js";
import { Change, textOfLines } from "../change.js";
import { examineChange } from "../introduced.js";
import type { Compare } from "./prove.js";

/** The base of a review, as the makers of fixes read it and as the proof compares with it. */
export interface ComparableHistory extends History {
  compare: Compare;
}

export function historyOf(change: Change): ComparableHistory {
  return {
    changeOf: (path) => change.fileAt(path),
    baseOf: (path) => change.baseFileOf(path)?.source,
    wasDefined: (name) => isDefinedIn(change.base.index, name),
    blocksAdding: (word) =>
      change.files.flatMap(({ after, blocks }) => {
        const source = after && change.head.index.file(after.path)?.source;
        return source ? blocks.filter((block) => wordsIn(textOfLines(source, block.new)).includes(word)) : [];
      }),
    compare(patched, definition) {
      const { path, source } = definition.file;
      const blocks = blocksBetween(change.baseFileOf(path)?.source.lines ?? [], source.lines);
      const files = change.files.map((file) =>
        file.after?.path === path ? new FileChange(file.before, file.after, blocks, []) : file,
      );
      return examineChange(new Change(files, change.base, patched), definition).introduced;
    },
  };
}

function blocksBetween(base: readonly string[], head: readonly string[]): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  let [old, now] = [1, 1];
  for (const { added, removed, count } of diffArrays([...base], [...head])) {
    if (!added && !removed) open = undefined;
    else if (!open) blocks.push((open = { old: { first: old, last: old }, new: { first: now, last: now } }));
    if (!added) old += count;
    if (!removed) now += count;
    if (open) [open.old.last, open.new.last] = [old - 1, now - 1];
  }
  return blocks;
}
