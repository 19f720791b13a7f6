/**
 * Chooses the cases that a call may take. Those that the caller's path decides, or that the result tells apart, become
 * paths of their own. The rest are merged, and what only some of them invalidate gets a witness path.
 */
import { cached } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { Level } from "../domain/demand.js";
import { Journal } from "../domain/journal.js";
import { intersect } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import type { Invocation } from "./application.js";
import { applyCase } from "./apply-case.js";
import { hingesOnLostFact, isToldUnseen } from "./hinges.js";
import { outcomesOf, rangesOf } from "./merge-cases.js";
import { hasRoom } from "./room.js";
import { UNKNOWN_RESULT, type Case, type Summary } from "./summary.js";
import { mayHold, translate } from "./translate.js";

const MAX_WITNESSES_PER_CALL = 3;

/** Derived from a summary alone, and worked out once for all the calls that may take the same cases. */
const mergedOf = memoize((_: Summary) => new Map<string, Case[]>());

/** The paths after the call. There are none if no case fits, as when the callee checks a status and exits. */
export function applySummary(state: State, summary: Summary, call: Invocation): State[] {
  const fitting = summary.cases.filter(({ condition }) => mayHold(state, call.inputs, condition));
  const ordinary = fitting.filter(({ isWitness }) => !isWitness);
  if (ordinary.length === 0) return [];
  const outcomes =
    summary.definition && ordinary.length > 1
      ? cached(mergedOf(summary), `${call.split} ${ordinary.map((one) => summary.cases.indexOf(one)).join()}`, () =>
          outcomesOf(ordinary, call.split),
        )
      : ordinary;
  const witnesses =
    summary.definition && call.instruction && !state.witnessOf ? witnessesOf(state, fitting, outcomes, call) : [];
  if (call.instruction && !state.witnessOf && state.frame.isRoot)
    witnesses.push(...growthWitnesses(state, fitting, outcomes, witnesses, call));
  const paths = outcomes.map((one, at): [State, Case] => [at < outcomes.length - 1 ? state.clone() : state, one]);
  for (const [path, one] of [...paths, ...witnesses]) applyCase({ state: path, summary, one, call });
  return [...paths, ...witnesses].map(([path]) => path);
}

/**
 * A release that depends on a count gets none: the caller may well hold a reference, and every `unref` would draw a
 * comment. Nor does that of an intrusive list's member, which is unlinked through its neighbours.
 */
function witnessesOf(state: State, cases: Case[], outcomes: Case[], call: Invocation): [State, Case][] {
  const witnesses: [State, Case][] = [];
  const covered = new Set<string>();
  for (const one of cases) {
    for (const [value, { isDoubtful, takesInterior, evidence }] of one.invalidates) {
      const isDecided = outcomes.every(
        ({ result, invalidates }) => invalidates.has(value) || !intersect(result.range, one.result.range),
      );
      const key = `${value.id} ${rangesOf(call.split)
        .map((range) => intersect(range, one.result.range) !== undefined)
        .join()}`;
      if (isDecided || isDoubtful || (takesInterior && value.depth > 0) || covered.has(key)) continue;
      if ((value.depth > 0 && hasRoom(state, call, cases, one, value, evidence)) || isToldUnseen(call, one, value))
        continue;
      const target = translate(state, call.inputs, value);
      if (!mayBeReached(state, one, value, target) || hingesOnLostFact(state, call.inputs, cases, one, value)) continue;
      covered.add(key);
      const witness = witnessFor(state, value.kind === "inside" ? target : target.root);
      if (witnesses.push([witness, { ...one, isWitness: true }]) === MAX_WITNESSES_PER_CALL) return witnesses;
    }
  }
  return witnesses;
}

/** For the blocks that a local points into, and that the call may move although no case is left to say so. */
function growthWitnesses(
  state: State,
  cases: Case[],
  outcomes: Case[],
  others: [State, Case][],
  call: Invocation,
): [State, Case][] {
  const covered = new Set(others.map(([{ witnessOf }]) => witnessOf));
  const witnesses: [State, Case][] = [];
  for (const one of outcomes)
    for (const { block, releaser } of one.outgrows) {
      const { root } = translate(state, call.inputs, block);
      const isHeld = state.cells.some((held, cell) => held.root === root && cell.root.kind === "variable");
      if (
        !isHeld ||
        covered.has(root) ||
        one.invalidates.has(block) ||
        hasRoom(state, call, cases, one, block, releaser.evidence)
      )
        continue;
      covered.add(root);
      const cursor = { ...releaser, isCursor: true };
      const moved = new Map(one.outgrows.map(({ block }) => [block.base as Value, UNKNOWN_RESULT]));
      const writes = new Map([...one.writes, ...moved]);
      const result = one.result.kind === "input" && one.result.value.root === block ? UNKNOWN_RESULT : one.result;
      const invalidates = new Map([...one.invalidates, [block, cursor]]);
      witnesses.push([witnessFor(state, root), { ...one, invalidates, writes, result, isWitness: true }]);
    }
  return witnesses;
}

function witnessFor(state: State, object: Value): State {
  const witness = state.clone();
  witness.witnessOf = object;
  witness.journal = new Journal(state.journal.incidents);
  return witness;
}

/** Whether the caller, or its caller, could still use what the case invalidates. */
function mayBeReached(state: State, one: Case, value: Value, target: Value): boolean {
  const { frame, cells } = state;
  if (target.kind === "constant" || state.truth(target) === false) return false;
  const isPointee = target.base?.kind === "parameter" && frame.levelOf(target) === Level.contents;
  const isAskedAbout =
    !frame.isRoot && target.isOutside && (isPointee || frame.demand.places.includes(target.placeName));
  if (value.kind === "inside") return isAskedAbout || cells.some((held) => held.isWithin(target));
  if (target.root.kind === "variable") return false;
  const isLeftSet = value.base !== undefined && !one.writes.has(value.base) && !one.invalidates.has(value.base.root);
  return (
    isAskedAbout ||
    isLeftSet ||
    value.kind === "parameter" ||
    cells.some((held, cell) => held.root === target.root && cell.root.kind === "variable")
  );
}
