/** A change as the analysis sees it: two revisions, and how the lines and functions of one map to the other's. */
import { best, cached, groupBy, NONE } from "../base/core/collections.js";
import { lastLineOf, lineOf, type SourceFile, type Span } from "../base/core/source.js";
import { includes, size, type Block, type FileChange, type LineRange } from "../base/diff/file-change.js";
import type { Definition, IndexedFile } from "../frontend/index/definition.js";
import type { Revision } from "./revision.js";

export function linesOf(span: Span): LineRange {
  return { first: lineOf(span), last: lastLineOf(span) };
}

export function textOfLines(file: SourceFile, { first, last }: LineRange): string {
  return file.text.slice(file.offsetOf(first), file.offsetOf(last + 1));
}

export class Change {
  private readonly byHeadPath = new Map<string, FileChange>();
  private readonly byBasePath = new Map<string, FileChange>();
  private readonly counterparts = new Map<Definition, Definition | undefined>();
  private readonly byName = new Map<Definition[], Map<string, Definition[]>>();
  private readonly placed = new Map<Definition[], { definition: Definition; lines: LineRange }[]>();
  private rewritten: Definition[] | undefined;

  constructor(
    readonly files: FileChange[],
    readonly base: Revision,
    readonly head: Revision,
  ) {
    for (const file of files) {
      if (file.after) this.byHeadPath.set(file.after.path, file);
      if (file.before) this.byBasePath.set(file.before.path, file);
    }
  }

  fileAt(headPath: string): FileChange | undefined {
    return this.byHeadPath.get(headPath);
  }

  baseFileOf(headPath: string): IndexedFile | undefined {
    const file = this.fileAt(headPath);
    const path = file ? file.before?.path : headPath;
    return path === undefined ? undefined : this.base.index.file(path);
  }

  blocksIn(span: Span): Block[] {
    return this.fileAt(span.file.path)?.blocksIn(linesOf(span)) ?? [];
  }

  isAdded(span: Span): boolean {
    return this.blocksIn(span).some((block) => size(block.new) > 0);
  }

  /** Whether the change leaves this code of the base as it is. */
  isUntouched(span: Span): boolean {
    return !this.byBasePath.get(span.file.path)?.blocksIn(linesOf(span), "old").length;
  }

  /** Whether code of the head is the same line as code of the base, untouched or rewritten in place. */
  relate(head: Span, base: Span): "same" | "rewritten" | "moved" | "different" {
    const [now, was] = [this.lineageOf(head, "new"), this.lineageOf(base, "old")];
    if (now === was) return typeof now === "string" ? "same" : "rewritten";
    return typeof now === "string" && typeof was === "string" && this.byBasePath.has(base.file.path)
      ? "different"
      : "moved";
  }

  /** What code shares with its like on the other side: its line in the base, or the block that rewrote it. */
  lineageOf(span: Span, side: keyof Block): Block | string {
    const file = (side === "new" ? this.byHeadPath : this.byBasePath).get(span.file.path);
    const line = lineOf(span);
    if (!file) return `${span.file.path}:${line}`;
    return file.blockAt(line, side) ?? `${file.before?.path}:${side === "new" ? file.toBase(line) : line}`;
  }

  /** The text that the change removed from and added to a definition of the head. */
  editsOf(definition: Definition): { removed: string; added: string } {
    const blocks = this.blocksIn(definition.span);
    const old = blocks.some((block) => size(block.old) > 0) ? this.baseFileOf(definition.file.path)?.source : undefined;
    return {
      removed: old ? blocks.map((block) => textOfLines(old, block.old)).join("") : "",
      added: blocks.map((block) => textOfLines(definition.file.source, block.new)).join(""),
    };
  }

  /** The whole lines of the head that stand where `span` stood in the base. Empty where it was only deleted. */
  successorOf(span: Span, headFile: SourceFile): Span {
    const file = this.byBasePath.get(span.file.path);
    const { first, last } = linesOf(span);
    const around = (line: number): LineRange | undefined => file?.blockAt(line, "old")?.new;
    const start = headFile.offsetOf(around(first)?.first ?? file?.toHead(first) ?? first);
    return {
      file: headFile,
      start,
      end: Math.max(start, headFile.offsetOf((around(last)?.last ?? file?.toHead(last) ?? last) + 1)),
    };
  }

  /** The base's functions that lost a line: where moved code comes from. */
  rewrittenFunctions(): Definition[] {
    return (this.rewritten ??= this.files.flatMap((file) => {
      const functions =
        file.before && file.blocks.some((block) => size(block.old) > 0)
          ? this.base.index.file(file.before.path)?.functions()
          : undefined;
      return (
        functions?.filter(({ span }) => file.blocksIn(linesOf(span), "old").some((block) => size(block.old) > 0)) ?? []
      );
    }));
  }

  /** The head's functions that gained a line. */
  writtenFunctions(): Definition[] {
    return this.files
      .flatMap(({ after }) => (after && this.head.index.file(after.path)?.functions()) ?? [])
      .filter(({ span }) => this.isAdded(span));
  }

  touchesFunction(name: string): boolean {
    const { index } = this.head;
    return [...index.globals(name), ...index.methods(name)].some(
      (body) => this.fileAt(body.file.path) && body.kind === "function" && this.blocksIn(body.span).length > 0,
    );
  }

  /** The base's version of a function, found through its lines, or else through its name. */
  counterpartOf(definition: Definition): Definition | undefined {
    return cached(this.counterparts, definition, () => {
      const file = this.fileAt(definition.file.path);
      if (!file) return definition;
      const olds = this.baseFileOf(definition.file.path)?.functions() ?? NONE;
      const byName = cached(this.byName, olds, () => groupBy(olds, ({ name }) => name));
      const isNamesake = (candidate: Definition): boolean =>
        candidate.name === definition.name && candidate.qualifiedName === definition.qualifiedName;
      const namesakes = byName.get(definition.name)?.filter(isNamesake) ?? [];
      if (namesakes.length === 1) return namesakes[0];
      const { first, last } = linesOf(definition.span);
      const kept: number[] = [];
      for (let line = first; line <= last; line++) {
        const old = /\w/.test(definition.file.source.lineText(line)) ? file.toBase(line) : undefined;
        if (old !== undefined) kept.push(old);
      }
      const [top = 0, bottom = 0] = [kept[0], kept.at(-1)];
      const placed = cached(this.placed, olds, () =>
        olds.map((old) => ({ definition: old, lines: linesOf(old.span) })),
      );
      const shared = new Map(
        placed
          .filter(({ lines }) => lines.last >= top && lines.first <= bottom)
          .map((old) => [old.definition, kept.filter((line) => includes(old.lines, line)).length]),
      );
      const header = ({ file, span, bodyStart }: Definition): string =>
        file.source.text.slice(span.start, bodyStart).replace(/\s+/g, "");
      const score = (candidate: Definition): number =>
        (shared.get(candidate) ?? 0) + (header(candidate) === header(definition) ? 1e6 : 0);
      const [nearest] = best(
        namesakes.length > 0 ? namesakes : [...shared.keys()].filter((candidate) => shared.get(candidate)),
        score,
      );
      return (
        nearest ??
        best(this.rewrittenFunctions().filter(isNamesake), (candidate) =>
          Number(header(candidate) === header(definition)),
        )[0]
      );
    });
  }
}
