/** The repository's habits, counted from the tokens of a function's callers. */
import { groupBy } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { Span } from "../../base/core/source.js";
import type { Definition, IndexedFile } from "../../frontend/index/definition.js";
import { callersOf } from "../../frontend/sema/mentions.js";
import type { Program } from "../../frontend/sema/program.js";
import { codeOfFile } from "../../frontend/syntax/code.js";
import { closingIndex, tokenize, type Token } from "../../frontend/syntax/tokens.js";
import { query } from "../../queries/query.js";
import { suggestsFilling, suggestsRelease, suggestsTransfer } from "./naming.js";

export interface Habit {
  releaser: string;
  callers: number;
  released: number;
  example: Span;
}

const MAX_FILES = 8;
const MAX_CALLERS = 24;
const MIN_RELEASES = 3;
const MIN_SHARE = 0.8;

const decrementedIn = memoize(
  ({ source }: IndexedFile) =>
    new Set(
      Array.from(
        codeOfFile(source).matchAll(/\b(\w+)(?:--(?![\w(*])|-=1\b)|--(?:[\w()*]+(?:->|\.))*(\w+)/g),
        ([, post, pre]) => post ?? pre ?? "",
      ),
    ),
);

/** Whether some code in the file lowers a field or a member of this name by one. */
export function isDecrementedIn(file: IndexedFile, name: string): boolean {
  return decrementedIn(file).has(name);
}

/** The function that nearly every caller of `name` passes its result to, if there is one. */
export const usualReleaser = query("habit", (program: Program, name: string): Habit | undefined => {
  const fates = callersOf(program, name, MAX_FILES)
    .slice(0, MAX_CALLERS)
    .flatMap((caller) => fateIn(caller, name));
  const [commonest] = [...groupBy(fates, ({ releaser }) => releaser).values()].sort((a, b) => b.length - a.length);
  if (!commonest?.[0].releaser || commonest.length < MIN_RELEASES || commonest.length < MIN_SHARE * fates.length)
    return undefined;
  return {
    releaser: commonest[0].releaser,
    callers: fates.length,
    released: commonest.length,
    example: commonest[0].span,
  };
});

/** What one caller does with the local that receives the result. Nothing if it hands the object on. */
function fateIn(caller: Definition, name: string): { releaser: string | undefined; span: Span }[] {
  const tokens = tokenize(caller.span);
  const text = (at: number): string => tokens[at]?.text ?? "";
  const call = tokens.findIndex((token, at) => token.text === name && text(at + 1) === "(");
  const close = call < 0 ? -1 : closingIndex(tokens, call + 1);
  const variable = close < 0 ? undefined : receiverOf(tokens, call, close);
  if (!variable)
    return close < 0 || suggestsFilling(name) || ["return", "="].includes(text(call - 1))
      ? []
      : [{ releaser: undefined, span: caller.span }];
  let isHandedOn = false;
  for (let at = close; at < tokens.length; at++) {
    if (text(at) !== variable) continue;
    const open = text(at - 1) === "&" ? at - 2 : at - 1;
    isHandedOn ||= text(open) === "(" && suggestsTransfer(text(open - 1));
    const releaser =
      text(open) === "(" && text(at + 1) === ")"
        ? tokens[open - 1]
        : text(at + 1) === "->" && text(at + 4) === ")"
          ? tokens[at + 2]
          : text(at - 1) === "delete"
            ? tokens[at - 1]
            : undefined;
    if (releaser && suggestsRelease(releaser.text))
      return [
        { releaser: releaser.text, span: { file: caller.file.source, start: releaser.start, end: releaser.end } },
      ];
    isHandedOn ||= (text(at - 1) === "return" || text(at - 1) === "=") && text(at + 1) === ";";
  }
  return isHandedOn ? [] : [{ releaser: undefined, span: caller.span }];
}

function receiverOf(tokens: Token[], call: number, close: number): string | undefined {
  let at = call - 1;
  while (["->", ".", "::"].includes(tokens[at]?.text ?? "")) at -= 2;
  const target =
    tokens[at]?.text === "=" && !["->", "."].includes(tokens[at - 2]?.text ?? "") ? tokens[at - 1] : undefined;
  const filled = tokens[close - 2]?.text === "&" ? tokens[close - 1] : undefined;
  const added =
    suggestsFilling(tokens[call]?.text ?? "") && tokens[call + 2]?.text === "&" && tokens[call + 4]?.text === ","
      ? tokens[call + 3]
      : undefined;
  return (added ?? filled ?? target)?.text;
}
