/** Logging macros make up much of a function's expanded text and most of its branches, and do no more than `printf`. */
import { SourceFile } from "../../base/core/source.js";
import { parseMacro, type Macro } from "./macros.js";
import type { Token } from "./tokens.js";

const LOGGING_NAME = /(^|_)([a-z]?log|warn|warning|info|debug|dbg|trace|trc|error|err)f?(_|$)/i;
const DOES_MORE =
  /^(return|goto|break|continue|throw|new|delete|<<|\+\+|--|[-+|&]=)$|fatal|emer|abort|exit|die|panic|raise|throw|jmp|unreachable|trap|assert|free|destroy|release|close|alloc/i;
const MAX_NESTED_MACROS = 6;

const file = new SourceFile("", Buffer.from("#define LOG(...) printf(__VA_ARGS__)"));
const AS_PRINTF = parseMacro({ file, start: 0, end: file.text.length });

type Lookup = (name: string) => Macro | undefined;

function onlyPrints({ name, body, parameters }: Macro, lookup: Lookup, depth: number): boolean {
  return body.every(({ kind, text }, at) => {
    if (text === "=")
      return body[at - 1]?.kind === "name" && body[at - 2]?.kind === "name" && body[at - 2]?.text !== "else";
    if (text === "##" || DOES_MORE.test(text)) return text === "##" && body[at - 1]?.text === ",";
    const inner =
      kind === "name" && text !== name && body[at + 1]?.text === "(" && !parameters?.includes(text)
        ? lookup(text)
        : undefined;
    return !inner || (depth < MAX_NESTED_MACROS && onlyPrints(inner, lookup, depth + 1));
  });
}

export function isLoggingMacro(macro: Macro, lookup: Lookup): boolean {
  return (
    macro.isVariadic && LOGGING_NAME.test(macro.name) && !DOES_MORE.test(macro.name) && onlyPrints(macro, lookup, 0)
  );
}

/** What stands for a logging macro, unless its first argument names a level that may end the program. */
export function asPrintf(macro: Macro, firstArgument: Token | undefined): Macro {
  return firstArgument?.kind === "name" && DOES_MORE.test(firstArgument.text)
    ? macro
    : { ...AS_PRINTF, name: macro.name };
}
