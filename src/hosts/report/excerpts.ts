/** Picks the lines of source that tell a finding's story. */
import { groupBy } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { Location } from "../../base/core/report.js";
import type { Finding } from "../../review/report.js";

export interface ExcerptLine {
  line: number;
  text: string;
  /** The steps of the trace that happen here, each led by its number. */
  notes: string[];
}

export interface Excerpt {
  path: string;
  lines: ExcerptLine[];
}

// Generated tables put whole kilobytes on one line.
const MAX_LINE_LENGTH = 200;

const linesOf = memoize((bytes: Buffer) =>
  new TextDecoder()
    .decode(bytes)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/),
);

/** One excerpt for each file that the trace visits, with `context` lines around every step. */
export function excerptsOf(finding: Finding, sources: Map<string, Buffer>, context: number): Excerpt[] {
  const steps = finding.trace.map((step, index) => ({ ...step, note: `${index + 1}. ${step.note}` }));
  const places: (Location & { note?: string })[] = [...steps, finding, finding.anchor ?? finding];
  return [...groupBy(places, ({ path }) => path)].map(([path, inFile]) => {
    const bytes = sources.get(path);
    const source = bytes ? linesOf(bytes) : [];
    const shown = new Set(inFile.flatMap(({ line }) => linesAround(line, context, source.length)));
    const lines = [...shown]
      .sort((a, b) => a - b)
      .map((line) => ({
        line,
        text: clipped(source[line - 1] ?? ""),
        notes: inFile.flatMap((step) => (step.line === line && step.note ? [step.note] : [])),
      }));
    return { path, lines };
  });
}

function linesAround(center: number, context: number, lineCount: number): number[] {
  return Array.from({ length: 2 * context + 1 }, (_, index) => center - context + index).filter(
    (line) => line === center || (line >= 1 && line <= lineCount),
  );
}

function clipped(text: string): string {
  return text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text;
}

export interface PatchLine {
  kind: "header" | "context" | "removed" | "added";
  text: string;
}

export function patchLines(patch: string): PatchLine[] {
  const lines = patch.split(/\r?\n/).filter((text) => text !== "" && !text.startsWith("diff "));
  return lines.map((text) => {
    if (/^(@@|--- "?a\/|\+\+\+ "?b\/)/.test(text)) return { kind: "header", text };
    return { kind: text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "context", text: clipped(text) };
  });
}
