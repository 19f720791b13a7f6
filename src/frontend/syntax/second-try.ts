/** Rewrites that are only worth their risk once the grammar has rejected a function. */
import { best, groupBy } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import { Intrinsic } from "./intrinsics.js";
import { STATEMENT_KEYWORDS, TYPE_KEYWORDS } from "./keywords.js";
import { closingIndex, isShouted, openingIndex, retext, splitAtCommas, type Token } from "./tokens.js";

const HIDES_CONTROL = /^(return|goto|break|continue|throw|try|catch)$/;
const LONG_EXPANSION = 100;

/** The macro at the damage, or else the one with the longest expansion. One that hides control flow is never blamed. */
export function likelyCulprit(tokens: Token[], damage: Span): string | undefined {
  const expansions = [...groupBy(tokens, ({ macro }) => macro)].filter(
    ([macro, own]) => macro !== undefined && !own.some(({ text }) => HIDES_CONTROL.test(text)),
  );
  const long = expansions.filter(([, own]) => own.length > LONG_EXPANSION);
  const atDamage =
    damage.macro ?? tokens.find(({ start, macro }) => macro && start === damage.argumentOf?.start)?.macro;
  return (expansions.find(([macro]) => macro === atDamage) ?? best(long, ([, own]) => own.length)[0])?.[0];
}

export function simplify(tokens: Token[]): Token[] {
  return blankTypeArguments(dropTypeMacros(avoidGrammarGaps(tokens)));
}

/** Valid C++ that the grammar lacks: `(a = b, c)`, `new (T)`, `p->~T<U>()` and `[&] noexcept {}`. */
function avoidGrammarGaps(tokens: Token[]): Token[] {
  const text = (at: number): string => tokens[at]?.text ?? "";
  const replacements = new Map<number, string[]>();
  tokens.forEach((token, at) => {
    if (token.text === "<" && text(at - 2) === "~")
      for (let inner = closingIndex(tokens, at); inner >= at; inner--) replacements.set(inner, []);
    if (token.text === "]" && endsCaptures(tokens, at)) replacements.set(at, ["]", "(", ")"]);
    const isGroup =
      token.text === "(" &&
      (tokens[at - 1]?.kind !== "name" || ["if", "while", "return", "new"].includes(text(at - 1)));
    const close = isGroup ? closingIndex(tokens, at) : -1;
    if (close < 0) return;
    const [first = [], second] = splitAtCommas(tokens.slice(at + 1, close), false);
    if (text(at - 1) === "new" && [";", ")", ","].includes(text(close + 1))) replacements.set(at, []).set(close, []);
    else if (second && text(at - 1) !== "]" && first.some((part) => part.text === "="))
      replacements.set(at, ["(", "("]).set(at + first.length + 1, [")", ","]);
  });
  return tokens.flatMap(
    (token, at) => replacements.get(at)?.map((mark) => retext(token, "punctuation", mark)) ?? [token],
  );
}

/** Whether the `]` at `at` is followed by a lambda's specifiers or its return type, and by no parameters. */
function endsCaptures(tokens: Token[], at: number): boolean {
  const next = tokens[at + 1]?.text ?? "";
  if (next !== "->") return next === "mutable" || next === "noexcept";
  const open = tokens.findLastIndex(({ text }, index) => index < at && text === "[");
  return ["(", ",", "=", "return"].includes(tokens[open - 1]?.text ?? "");
}

/** Macros in and beside types: `f(AS_BYTES name)`, `(__force int)`, `(LIST(T) *)p`, `(CALLBACK *f)(int) UNUSED;`. */
function dropTypeMacros(tokens: Token[]): Token[] {
  const text = (at: number): string => tokens[at]?.text ?? "";
  const output: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    const isMacro =
      isShouted(token.text) || (token.text.startsWith("__") && text(at - 1) === "(" && text(at + 1) !== "(");
    const isPrefix =
      tokens[at + 1]?.kind === "name" &&
      ["(", ",", "=", "return"].includes(text(at - 1)) &&
      text(at - 2) !== "for" &&
      ![":", "="].includes(text(at + 2));
    const isConvention = text(at - 1) === "(" && text(at + 1) === "*" && text(at + 3) === ")" && text(at + 4) === "(";
    const isSuffix = text(at - 1) === ")" && ["=", ";"].includes(text(at + 1)) && followsFunctionPointer(tokens, at);
    if (isMacro && (isPrefix || isConvention || isSuffix)) continue;
    output.push(token);
    const close = isMacro && text(at + 1) === "(" ? closingIndex(tokens, at + 1) : -1;
    if (close >= 0 && text(close + 1) === "*" && [")", "*"].includes(text(close + 2))) at = close;
  }
  return output;
}

/** Whether `(*name)(...)` ends before `at`. */
function followsFunctionPointer(tokens: Token[], at: number): boolean {
  const open = openingIndex(tokens, at - 1);
  return tokens[open - 1]?.text === ")" && tokens[open - 3]?.text === "*";
}

/** Arguments that are no expressions, as only macros take, become unknowns. */
function blankTypeArguments(tokens: Token[]): Token[] {
  const output: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    output.push(token);
    const isCall =
      token.kind === "name" &&
      tokens[at + 1]?.text === "(" &&
      !STATEMENT_KEYWORDS.has(token.text) &&
      !TYPE_KEYWORDS.has(token.text);
    const close = isCall ? closingIndex(tokens, at + 1) : -1;
    const args = close < 0 ? [] : splitAtCommas(tokens.slice(at + 2, close), false);
    if (!args.some(isNoExpression) || tokens[close + 1]?.text === "{") continue;
    const open = tokens[at + 1] as Token;
    output.push(open);
    args.forEach((argument, index) => {
      if (index > 0) output.push(retext(open, "punctuation", ","));
      output.push(...(isNoExpression(argument) ? asExpression(argument, open) : argument));
    });
    at = close - 1;
  }
  return output;
}

function isNoExpression(argument: Token[]): boolean {
  const [first, second] = argument;
  if (!first) return true;
  if (first.text === "{") return argument.some(({ text }) => text === ";");
  // The `Item item` of `foreach (Item item, items)`.
  if (argument.length === 2 && first.kind === "name" && second?.kind === "name")
    return !/^(new|delete|sizeof|throw)$/.test(first.text);
  if (TYPE_KEYWORDS.has(first.text)) return second?.text !== "(";
  return (
    (argument.length === 1 && first.kind === "punctuation") ||
    ["*", "&", ";"].includes(argument.at(-1)?.text ?? "") ||
    ["return", "goto", "break", "continue"].includes(first.text)
  );
}

/** A block becomes a statement expression, so that what it does is still seen. */
function asExpression(argument: Token[], origin: Token): Token[] {
  const mark = (text: string): Token => retext(origin, "punctuation", text);
  if (!argument.some(({ text }) => text === ";")) return [retext(origin, "name", Intrinsic.unknown)];
  return [mark("("), mark("{"), ...argument, mark("}"), mark(")")];
}
