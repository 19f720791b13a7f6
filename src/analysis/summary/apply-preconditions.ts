/** Holds what a callee uses against what its caller, or the callee itself, has invalidated by then. */
import { callsOf, type CallInstruction } from "../../frontend/ir/ir.js";
import { plainName } from "../../frontend/syntax/ast.js";
import { maySet } from "../contracts/setters.js";
import { dependsOn } from "../domain/arithmetic.js";
import type { Precondition } from "../domain/trail.js";
import { use } from "../domain/validity.js";
import { Value } from "../domain/value.js";
import { isInvalidatedBy } from "../models/container-changes.js";
import { inputOf, own, type Application } from "./application.js";
import { changeBy } from "./apply-invalidations.js";
import { mayHold } from "./translate.js";

export function checkPrecondition(application: Application, { value, at, condition, after }: Precondition): void {
  const { state, call, summary } = application;
  const target = own(application, value);
  const { invalidation, acquisition } = state.objects.get(target.root) ?? {};
  // A release of what is invalid already has a report of its own.
  const isDroppedAgain = invalidation?.isLastReference && application.one.references.get(value)?.kind === "drops";
  if (invalidation && (invalidation.cause === "move" || application.one.invalidates.has(value) || isDroppedAgain))
    return;
  const freed = after.find(
    (other) =>
      (other.kind === "inside" ? value.kind === "parameter" && other.origin !== value : other !== value) &&
      reaches(application, other, target),
  );
  const matters =
    freed !== undefined ||
    state.objects.has(target.root) ||
    state.objects.has(target.keeper) ||
    (!state.frame.isRoot && target.isOutside);
  // As in `if (active) use(current)`. An earlier callee may have cleared that flag without saying so.
  const isGuarded =
    value.origin.kind === "global" &&
    [...condition.keys()].some((subject) =>
      dependsOn(subject, ({ origin }) => origin !== value.origin && mayHaveChanged(application, origin)),
    );
  if (!matters || isGuarded || !mayHold(state, call.inputs, condition)) return;
  const inCallee = summary.definition && { span: at, note: `\`${summary.definition.name}\` uses it` };
  const source = value.kind === "parameter" ? inputOf(application, value).source : call.source;
  const releaser = freed && summary.cases.find(({ invalidates }) => invalidates.has(freed))?.invalidates.get(freed);
  if (releaser && !invalidation && !releaser.isDoubtful && state.truth(target) !== false) {
    const { basis, evidence } = releaser;
    const early = {
      cause: freed.kind === "inside" ? "container-change" : "release",
      span: call.source.span,
      by: call.name,
      basis,
      evidence,
      subject: freed.kind === "inside" ? plainName({ name: freed.placeName || "it", span: source.span }) : source,
    } as const;
    state.journal.report({
      kind: "stale-use",
      acquisition,
      invalidation: early,
      use: source,
      manner: "used",
      inCallee,
    });
  }
  const inner = state.frame.isRoot
    ? undefined
    : new Map([...condition].map(([subject, range]) => [own(application, subject), range]));
  const isAccess = value.kind === "parameter" && !summary.cases.some(({ retains }) => retains.has(value));
  use(state, target, source, {
    inCallee: value.kind === "parameter" ? undefined : inCallee,
    condition: inner,
    isAccess,
  });
}

function mayHaveChanged({ state, call }: Application, global: Value): boolean {
  if (global.kind !== "global") return false;
  const isSetter = ({ source, callee }: CallInstruction): boolean =>
    source.span.end <= call.source.span.start && callee.bodies.some((body) => maySet(body, global.name));
  return (state.cells.get(global)?.kind ?? "constant") !== "constant" || callsOf(state.frame.ir).some(isSetter);
}

/** Whether the callee's invalidation of `other` reaches `target`, as clearing a vector reaches its first element. */
function reaches(application: Application, other: Value, target: Value): boolean {
  if (other.kind !== "inside") return own(application, other) === target.root && target.kind !== "constant";
  const change = application.summary.cases.find(({ invalidates }) => invalidates.has(other))?.invalidates.get(other);
  const container = own(application, other).base as Value;
  const hasRoom = change?.family === "growth" && application.state.trail.reserved.includes(container);
  return (
    change !== undefined &&
    !hasRoom &&
    isInvalidatedBy(application.state, container, changeBy(application, change), target)
  );
}
