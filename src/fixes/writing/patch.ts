/** Changes to the bytes of some files, and the way between the offsets before and after them. */
import { groupBy, uniqueBy } from "../../base/core/collections.js";
import type { SourceFile, Span } from "../../base/core/source.js";

/** Replaces a range. `text` has one character for each byte, and `\n` stands for the file's own line invalidation. */
export interface Splice {
  file: SourceFile;
  start: number;
  end: number;
  text: string;
}

export function replace({ file, start, end }: Span, text: string): Splice {
  return { file, start, end, text };
}

export function insert(file: SourceFile, offset: number, text: string): Splice {
  return { file, start: offset, end: offset, text };
}

export function keyOf({ file, start, end, text }: Splice): string {
  return `${file.path} ${start} ${end} ${text}`;
}

export function isInclude({ text }: { text: string }): boolean {
  return /^#include /m.test(text);
}

/** The ending of the line at `offset`, or of the one before it if it has none. */
function lineEndingAt({ text }: SourceFile, offset: number): string {
  const next = text.indexOf("\n", offset);
  return text[(next < 0 ? text.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}

/** The text from `from` to `to`, after some splices that lie in order between them. */
export function spliced(text: string, splices: Splice[], from = 0, to = text.length): string {
  let [result, at] = ["", from];
  for (const splice of splices) [result, at] = [result + text.slice(at, splice.start) + splice.text, splice.end];
  return result + text.slice(at, to);
}

export class Patch {
  /** In order, with the files' own line endings. */
  readonly byFile: ReadonlyMap<SourceFile, Splice[]>;
  private readonly byPath: ReadonlyMap<string, Splice[]>;

  /** Two fixes may need the same include, which is written once. */
  constructor(splices: Splice[]) {
    const distinct = uniqueBy(splices, (splice) => (isInclude(splice) ? keyOf(splice) : splice))
      .map((splice) => ({ ...splice, text: splice.text.replace(/\r?\n/g, lineEndingAt(splice.file, splice.start)) }))
      .sort((a, b) => a.start - b.start || a.end - b.end);
    this.byFile = groupBy(distinct, ({ file }) => file);
    this.byPath = groupBy(distinct, ({ file }) => file.path);
  }

  get splices(): Splice[] {
    return [...this.byFile.values()].flat();
  }

  get isConsistent(): boolean {
    return [...this.byFile.values()].every((splices) =>
      splices.every(({ start }, at) => (splices[at - 1]?.end ?? 0) <= start),
    );
  }

  contents(): Map<string, Buffer> {
    return new Map(
      [...this.byFile].map(([file, splices]) => [file.path, Buffer.from(spliced(file.text, splices), "latin1")]),
    );
  }

  /** Where the patched code at the start of `span` came from, and whether the patch wrote it. */
  trace({ file, start: offset }: Span): { start: number; end: number; isWritten: boolean } {
    let growth = 0;
    for (const { start, end, text } of this.byPath.get(file.path) ?? []) {
      if (offset < start + growth) break;
      if (offset < start + growth + text.length) return { start, end, isWritten: true };
      growth += text.length - (end - start);
    }
    return { start: offset - growth, end: offset - growth, isWritten: false };
  }

  /** Tells whether the patched code at `after` is, or stands in place of, some code from before. */
  descentOf(after: Span): (before: Span) => boolean {
    const { start, end } = this.trace(after);
    return (before) => start <= before.start && before.start <= end && after.file.path === before.file.path;
  }
}
