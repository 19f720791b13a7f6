/**
 * Source in one spelling, for the questions that are put to text: about other configurations, and about functions that
 * are not worth parsing. Comments, layout and the insides of strings are gone, so none of them can change an answer.
 */
import { firstWhere } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { countScanned, scannedOnEachUse } from "../../base/core/scanning.js";
import type { SourceFile, Span } from "../../base/core/source.js";
import type { Definition } from "../index/definition.js";

const BYTES_PER_TOKEN = 4;
const BYTES_PER_SEARCH = 32;
const LITERAL_OR_GAP =
  /(?<=\b(?:u8|[uUL])?R)"([^\s()\\]{0,16})\([^]*?\)\1"|"(?:\\[^]|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|(?:[\s\\]+|\/\/.*|\/\*[^]*?\*\/)+/g;
/** Two characters that would make one token without the space between them. */
const RUNS_TOGETHER = /\w\w|--|\+\+|&&|->/;

function respell(found: string, _delimiter: unknown, at: number, text: string): string {
  if (found[0] === '"' || found[0] === "'") return found[0] + found[0];
  return RUNS_TOGETHER.test(text.charAt(at - 1) + text.charAt(at + found.length)) ? " " : "";
}

/** `if (! p) /* why *\/ return "no";` is `if(!p)return"";`. */
export function compact(text: string): string {
  countScanned(text.length / BYTES_PER_TOKEN);
  return text.replace(LITERAL_OR_GAP, respell);
}

/** Whoever asks for code is about to search it, which is many times quicker than respelling it. */
function scannedCode<K extends object>(compute: (key: K) => string): (key: K) => string {
  return scannedOnEachUse(memoize(compute), (code) => code.length / BYTES_PER_SEARCH);
}

export function codeAt({ file, start, end }: Span): string {
  return compact(file.text.slice(start, end));
}

export const codeOf = scannedCode(({ span }: Definition) => codeAt(span));

export const codeOfFile = scannedCode(({ text }: SourceFile) => compact(text));

/** The part of a definition between two offsets of its file. */
export function codeIn({ span }: Definition, { start, end }: Pick<Span, "start" | "end">): string {
  return codeAt({ ...span, start: Math.max(start, span.start), end: Math.min(end, span.end) });
}

export const bodyCodeOf = scannedCode(({ span, bodyStart }: Definition) => codeAt({ ...span, start: bodyStart }));

/** Where each respelled piece starts in the code, and how many characters have been dropped by its end. */
const shiftsIn = memoize(({ text }: Definition) => {
  let dropped = 0;
  return Array.from(text.matchAll(LITERAL_OR_GAP), ({ index, 0: found }) => {
    const start = index - dropped;
    dropped += found.length - respell(found, undefined, index, text).length;
    return { start, dropped };
  });
});

/** The offset in its file of a character of `codeOf(definition)`. */
export function offsetInFile(definition: Definition, index: number): number {
  const shifts = shiftsIn(definition);
  const dropped = shifts[firstWhere(shifts, ({ start }) => start > index) - 1]?.dropped ?? 0;
  return definition.span.start + index + dropped;
}

/** Roughly. Limits count tokens, so that no comment and no longer name moves code past one. */
function tokenCountIn(code: string): number {
  return code.replace(/\w+ ?/g, "w").length;
}

export function tokenCountAt(span: Span): number {
  return tokenCountIn(codeAt(span));
}

export const tokenCountOf = memoize((definition: Definition) => tokenCountIn(codeOf(definition)));

export function hasConditionals(definition: Definition): boolean {
  return codeOf(definition).includes("#if");
}
