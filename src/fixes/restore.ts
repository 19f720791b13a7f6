/** Puts back lines that the change removed: a release, a reset, or a test. */
import type { Acquisition } from "../analysis/facts.js";
import { contains, lastLineOf, lineOf, wordsIn, type SourceFile, type Span } from "../base/core/source.js";
import { size, type LineRange } from "../base/diff/file-change.js";
import type { Cause, Fault } from "../faults/fault.js";
import { code } from "../faults/wording.js";
import { tokenize } from "../frontend/syntax/tokens.js";
import type { AddedRelease, Candidate, Workbench } from "./candidate.js";
import { blocksIn, isDefinedIn, removedFrom, type History, type Removal } from "./history.js";
import type { Body } from "./reading/body.js";
import { holdersOf, type Holder } from "./reading/holder.js";
import { findAll, isAlwaysEvaluated, isChanged, usesOf } from "./reading/tree.js";
import { isOwnedAsBefore, releaseOnlyUntouched } from "./same-owner.js";
import type { Splice } from "./writing/patch.js";

const MAX_RESTORED_LINES = 12;

function spliceFor(file: SourceFile, { block, text }: Removal): Splice {
  return { file, start: file.offsetOf(block.new.first), end: file.offsetOf(block.new.last + 1), text };
}

function tokensOf(file: SourceFile, { first, last }: LineRange): string[] {
  return tokenize({ file, start: file.offsetOf(first), end: file.offsetOf(last + 1) }).map(({ text }) => text);
}

/** The proof reads the restored lines after macro expansion, and knows no library. So what the change removed is seen to here. */
function stillExists({ program }: Body, history: History, words: string[]): boolean {
  const isCalled = (word: string, at: number): boolean => words[at + 1] === "(" || /^[A-Z]/.test(word);
  return words.every(
    (word, at) =>
      !word.startsWith("#") && (!isCalled(word, at) || isDefinedIn(program.index, word) || !history.wasDefined(word)),
  );
}

function restoration({ body, history }: Workbench, removals: Removal[], title: string): Candidate[] {
  const base = history?.baseOf(body.file.path);
  const lines = removals.reduce((sum, { block }) => sum + size(block.old), 0);
  if (!history || !base || lines === 0 || lines > MAX_RESTORED_LINES) return [];
  if (!removals.every(({ block }) => stillExists(body, history, tokensOf(base, block.old)))) return [];
  return [{ title, rewrites: removals.map((removal) => spliceFor(body.file, removal)), undoesEdit: true }];
}

/** The blocks in which the change only took something from the handling of the fault's object, or swapped its releaser. */
export function restoreRemoved({ subject, cause }: Fault, bench: Workbench): Candidate[] {
  const { body, history } = bench;
  const base = history?.baseOf(body.file.path);
  const names = wordsIn(subject);
  if (!base) return [];
  const removals = removedFrom(body.definition, history).filter(({ block }) => {
    const [old, now] = [tokensOf(base, block.old), tokensOf(body.file, block.new)];
    let at = 0;
    const losesNothing = now.every((token) => (at = old.indexOf(token, at) + 1) > 0);
    const isSwap = now[1] === "(" && now.slice(1).join() === old.slice(1).join();
    return (losesNothing && old.includes(names.at(-1) ?? "")) || (isSwap && old.includes(names[0] ?? ""));
  });
  const choices = removals.length > 1 ? [...removals.map((removal) => [removal]), removals] : [removals];
  const changes = blocksIn(body.definition.span, history);
  return choices.flatMap((chosen) => {
    const undone = chosen.map(({ block }) => block);
    if (cause.kind === "lost" && !isOwnedAsBefore(bench, cause.acquisition, undone)) return [];
    if (!releaseOnlyUntouched(bench, chosen, cause.kind === "lost" ? names.at(-1) : undefined)) return [];
    // A function that is the base's again has no new path on which the release could go wrong.
    const releases = cause.kind === "lost" && undone.length < changes.length ? releasesOf(body, cause.acquisition) : [];
    return restoration(bench, chosen, titleFor(chosen)).map((one) => ({ ...one, releases }));
  });
}

function releasesOf(body: Body, acquisition: Acquisition): AddedRelease[] {
  return holdersOf(body, acquisition).map((holder) => ({
    pointer: holder.spelling,
    by: undefined,
    origin: "restored",
    trustsUnknown: isSetOnlyBy(body, holder, acquisition),
  }));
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

/** The blocks that replaced some code of the base. */
function removalsOf(before: Span, { body, history }: Workbench): Removal[] {
  return removedFrom(body.definition, history).filter(
    ({ block }) => block.old.first <= lastLineOf(before) && lineOf(before) <= block.old.last,
  );
}

export function restoreRelease(before: Span, bench: Workbench): Candidate[] {
  const removals = removalsOf(before, bench);
  return releaseOnlyUntouched(bench, removals) ? restoration(bench, removals, titleFor(removals)) : [];
}

export function restoreTest({ before, after }: Cause<"lost-test">, bench: Workbench): Candidate[] {
  const title = "Restore the test as it was.";
  const { file } = before;
  const old = { first: lineOf(before), last: lastLineOf(before) };
  const first = after.file.lineAt(after.start);
  const block = { old, new: { first, last: after.end > after.start ? lastLineOf(after) : first - 1 } };
  const text = file.text.slice(file.offsetOf(old.first), file.offsetOf(old.last + 1));
  const exact = size(block.new) <= size(old) + 2 ? restoration(bench, [{ block, text }], title) : [];
  return [...exact, ...restoration(bench, removalsOf(before, bench), title)];
}
