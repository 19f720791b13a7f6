/** Functions whose opening brace lies in one arm of an `#if`, while a later arm opens the same body in another way. */
import type { Definition } from "../index/definition.js";
import { directiveName } from "./conditions.js";
import { tokenize, type Token } from "./tokens.js";

/** The arm that holds the opening brace, if its alternative starts inside the body. */
export function forkOf({ condition, bodyStart }: Definition, tokens: Token[]): Definition | undefined {
  let depth = 0;
  for (const { kind, text, start } of condition ? tokens : []) {
    if (kind !== "directive" || start < bodyStart) continue;
    const word = directiveName(text);
    if (word.startsWith("if")) depth++;
    else if (word === "endif" && depth-- === 0) break;
    else if (word.startsWith("el") && depth === 0) return condition;
  }
  return undefined;
}

/** A function's tokens, led by those directives of its fork that lie before it. */
export function writtenTokens(definition: Definition): Token[] {
  const tokens = tokenize(definition.span);
  for (let arm = forkOf(definition, tokens); arm; arm = arm.parent)
    if (arm.span.start < definition.span.start) tokens.unshift(...tokenize(arm.span));
  return tokens;
}
