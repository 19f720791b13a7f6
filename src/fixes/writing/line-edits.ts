/** A patch as the report gives it: edits of whole lines, one if GitHub can apply it, and a unified diff. */
import { isUtf8 } from "node:buffer";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Edit } from "../../base/core/report.js";
import { displayText, type SourceFile } from "../../base/core/source.js";
import type { LineRange } from "../../base/diff/file-change.js";
import { spliced, type Patch, type Splice } from "./patch.js";

export type AcceptsSuggestion = (path: string, range: LineRange) => boolean;

/** An insertion has `last` just below `first`. */
interface Replacement extends LineRange {
  lines: string[];
}

/** A longer suggestion hides the few lines that it changes. */
const MAX_SUGGESTED_LINES = 40;
const CONTEXT_LINES = 3;

export function lineEdits(patch: Patch, accepts: AcceptsSuggestion): { edits: Edit[]; oneClick: boolean } {
  const [only, ...others] = patch.byFile;
  const suggestion = only && others.length === 0 ? suggestionFor(...only, accepts) : undefined;
  if (only && suggestion) return { edits: [editOf(only[0], suggestion)], oneClick: true };
  const edits = [...patch.byFile].flatMap(([file, splices]) =>
    neighbourhoods(splices).flatMap((group) =>
      anchorings(file, replacementOf(file, group))
        .slice(0, 1)
        .map((replacement) => editOf(file, replacement)),
    ),
  );
  return { edits, oneClick: false };
}

export function unifiedDiff(patch: Patch): string {
  const diffs = [...patch.byFile].map(([{ path, text }, splices]) => {
    const name = Buffer.from(path).toString("latin1");
    const diff = (context: number): string => {
      const options = { context, headerOptions: FILE_HEADERS_ONLY };
      const shown = createTwoFilesPatch(
        `a/${name}`,
        `b/${name}`,
        text,
        spliced(text, splices),
        undefined,
        undefined,
        options,
      );
      // A report is UTF-8, so context in another encoding would no longer match the file.
      return context === 1 || isText(shown) ? shown : diff(context - 1);
    };
    return diff(CONTEXT_LINES);
  });
  return displayText(diffs.join(""));
}

function isText(bytes: string): boolean {
  return isUtf8(Buffer.from(bytes, "latin1"));
}

function suggestionFor(file: SourceFile, splices: Splice[], accepts: AcceptsSuggestion): Replacement | undefined {
  return anchorings(file, replacementOf(file, splices)).find(
    (range) =>
      range.last - range.first < MAX_SUGGESTED_LINES &&
      isText([...file.lines.slice(range.first - 1, range.last), ...range.lines].join("\n")) &&
      accepts(file.path, range),
  );
}

/** Groups the splices that lie so close that their edits could share a line. */
function neighbourhoods(splices: Splice[]): Splice[][] {
  const groups: Splice[][] = [];
  for (const splice of splices) {
    const { file, start } = splice;
    const previous = groups.at(-1)?.at(-1);
    if (previous && file.lineAt(start) - file.lineAt(previous.end) <= 2) groups.at(-1)?.push(splice);
    else groups.push([splice]);
  }
  return groups;
}

function replacementOf(file: SourceFile, splices: Splice[]): Replacement {
  let first = file.lineAt(splices[0]?.start ?? 0);
  let last = file.lineAt(splices.at(-1)?.end ?? 0);
  const lines = spliced(file.text, splices, file.offsetOf(first), file.offsetOf(last + 1)).split(/\r?\n/);
  if (last < file.lines.length) lines.pop();
  for (; first <= last && lines.at(-1) === file.lineText(last); last--) lines.pop();
  for (; first <= last && lines[0] === file.lineText(first); first++) lines.shift();
  return { first, last, lines };
}

/** An edit must replace a line, and an empty text deletes: an insertion, or a lone blank line, takes in a neighbour. */
function anchorings(file: SourceFile, replacement: Replacement): Replacement[] {
  const { first, last, lines } = replacement;
  if (first <= last && !(lines.length === 1 && lines[0] === "")) return [replacement];
  const below = last < file.lines.length ? [{ first, last: last + 1, lines: [...lines, file.lineText(last + 1)] }] : [];
  const above = first > 1 ? [{ first: first - 1, last, lines: [file.lineText(first - 1), ...lines] }] : [];
  return file.lineText(last + 1).trim() === "" ? [...above, ...below] : [...below, ...above];
}

function editOf({ path }: SourceFile, { first, last, lines }: Replacement): Edit {
  return { path, startLine: first, endLine: last, text: displayText(lines.join("\n")) };
}
