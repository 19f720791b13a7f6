/** Every line of code that a review or a check is asked about is analysed, declares something, or is listed here. */
import type { Skip } from "../base/core/report.js";
import type { SourceFile } from "../base/core/source.js";
import { includes, size, type Block, type FileChange, type LineRange } from "../base/diff/file-change.js";
import type { IndexedFile } from "../frontend/index/definition.js";
import type { Program } from "../frontend/sema/program.js";
import { tokenize } from "../frontend/syntax/tokens.js";
import { linesOf, type Change } from "./change.js";
import { unreadCode } from "./unread.js";

interface UnreadLines extends LineRange {
  reason: string;
}

function unreadLines(program: Program, file: IndexedFile): UnreadLines[] {
  return unreadCode(program, file).map(({ span, reason }) => ({ ...linesOf(span), reason }));
}

/** Ranges that overlap become one. */
function skipsOf(path: string, ranges: UnreadLines[]): Skip[] {
  const skips: Skip[] = [];
  for (const { first, last, reason } of ranges.toSorted((a, b) => a.first - b.first)) {
    const previous = skips.at(-1);
    if (previous && first <= previous.endLine) previous.endLine = Math.max(previous.endLine, last);
    else skips.push({ path, line: first, endLine: last, reason });
  }
  return skips;
}

export function unreadInFile(program: Program, path: string): Skip[] {
  const file = program.index.file(path);
  return file ? skipsOf(path, unreadLines(program, file)) : [];
}

/** The unread code of the head that the change wrote to, or removed code from. */
export function unreadInChange(change: Change, path: string): Skip[] {
  const [edits, head, base] = [change.fileAt(path), change.head.index.file(path), change.baseFileOf(path)];
  if (!edits?.blocks.length || !head) return [];
  const [written, removed] = [new CodeLines(head.source), base && new CodeLines(base.source)];
  const changesCode = (block: Block, within: LineRange): boolean =>
    written.hasCode(overlap(block.new, within)) || removed?.hasCode(block.old) === true;
  const unread = unreadLines(change.head.program, head);
  const touched = unread.filter((range) => edits.blocksIn(range).some((block) => changesCode(block, range)));
  if (!base || !removed) return skipsOf(path, touched);

  // The removed line may have been the first or the last of such code, or all that showed it to be statements.
  const functions = head.functions().map(({ span }) => linesOf(span));
  const isInFunction = ({ new: { first, last } }: Block): boolean =>
    functions.some((lines) => lines.first < first && last < lines.last);
  const deletions = new Set(edits.blocks.filter((block) => size(block.old) > 0 && !isInFunction(block)));
  const shortened = (deletions.size > 0 ? unreadLines(change.base.program, base) : []).flatMap((range) => {
    const own = edits
      .blocksIn(range, "old")
      .filter((block) => deletions.has(block) && removed.hasCode(overlap(block.old, range)));
    const rest = own.length > 0 ? whatRemains(edits, range) : undefined;
    const isRead = rest && functions.some((lines) => includes(lines, rest.first) && includes(lines, rest.last));
    return rest && !isRead && written.hasCode(rest) ? [{ ...rest, reason: range.reason }] : [];
  });
  return skipsOf(path, [...touched, ...shortened]);
}

function overlap(a: LineRange, b: LineRange): LineRange {
  return { first: Math.max(a.first, b.first), last: Math.min(a.last, b.last) };
}

/** The head's lines that stand where these of the base stood. */
function whatRemains(edits: FileChange, { first, last }: LineRange): LineRange {
  return {
    first: edits.toHead(first) ?? (edits.blockAt(first, "old") as Block).new.first,
    last: edits.toHead(last) ?? (edits.blockAt(last, "old") as Block).new.last,
  };
}

/** The lines that hold more than comments and directives. */
class CodeLines {
  private lines: Set<number> | undefined;

  constructor(private readonly file: SourceFile) {}

  hasCode({ first, last }: LineRange): boolean {
    for (let line = first; line <= last; line++) if ((this.lines ??= this.read()).has(line)) return true;
    return false;
  }

  private read(): Set<number> {
    const { file } = this;
    const lines = new Set<number>();
    for (const { kind, start, end } of tokenize({ file, start: 0, end: file.text.length })) {
      if (kind === "directive") continue;
      for (let line = file.lineAt(start), last = file.lineAt(end - 1); line <= last; line++) lines.add(line);
    }
    return lines;
  }
}
