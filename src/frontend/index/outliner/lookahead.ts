/** Questions that only the code around a declaration's tokens can answer. */
import type { Lexer, Token } from "./lexer.js";
import { shapeOf, type Shape } from "./shape.js";
import { Statement } from "./statement.js";
import * as Byte from "../bytes.js";

const IDENTIFIER_LIST = /^\s*\w+\s*(?:,\s*\w+\s*)*$/;
const COMMENT_OR_DIRECTIVE = /\/\*[^]*?\*\/|(?:\/\/|#).*/g;
const ENDS_CLASS_HEAD = Byte.tableOf(";{}()=/#");
const CLASS_HEAD =
  /^\s*(?:static\s+|const\s+)*(?:struct|class)\b\s*(?:\w+\s*)?(?:\b(?:final|[A-Z_]+)\s*)?(?::[^]*)?(?![^])/m;
const MAX_CLASS_HEAD_BYTES = 300;
/** A block that has shown no definition after this many tokens is taken for a body. */
const MAX_LOOKAHEAD_TOKENS = 2000;

/** `int f(a, b) int a; char *b; {`, in the style of K&R. */
export interface OldStyleHead {
  /** How many of the statement's tokens come before the declarations of the parameters. */
  length: number;
  body: number;
}

/** Asked at the statement's first semicolon. */
export function oldStyleHead(statement: Statement, semicolon: Token): OldStyleHead | undefined {
  const { lexer } = statement;
  for (let open = 1; open < statement.last - 1; open++) {
    if (statement.kind(open) !== "(" || statement.kind(open - 1) !== "name") continue;
    const close = statement.partner(open);
    if (close < 0) return undefined;
    const declaration = statement.tokens.slice(close + 1);
    if (!declaration.some(({ kind }) => kind === "name")) return undefined;
    const list = lexer.textOf({ start: statement.at(open).end, end: statement.at(close).start });
    const bare = list.replace(COMMENT_OR_DIRECTIVE, "");
    if (!IDENTIFIER_LIST.test(bare)) continue;
    const names = new Set(bare.match(/\w+/g));
    const isParameter = (word: Token): boolean => names.has(lexer.textOf(word));
    const body = declaration.some(isParameter) ? bodyAfterParameters(lexer, semicolon.end, isParameter) : undefined;
    // What follows the list in `int (*f(a))()` is still the declarator.
    if (body) return { length: close + 1 + declaration.findIndex(({ hash }) => hash !== 0), body };
  }
  return undefined;
}

function bodyAfterParameters(lexer: Lexer, from: number, isParameter: (word: Token) => boolean): number | undefined {
  for (let next = lexer.codeAt(from); ; next = lexer.codeAt(next.end)) {
    if (next.kind === "{") return next.start;
    let declaresOne = false;
    for (; next.kind !== ";"; next = lexer.codeAt(next.end)) {
      if (next.kind === "end" || next.kind === "{" || next.kind === "}" || next.kind === "=") return undefined;
      declaresOne ||= isParameter(next);
    }
    if (!declaresOne) return undefined;
  }
}

/** Whether the block after a macro is like a namespace: a function is defined in it before any statement shows. */
export function holdsDefinitions(lexer: Lexer, brace: Token): boolean {
  const statement = new Statement(lexer);
  let next = lexer.codeAt(brace.end);
  for (let count = 0; count < MAX_LOOKAHEAD_TOKENS; count++) {
    if (next.kind === "end" || next.kind === "}" || next.kind === "control" || next.kind === "try") return false;
    if (next.kind === "{" && isDefinition(statement, shapeOf(statement))) return true;
    if (next.kind === ";") statement.tokens.length = 0;
    else statement.tokens.push(next);
    next = lexer.codeAt(next.kind === "{" ? lexer.afterGroup(next) : next.end);
  }
  return false;
}

function isDefinition(statement: Statement, { namespace, functionName, parameters, equals }: Shape): boolean {
  if (namespace >= 0 || statement.kind(0) === "template") return true;
  const isTyped =
    functionName > 0 && ["name", "builtin", "*", "&", ">", "::"].includes(statement.kind(functionName - 1));
  return (
    isTyped &&
    equals < 0 &&
    !statement.isShouted(functionName) &&
    statement.partner(parameters) > 0 &&
    !statement.tokens.some(({ kind }) => kind === "{" || kind === "->" || kind === "other")
  );
}

/** Whether an initializer seems to have a lambda before its first semicolon. Most are data, and are only skimmed. */
export function holdsLambda({ bytes }: Lexer, brace: Token): boolean {
  for (let at = brace.end; at < bytes.length && bytes[at] !== Byte.SEMICOLON; at++) {
    if (bytes[at] === Byte.SLASH) at = Math.max(at, Byte.skipComment(bytes, at) - 1);
    if (bytes[at] !== Byte.CLOSE_BRACKET) continue;
    const next = bytes[Byte.skipTrivia(bytes, at + 1)];
    if (next === Byte.OPEN_PAREN || next === Byte.OPEN_BRACE) return true;
  }
  return false;
}

/** The tokens from `struct` or `class` on, if the brace at `open` in a body opens a class. */
export function classHeadBefore(lexer: Lexer, open: number): Token[] | undefined {
  let start = open;
  while (start > 0 && open - start < MAX_CLASS_HEAD_BYTES && !ENDS_CLASS_HEAD[lexer.bytes[start - 1] as number])
    start--;
  const found = open - start < "class".length ? null : CLASS_HEAD.exec(lexer.textOf({ start, end: open }));
  if (!found) return undefined;
  const head: Token[] = [];
  for (let next = lexer.tokenAt(start + found.index); next.start < open; next = lexer.tokenAt(next.end))
    head.push(next);
  return head.some(({ kind }) => kind === "classKey") ? head : undefined;
}

/** Whether the brace at `close` stands alone at the margin between indented code and code that is not. */
export function closesAtMargin(bytes: Buffer, close: number): boolean {
  if (bytes[close - 1] !== Byte.NEWLINE) return false;
  const lineAbove = bytes.lastIndexOf(Byte.NEWLINE, close - 2) + 1;
  const isIndented = Byte.skipBlanks(bytes, lineAbove) > lineAbove;
  const next = Byte.skipTrivia(bytes, close + 1);
  return (
    isIndented &&
    (next === bytes.length ||
      (bytes[next - 1] === Byte.NEWLINE && bytes[next] !== Byte.HASH && bytes[next] !== Byte.CLOSE_BRACE))
  );
}

/** The brace of the `catch (...) {` that comes next, if one does. */
export function nextHandler(lexer: Lexer, from: number): Token | undefined {
  const word = lexer.tokenAt(from);
  const brace = word.kind === "catch" ? lexer.tokenAt(lexer.afterGroup(lexer.tokenAt(word.end))) : undefined;
  return brace?.kind === "{" ? brace : undefined;
}
