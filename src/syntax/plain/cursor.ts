/** A place in the tokens, and the making of nodes that end there. */
import { NONE } from "../../core/collections.js";
import { MAX_NESTING } from "../../core/limits.js";
import type { ParseNode } from "../parser.js";

/** Thrown at the first thing that is not plain. Made once, since its stack is of no use. */
export const NOT_PLAIN = new Error("not plain code");

/** Nearer the limit, the grammar decides whether it is passed. */
const MAX_HEIGHT = MAX_NESTING / 2;

export interface PlainNode extends ParseNode {
  height: number;
}

export function as(field: string, node: PlainNode): PlainNode {
  node.field = field;
  return node;
}

export class Cursor {
  protected at = 0;
  private depth = 0;

  constructor(
    protected readonly shapes: string[],
    protected readonly isCpp: boolean,
  ) {}

  protected accept(shape: string): boolean {
    if (this.shapes[this.at] !== shape) return false;
    this.at++;
    return true;
  }

  protected expect(shape: string): void {
    if (this.shapes[this.at++] !== shape) throw NOT_PLAIN;
  }

  /** Each rule that can reach itself again stands between `enter` and `leave`. */
  protected enter(): void {
    if (++this.depth > MAX_HEIGHT) throw NOT_PLAIN;
  }

  protected leave<T>(result: T): T {
    this.depth--;
    return result;
  }

  /** A node from `from` to the cursor. */
  protected node(type: string, from: number, children: PlainNode[]): PlainNode {
    let height = 0;
    for (let at = 0; at < children.length; at++) height = Math.max(height, (children[at] as PlainNode).height);
    if (height > MAX_HEIGHT) throw NOT_PLAIN;
    return { type, field: undefined, from, to: this.at, children, height: height + 1 };
  }

  /** A node from the cursor to `to`, where the cursor goes. */
  protected leaf(type: string, to = this.at + 1): PlainNode {
    const from = this.at;
    if (to < 0) throw NOT_PLAIN;
    this.at = to;
    return { type, field: undefined, from, to, children: NONE, height: 1 };
  }
}
