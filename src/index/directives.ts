import * as Byte from "./bytes.js";
import { hashBytes, hashName, Space } from "./keys.js";
import type { OutlineBuilder } from "./rows.js";

interface OpenCondition {
  row: number;
  outer: number;
  /** Where the outliner stood at the `#if`. An arm that ends elsewhere is the only one read. */
  position: number;
}

const WORDS = new Map(
  ["define", "include", "if", "ifdef", "ifndef", "else", "elif", "elifdef", "elifndef", "endif"].map((word) => [
    hashName(word),
    word,
  ]),
);
const ZERO = "0".charCodeAt(0);

/** Outlines `#define`, `#include` and the arms of `#if`. */
export class Directives {
  /** The row of the innermost `#if` arm, or -1. */
  condition = -1;
  private readonly open: OpenCondition[] = [];

  constructor(
    private readonly bytes: Buffer,
    private readonly outline: OutlineBuilder,
  ) {}

  /** Reads the directive at `start` and returns where code goes on. `position` sums up the outliner's nesting. */
  read(start: number, position: number): number {
    const { word, rest, end } = this.split(start);
    switch (word) {
      case "define": {
        const nameEnd = Byte.skipWord(this.bytes, rest);
        const row = this.outline.add("macro", rest, nameEnd, start, end, -1, this.condition);
        this.outline.register(Space.macro, hashBytes(this.bytes, rest, nameEnd), row);
        return end;
      }
      case "include": {
        this.outline.add("include", rest, end, start, end, -1, this.condition);
        const named = /^["<][^">]+/.exec(this.bytes.toString("latin1", rest, end));
        if (named) this.outline.includes.push(named[0]);
        return end;
      }
      case "if":
      case "ifdef":
      case "ifndef": {
        this.enter(this.outline.add("condition", rest, end, start, end, -1, this.condition), position);
        const isDead =
          this.bytes[rest] === ZERO && /^0\s*($|\/)/.test(this.bytes.toString("latin1", rest, Math.min(end, rest + 8)));
        return isDead ? this.skipArm(end, true) : end;
      }
      case "else":
      case "elif": {
        const current = this.leave();
        if (!current) return end;
        this.enter(this.outline.add("condition", rest, end, start, end, current.row, this.condition), current.position);
        return current.position === position ? end : this.skipArm(end, false);
      }
      case "endif":
        this.leave();
        return end;
      default:
        return end;
    }
  }

  private enter(row: number, position: number): void {
    this.open.push({ row, position, outer: this.condition });
    this.condition = row;
  }

  private leave(): OpenCondition | undefined {
    const current = this.open.pop();
    this.condition = current?.outer ?? -1;
    return current;
  }

  private split(start: number): { word: string; rest: number; end: number } {
    const wordStart = Byte.skipBlanks(this.bytes, start + 1);
    const wordEnd = Byte.skipWord(this.bytes, wordStart);
    return {
      word: WORDS.get(hashBytes(this.bytes, wordStart, wordEnd)) ?? "",
      rest: Byte.skipBlanks(this.bytes, wordEnd),
      end: Byte.skipLogicalLine(this.bytes, wordEnd),
    };
  }

  /** Returns the offset of the directive that ends this arm, or the whole `#if`. */
  private skipArm(from: number, stopAtElse: boolean): number {
    let depth = 0;
    for (let at = from; at < this.bytes.length; at = Byte.skipLogicalLine(this.bytes, at)) {
      at = Byte.skipBlanks(this.bytes, at + 1);
      if (this.bytes[at] !== Byte.HASH) continue;
      const { word } = this.split(at);
      if (word.startsWith("if")) depth++;
      else if (word === "endif" ? depth-- === 0 : depth === 0 && stopAtElse && word.startsWith("el")) return at;
    }
    return this.bytes.length;
  }
}
