import { hashBytes, Space } from "../keys.js";
import { Kind } from "../rows.js";
import { NO_NAME, type OutlineBuilder, type Range } from "./builder.js";
import * as Byte from "../bytes.js";

const OPENERS = new Set(["if", "ifdef", "ifndef"]);
const ALTERNATIVES = new Set(["else", "elif", "elifdef", "elifndef"]);
const ZERO = /^0\s*(?:\/|$)/;
const INCLUDED = /^["<][^">]+/;

interface Directive extends Range {
  word: string;
  /** What follows the word. */
  rest: Range;
}

/** Where the outliner stands. */
export interface Nesting {
  /** Open braces and parentheses. */
  depth: number;
  isInBody: boolean;
}

interface Arm {
  row: number;
  /** The `#if` of its group. */
  opener: Directive;
  isFirst: boolean;
  /** The depth at the `#if`. An arm that ends at another depth is the last of its group to be read. */
  depth: number;
}

/** Outlines `#define`, `#include` and the arms of `#if`. */
export class Directives {
  /** The hashes of the macros that the file has defined so far. */
  readonly macros = new Set<number>();
  private readonly arms: Arm[] = [];
  /** The tests of this body's arms that left a bracket open or closed one. An arm for the opposite would do so again. */
  private readonly assumed = new Map<string, boolean>();

  constructor(
    private readonly bytes: Buffer,
    private readonly outline: OutlineBuilder,
  ) {}

  /** The row of the innermost `#if` arm, or -1. */
  get condition(): number {
    return this.arms.at(-1)?.row ?? -1;
  }

  get openArms(): number {
    return this.arms.length;
  }

  /** Whether an arm in this body left a bracket open or closed one. */
  get isUnbalanced(): boolean {
    return this.assumed.size > 0;
  }

  endBody(): void {
    if (this.assumed.size > 0) this.assumed.clear();
  }

  /** Reads the directive at `start` and returns where code goes on. */
  read(start: number, nesting: Nesting): number {
    const directive = this.split(start);
    const { word } = directive;
    if (word === "define") this.addMacro(directive);
    else if (word === "include") this.addInclude(directive);
    else if (OPENERS.has(word)) return this.openGroup(directive, nesting);
    else if (word === "endif" || ALTERNATIVES.has(word)) return this.closeArm(directive, nesting);
    return directive.end;
  }

  private split(start: number): Directive {
    const { bytes } = this;
    const wordStart = Byte.skipBlanks(bytes, start + 1);
    const wordEnd = Byte.skipWord(bytes, wordStart);
    const end = Byte.skipLogicalLine(bytes, wordEnd);
    const rest = { start: Byte.skipBlanks(bytes, wordEnd), end };
    return { start, end, rest, word: bytes.toString("latin1", wordStart, wordEnd) };
  }

  private restOf({ rest }: Directive): string {
    return this.bytes.toString("latin1", rest.start, rest.end);
  }

  private addMacro(directive: Directive): void {
    const { start } = directive.rest;
    const end = Byte.skipWord(this.bytes, start);
    const hash = hashBytes(this.bytes, start, end);
    this.outline.register(
      Space.macro,
      hash,
      this.outline.add(Kind.macro, { start, end }, directive, -1, this.condition),
    );
    this.macros.add(hash);
  }

  private addInclude(directive: Directive): void {
    this.outline.add(Kind.include, directive.rest, directive, -1, this.condition);
    const name = INCLUDED.exec(this.restOf(directive))?.[0];
    if (name) this.outline.includes.push(name);
  }

  private openGroup(opener: Directive, { depth }: Nesting): number {
    const row = this.outline.add(Kind.condition, opener.rest, opener, -1, this.condition);
    this.arms.push({ row, opener, isFirst: true, depth });
    const test = this.assumed.size > 0 ? this.testOf(opener) : undefined;
    const isOff = ZERO.test(this.restOf(opener)) || (test && this.assumed.get(test.subject) === !test.isPositive);
    return isOff ? this.skipArm(opener.end, true) : opener.end;
  }

  private closeArm(directive: Directive, { depth, isInBody }: Nesting): number {
    const arm = this.arms.pop();
    if (!arm) return directive.end;
    const isBalanced = arm.depth === depth;
    if (!isBalanced && isInBody) {
      const { subject, isPositive } = this.testOf(arm.opener);
      if (!this.assumed.has(subject)) this.assumed.set(subject, isPositive === arm.isFirst);
    }
    if (directive.word === "endif") return directive.end;
    const row = this.outline.add(Kind.condition, directive.rest, directive, arm.row, this.condition);
    this.arms.push({ ...arm, row, isFirst: false });
    return isBalanced ? directive.end : this.skipArm(directive.end, false);
  }

  /** `#ifndef A` and `#if defined(A)` have one subject, as have `#if V < 3` and `#if V >= 3`. */
  private testOf(opener: Directive): { subject: string; isPositive: boolean } {
    const test = this.restOf(opener).replace(/\/[/*][^]*|\bdefined\b|[\s()\\]/g, "");
    const subject = test.replace(/^!|!=|<=?/, (sign) => ({ "!=": "==", "<": ">=", "<=": ">" })[sign] ?? "");
    return { subject, isPositive: (subject === test) !== (opener.word === "ifndef") };
  }

  /** Returns the offset of the directive that ends this arm, or the whole `#if`. */
  private skipArm(start: number, stopAtElse: boolean): number {
    const { bytes } = this;
    let depth = 0;
    let end = start;
    for (; end < bytes.length; end = Byte.skipLogicalLine(bytes, end)) {
      end = Byte.skipBlanks(bytes, end + 1);
      if (bytes[end] !== Byte.HASH) continue;
      const { word } = this.split(end);
      if (OPENERS.has(word)) depth++;
      else if (word === "endif" ? depth-- === 0 : depth === 0 && stopAtElse && ALTERNATIVES.has(word)) break;
    }
    this.outline.add(Kind.omitted, NO_NAME, { start, end }, -1, this.condition);
    return end;
  }
}
