/** Applies a patch in memory and analyses again every function that it concerns. */
import { cached } from "../../core/collections.js";
import type { Span } from "../../core/source.js";
import { analyze, type Analysis, type Precedent } from "../../engine/analyze.js";
import type { Definition } from "../../index/definition.js";
import type { Fault } from "../../rules/fault.js";
import { eventOf, findFaults } from "../../rules/find-faults.js";
import type { Revision } from "../../rules/revision.js";
import type { AddedRelease } from "../candidate.js";
import { mixesDeclarations } from "../writing/declare.js";
import type { Patch } from "../writing/patch.js";
import { ReleaseWatch } from "./added-releases.js";
import { MIXED_DECLARATION, objectionsTo } from "./well-formed.js";

export interface Claim {
  patch: Patch;
  /** The faults that must be gone. */
  faults: Fault[];
  releases: AddedRelease[];
}

/** The faults that comparing the base with a function of a patched head gives. */
export type Compare = (patched: Revision, definition: Definition) => Fault[];

/** The functions that hold the faults, and those that the patch edits. */
export function concernedBy({ patch, faults }: Claim, head: Revision): Definition[] {
  const edited = [...patch.byFile].flatMap(([file, splices]) =>
    (head.index.file(file.path)?.functions() ?? []).filter(({ span }) =>
      splices.some(({ start, end }) => span.start < end && start < span.end),
    ),
  );
  return [...new Set([...faults.map(({ definition }) => definition), ...edited])];
}

/** The faults that the patch mends, or undefined if it leaves one of the claim's, or does any harm. */
export function prove(claim: Claim, head: Revision, compare: Compare | undefined): Set<Fault> | undefined {
  const { patch, faults, releases } = claim;
  const patched = head.withFiles(patch.contents());
  const releaseWatch = new ReleaseWatch(releases, patch);
  const mended = new Set(faults);
  const forebearsOf = (now: Fault, olds: Fault[]): Fault[] => {
    const [hasOrigin, hasEvent] = [patch.descentOf(now.origin), patch.descentOf(eventOf(now))];
    return olds.filter((old) => hasOrigin(old.origin) && now.rule === old.rule && hasEvent(eventOf(old)));
  };

  for (const definition of concernedBy(claim, head)) {
    const before = head.examine(definition);
    const successor = successorOf(definition, patched, patch);
    if (!successor) return undefined;
    const after = analyze(patched.analyzer, successor, sameOwners(before.analysis), releaseWatch.watch);
    if (!isAsComplete(after, before.analysis) || !isAsWellFormed(after, before.analysis)) return undefined;
    const excused = before.faults.filter((old) => !faults.includes(old));
    const forebears = findFaults(after).map((now) => forebearsOf(now, excused));
    if (forebears.some(({ length }) => length === 0)) return undefined;
    const remaining = new Set(forebears.flat());
    for (const old of excused) if (!remaining.has(old)) mended.add(old);

    const compared = faults.filter((fault) => fault.definition === definition && !before.faults.includes(fault));
    const isLeft = (now: Fault): boolean =>
      compared.some(({ rule, subject }) => now.rule === rule && now.subject === subject);
    if (compared.length > 0 && (compare?.(patched, successor).some(isLeft) ?? true)) return undefined;
  }
  return releaseWatch.isSatisfied ? mended : undefined;
}

/** A struct that is an owner only by its removed release must stay one, or a release on one path would pass for all. */
function sameOwners({ precedent, passes }: Analysis): Precedent {
  const presumptions = passes.flatMap(({ run }) => [...run.options.presumptions.values()]);
  const names = new Set(
    presumptions.flatMap(({ variable, hint }) => (hint?.isRemoved && hint.isStruct ? [variable.name] : [])),
  );
  const hints = new Map([...precedent.hints].map(([name, hint]) => [name, { ...hint, outranksOwn: names.has(name) }]));
  return { ...precedent, hints };
}

function successorOf({ file, name, span }: Definition, patched: Revision, patch: Patch): Definition | undefined {
  const brace = (whole: Span): Span => ({ ...whole, start: whole.end - 1 });
  return patched.index
    .file(file.path)
    ?.functions()
    .find((candidate) => candidate.name === name && patch.descentOf(brace(candidate.span))(brace(span)));
}

/** Past a budget, a fault may seem gone only because its path was not followed. */
function isAsComplete(after: Analysis, before: Analysis): boolean {
  const followed = ({ passes }: Analysis): number => passes.filter(({ run }) => !run.incomplete).length;
  return (
    after.shortfall === undefined ||
    (before.shortfall !== undefined &&
      followed(after) === after.passes.length &&
      followed(after) >= before.passes.length)
  );
}

const oldObjections = new WeakMap<Analysis, string[]>();

function isAsWellFormed(after: Analysis, before: Analysis): boolean {
  const objections = ({ passes }: Analysis): string[] =>
    passes.filter(({ run }) => !run.ir.isLambda).flatMap(objectionsTo);
  const known = [...cached(oldObjections, before, () => objections(before))];
  return objections(after).every((objection) => {
    if (
      objection === MIXED_DECLARATION &&
      (known.includes(objection) || mixesDeclarations(before.definition.file.source))
    )
      return true;
    return known.includes(objection) && known.splice(known.indexOf(objection), 1).length > 0;
  });
}
