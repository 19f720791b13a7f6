/** The tokens that tell declarations apart. A word is known by its hash, which is also its key in the index. */
import { hashBytes, hashName } from "../keys.js";
import * as Byte from "../bytes.js";

const MARKS = ["(", ")", "[", "]", "{", "}", "<", ">", ";", ",", ":", "=", "*", "&", "|", "~", "#"] as const;

const SHARED_KEYWORDS = {
  classKey: "struct union",
  enumKey: "enum",
  typedef: "typedef",
  /** Words that take parentheses and name nothing. */
  attribute:
    "__attribute__ __attribute __declspec alignas _Alignas __launch_bounds__ __align__ __asm__ asm static_assert " +
    "_Static_assert _Pragma sizeof typeof",
  qualifier: "const volatile static inline extern constexpr",
  builtin: "void int char long short unsigned signed float double bool",
  control: "if else for while do switch case return goto break continue",
};
const CPP_KEYWORDS = {
  classKey: "class",
  namespace: "namespace",
  using: "using",
  template: "template",
  operator: "operator",
  access: "public private protected",
  attribute: "decltype noexcept throw",
  qualifier: "override final mutable virtual",
  friend: "friend",
  requires: "requires",
  try: "try",
  catch: "catch",
};

type Keyword = keyof typeof SHARED_KEYWORDS | keyof typeof CPP_KEYWORDS;
/** A `block` stands for a pair of braces that was passed over, and `#` starts a directive. */
export type TokenKind = (typeof MARKS)[number] | Keyword | "name" | "literal" | "::" | "->" | "block" | "other" | "end";

export interface Token {
  kind: TokenKind;
  start: number;
  end: number;
  hash: number;
}

function byHash(...tables: Partial<Record<Keyword, string>>[]): Map<number, Keyword> {
  const lists = tables.flatMap((table) => Object.entries(table) as [Keyword, string][]);
  return new Map(lists.flatMap(([kind, words]) => words.split(" ").map((word) => [hashName(word), kind] as const)));
}

const KEYWORDS = { c: byHash(SHARED_KEYWORDS), cpp: byHash(SHARED_KEYWORDS, CPP_KEYWORDS) };
const MARK_OF_BYTE = Array.from(
  { length: 128 },
  (_, byte): TokenKind => MARKS.find((mark) => mark.charCodeAt(0) === byte) ?? "other",
);
const LOWER_CASE = Byte.tableOf("abcdefghijklmnopqrstuvwxyz");

export class Lexer {
  private readonly keywords: Map<number, Keyword>;

  constructor(
    readonly bytes: Buffer,
    isC: boolean,
  ) {
    this.keywords = isC ? KEYWORDS.c : KEYWORDS.cpp;
  }

  /** The first token at or after an offset. */
  tokenAt(offset: number): Token {
    const { bytes } = this;
    const start = Byte.skipTrivia(bytes, offset);
    const byte = bytes[start];
    if (byte === undefined) return token("end", start, start);
    if (Byte.isDigit(byte)) return token("literal", start, Byte.skipNumber(bytes, start));
    if (Byte.WORD[byte]) {
      const end = Byte.skipWord(bytes, start);
      const hash = hashBytes(bytes, start, end);
      return token(this.keywords.get(hash) ?? "name", start, end, hash);
    }
    if (byte === Byte.QUOTE || byte === Byte.APOSTROPHE) return token("literal", start, Byte.skipLiteral(bytes, start));
    const next = bytes[start + 1];
    if (byte === Byte.COLON && next === Byte.COLON) return token("::", start, start + 2);
    if (byte === Byte.MINUS && next === Byte.GREATER) return token("->", start, start + 2);
    // In `enable_if_t<N >= 2>` a comparison is no bracket, but `template <int_t<N>= 0>` has no comparison.
    const isComparison = next === Byte.EQUALS && (byte !== Byte.GREATER || bytes[start - 1] === Byte.SPACE);
    if ((isComparison && Byte.COMPARES[byte]) || (byte === Byte.LESS && next === Byte.LESS))
      return token("other", start, start + 2);
    return token(MARK_OF_BYTE[byte] ?? "other", start, start + 1);
  }

  /** For looking ahead: like `tokenAt`, but passes over directives. */
  codeAt(offset: number): Token {
    let found = this.tokenAt(offset);
    while (found.kind === "#") found = this.tokenAt(Byte.skipLogicalLine(this.bytes, found.start));
    return found;
  }

  /** For looking ahead: the offset past the partner of a `(` or `{`. */
  afterGroup(open: Token): number {
    const closer = open.kind === "(" ? ")" : "}";
    let last = open;
    for (let depth = 1; depth > 0 && last.kind !== "end";) {
      last = this.codeAt(last.end);
      if (last.kind === open.kind) depth++;
      else if (last.kind === closer) depth--;
    }
    return last.end;
  }

  textOf({ start, end }: Pick<Token, "start" | "end">): string {
    return this.bytes.toString("latin1", start, end);
  }

  /** Capitals only, as macros are spelled. */
  isShouted({ kind, start, end }: Token): boolean {
    if (kind !== "name") return false;
    for (let at = start; at < end; at++) if (LOWER_CASE[this.bytes[at] as number]) return false;
    return end - start > 2;
  }
}

export function token(kind: TokenKind, start: number, end: number, hash = 0): Token {
  return { kind, start, end, hash };
}
