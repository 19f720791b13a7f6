/** Whether the callers of a function test its result for null, counted from their text. */
import { memoize } from "../../base/core/memoize.js";
import type { Span } from "../../base/core/source.js";
import type { Definition, IndexedFile } from "../../frontend/index/definition.js";
import { mentions } from "../../frontend/sema/mentions.js";
import type { Program } from "../../frontend/sema/program.js";
import { codeOf, offsetInFile } from "../../frontend/syntax/code.js";
import { query } from "../../queries/query.js";
import { asPattern, closingOffset } from "../hazards/text.js";

const MAX_FILES = 8;
const MAX_CALLS = 40;
/** A test comes soon after the call, or not at all. */
const MAX_DISTANCE = 420;

export interface CallSite {
  span: Span;
  isTested: boolean;
}

const TARGET = /(\*?[\w.]+(?:(?:->|\.)\w+|\[[^\]]*\])*)=(?:\([^()]*\)|\w+_cast<[^()]*>\()?$/;
const RECEIVER = /(?:\w+(?:\([^()]*\))?(?:->|\.|::))*$/;
const IN_TEST = /(?:\b(?:if|while)\(|&&|\|\||!)[(!]*$/;
const ASSERTED = /(assert|check|verify|require|expect)\w*\(!*$/i;

/** True where the result is tested, false where it is used untested, and undefined where it is only handed on. */
function fateOf(before: string, after: string): boolean | undefined {
  if (/^(->|\[)/.test(after) || /[(=,]\*$/.test(before)) return false;
  const target = TARGET.exec(before);
  const lead = target ? before.slice(0, target.index).replace(/(const )?[\w:<>]+[ *&]*(const )?$/, "") : before;
  if (IN_TEST.test(lead) || /[=!]=$/.test(before) || /^\)*([=!]=|\?)/.test(after)) return true;
  if (!target) return /\breturn$|[;{}]$/.test(before) ? undefined : false;
  const name = asPattern((target[1] ?? "").replace(/^\*/, ""));
  for (const { index, 0: found } of after.matchAll(new RegExp(`(?<![\\w.]|->)${name}(?!\\w)`, "g"))) {
    const [ahead, behind] = [
      after.slice(Math.max(0, index - 40), index).replace(/\*$/, target[1]?.startsWith("*") ? "" : "*"),
      after.slice(index + found.length),
    ];
    if (/^(->|\[)/.test(behind) || /\*$/.test(ahead)) return false;
    // An iterator has its own way to say "none".
    if (/^[=!]=[\w.>()-]*\bc?end\(/.test(behind) || /\bc?end\(\)[=!]=$/.test(ahead)) return undefined;
    // An assertion says that this caller expects no null.
    if (ASSERTED.test(ahead)) return /alloc|oom|mem/i.test(ahead);
    if (IN_TEST.test(ahead) || /^([=!>]=|<|\?|&&)/.test(behind) || /[=!]=$/.test(ahead)) return true;
    if (/\breturn\(?$/.test(ahead)) return undefined;
    if (/^[,)]/.test(behind) && !/(free|destroy|unref|release)\w*\($/i.test(ahead)) return false;
  }
  return undefined;
}

function callsIn(caller: Definition, name: string): CallSite[] {
  const text = codeOf(caller);
  const { file } = caller.span;
  return [...text.matchAll(new RegExp(`\\b${name}(?:<[^;()]*>)?\\(`, "g"))].flatMap(({ index, 0: head }) => {
    const end = closingOffset(text, index + head.length);
    const start = offsetInFile(caller, index);
    if (start < caller.bodyStart) return [];
    const isTested = fateOf(
      text.slice(Math.max(0, index - 160), index).replace(RECEIVER, ""),
      text.slice(end, end + MAX_DISTANCE),
    );
    return isTested === undefined ? [] : [{ span: { file, start, end: offsetInFile(caller, end - 1) + 1 }, isTested }];
  });
}

const callsByName = memoize((file: IndexedFile) =>
  memoize((name: string) =>
    file.functions().flatMap((caller) => (mentions(caller, name) ? callsIn(caller, name) : [])),
  ),
);

export function callsInFile(file: IndexedFile, name: string): CallSite[] {
  return callsByName(file)(name);
}

export const callsInRepository = query("null habit", ({ index }: Program, name: string): CallSite[] => {
  const calls: CallSite[] = [];
  for (const file of index.filesCalling(name).slice(0, MAX_FILES))
    if (calls.length < MAX_CALLS) calls.push(...callsInFile(file, name));
  return calls;
});
