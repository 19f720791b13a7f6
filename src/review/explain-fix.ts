/** Reads a commit that mends a bug: which functions and lines held the bug, and what Tenure believed about them. */
import { isSourcePath } from "../base/core/languages.js";
import type { Location } from "../base/core/report.js";
import type { Kind } from "../base/core/rule-info.js";
import { displayText, lastLineOf, lineOf, type SourceFile } from "../base/core/source.js";
import { type Block, type FileChange, type LineRange, size } from "../base/diff/file-change.js";
import { readDiff } from "../base/diff/read-diff.js";
import type { Definition } from "../frontend/index/definition.js";
import { Store } from "../queries/store.js";
import { ruleOf } from "../rules/list.js";
import { loadPolicy } from "./config/policy.js";
import { contain } from "./contain.js";
import { type Account, accountsOf } from "./explain-pointers.js";
import { Revision } from "./revision.js";
import { Session } from "./session.js";

/** All places are those before the fix. */
export interface FixReading {
  /** The functions that it edits. */
  sites: Site[];
  /** The identifiers on the lines that it removes or adds. */
  words: string[];
  /** The lines of code that it removes or rewrites. */
  removed: Location[];
  /** The lines around what it only adds. */
  beside: Location[];
  /** Why none of its files gets findings, if that is so. */
  exclusion: string | undefined;
}

export interface Site extends Location {
  function: string;
  endLine: number;
  shortfall: string | undefined;
  /** What `check` says of it. */
  faults: { kind: Kind; message: string }[];
  /** Of the pointers that the fix names. */
  accounts: Pick<Account, "line" | "topic" | "sentences">[];
}

/** A larger commit does more than its subject says, and its lines lead blame astray. */
export const MAX_FIX_LINES = 200;

const NO_CODE = /^\s*(\/\/|\/\*|\*(\s|\/|$)|#\s*include\b|\W*$|\W*else\W*$)/;

/** Undefined for a commit that is too large. */
export function readFix(options: { repo: string; base: string; head: string }): Promise<FixReading | undefined> {
  return Session.run({}, async (session) => {
    const repository = session.open(options.repo);
    const base = repository.treeOf(options.base);
    const { files, undelivered } = await readDiff(repository, base, { tree: repository.treeOf(options.head) });
    if (undelivered.length > 0) throw repository.lacks("the files of this fix");
    const edited = files.filter(({ before, after }) => before && after && isSourcePath(before.path));
    const blocks = edited.flatMap((file) => file.blocks);
    if (blocks.reduce((sum, block) => sum + size(block.old) + size(block.new), 0) > MAX_FIX_LINES) return undefined;

    const policy = await loadPolicy((path) => repository.readPath(base, path));
    const revision = new Revision((await session.locateIndex(repository, base))(), new Store(policy.settings));
    const edits = edited.flatMap((change) => {
      const file = revision.index.file(change.before?.path ?? "");
      const after = change.after && repository.read(change.after)?.toString("latin1").split("\n");
      return file?.source && after ? editsIn(change, file.source, after, file.functions()) : [];
    });
    // What lies outside functions counts only if that is all: a fix mostly declares what it needs, too.
    const inFunctions = edits.filter(({ definitions }) => definitions.length > 0);
    const telling = inFunctions.length > 0 ? inFunctions : edits;
    const words = [...new Set(telling.flatMap((edit) => edit.words))];
    const exclusions = telling.map(({ path }) => policy.whyExcluded(path));
    return {
      sites: [...new Set(edits.flatMap(({ definitions }) => definitions))].map((one) => siteOf(revision, one, words)),
      words,
      removed: telling.flatMap(({ path, removed }) => removed.map((line) => ({ path, line }))),
      beside: telling.flatMap(({ path, beside }) => beside.map((line) => ({ path, line }))),
      exclusion: exclusions.includes(undefined) ? undefined : exclusions[0],
    };
  });
}

interface BlockEdit {
  path: string;
  definitions: Definition[];
  words: string[];
  removed: number[];
  beside: number[];
}

function editsIn({ blocks }: FileChange, source: SourceFile, after: string[], functions: Definition[]): BlockEdit[] {
  const { path, lines: before } = source;
  const codeIn = (lines: readonly string[], { first, last }: LineRange): number[] =>
    Array.from({ length: last - first + 1 }, (_, at) => first + at).filter(
      (line) => !NO_CODE.test(lines[line - 1] ?? ""),
    );
  return blocks.flatMap((block) => {
    const [removed, added] = [codeIn(before, block.old), codeIn(after, block.new)];
    if (removed.length + added.length === 0) return [];
    const definitions = functions.filter((definition) => touches(block, definition));
    const text = [...removed.map((line) => before[line - 1]), ...added.map((line) => after[line - 1])].join(" ");
    const [around] = definitions;
    const reach = around
      ? { first: lineOf(around.span), last: lastLineOf(around.span) }
      : { first: 1, last: before.length };
    // A release is mostly added before the exit that lacked it, or after the last use.
    const neighbours = [
      codeIn(before, { first: reach.first, last: block.old.first - 1 }).at(-1),
      codeIn(before, { first: block.old.last + 1, last: reach.last })[0],
    ];
    const beside = removed.length > 0 ? [] : neighbours.flatMap((line) => line ?? []);
    return { path, definitions, words: text.match(/[a-z_]\w*/gi) ?? [], removed, beside };
  });
}

/** An insertion lies between `old.last` and `old.first`, and counts only if both are the function's. */
function touches({ old }: Block, { span }: Definition): boolean {
  return lineOf(span) <= old.last && old.first <= lastLineOf(span);
}

function siteOf(revision: Revision, definition: Definition, words: string[]): Site {
  const { span, file, qualifiedName } = definition;
  const place = {
    path: file.path,
    line: lineOf(span),
    endLine: lastLineOf(span),
    function: displayText(qualifiedName),
  };
  return contain<Site>(
    () => {
      const verdict = revision.examine(definition);
      const named = accountsOf(verdict).filter(({ name }) => isNamedBy(words, name));
      const accounts = named.map(({ line, topic, sentences }) => ({
        line,
        topic,
        sentences: sentences.map(displayText),
      }));
      const faults = verdict.faults.map((fault) => ({ kind: ruleOf(fault).kind, message: displayText(fault.message) }));
      return { ...place, shortfall: verdict.analysis.shortfall, faults, accounts };
    },
    (shortfall) => ({ ...place, shortfall, faults: [], accounts: [] }),
  );
}

/** Whether every identifier of an expression such as `conn->buf` is among the words. */
export function isNamedBy(words: string[], expression: string): boolean {
  return expression.match(/[a-z_]\w*/gi)?.every((word) => words.includes(word)) ?? false;
}
