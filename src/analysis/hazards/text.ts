/** Finds parts of code that is not parsed. */

import type { Expression } from "../../frontend/syntax/ast.js";
import { compact } from "../../frontend/syntax/code.js";
import { spell } from "../../frontend/syntax/walk.js";

/** The end of the parenthesis that opens just before `from`. */
export function closingOffset(text: string, from: number): number {
  let at = from;
  for (let depth = 1; depth > 0 && at < text.length; at++) depth += text[at] === "(" ? 1 : text[at] === ")" ? -1 : 0;
  return at;
}

export function asPattern(text: string): string {
  return text.replace(/[^\w\s]/g, "\\$&");
}

/** Matches the expression in respelled code. */
export function patternOf(expression: Expression): string {
  return asPattern(compact(spell(expression)));
}

/** The arguments of the call whose parenthesis opens just before `from`. */
export function argumentsAt(text: string, from: number): string[] {
  const args = [""];
  let depth = 0;
  for (const character of text.slice(from, closingOffset(text, from) - 1)) {
    depth += "([{".includes(character) ? 1 : ")]}".includes(character) ? -1 : 0;
    if (character === "," && depth === 0) args.push("");
    else args[args.length - 1] += character;
  }
  return args.map((argument) => argument.trim());
}
