/**
 * A block of statements parses the same wherever it stands, and many stand more than once: in each use of a macro, in
 * each `#if` configuration, and in the base, the head and a fixed head. The grammar is shown only the first.
 */
import { LimitExceeded, MAX_NESTING } from "../core/limits.js";
import type { Layout } from "./layout.js";
import type { ParseNode } from "./parser.js";
import type { Token } from "./tokens.js";

/** Looking up a shorter block costs about as much as parsing it. */
const MIN_TOKENS = 12;
/** Tokens parsed before all blocks are forgotten. */
const MAX_REMEMBERED_TOKENS = 150_000;
const BEFORE_BLOCK = new Set([")", "else", "do", "try", ";", "{", "}"]);

export interface BlockText {
  /** The index of its closing brace. */
  close: number;
  text: string;
  isRepeat: boolean;
}

/** By the index of the opening brace. Nothing inside a repeat is listed. */
export type BlockTexts = Map<number, BlockText>;

/** The closing brace of each opening one whose block is long enough, and holds a statement. */
function closingBraces(tokens: Token[]): Map<number, number> {
  const closes = new Map<number, number>();
  const opens: number[] = [];
  let semicolon = -1;
  for (let at = 0; at < tokens.length; at++) {
    const { text } = tokens[at] as Token;
    if (text === "{") opens.push(at);
    else if (text === ";") semicolon = at;
    else if (text === "}") {
      const open = opens.pop() ?? 0;
      if (open > 0 && at - open >= MIN_TOKENS && semicolon > open && BEFORE_BLOCK.has((tokens[open - 1] as Token).text))
        closes.set(open, at);
    }
  }
  return closes;
}

export class KnownBlocks {
  private readonly nodes = new Map<string, ParseNode>();
  private tokens = 0;

  /** The blocks of a function that is about to be parsed. */
  find(tokens: Token[], { text, starts }: Layout): BlockTexts {
    if ((this.tokens += tokens.length) > MAX_REMEMBERED_TOKENS) {
      this.nodes.clear();
      this.tokens = tokens.length;
    }
    const blocks: BlockTexts = new Map();
    const seen = new Set<string>();
    let repeatEnd = -1;
    for (const [open, close] of [...closingBraces(tokens)].sort((a, b) => a[0] - b[0])) {
      if (open < repeatEnd) continue;
      const own = text.slice(starts[open], starts[close + 1]);
      const isRepeat = this.nodes.has(own) || seen.has(own);
      blocks.set(open, { close, text: own, isRepeat });
      if (isRepeat) repeatEnd = close;
      else seen.add(own);
    }
    return blocks;
  }

  remember({ text }: BlockText, node: ParseNode): void {
    this.nodes.set(text, node);
  }

  /** The statements of a repeat that starts at token `from`. Undefined if its first use was no block after all. */
  recall({ text }: BlockText, from: number, depth: number): readonly ParseNode[] | undefined {
    const first = this.nodes.get(text);
    return first && shifted(first, from - first.from, depth).children;
  }
}

function shifted({ type, field, from, to, children }: ParseNode, by: number, depth: number): ParseNode {
  if (depth > MAX_NESTING) throw new LimitExceeded(`code nests deeper than ${MAX_NESTING}`);
  const moved = children.length === 0 ? children : children.map((child) => shifted(child, by, depth + 1));
  return { type, field, from: from + by, to: to + by, children: moved };
}

export interface Shown {
  text: string;
  /** The token at each offset of `text`. */
  tokenAt: number[];
  /** How many blocks were left empty. */
  repeats: number;
}

export function withoutRepeats({ text: whole, starts }: Layout, blocks: BlockTexts): Shown {
  const tokenAt: number[] = [];
  let text = "";
  let next = 0;
  let repeats = 0;
  const show = (until: number): void => {
    const shift = text.length - (starts[next] as number);
    text += whole.slice(starts[next], starts[until]);
    for (; next < until; next++)
      for (let at = tokenAt.length; at < (starts[next + 1] as number) + shift; at++) tokenAt.push(next);
  };
  blocks.forEach(({ close, isRepeat }, open) => {
    if (!isRepeat) return;
    show(open + 1);
    // An empty statement keeps the braces from being read as a list.
    text += ";";
    next = close;
    repeats++;
  });
  show(starts.length - 1);
  tokenAt.push(next - 1);
  return { text, tokenAt, repeats };
}
