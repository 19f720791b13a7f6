/** The tokens of the declaration being outlined. */
import { token, type Lexer, type Token, type TokenKind } from "./lexer.js";

const ABSENT = token("end", 0, 0);
const PARTNERS: Partial<Record<TokenKind, { other: TokenKind; step: number }>> = {
  "(": { other: ")", step: 1 },
  "[": { other: "]", step: 1 },
  "<": { other: ">", step: 1 },
  ")": { other: "(", step: -1 },
  "]": { other: "[", step: -1 },
  ">": { other: "<", step: -1 },
};
const BEFORE_LAMBDA_BODY = new Set<TokenKind>(["end", ")", "]", "(", "{", "=", "block"]);
const BEFORE_REQUIREMENTS = new Set<TokenKind>(["requires", "&", "|"]);

export class Statement {
  readonly tokens: Token[] = [];

  constructor(readonly lexer: Lexer) {}

  get last(): number {
    return this.tokens.length - 1;
  }

  /** An index out of range gives a token of the kind `end`. */
  at(index: number): Token {
    return index >= 0 && index < this.tokens.length ? (this.tokens[index] as Token) : ABSENT;
  }

  kind(index: number): TokenKind {
    return this.at(index).kind;
  }

  text(index: number): string {
    return this.lexer.textOf(this.at(index));
  }

  has(wanted: TokenKind): boolean {
    return this.tokens.some(({ kind }) => kind === wanted);
  }

  isShouted(index: number): boolean {
    return this.lexer.isShouted(this.at(index));
  }

  /** The bracket that pairs with the one at `index`, or -1. An angle inside parentheses pairs with none outside. */
  partner(index: number): number {
    const own = this.kind(index);
    const pair = PARTNERS[own];
    if (!pair) return -1;
    const isAngle = own === "<" || own === ">";
    let depth = 0;
    for (let at = index; at >= 0 && at <= this.last; at += pair.step) {
      const kind = this.kind(at);
      if (kind === own) depth++;
      else if (kind === pair.other && --depth === 0) return at;
      else if (isAngle && kind === (pair.step > 0 ? "(" : ")") && (at = this.partner(at)) < 0) break;
    }
    return -1;
  }

  /** Whether it is only `NAME` or `NAME(...)`. */
  isLoneMacro(): boolean {
    return this.isShouted(0) && (this.last === 0 || (this.kind(1) === "(" && this.partner(1) === this.last));
  }

  /** The `[` of the lambda whose body would open next, or -1. */
  lambdaStart(): number {
    let at = this.last;
    for (let isSpecifier = true; isSpecifier;) {
      while (!BEFORE_LAMBDA_BODY.has(this.kind(at))) at--;
      const isClosed = this.kind(at) === ")";
      if (isClosed) at = this.partner(at) - 1;
      // The parentheses of `noexcept(true)` are not the parameters.
      isSpecifier = isClosed && this.kind(at) === "attribute";
    }
    if (this.kind(at) === ">") at = this.partner(at) - 1;
    const open = this.kind(at) === "]" ? this.partner(at) : -1;
    return this.kind(open - 1) === "name" || this.kind(open - 1) === "]" ? -1 : open;
  }

  /** Whether a brace would open the `{ a + b; }` of `requires requires (T a, T b)`, and not a body. */
  awaitsRequirements(): boolean {
    if (this.kind(this.last) === "requires") return true;
    const word = this.kind(this.last) === ")" ? this.partner(this.last) - 1 : -1;
    return (
      this.kind(word) === "requires" &&
      BEFORE_REQUIREMENTS.has(this.kind(word - 1)) &&
      this.tokens.findIndex(({ kind }) => kind === "requires") < word
    );
  }

  /** The class name in front of the name at `index`, as in `A<T>::f`, or -1. */
  qualifierOf(index: number): number {
    let at = this.kind(index - 1) === "~" ? index - 2 : index - 1;
    if (this.kind(at--) !== "::") return -1;
    if (this.kind(at) === ">") at = this.partner(at) - 1;
    return this.kind(at) === "name" ? at : -1;
  }
}
