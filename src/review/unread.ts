/** Finds the statements of a file that lie in no outlined function, and that the analysis therefore never sees. */
import type { Span } from "../base/core/source.js";
import type { Definition, IndexedFile } from "../frontend/index/definition.js";
import { languageOf } from "../frontend/sema/front-end.js";
import type { Program } from "../frontend/sema/program.js";
import { closingIndex, isShouted, tokenize, type Token } from "../frontend/syntax/tokens.js";

export interface Unread {
  span: Span;
  reason: string;
}

const NO_FUNCTION = "these statements lie in no function that could be recognised";
const OMITTED = "this `#if` arm is dead, or its braces do not pair with those around it";

const CONTROL = /^(if|else|for|while|do|switch|case|return|goto|break|continue)$/;
const CLASS_KEY = /^(struct|class|union|enum)$/;
/** After a first name, these can only go on an expression. */
const USES_VARIABLE = /^(->|\.|\+\+|--|<<|[-+*/|&^]?=)$/;
const OPENS_NO_BODY = /\b(namespace|extern|struct|class|enum)\b|=[\s\\]*\{/;

interface Brace {
  /** Where the declaration that opened it starts. */
  start: number;
  /** Semicolons end members in a namespace or a class, requirements in `requires`, and statements anywhere else. */
  holds: "definitions" | "members" | "requirements" | "anything";
  hasStatement: boolean;
}

/** In source order. */
export function unreadCode(program: Program, file: IndexedFile): Unread[] {
  const { source } = file;
  const scanner = new GapScanner(program, file);
  const found: Unread[] = [];
  let end = 0;
  for (const definition of file
    .definitions("function", "lambda", "omitted")
    .toSorted((a, b) => a.span.start - b.span.start)) {
    const { span, kind } = definition;
    if (span.end <= end) continue;
    scanner.scan({ file: source, start: end, end: span.start });
    if (kind === "omitted" && mayHoldStatement(tokenize(span))) found.push({ span, reason: OMITTED });
    end = span.end;
  }
  scanner.scan({ file: source, start: end, end: source.text.length });
  const loose = scanner.finish().map((span) => ({ span, reason: NO_FUNCTION }));
  return [...found, ...loose].sort((a, b) => a.span.start - b.span.start);
}

/** An arm such as `int flags);` only ends a list of parameters. */
function mayHoldStatement(tokens: Token[]): boolean {
  const count = (mark: string): number => tokens.filter(({ text }) => text === mark).length;
  const endsParameters = count(")") > count("(") && count(";") === 1 && count("{") + count("}") === 0;
  return count(";") > 0 && !endsParameters;
}

/** Reads the code between one function and the next. It trusts the outline only for where scopes open. */
class GapScanner {
  private readonly found: Span[] = [];
  private readonly braces: Brace[] = [];
  private readonly scopes: Map<number, Brace["holds"]>;
  private end = 0;

  constructor(
    private readonly program: Program,
    private readonly file: IndexedFile,
  ) {
    this.scopes = new Map([
      ...file.definitions("namespace").map(({ span }) => [span.start, "definitions"] as const),
      ...file.definitions("class", "enum").map(({ bodyStart }) => [bodyStart, "members"] as const),
    ]);
  }

  scan(gap: Span): void {
    const tokens = tokenize(gap).filter(({ kind }) => kind !== "directive");
    let clause: Token[] = [];
    let hasLooseStatement = false;
    for (const token of tokens) {
      const brace = this.braces.at(-1);
      this.end = token.end;
      if (token.text !== ";" && token.text !== "{" && token.text !== "}") {
        clause.push(token);
        continue;
      }
      const holds = brace?.holds ?? "definitions";
      if (holds === "definitions" && token.text !== "}") hasLooseStatement ||= this.isStatement(clause);
      if (token.text === "{") this.open(token, clause, holds);
      else if (token.text === "}") this.close();
      else if (brace && holds === "anything") brace.hasStatement = true;
      clause = [];
    }
    // Without braces to go by, nothing says where such a body starts or ends.
    const [first] = tokens;
    if (first && hasLooseStatement) this.found.push({ ...gap, start: first.start, end: this.end });
  }

  finish(): Span[] {
    while (this.braces.length > 0) this.close();
    return this.found;
  }

  private open(brace: Token, clause: Token[], outer: Brace["holds"]): void {
    const has = (pattern: RegExp): boolean => clause.some(({ text }) => pattern.test(text));
    const isClass = has(CLASS_KEY) && !has(/^[)=]$/);
    const isRequirements = outer === "requirements" || (has(/^requires$/) && this.endsInRequires(clause));
    const holds = this.scopes.get(brace.start) ?? (isRequirements ? "requirements" : isClass ? "members" : "anything");
    this.braces.push({ start: (clause[0] ?? brace).start, holds, hasStatement: false });
  }

  private endsInRequires(clause: Token[]): boolean {
    const word = clause.findLastIndex(({ text }) => text === "requires");
    return word === clause.length - 1 || closingIndex(clause, word + 1) === clause.length - 1;
  }

  private close(): void {
    const brace = this.braces.pop();
    if (brace?.hasStatement) this.found.push({ file: this.file.source, start: brace.start, end: this.end });
  }

  /** Whether the tokens before a `;` or a `{` can be no declaration. */
  private isStatement(clause: Token[]): boolean {
    const text = (at: number): string => clause[at]?.text ?? "";
    if (/^(delete|throw|\*|\+\+|--|\()$/.test(text(0)) && (text(0) !== "(" || text(1) === "void")) return true;
    // `TEST_LIST = {...}` declares what the macro stands for.
    if (
      clause[0]?.kind === "name" &&
      !isShouted(text(0)) &&
      USES_VARIABLE.test(text(1)) &&
      !/^(enum|operator)$/.test(text(0))
    )
      return true;
    const isC = languageOf(this.file) === "c";
    for (let at = 0; at < clause.length; at++) {
      const word = text(at);
      if (CONTROL.test(word) || (word === "<" && text(at + 1) === "%") || this.opensBody(word)) return true;
      // C initialises no global with a call.
      const mayBeCall = at === 0 || (isC && clause.slice(0, at).some((token) => token.text === "="));
      if (mayBeCall && text(at + 1) === "(" && this.isFunction(word)) return true;
      if (word === "(") at = Math.max(at, closingIndex(clause, at));
    }
    return false;
  }

  /** Whether a macro leaves a function's body open, as `#define BEGIN {` and `#define TEST(f) void f() {` do. */
  private opensBody(name: string): boolean {
    const leavesOpen = ({ text }: Definition): boolean =>
      text.split("{").length > text.split("}").length && !OPENS_NO_BODY.test(text);
    return isShouted(name) && this.program.index.macros(name).some(leavesOpen);
  }

  /** `free(p);` is a call, where `module_init(start);` declares something. */
  private isFunction(name: string): boolean {
    const { index, models } = this.program;
    if (!/^\w/.test(name) || isShouted(name) || index.macros(name).length > 0) return false;
    return models.find(name) !== undefined || index.globals(name).some(({ kind }) => kind === "function");
  }
}
