/** Analyses a patched function again, and watches the releases that the patch wrote. */
import { analyze, evaluate, type Analysis, type Precedent, type State, type Watcher } from "../../analysis/facts.js";
import type { Span } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import type { AddedRelease } from "../../fixes/candidate.js";
import type { Lowered } from "../../fixes/reading/code.js";
import { variantsOf } from "../../fixes/reading/observed.js";
import type { Definition } from "../../frontend/index/definition.js";
import type { Argument } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { spell } from "../../frontend/syntax/walk.js";
import { findFaults } from "../../rules/find-faults.js";
import type { Revision } from "../revision.js";

/** One path's arrival at a release that a fix wrote. */
export interface Arrival {
  release: AddedRelease;
  /** The call or `delete`. */
  source: Expression;
  holds: "owner" | "owner or null" | "null" | "something else";
}

export interface SecondAnalysis {
  faults: Fault[];
  variants: Lowered[];
  arrivals: Arrival[];
}

/** Undefined if the patched function is not analysed as fully as before: a fault may then only seem gone. */
export function analyzeAgain(
  patched: Revision,
  definition: Definition,
  before: Analysis,
  releases: AddedRelease[],
  isWritten: (span: Span) => boolean,
): SecondAnalysis | undefined {
  const arrivals: Arrival[] = [];
  const watch: Watcher = (state, step) => {
    if ((step.kind !== "call" && step.kind !== "delete") || !isWritten(step.source.span)) return;
    const name = step.kind === "call" ? step.callee.name : "delete";
    for (const input of step.kind === "delete" ? [step.pointer] : [step.receiver ?? [], step.args].flat())
      for (const release of releases)
        if (release.pointer === spell(input.source) && (release.by ?? name) === name)
          arrivals.push({ release, source: step.source, holds: contentOf(state, input, release) });
  };
  const after = analyze(patched.analyzer, definition, sameOwners(before), watch);
  const followed = ({ passes }: Analysis): number => passes.filter((pass) => pass.isComplete).length;
  const isAsComplete =
    after.shortfall === undefined ||
    (before.shortfall !== undefined && followed(after) >= Math.max(after.passes.length, before.passes.length));
  const faults = isAsComplete ? findFaults(after) : undefined;
  return faults && !after.meter.isSpent ? { faults, variants: variantsOf(after), arrivals } : undefined;
}

function contentOf(state: State, input: Argument, release: AddedRelease): Arrival["holds"] {
  const given = evaluate(state, input.value);
  const isAddress = given.kind === "variable" || given.kind === "field";
  // A struct on the stack must have been written to on this path.
  if (isAddress && input.type.pointers < 2)
    return state.cells.some((_, cell) => cell.isUnder(given)) ? "owner" : "something else";
  const value = isAddress ? state.peek(given) : given;
  const { min, max } = state.rangeOf(value);
  if (min === max || max <= 0) return "null";
  const object = state.objects.get(value.root);
  if (!object && !release.trustsUnknown) return "something else";
  if (!object) return state.truth(value) === true ? "owner" : "owner or null";
  const own = isAddress ? given : input.address && evaluate(state, input.address);
  const isKeptElsewhere = state.cells.some(
    (held, cell) =>
      held.root === value.root && cell !== own && cell.root !== value.root && cell.root.kind !== "variable",
  );
  const isVouchedFor = release.origin === "restored" || release.origin === "replaced";
  const isLent = !isVouchedFor && object.lentTo.some(({ callee }) => !release.borrowers?.has(callee.name));
  if (object.obligation !== "owed" || isKeptElsewhere || isLent) return "something else";
  const isValid = object.acquisition?.family === "descriptor" ? min >= 0 : state.truth(value) === true;
  return isValid ? "owner" : "owner or null";
}

/** A struct that is an owner only by its removed release must stay one, or a release on one path would pass for all. */
function sameOwners({ precedent, passes }: Analysis): Precedent {
  const presumptions = passes.flatMap((pass) => [...pass.presumptions.values()]);
  const names = new Set(
    presumptions.flatMap(({ variable, hint }) => (hint?.isRemoved && hint.isStruct ? [variable.name] : [])),
  );
  const hints = new Map([...precedent.hints].map(([name, hint]) => [name, { ...hint, outranksOwn: names.has(name) }]));
  return { ...precedent, hints };
}
