import type { SourceFile, Span } from "../../base/core/source.js";
import type { ParseNode } from "./parser.js";
import type { Token } from "./tokens.js";

export function child(node: ParseNode | undefined, field: string): ParseNode | undefined {
  const children = node?.children ?? [];
  for (let at = 0; at < children.length; at++) if (children[at]?.field === field) return children[at];
  return undefined;
}

export function childOfType(node: ParseNode | undefined, type: string): ParseNode | undefined {
  return node?.children.find((candidate) => candidate.type === type);
}

/** Maps parse nodes back to tokens and to the source. */
export class NodeReader {
  constructor(
    readonly file: SourceFile,
    readonly tokens: Token[],
  ) {}

  text(index: number): string {
    return this.tokens[index]?.text ?? "";
  }

  slice({ from, to }: Pick<ParseNode, "from" | "to">): Token[] {
    return this.tokens.slice(from, to);
  }

  span({ from, to }: Pick<ParseNode, "from" | "to">): Span {
    const first = this.tokens[from] as Token;
    const last = this.tokens[to - 1] ?? first;
    const argumentOf = last.argumentOf && first.argumentOf;
    // Code that starts or ends in a macro's argument, and goes on outside it, covers that whole invocation.
    const head = argumentOf ? first : (first.argumentOf ?? first);
    const tail = argumentOf ? last : (last.argumentOf ?? last);
    return {
      file: this.file,
      start: Math.min(head.start, tail.start),
      end: Math.max(head.end, tail.end),
      macro: first.macro,
      argumentOf,
    };
  }
}
