/** `sizeof x` runs nothing, so it is parsed as one name. That name spells out what is measured. */
import { Intrinsic } from "./intrinsics.js";
import { closingIndex, splitAtCommas, type Token } from "./tokens.js";

export function nameOfSize(measured: Token[]): string {
  const text = measured.map(({ kind, text }) => (kind === "string" ? '"' : text)).join(" ");
  return Intrinsic.size + text.replace(/\W/g, (byte) => `$${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** The tokens of what is measured, if `name` stands for a `sizeof`. */
export function measuredBy(name: string): string[] | undefined {
  if (!name.startsWith(Intrinsic.size)) return undefined;
  return name
    .slice(Intrinsic.size.length)
    .replace(/\$(..)/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)))
    .split(" ");
}

/** Where the operand of a `sizeof` without parentheses ends, if it is as plain as `*p->items[0]`. Otherwise -1. */
export function endOfBareOperand(tokens: Token[], from: number): number {
  let at = from;
  while (tokens[at]?.text === "*") at++;
  if (tokens[at]?.kind !== "name") return -1;
  while (at >= 0) {
    const next = tokens[at + 1]?.text;
    if (next === "[") at = closingIndex(tokens, at + 1);
    else if ((next === "." || next === "->") && tokens[at + 2]?.kind === "name") at += 2;
    else return next === "(" || next === "::" ? -1 : at;
  }
  return -1;
}

/** The length of `a[] = { 1, 2 }`, as tokens. None unless it lists only literals: a name may be a macro for several. */
export function lengthOfList(list: Token[]): string[] {
  const inner = list.slice(1, -1);
  const isPlain = inner.every(
    ({ kind, text }) => kind === "number" || kind === "string" || text === "," || text === "-",
  );
  const items = list[0]?.text === "{" && isPlain ? splitAtCommas(inner, false).filter((item) => item.length > 0) : [];
  return items.length > 1 ? [String(items.length)] : [];
}
