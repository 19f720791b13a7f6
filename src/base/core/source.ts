import { firstWhere } from "./collections.js";
import type { Location } from "./report.js";

/**
 * A file's bytes as a string with one character for each byte. Offsets are then byte offsets, and an edit keeps
 * every other byte whatever the file's encoding. `displayText` turns a slice into text for people.
 */
export class SourceFile {
  readonly text: string;
  private starts: number[] | undefined;
  private split: string[] | undefined;

  constructor(
    readonly path: string,
    readonly bytes: Buffer,
  ) {
    this.text = bytes.toString("latin1");
  }

  /** The lines without their line endings; line 1 is at index 0. */
  get lines(): readonly string[] {
    return (this.split ??= this.text.split(/\r?\n/));
  }

  lineText(line: number): string {
    return this.lines[line - 1] ?? "";
  }

  lineAt(offset: number): number {
    return Math.max(
      1,
      firstWhere(this.lineStarts(), (start) => start > offset),
    );
  }

  offsetOf(line: number): number {
    return this.lineStarts()[line - 1] ?? this.text.length;
  }

  private lineStarts(): number[] {
    if (!this.starts) {
      this.starts = [0];
      for (let at = this.text.indexOf("\n"); at >= 0; at = this.text.indexOf("\n", at + 1)) this.starts.push(at + 1);
    }
    return this.starts;
  }
}

/** A range of what the author wrote. Code that came out of a macro has the range of the whole invocation. */
export interface Span {
  file: SourceFile;
  start: number;
  end: number;
  /** The macro that the author invoked, when the code starts in its replacement text. */
  macro?: string | undefined;
  /** The invocation, when the code is written as a macro's argument. */
  argumentOf?: Span | undefined;
}

export function lineOf(span: Span): number {
  return span.file.lineAt(span.start);
}

export function lastLineOf(span: Span): number {
  return span.file.lineAt(Math.max(span.start, span.end - 1));
}

export function locationOf(span: Span): Location {
  return { path: span.file.path, line: lineOf(span) };
}

export function textOf(span: Span): string {
  return span.file.text.slice(span.start, span.end);
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;
}

export function displayText(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString("utf8");
}

export function wordsIn(text: string): string[] {
  return text.match(/\w+/g) ?? [];
}
