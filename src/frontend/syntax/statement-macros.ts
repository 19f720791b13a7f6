/** A macro with no definition in reach may head a loop, or stand as a statement without its semicolon. */
import type { SourceFile } from "../../base/core/source.js";
import { Intrinsic } from "./intrinsics.js";
import { STATEMENT_KEYWORDS } from "./keywords.js";
import { closingIndex, isShouted, synthetic, type Token } from "./tokens.js";

const HEADS = new Set(["if", "while", "for", "switch"]);
/** No declaration goes on with these, so what stands before them is a whole statement. */
const STARTS_STATEMENT = new Set("if else for while do switch case default return goto break continue".split(" "));
const BEFORE_BLOCK = new Set(["else", "do", "try"]);
const ENDS_DECLARATOR = new Set([";", "=", ",", "[", "{"]);
const EMITS = new Set(["emit", "Q_EMIT"]);

export function completeStatements(tokens: Token[], file: SourceFile): Token[] {
  return new Completer(tokens, file).run();
}

class Completer {
  private readonly output: Token[] = [];
  /** For each open brace, whether it is known to hold statements, and not the items of a list. */
  private readonly blocks: boolean[] = [];
  /** The `)` of each `if (...)` and its like. */
  private readonly headEnds = new Set<Token | undefined>();
  /** Whether the statement began with `case` or a label, so that its `:` starts another. */
  private isInLabel = false;
  private isAtStart = false;

  constructor(
    private readonly tokens: Token[],
    private readonly file: SourceFile,
  ) {}

  run(): Token[] {
    for (let at = 0; at < this.tokens.length; at++) {
      const last = this.isAtStart ? this.complete(at) : undefined;
      if (last === undefined) this.copy(at);
      else at = last;
    }
    return this.output;
  }

  private text(at: number): string {
    return this.tokens[at]?.text ?? "";
  }

  private copy(at: number): void {
    const { blocks, isAtStart } = this;
    const token = this.tokens[at] as Token;
    const { text } = token;
    const isBlock = blocks.at(-1) ?? true;
    const endsLabel = text === ":" && this.isInLabel;
    if (text === "{") blocks.push(at === 0 || (isAtStart && isBlock) || BEFORE_BLOCK.has(this.text(at - 1)));
    else if (text === "}") blocks.pop();
    else if (text === ";" && blocks.length > 0) blocks[blocks.length - 1] = true;
    else if (HEADS.has(text) && this.text(at + 1) === "(")
      this.headEnds.add(this.tokens[closingIndex(this.tokens, at + 1)]);
    if (isAtStart) this.isInLabel = text === "case" || this.text(at + 1) === ":";
    else if (endsLabel) this.isInLabel = false;
    this.isAtStart = [";", "{", "}", "else"].includes(text) || endsLabel || this.headEnds.has(token);
    this.output.push(token);
  }

  /** Rewrites the macro that starts a statement at `at`, if one does. Returns the index of the last token used. */
  private complete(at: number): number | undefined {
    const token = this.tokens[at] as Token;
    const next = this.tokens[at + 1];
    if (!next || STATEMENT_KEYWORDS.has(token.text) || token.text.startsWith(Intrinsic.cleanup)) return undefined;
    const expansionEnd = this.unfinishedExpansion(at);
    if (expansionEnd !== undefined) return this.finish(at, expansionEnd);
    if (token.kind !== "name") return undefined;
    if (isShouted(token.text) && this.startsLine(at + 1) && this.startsExpression(at + 1))
      return this.finish(at + 1, at);
    const close = next.text === "(" ? closingIndex(this.tokens, at + 1) : -1;
    return close < 0 ? this.completeWord(at, token, next) : this.completeCall(at, token, close);
  }

  /** The model of a macro such as `Q_UNUSED(x)` is an expression, where the real one brings its own semicolon. */
  private unfinishedExpansion(at: number): number | undefined {
    const { tokens } = this;
    const { macro, start, end } = tokens[at] as Token;
    const isInside = (token: Token | undefined): boolean =>
      token !== undefined && start <= token.start && token.end <= end;
    if (macro === undefined || isInside(tokens[at - 1])) return undefined;
    let last = at;
    while (isInside(tokens[last + 1])) last++;
    const open = tokens[at]?.kind === "name" ? at + 1 : at;
    const isOperand = this.text(open) === "(" && closingIndex(tokens, open) === last && last > at + 2;
    const after = tokens[last + 1];
    if (!isOperand || !after) return undefined;
    const isOnNewLine = this.startsLine(last + 1);
    const startsAnother = isOnNewLine
      ? after.kind === "name" || ["*", "(", "++", "--"].includes(after.text)
      : after.macro !== undefined && after.text === "(";
    return (startsAnother && (open === at || isOnNewLine)) || this.followsStatement(last + 1) ? last : undefined;
  }

  private completeCall(at: number, token: Token, close: number): number | undefined {
    const after = this.tokens[close + 1];
    if (!after) return undefined;
    const isOnNewLine = this.startsLine(close + 1);
    const isMacro = isShouted(token.text);
    const isHeaded = after.kind === "name" && isOnNewLine && !isMacro && this.column(after) > this.column(token);
    if (after.text === "{" || isHeaded || (after.kind === "name" && /for_?each/i.test(token.text))) {
      const last = this.tokens[close] as Token;
      this.output.push(
        ...synthetic(token, `while ( ${Intrinsic.each}`),
        ...this.tokens.slice(at + 1, close + 1),
        ...synthetic(last, ")"),
      );
      return close;
    }
    if (after.kind === "name" && isCleanup(token) && !(isMacro && isOnNewLine)) {
      // `g_autoptr(File) file` also stands for the type.
      const isType = ENDS_DECLARATOR.has(this.text(close + 2));
      this.output.push(...synthetic(token, Intrinsic.cleanup));
      if (isType && token.text === "g_auto") this.output.push(...this.tokens.slice(at + 2, close));
      else if (isType) this.output.push(...synthetic(token, "void *"));
      return close;
    }
    const startsAnother =
      after.kind === "name"
        ? isOnNewLine || ["(", "->", "."].includes(this.text(close + 2)) || this.followsStatement(close + 2)
        : isOnNewLine && isMacro && after.text === "*" && this.blocks.at(-1) === true && this.text(close + 3) === "=";
    return startsAnother || (isOnNewLine && this.startsExpression(close + 1)) || this.followsStatement(close + 1)
      ? this.finish(at, close)
      : undefined;
  }

  private completeWord(at: number, token: Token, next: Token): number | undefined {
    // Before a loop it is a pragma, and the loop may be the branch of an `if`.
    if (next.text === "for") return at;
    if (this.followsStatement(at + 1)) return this.finish(at + 1, at);
    if (next.kind === "name" && isCleanup(token) && !ENDS_DECLARATOR.has(this.text(at + 2)))
      this.output.push(...synthetic(token, Intrinsic.cleanup));
    else if (next.text === "{" && /^(Q_)?forever$/i.test(token.text))
      this.output.push(...synthetic(token, "for ( ; ; )"));
    else if (next.text === "{" && isShouted(token.text) && this.text(closingIndex(this.tokens, at + 1) + 1) === ";") {
      // `SCOPE_EXIT { ... };` runs its block at some later time, as a lambda would.
      this.output.push(...synthetic(token, "[ & ]"));
    } else if (!this.isBareMacro(at, token, next)) return undefined;
    return at;
  }

  private isBareMacro(at: number, { text }: Token, next: Token): boolean {
    if (next.kind !== "name") return false;
    const following = this.tokens[at + 2];
    if (EMITS.has(text)) return !ENDS_DECLARATOR.has(following?.text ?? "");
    // `qualifier Type *name`, where the qualifier is a macro.
    if (/_(const|attr|unused)$/i.test(text) && following?.text === "*") return true;
    if (!/^[A-Z][a-z]?_?[A-Z0-9_]{4,}$/.test(text)) return false;
    // In `DWORD count UNUSED` and `DWORD const count` it is the type.
    if (/^(const|volatile)$/.test(next.text) && ENDS_DECLARATOR.has(this.text(at + 3))) return false;
    return this.startsLine(at + 1) || (following?.kind === "name" && !isShouted(following.text));
  }

  /** Whether the token at `at` can only come after a whole statement. */
  private followsStatement(at: number): boolean {
    return this.text(at) === "}" ? this.blocks.at(-1) === true : STARTS_STATEMENT.has(this.text(at));
  }

  /** `(void)x` and `++x` cannot go on the expression before them. */
  private startsExpression(at: number): boolean {
    const isDiscarded =
      this.text(at) === "(" &&
      this.text(at + 1) === "void" &&
      this.text(at + 2) === ")" &&
      this.text(at + 3) !== "{" &&
      this.text(at + 3) !== ";";
    return isDiscarded || (["++", "--"].includes(this.text(at)) && this.tokens[at + 1]?.kind === "name");
  }

  private finish(from: number, last: number): number {
    this.output.push(...this.tokens.slice(from, last + 1), ...synthetic(this.tokens[last] as Token, ";"));
    return last;
  }

  private startsLine(at: number): boolean {
    const [before, token] = [this.tokens[at - 1], this.tokens[at]] as [Token, Token];
    return this.file.lineAt(token.start) > this.file.lineAt(before.end - 1);
  }

  private column({ start }: Token): number {
    return start - this.file.offsetOf(this.file.lineAt(start));
  }
}

/** An attribute macro out of reach that releases the variable in some way. */
function isCleanup({ text }: Token): boolean {
  return /cleanup|^g_auto|auto_?(free|close)/i.test(text);
}
