/**
 * A call such as `connection_free(conn)` may be out of reach, too involved to follow, or end in a count. Where its contract
 * leaves the argument's fate open, the author still means to be done with it, and a later read through it is a fault.
 */
import { memoize } from "../../base/core/memoize.js";
import { callsOf, instructionsOf, type CallInstruction } from "../../frontend/ir/ir.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";
import type { Contract } from "../contracts/contract.js";
import { suggestsRelease, wordsOf } from "../contracts/naming.js";
import { forgetCells } from "../domain/heap.js";
import { invalidated } from "../domain/object-state.js";
import { referencesTo } from "../domain/references.js";
import type { State } from "../domain/state.js";
import { fresh, type Value } from "../domain/value.js";
import type { Bound } from "./arguments.js";
import type { Run } from "./run.js";

const DISPOSES = /^(free|destroy|delete)$/;
const HEDGES = /^(if|maybe|may|try|unless|later|defer|deferred|delayed|async|schedule|queue|rcu|mark|check|request)$/;

/** The object that the call is meant to end, if there is one. It is asked before the call, and marked after it. */
export function disposedBy(
  run: Run,
  state: State,
  call: CallInstruction,
  contract: Contract,
  inputs: Bound[],
): Bound | undefined {
  const words = wordsOf(call.callee.name);
  const verb = words.findIndex((word) => DISPOSES.test(word));
  if (!state.frame.isRoot || verb < 0 || !call.isIgnored || call.receiver || words.some((word) => HEDGES.test(word)))
    return undefined;
  const { bodies } = call.callee;
  const isFreed = (_: Bound, at: number): boolean =>
    bodies.every((body) => run.footprints.frees(body).parameters.has(at));
  const named = bodies.length > 0 ? inputs.filter(isFreed) : inputs;
  const [input] = named.length === 0 ? inputs.filter((_, at) => isDropped(contract, at)) : named;
  if (!input || (bodies.length === 0 && inputs.length > 1) || named.length > 1) return undefined;
  const { value, argument } = input;
  // `packet_free_side_data(packet)` frees a part, where `scsi_free_task(task)` names the whole.
  const typeWords = wordsOf(argument.type.name);
  if (bodies.length === 0 && !words.slice(verb + 1).every((word) => typeWords.includes(word))) return undefined;
  const isObject = value.kind === "parameter" || value.kind === "content" || value.kind === "fresh";
  const holdsAnother = (referencesTo(state.trail.references, value)?.held ?? 0) > 0;
  const isOpen =
    !contract.summary.definition || contract.summary.cases.some((one) => mayEnd(one, inputs.indexOf(input)));
  return isObject && isOpen && !holdsAnother && !isHandledAgain(run, call, input) ? input : undefined;
}

function isDropped({ summary }: Contract, position: number): boolean {
  return summary.cases.some(({ references }) =>
    [...references].some(([object, { kind }]) => kind === "drops" && isParameter(object, position)),
  );
}

function mayEnd({ retains, invalidates }: Contract["summary"]["cases"][number], position: number): boolean {
  return [...retains, ...invalidates.keys()].some((value) => isParameter(value, position));
}

function isParameter({ kind, name }: Value, position: number): boolean {
  return kind === "parameter" && Number(name) === position;
}

const releasesIn = memoize((ir: Run["ir"]) => [
  ...callsOf(ir).flatMap(({ callee: { name }, args }) =>
    suggestsRelease(name) || wordsOf(name).some((word) => /^(init|ref|retain|dup)$/.test(word))
      ? args.map(({ source }) => ({ name, pointer: spell(withoutCasts(source)) }))
      : [],
  ),
  ...instructionsOf(ir).flatMap((step) =>
    step.kind === "delete" ? [{ name: "delete", pointer: spell(withoutCasts(step.pointer.source)) }] : [],
  ),
]);

/** What the function also frees, sets up or holds with another call, this one only empties or lets go of. */
function isHandledAgain({ ir }: Run, { callee }: CallInstruction, { source }: Bound): boolean {
  const given = spell(withoutCasts(source));
  return releasesIn(ir).some(({ name, pointer }) => name !== callee.name && pointer === given);
}

export function markDisposed(
  state: State,
  { callee, source }: CallInstruction,
  { value, source: subject }: Bound,
): void {
  const object = state.objects.get(value);
  if (object?.invalidation || object?.obligation === "owed" || state.truth(value) === false) return;
  forgetCells(state, value);
  // The callee may have unlinked it, so only the locals are sure to point to it still.
  state.cells.forEach(
    (held, cell) => held.root === value && cell.kind !== "variable" && state.cells.set(cell, fresh()),
  );
  if (value.kind === "content" && value.base && !state.cells.has(value.base)) state.cells.set(value.base, fresh());
  const cause = { cause: "release", span: source.span, by: callee.name, basis: "name", subject } as const;
  state.objects.set(value, invalidated({ ...cause, evidence: [], isPresumed: true }, object));
}
