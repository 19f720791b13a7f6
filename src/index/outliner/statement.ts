/** The tokens of the declaration being outlined, and what its shape says about it. */
import * as Byte from "../bytes.js";
import { hashName } from "../keys.js";
import { doubled, List } from "./list.js";

/** Punctuation is its own byte; these kinds lie above all bytes. */
export const enum Token {
  name = 256,
  literal = 257,
  scope = 258,
  arrow = 259,
  block = 260,
  classKey = 261,
  enumKey = 262,
  namespace = 263,
  typedef = 264,
  using = 265,
  template = 266,
  operator = 267,
  access = 268,
  /** A word that takes parentheses and names nothing. */
  attribute = 269,
  qualifier = 270,
  friend = 271,
  builtin = 272,
}

const KEYWORDS = new Map<number, number>();
/** By the low bits of a hash. Most words are no keywords, and this says so sooner than the map. */
const MAY_BE_KEYWORD = new Uint8Array(1024);

function addKeywords(kind: number, list: string): void {
  const words = list.split(" ");
  for (let at = 0; at < words.length; at++) {
    const hash = hashName(words[at] as string);
    KEYWORDS.set(hash, kind);
    MAY_BE_KEYWORD[hash & 1023] = 1;
  }
}

addKeywords(Token.classKey, "class struct union");
addKeywords(Token.enumKey, "enum");
addKeywords(Token.namespace, "namespace");
addKeywords(Token.typedef, "typedef");
addKeywords(Token.using, "using");
addKeywords(Token.template, "template");
addKeywords(Token.operator, "operator");
addKeywords(Token.access, "public private protected");
addKeywords(Token.attribute, "__attribute__ __attribute __declspec alignas _Alignas decltype noexcept throw requires");
addKeywords(Token.attribute, "__launch_bounds__ __align__ __asm__ asm static_assert _Static_assert _Pragma");
addKeywords(Token.attribute, "sizeof typeof");
addKeywords(Token.qualifier, "const volatile override final mutable static inline extern virtual constexpr try");
addKeywords(Token.friend, "friend");
addKeywords(Token.builtin, "void int char long short unsigned signed float double bool");

export function wordKind(hash: number): number {
  return MAY_BE_KEYWORD[hash & 1023] && KEYWORDS.has(hash) ? (KEYWORDS.get(hash) as number) : Token.name;
}

const BEFORE_LAMBDA_BODY: number[] = [
  0,
  Byte.CLOSE_PAREN,
  Byte.CLOSE_BRACKET,
  Byte.OPEN_PAREN,
  Byte.EQUALS,
  Token.block,
];

/** Indexes of the tokens that decide what a declaration is, or -1. All lie outside brackets. */
export class Shape {
  namespace: number = -1;
  classKey: number = -1;
  typedef: number = -1;
  using: number = -1;
  friend: number = -1;
  equals: number = -1;
  colon: number = -1;
  /** The name before the parameter list, and that list's opening parenthesis. */
  functionName: number = -1;
  parameters: number = -1;
  /** The names that the statement would declare as variables. */
  readonly declarators: List = new List();

  clear(): void {
    this.namespace = this.classKey = this.typedef = this.using = this.friend = -1;
    this.equals = this.colon = this.functionName = this.parameters = -1;
    this.declarators.length = 0;
  }
}

const enum Field {
  kind = 0,
  start = 1,
  end = 2,
  hash = 3,
}
const FIELDS = 4;

/** Every statement lies here, as only one file is outlined at a time. */
let tokens: Int32Array = new Int32Array(1 << 12);
const latestShape = new Shape();

export class Statement {
  /** Tokens before this one belong to the statements of enclosing classes. */
  first: number = 0;
  count: number = 0;

  constructor(private readonly bytes: Uint8Array) {}

  push(kind: number, start: number, end: number, hash: number): void {
    const at = FIELDS * this.count++;
    if (at === tokens.length) tokens = doubled(tokens);
    tokens[at + Field.kind] = kind;
    tokens[at + Field.start] = start;
    tokens[at + Field.end] = end;
    tokens[at + Field.hash] = hash;
  }

  clear(): void {
    this.count = this.first;
  }

  kind(index: number): number {
    return index >= this.first && index < this.count ? (tokens[index * FIELDS + Field.kind] as number) : 0;
  }

  start(index: number): number {
    return index >= 0 && index < this.count ? (tokens[index * FIELDS + Field.start] as number) : 0;
  }

  end(index: number): number {
    return index >= 0 && index < this.count ? (tokens[index * FIELDS + Field.end] as number) : 0;
  }

  hash(index: number): number {
    return index >= 0 && index < this.count ? (tokens[index * FIELDS + Field.hash] as number) : 0;
  }

  /** Capitals only, as macros are spelled. */
  isShouted(index: number): boolean {
    if (this.kind(index) !== Token.name) return false;
    const start = this.start(index);
    const end = this.end(index);
    for (let at = start; at < end; at++) if ((this.bytes[at] as number) >= 97) return false;
    return end - start > 2;
  }

  /** The bracket that pairs with the one at `index`, searching in the direction of `step`; -1 if there is none. */
  partner(index: number, other: number, step: number): number {
    const own = this.kind(index);
    let depth = 0;
    for (let at = index; at >= this.first && at < this.count; at += step) {
      const kind = tokens[at * FIELDS + Field.kind];
      if (kind === own) depth++;
      else if (kind === other && --depth === 0) return at;
    }
    return -1;
  }

  /** The `[` of the lambda whose body would open next, or -1. */
  lambdaStart(): number {
    let at = this.count - 1;
    while (!BEFORE_LAMBDA_BODY.includes(this.kind(at))) at--;
    if (this.kind(at) === Byte.CLOSE_PAREN) at = this.partner(at, Byte.OPEN_PAREN, -1) - 1;
    const open = this.kind(at) === Byte.CLOSE_BRACKET ? this.partner(at, Byte.OPEN_BRACKET, -1) : -1;
    return this.kind(open - 1) === Token.name ? -1 : open;
  }

  /** The class name in front of the name at `index`, as in `A<T>::f`, or -1. */
  qualifierOf(index: number): number {
    let at = this.kind(index - 1) === Byte.TILDE ? index - 2 : index - 1;
    if (this.kind(at--) !== Token.scope) return -1;
    if (this.kind(at) === Byte.GREATER) at = this.partner(at, Byte.LESS, -1) - 1;
    return this.kind(at) === Token.name ? at : -1;
  }

  /** The next call overwrites the result. */
  shape(): Shape {
    const shape = latestShape;
    shape.clear();
    let name = -1;
    let named = false;
    for (let at = this.first; at < this.count; at++) {
      const previous = this.kind(at - 1);
      switch (this.kind(at)) {
        case Token.name:
          // An annotation after a name is not the name.
          if (
            !named &&
            previous !== Token.classKey &&
            !(name > this.first && name === at - 1 && this.isTrailingMacro(at))
          )
            name = at;
          break;
        case Token.namespace:
          shape.namespace = at;
          break;
        case Token.classKey:
        case Token.enumKey:
          if (previous !== Token.enumKey) shape.classKey = at;
          break;
        case Token.typedef:
          shape.typedef = at;
          break;
        case Token.using:
          shape.using = at;
          break;
        case Token.friend:
          shape.friend = at;
          break;
        case Token.operator:
          shape.functionName = at;
          at += 2;
          while (at < this.count && this.kind(at) !== Byte.OPEN_PAREN) at++;
          shape.parameters = at;
          at = Math.max(at, this.partner(at, Byte.CLOSE_PAREN, 1));
          break;
        case Byte.LESS:
          if (shape.equals < 0) at = Math.max(at, this.partner(at, Byte.GREATER, 1));
          break;
        case Byte.OPEN_BRACKET:
          at = Math.max(at, this.partner(at, Byte.CLOSE_BRACKET, 1));
          break;
        case Byte.OPEN_PAREN: {
          const close = this.partner(at, Byte.CLOSE_PAREN, 1);
          if (close < 0) return shape;
          if (!named && previous !== Token.attribute) {
            const isPointer =
              this.kind(close - 1) === Token.name &&
              (this.kind(close + 1) === Byte.OPEN_PAREN || this.kind(close + 1) === Byte.OPEN_BRACKET) &&
              (this.kind(close - 2) === Byte.STAR || close === at + 2);
            if (isPointer) name = close - 1;
            else this.noteParameters(shape, at, name);
            named = isPointer;
          }
          at = close;
          break;
        }
        case Byte.EQUALS:
          if (shape.equals < 0) shape.equals = at;
          named = true;
          break;
        case Byte.COLON:
          if (shape.colon < 0) shape.colon = at;
          named = true;
          break;
        case Byte.COMMA:
          if (shape.colon >= 0 && shape.functionName >= 0) break;
          if (name > this.first) shape.declarators.add(name);
          name = -1;
          named = false;
          break;
      }
    }
    if (name > this.first) shape.declarators.add(name);
    return shape;
  }

  private isTrailingMacro(index: number): boolean {
    return (
      this.isShouted(index) &&
      !this.isShouted(index - 1) &&
      this.kind(index - 2) !== Token.qualifier &&
      this.kind(index - 2) !== Token.typedef
    );
  }

  /** A later parenthesis wins, unless it looks like an annotation and the earlier one does not. */
  private noteParameters(shape: Shape, open: number, lastName: number): void {
    const before = this.kind(open - 1) === Byte.GREATER ? this.partner(open - 1, Byte.LESS, -1) - 1 : open - 1;
    if (this.kind(before) !== Token.name || before !== lastName) return;
    if (shape.functionName >= 0 && this.kind(shape.functionName) === Token.operator) return;
    if (shape.functionName >= 0 && this.isShouted(before) && !this.isShouted(shape.functionName)) return;
    shape.functionName = before;
    shape.parameters = open;
  }
}
