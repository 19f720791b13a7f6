/** Applies a patch in memory, and reads and analyses again every function that it concerns. */
import { groupBy } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import { eventOf, type Fault } from "../../faults/fault.js";
import type { AddedRelease } from "../../fixes/candidate.js";
import { addsOnlyReleases } from "../../fixes/proof/only-releases.js";
import { isAsWellFormed } from "../../fixes/proof/well-formed.js";
import { Code } from "../../fixes/reading/code.js";
import { dependentsOf } from "../../fixes/reading/dependents.js";
import { effectsOf } from "../../fixes/reading/effects.js";
import { acceptsNull } from "../../fixes/reading/null-safety.js";
import { variantsOf } from "../../fixes/reading/observed.js";
import { findAll } from "../../fixes/reading/tree.js";
import type { Patch } from "../../fixes/writing/patch.js";
import type { Definition } from "../../frontend/index/definition.js";
import type { Revision } from "../revision.js";
import { analyzeAgain, type Arrival } from "./second-analysis.js";

/** A patch, and what the proof must show of it. */
export interface Proposal {
  patch: Patch;
  /** The faults that must be gone. */
  faults: Fault[];
  releases: AddedRelease[];
  /** It writes nothing but lines of the base. */
  onlyUndoes: boolean;
}

/** The faults that comparing the base with a function of a patched head gives. */
export type Compare = (patched: Revision, definition: Definition) => Fault[];

/** The functions that hold the faults, and those that the patch edits. */
export function concernedBy({ patch, faults }: Proposal, head: Revision): Definition[] {
  const edited = [...patch.byFile].flatMap(([file, splices]) =>
    (head.index.file(file.path)?.functions() ?? []).filter(({ span }) =>
      splices.some(({ start, end }) => span.start < end && start < span.end),
    ),
  );
  return [...new Set([...faults.map(({ definition }) => definition), ...edited])];
}

/** The faults that the patch mends, or undefined if it leaves one of the proposal's, or may do any harm. */
export function prove(proposal: Proposal, head: Revision, compare: Compare | undefined): Set<Fault> | undefined {
  const { patch, faults, releases } = proposal;
  const patched = head.withFiles(patch.contents());
  const mended = new Set(faults);
  const unseen = new Set(releases.filter(({ origin }) => origin !== "restored"));
  const mayAddTests = !proposal.onlyUndoes || faults.some(({ cause }) => cause.kind === "lost-test");
  const forebearsOf = (now: Fault, olds: Fault[]): Fault[] => {
    const [hasOrigin, hasEvent] = [patch.descentOf(now.origin), patch.descentOf(eventOf(now))];
    return olds.filter((old) => hasOrigin(old.origin) && now.rule === old.rule && hasEvent(eventOf(old)));
  };

  for (const definition of concernedBy(proposal, head)) {
    const before = head.examine(definition);
    const successor = successorOf(definition, patched, patch);
    const isWritten = (span: Span): boolean => patch.trace(span).isWritten;
    const after = successor && analyzeAgain(patched, successor, before.analysis, releases, isWritten);
    if (!after) return undefined;
    const excused = before.faults.filter((old) => !faults.includes(old));
    const forebears = after.faults.map((now) => forebearsOf(now, excused));
    if (forebears.some(({ length }) => length === 0)) return undefined;
    const remaining = new Set(forebears.flat());
    for (const old of excused) if (!remaining.has(old)) mended.add(old);

    const olds = variantsOf(before.analysis).map((variant) => new Code(variant));
    const news = after.variants.map((variant) => new Code(variant));
    if (!isAsWellFormed(news, olds) || (!mayAddTests && !addsOnlyReleases(news, olds))) return undefined;
    for (const arrivals of groupBy(after.arrivals, ({ source }) => source).values())
      if (!isHarmless(arrivals, news, isWritten)) return undefined;
    for (const { release } of after.arrivals) unseen.delete(release);

    const compared = faults.filter((fault) => fault.definition === definition && !before.faults.includes(fault));
    const isLeft = (now: Fault): boolean =>
      compared.some(({ rule, subject }) => now.rule === rule && now.subject === subject);
    if (compared.length > 0 && (compare?.(patched, successor).some(isLeft) ?? true)) return undefined;
  }
  return unseen.size === 0 ? mended : undefined;
}

/** No rule objects to releasing what is unset, null or still needed, yet each is worse than a leak. */
function isHarmless(arrivals: [Arrival, ...Arrival[]], variants: Code[], isWritten: (span: Span) => boolean): boolean {
  const [{ source }] = arrivals;
  const code = variants.find(({ root }) => findAll(root, "call", "delete").some(({ node }) => node === source));
  if (!code) return false;
  const effects = effectsOf(code, source);
  return [...groupBy(arrivals, ({ release }) => release)].every(([{ pointer, origin }, own]) => {
    const meets = (content: Arrival["holds"]): boolean => own.some(({ holds }) => holds === content);
    const mayBeNull = meets("null") || (origin !== "restored" && meets("owner or null"));
    const isOwned = !meets("something else") && (!mayBeNull || acceptsNull(code, source, pointer));
    if (origin === "restored" || origin === "replaced") return isOwned;
    return (
      (isOwned || origin === "moved") && !dependentsOf(code, { pointer, release: effects }).outlive(source, isWritten)
    );
  });
}

function successorOf({ file, name, span }: Definition, patched: Revision, patch: Patch): Definition | undefined {
  const brace = (whole: Span): Span => ({ ...whole, start: whole.end - 1 });
  return patched.index
    .file(file.path)
    ?.functions()
    .find((candidate) => candidate.name === name && patch.descentOf(brace(candidate.span))(brace(span)));
}
