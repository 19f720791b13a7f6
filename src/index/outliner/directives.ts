import * as Byte from "../bytes.js";
import { hashBytes, hashName, Space } from "../keys.js";
import { Kind } from "../rows.js";
import { OutlineBuilder } from "./builder.js";

const DEFINE = hashName("define");
const INCLUDE = hashName("include");
const ENDIF = hashName("endif");
const OPENERS: number[] = [hashName("if"), hashName("ifdef"), hashName("ifndef")];
const ALTERNATIVES: number[] = [hashName("else"), hashName("elif")];
/** These end a dead arm, but are not outlined as arms themselves. */
const NEWER_ALTERNATIVES: number[] = [hashName("elifdef"), hashName("elifndef")];
const ZERO = 48;
/** Blanks after the `0` of `#if 0` that are looked through. */
const MAX_BLANKS = 7;

class OpenArm {
  constructor(
    readonly row: number,
    /** Where the outliner stood at the `#if`. An arm that ends elsewhere is the only one read. */
    readonly position: number,
    readonly outer: OpenArm | null,
  ) {}
}

/** Outlines `#define`, `#include` and the arms of `#if`. */
export class Directives {
  private arm: OpenArm | null = null;
  /** Of the directive that was split last: where its text after the first word starts, and where it ends. */
  private rest: number = 0;
  private end: number = 0;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly outline: OutlineBuilder,
  ) {}

  /** The row of the innermost `#if` arm, or -1. */
  get condition(): number {
    const arm = this.arm;
    return arm ? arm.row : -1;
  }

  /** Reads the directive at `start` and returns where code goes on. `position` sums up the outliner's nesting. */
  read(start: number, position: number): number {
    const word = this.split(start);
    const rest = this.rest;
    const end = this.end;
    const arm = this.arm;
    if (word === DEFINE) this.addMacro(start, rest, end);
    else if (word === INCLUDE) this.addInclude(start, rest, end);
    else if (OPENERS.includes(word)) {
      this.enter(this.outline.add(Kind.Condition, rest, end, start, end, -1, this.condition), position);
      if (this.isZero(rest, end)) return this.skipArm(end, true);
    } else if (arm && ALTERNATIVES.includes(word)) {
      this.arm = arm.outer;
      this.enter(this.outline.add(Kind.Condition, rest, end, start, end, arm.row, this.condition), arm.position);
      if (arm.position !== position) return this.skipArm(end, false);
    } else if (arm && word === ENDIF) this.arm = arm.outer;
    return end;
  }

  /** Returns the hash of the word after the `#`. */
  private split(start: number): number {
    const wordStart = Byte.skipBlanks(this.bytes, start + 1);
    const wordEnd = Byte.skipWord(this.bytes, wordStart);
    this.rest = Byte.skipBlanks(this.bytes, wordEnd);
    this.end = Byte.skipLogicalLine(this.bytes, wordEnd);
    return hashBytes(this.bytes, wordStart, wordEnd);
  }

  private addMacro(start: number, name: number, end: number): void {
    const nameEnd = Byte.skipWord(this.bytes, name);
    const row = this.outline.add(Kind.Macro, name, nameEnd, start, end, -1, this.condition);
    this.outline.register(Space.macro, hashBytes(this.bytes, name, nameEnd), row);
  }

  private addInclude(start: number, open: number, end: number): void {
    const bytes = this.bytes;
    this.outline.add(Kind.Include, open, end, start, end, -1, this.condition);
    if (bytes[open] !== Byte.QUOTE && bytes[open] !== Byte.LESS) return;
    let close = open + 1;
    while (close < end && bytes[close] !== Byte.QUOTE && bytes[close] !== Byte.GREATER) close++;
    if (close > open + 1) this.outline.includes.addPair(open, close);
  }

  private enter(row: number, position: number): void {
    this.arm = new OpenArm(row, position, this.arm);
  }

  private isZero(test: number, end: number): boolean {
    if (this.bytes[test] !== ZERO) return false;
    const limit = Math.min(end, test + 1 + MAX_BLANKS);
    let at = test + 1;
    while (at < limit && (this.bytes[at] as number) <= Byte.SPACE) at++;
    return at === limit || this.bytes[at] === Byte.SLASH;
  }

  /** Returns the offset of the directive that ends this arm, or the whole `#if`. */
  private skipArm(from: number, stopAtElse: boolean): number {
    let depth = 0;
    for (let at = from; at < this.bytes.length; at = Byte.skipLogicalLine(this.bytes, at)) {
      at = Byte.skipBlanks(this.bytes, at + 1);
      if (this.bytes[at] !== Byte.HASH) continue;
      const word = this.split(at);
      const isElse = ALTERNATIVES.includes(word) || NEWER_ALTERNATIVES.includes(word);
      if (OPENERS.includes(word)) depth++;
      else if (word === ENDIF ? depth-- === 0 : depth === 0 && stopAtElse && isElse) return at;
    }
    return this.bytes.length;
  }
}
