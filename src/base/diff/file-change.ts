import type { FileEntry } from "../core/snapshot.js";

export interface LineRange {
  first: number;
  last: number;
}

/** Lines removed and lines added in their place, with no unchanged line between. Either side may be empty. */
export interface Block {
  old: LineRange;
  new: LineRange;
}

export function size(range: LineRange): number {
  return range.last - range.first + 1;
}

export function includes(range: LineRange, line: number): boolean {
  return range.first <= line && line <= range.last;
}

/** How many of the blocks, which lie in order, come before the first that fails `test`. */
function countWhile(blocks: Block[], test: (block: Block) => boolean): number {
  let low = 0;
  for (let high = blocks.length; low < high;) {
    const middle = (low + high) >> 1;
    if (test(blocks[middle] as Block)) low = middle + 1;
    else high = middle;
  }
  return low;
}

function translate(blocks: Block[], line: number, from: keyof Block, to: keyof Block): number | undefined {
  const block = blocks[countWhile(blocks, (candidate) => candidate[from].first <= line) - 1];
  if (!block) return line;
  return includes(block[from], line) ? undefined : line - block[from].last + block[to].last;
}

/** How one file differs between base and head. */
export class FileChange {
  constructor(
    readonly before: FileEntry | undefined,
    readonly after: FileEntry | undefined,
    readonly blocks: Block[],
    /** The head's lines that each hunk shows, context included: where a comment may sit. */
    readonly hunks: LineRange[],
  ) {}

  isAdded(line: number): boolean {
    return this.toBase(line) === undefined;
  }

  /** Undefined for a line that the change wrote. */
  toBase(line: number): number | undefined {
    return translate(this.blocks, line, "new", "old");
  }

  /** Undefined for a line that the change removed. */
  toHead(line: number): number | undefined {
    return translate(this.blocks, line, "old", "new");
  }

  /** The blocks that add to, or delete from within, these lines on one side. */
  blocksIn(range: LineRange, side: keyof Block = "new"): Block[] {
    return this.blocks.slice(
      countWhile(this.blocks, (block) => block[side].last < range.first),
      countWhile(this.blocks, (block) => block[side].first <= range.last),
    );
  }

  /** The block that wrote or removed a line. */
  blockAt(line: number, side: keyof Block): Block | undefined {
    return this.blocksIn({ first: line, last: line }, side)[0];
  }

  isInHunk(line: number): boolean {
    return this.hunks.some((hunk) => includes(hunk, line));
  }

  /** GitHub applies a suggestion only on one run of the head's lines, in one hunk, with no deleted line between. */
  acceptsSuggestion({ first, last }: LineRange): boolean {
    const isBroken = this.blocks.some(
      ({ old, new: added }) => size(old) > 0 && first < added.first && added.first <= last,
    );
    return !isBroken && this.hunks.some((hunk) => hunk.first <= first && last <= hunk.last);
  }
}
