/**
 * The grammar knows no names, so it may take a comparison for a template, or an operand for a cast. Here such tokens
 * get a spelling with only one reading. The readers take operators and names from the tokens, and never see it.
 */
import { closingIndex, type Token } from "./tokens.js";

/** After these, `a < b > c` can only be two comparisons. */
const STARTS_OPERAND = new Set(["!", "~", "-", "+", "++", "--", "this", "sizeof"]);
/** The C grammar reserves these, which older code may use as names. */
const NEWER_KEYWORDS = new Set(["bool", "noreturn", "constexpr", "alignas", "alignof"]);
const ENDS_ARGUMENT = new Set([">", ",", "...", ")"]);
/** Longer lists of a template's arguments are left to the grammar, so that a chain of comparisons stays linear. */
const MAX_ARGUMENT_TOKENS = 200;

/** The spellings, by the index of the token. */
export function unambiguousSpellings(tokens: readonly Token[], isCpp: boolean): Map<number, string> {
  const spellings = new Map<number, string>();
  const text = (at: number): string => tokens[at]?.text ?? "";
  const isName = (at: number): boolean => text(at + 1) === "=" || ["int", ".", "->"].includes(text(at - 1));
  const names = new Set(
    tokens.filter((token, at) => NEWER_KEYWORDS.has(token.text) && isName(at)).map((token) => token.text),
  );
  tokens.forEach((token, at) => {
    if (names.has(token.text)) spellings.set(at, "name");
    // The grammar has `.local = {...}`, and not `.local{...}`.
    else if (token.text === "{" && text(at - 2) === "." && /^[{,]$/.test(text(at - 3))) spellings.set(at, "= {");
    else if (token.text === "<" && isCpp && tokens[at - 1]?.kind === "name") {
      const reading = readAngle(tokens, at);
      if (reading === "comparison") spellings.set(at, "<=");
      // `p->start<true>(a)` would be two comparisons.
      else if (reading === "call" && [".", "->"].includes(text(at - 2))) spellings.set(at - 1, "template f");
    } else if (token.text === "(" && tokens[at + 1]?.kind === "name" && text(at + 2) === ")" && text(at + 3) === "&&") {
      // `(p) && q` would be a cast of `& &q`.
      spellings.set(at, "((").set(at + 2, "))");
    }
  });
  return spellings;
}

function readAngle(tokens: readonly Token[], open: number): "comparison" | "call" | "unclear" {
  let depth = 0;
  let isLogical = false;
  let isPaired = false;
  for (let at = open; at < tokens.length; at++) {
    const { text } = tokens[at] as Token;
    const next = tokens[at + 1];
    if (at > open + MAX_ARGUMENT_TOKENS) return "unclear";
    if (text === ";" || text === ")" || text === "]" || text === "}") break;
    if (text === "(" || text === "[" || text === "{") at = Math.max(at, closingIndex(tokens, at));
    else if (text === "||" || (text === "&&" && !ENDS_ARGUMENT.has(next?.text ?? ""))) isLogical = true;
    else if (text === "<") depth++;
    else if (text === ">" && --depth > 0) isPaired = true;
    else if (text === ">") {
      if (next?.text === "(" && !isLogical) return "call";
      const isSigned = next?.text === "-" || next?.text === "+";
      // `size_v<T> - 1` subtracts from a variable template.
      const isOperand = next?.kind === "number" || (STARTS_OPERAND.has(next?.text ?? "") && (isLogical || !isSigned));
      return isOperand ? "comparison" : "unclear";
    }
  }
  // In `enable_if_t<a < b, int>` the inner bracket seemed to take the one `>`.
  return isPaired ? "unclear" : "comparison";
}
