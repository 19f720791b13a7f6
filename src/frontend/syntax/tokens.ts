import type { Span } from "../../base/core/source.js";
import * as Byte from "../index/bytes.js";

export type TokenKind = "name" | "number" | "string" | "punctuation" | "directive";

/** The macros that produced a token, innermost first. None of them may expand it again. */
export interface Expansion {
  name: string;
  outer: Expansion | undefined;
  depth: number;
}

export interface Token {
  kind: TokenKind;
  text: string;
  start: number;
  end: number;
  macro: string | undefined;
  argumentOf: Span | undefined;
  expansion: Expansion | undefined;
}

const OPERATOR = /->\*?|\.\.\.|<=>|<<=?|>>=|\+\+|--|&&|\|\||##|::|[-+*/%&|^!=<>]=|[^]/y;
const NUMBER = /(?:[eEpP][-+]|[\w.]|'\w)*/y;
/** 1 for a byte that may go on an operator. */
const JOINS = Byte.tableOf("-+.<>=&|#:");
const LITERAL_PREFIX = /^(?:u8|[uUL])?R?$/;
const SPELLED_OPERATORS = new Map([
  ["and", "&&"],
  ["or", "||"],
  ["not", "!"],
  ["not_eq", "!="],
  ["xor", "^"],
  ["bitand", "&"],
  ["bitor", "|"],
  ["compl", "~"],
]);
const AFTER_NO_OPERATOR = /^(?:[)\],;?:.]|->|[-+*/|&^=!]?=|&&|\|\|)$/;
const BEFORE_NO_BINARY_OPERATOR = /^(?:[-+/%|^?:([{,;=!.]|->|[=!]=|&&|\|\||return|int|void)$/;

function makeToken(kind: TokenKind, text: string, start: number, end: number): Token {
  return { kind, text, start, end, macro: undefined, argumentOf: undefined, expansion: undefined };
}

/** A token that stands where `origin` stood. */
export function retext(origin: Token, kind: TokenKind, text: string): Token {
  const { start, end, macro, argumentOf, expansion } = origin;
  return { kind, text, start, end, macro, argumentOf, expansion };
}

/** Tokens for some words, which are separated by spaces. All stand where `origin` stood. */
export function synthetic(origin: Token, words: string): Token[] {
  return words.split(" ").map((text) => retext(origin, /\w/.test(text) ? "name" : "punctuation", text));
}

/** `>>` comes as two tokens, since it may close two template lists. With `directives`, each is one token. */
export function tokenize({ file, start, end }: Span, directives = true): Token[] {
  const { bytes, text } = file;
  const tokens: Token[] = [];
  let hasSpelledOperator = false;
  for (let at = start; at < end;) {
    const from = at;
    const byte = bytes[at] as number;
    let kind: TokenKind = "punctuation";
    if (byte <= Byte.SPACE || byte === Byte.BACKSLASH) {
      at++;
      continue;
    } else if (byte === Byte.SLASH && (at = Byte.skipComment(bytes, at)) > from) continue;
    else if (Byte.isDigit(byte) || (byte === Byte.DOT && Byte.isDigit(bytes[at + 1] ?? 0))) {
      kind = "number";
      at = matchEnd(NUMBER, text, at);
    } else if (Byte.WORD[byte]) {
      kind = "name";
      at = Byte.skipWord(bytes, at);
      if ((bytes[at] === Byte.QUOTE || bytes[at] === Byte.APOSTROPHE) && LITERAL_PREFIX.test(text.slice(from, at)))
        continue;
    } else if (byte === Byte.QUOTE || byte === Byte.APOSTROPHE) {
      kind = byte === Byte.QUOTE ? "string" : "number";
      at = Byte.skipLiteral(bytes, at);
    } else if (byte === Byte.HASH && directives) {
      kind = "directive";
      at = Byte.skipLogicalLine(bytes, at);
    } else at = JOINS[bytes[at + 1] ?? 0] ? matchEnd(OPERATOR, text, at) : at + 1;
    const word = text.slice(from, at);
    hasSpelledOperator ||= kind === "name" && SPELLED_OPERATORS.has(word);
    tokens.push(makeToken(kind, word, from, at));
  }
  return hasSpelledOperator ? withOperators(tokens) : tokens;
}

/** Reads `not` as `!` and so on, unless the word stands somewhere as only a name can: C does not reserve it. */
function withOperators(tokens: Token[]): Token[] {
  const isName = ({ text }: Token, at: number): boolean => {
    const [before = "", after = ""] = [tokens[at - 1]?.text, tokens[at + 1]?.text];
    const isPrefix = text === "not" || text === "compl";
    return (
      AFTER_NO_OPERATOR.test(after) ||
      (isPrefix ? before === "." || before === "->" : BEFORE_NO_BINARY_OPERATOR.test(before))
    );
  };
  const names = new Set(
    tokens.filter((token, at) => SPELLED_OPERATORS.has(token.text) && isName(token, at)).map(({ text }) => text),
  );
  return tokens.map((token) => {
    const operator = names.has(token.text) ? undefined : SPELLED_OPERATORS.get(token.text);
    return operator ? retext(token, "punctuation", operator) : token;
  });
}

function matchEnd(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? Math.max(pattern.lastIndex, at + 1) : at + 1;
}

const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}", "<": ">" };

/** The index of the bracket that closes the one at `open`, or -1. */
export function closingIndex(tokens: readonly Token[], open: number): number {
  const opener = tokens[open]?.text ?? "";
  const closer = CLOSERS[opener];
  let depth = 0;
  for (let at = open; at < tokens.length; at++) {
    const { text } = tokens[at] as Token;
    if (text === opener) depth++;
    else if (text === closer && --depth === 0) return at;
    else if (opener === "<" && text === ";") return -1;
  }
  return -1;
}

/** The bracket that pairs with the `)` or `}` at `close`, or -1. */
export function openingIndex(tokens: readonly Token[], close: number): number {
  const closer = tokens[close]?.text;
  const opener = closer === ")" ? "(" : "{";
  if (closer !== ")" && closer !== "}") return -1;
  for (let at = close, depth = 0; at >= 0; at--) {
    const { text } = tokens[at] as Token;
    if (text === closer) depth++;
    else if (text === opener && --depth === 0) return at;
  }
  return -1;
}

/** Splits at the commas outside brackets. With `angles`, `<` and `>` are brackets too, as in a declaration. */
export function splitAtCommas(tokens: readonly Token[], angles: boolean): Token[][] {
  const parts: Token[][] = [];
  let from = 0;
  for (let at = 0; at < tokens.length; at++) {
    const { text } = tokens[at] as Token;
    if (text === "(" || text === "[" || text === "{" || (angles && text === "<"))
      at = Math.max(at, closingIndex(tokens, at));
    else if (text === ",") {
      parts.push(tokens.slice(from, at));
      from = at + 1;
    }
  }
  if (tokens.length > 0) parts.push(tokens.slice(from));
  return parts;
}

const ESCAPES: Record<string, number> = { n: 10, t: 9, r: 13, "0": 0, "\\": 92, "'": 39 };

/** The value of an integer or character literal. */
export function numberValue(text: string): number | undefined {
  if (text.startsWith("'"))
    return text.length === 3 ? text.charCodeAt(1) : text.length === 4 ? ESCAPES[text[2] ?? ""] : undefined;
  const digits = text.replaceAll("'", "").replace(/[uUlLzZ]+$/, "");
  const value = /^0\d+$/.test(digits) ? parseInt(digits, 8) : Number(digits);
  return Number.isSafeInteger(value) ? value : undefined;
}

/** Capitals only, as macros and constants are spelled. */
export function isShouted(name: string): boolean {
  return /^_*[A-Z][A-Z0-9_]{2,}$/.test(name);
}
