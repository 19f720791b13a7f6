/** Puts back lines that the change removed: a release, a reset, or a test. */
import { contains, lastLineOf, lineOf, wordsIn, type SourceFile, type Span } from "../core/source.js";
import { size } from "../diff/file-change.js";
import type { Acquisition } from "../engine/resource.js";
import type { Detail, Fault } from "../rules/fault.js";
import { code } from "../rules/wording.js";
import { suggestsRelease } from "../sema/naming.js";
import { tokenize } from "../syntax/tokens.js";
import type { Candidate, Workbench } from "./candidate.js";
import { isDefinedIn, removedFrom, type History, type Removal } from "./history.js";
import { addedRelease } from "./leaks/added-release.js";
import type { Body } from "./reading/body.js";
import { holdersOf, type Holder } from "./reading/holder.js";
import { findAll, isAlwaysEvaluated, isChanged, usesOf } from "./reading/tree.js";
import type { Splice } from "./writing/patch.js";

const MAX_RESTORED_LINES = 12;
/** Undoing anything but the removal of a release or a reset most likely undoes what the author wanted. */
const LAST_RESORT = 100;
const KEYWORDS = new Set(
  wordsIn(
    "if else for while do return goto break continue delete sizeof NULL nullptr true false this auto const int void struct static char",
  ),
);

function spliceFor(file: SourceFile, { block, text }: Removal): Splice {
  return { file, start: file.offsetOf(block.new.first), end: file.offsetOf(block.new.last + 1), text };
}

function tokensOf(file: SourceFile, first: number, last: number): string[] {
  return tokenize({ file, start: file.offsetOf(first), end: file.offsetOf(last + 1) }).map(({ text }) => text);
}

/** The change may have removed or renamed what the old lines speak of. */
function stillExists(body: Body, history: History, words: string[]): boolean {
  const { index, types } = body.program;
  const { record } = types.contextOf(body.definition);
  const own = new Set(wordsIn(body.definition.text));
  const isDeclaredAt = (word: string, at: number): boolean =>
    /^[\w*&]/.test(words[at - 1] ?? "") && words[at] === word && ["=", ";", ":"].includes(words[at + 1] ?? "");
  return words.every((word, at) => {
    const [before, after] = [words[at - 1] ?? "", words[at + 1] ?? ""];
    if (!/^[a-z_]\w*$/i.test(word)) return !word.startsWith("#");
    if (KEYWORDS.has(word) || own.has(word) || isDefinedIn(index, word)) return true;
    // What neither revision defines belongs to a library.
    if (after === "(" || after === "::" || before === "::" || /^[A-Z]/.test(word)) return !history.wasDefined(word);
    if (before === "->" || before === ".") return body.style.uses(word) || index.filesUsingField(word).length > 0;
    return (
      words.some((_, other) => isDeclaredAt(word, other)) ||
      (record && types.field(types.typeOfClass(record), word)) !== undefined
    );
  });
}

function restoration({ body, history }: Workbench, removals: Removal[], title: string): Candidate[] {
  const base = history?.baseOf(body.file.path);
  const lines = removals.reduce((sum, { block }) => sum + size(block.old), 0);
  if (!history || !base || lines === 0 || lines > MAX_RESTORED_LINES) return [];
  if (!removals.every(({ block }) => stillExists(body, history, tokensOf(base, block.old.first, block.old.last))))
    return [];
  return [{ title, rewrites: removals.map((removal) => spliceFor(body.file, removal)), undoesEdit: true }];
}

/** The blocks in which the change only took something away from the handling of the fault's object. */
export function restoreRemoved({ subject, cause }: Fault, bench: Workbench): Candidate[] {
  const { body, history } = bench;
  const base = history?.baseOf(body.file.path);
  const name = /\w+(?=\W*$)/.exec(subject)?.[0] ?? "";
  if (!base) return [];
  const removals = removedFrom(body.definition, history).filter(({ block }) => {
    const old = tokensOf(base, block.old.first, block.old.last);
    const words = wordsIn(old.join(" "));
    let at = 0;
    const losesNothing = tokensOf(body.file, block.new.first, block.new.last).every(
      (token) => (at = old.indexOf(token, at) + 1) > 0,
    );
    return losesNothing && words.includes(name);
  });
  const choices = removals.length > 1 ? [...removals.map((removal) => [removal]), removals] : [removals];
  const releases =
    cause.kind === "lost"
      ? holdersOf(body, cause.acquisition).map((holder) => ({
          ...addedRelease(body, holder, cause.acquisition),
          ...(isSetOnlyBy(body, holder, cause.acquisition) && { trustsUnknown: true }),
          isRestored: true,
        }))
      : [];
  const isAboutRelease = ({ text }: Removal): boolean =>
    wordsIn(text).some((word) => suggestsRelease(word) || /^(NULL|nullptr)$/.test(word));
  return choices.flatMap((chosen) =>
    restoration(bench, chosen, titleFor(chosen)).map((one) => ({
      ...one,
      releases,
      rank: chosen.every(isAboutRelease) ? 0 : LAST_RESORT,
    })),
  );
}

/** The pointer holds what the acquirer gave wherever it is in scope, even on a path where the analysis lost sight of that. */
function isSetOnlyBy(body: Body, { spelling }: Holder, { source }: Acquisition): boolean {
  const place = body.placeOf(source.span);
  return (
    place?.block !== undefined &&
    place.block === body.local(spelling, source.span)?.scope &&
    isAlwaysEvaluated(body.pathTo(source.span), place.statement) &&
    findAll(
      body.around(place).earlier.map(({ statement }) => statement),
      "goto",
    ).length === 0 &&
    usesOf(body.root, spelling).every((use) => !isChanged(use) || contains(place.span, use.node.span))
  );
}

function titleFor([first, ...others]: Removal[]): string {
  const statement = first?.text.replace(/\/\/.*|\/\*[^]*?\*\//g, "").trim() ?? "";
  const isOneLine = others.length === 0 && /^.+$/.test(statement);
  return isOneLine ? `Put back ${code(statement.replace(/;$/, ""))}.` : "Put back what this change removed.";
}

/** The base's own lines, in place of whatever the change made of them. */
export function restoreAround(before: Span, bench: Workbench, title: string): Candidate[] {
  const removals = removedFrom(bench.body.definition, bench.history);
  const own = removals.filter(({ block }) => block.old.first <= lastLineOf(before) && lineOf(before) <= block.old.last);
  return restoration(bench, own, title);
}

export function restoreTest({ before, after }: Extract<Detail, { kind: "lost-test" }>, bench: Workbench): Candidate[] {
  const title = "Restore the test as it was.";
  const { file } = before;
  const old = { first: lineOf(before), last: lastLineOf(before) };
  const first = after.file.lineAt(after.start);
  const block = { old, new: { first, last: after.end > after.start ? lastLineOf(after) : first - 1 } };
  const text = file.text.slice(file.offsetOf(old.first), file.offsetOf(old.last + 1));
  const exact = size(block.new) <= size(old) + 2 ? restoration(bench, [{ block, text }], title) : [];
  return [...exact, ...restoreAround(before, bench, title)];
}
