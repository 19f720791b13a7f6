/** Interprets a call by its contract. */
import { ANY_FAMILY } from "../../base/core/model.js";
import { OWNED_SLOT, type CallInstruction } from "../../frontend/ir/ir.js";
import { categoryOf, isObject } from "../../frontend/sema/type.js";
import { withoutCasts } from "../../frontend/syntax/walk.js";
import { isRow, type Contract, type Handling } from "../contracts/contract.js";
import { suggestsRelease, wordsOf } from "../contracts/naming.js";
import { havocShared, waive } from "../domain/heap.js";
import { amended, isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import { doubtStatus } from "../domain/status.js";
import { use } from "../domain/validity.js";
import type { Value } from "../domain/value.js";
import { applyStandardCall, constructImplicitly } from "../models/standard-calls.js";
import { applySummary } from "../summary/apply.js";
import type { Split } from "../summary/merge-cases.js";
import { mayHold } from "../summary/translate.js";
import { bindInputs, type Bound } from "./arguments.js";
import { callClosure } from "./closure-calls.js";
import { callsCount } from "./counts.js";
import { deferWork } from "./deferred-work.js";
import { disposedBy, markDisposed } from "./disposals.js";
import { evaluate } from "./evaluate.js";
import { endsOutOfReach, forgetRewritten, handOver, lentPartsOf, presumeExit } from "./hand-over.js";
import { followMoves } from "./moves.js";
import { endPresumedParts, presumeOwner } from "./presumed.js";
import { noteSharing, runCountCall } from "./references.js";
import { startRow } from "./row-effects.js";
import type { Run } from "./run.js";
import { forgetSetGlobals } from "./set-globals.js";
import { demandOn } from "./stake.js";
import { followViews } from "./views.js";

/** The paths after the call; "throws" when it only ever throws. */
export function runCall(run: Run, state: State, call: CallInstruction): State[] | "throws" {
  deferWork(run, state, call);
  const move = followMoves(run, state, call);
  const lend = followViews(run, state, call);
  const paths = callClosure(run, state, call) ?? applyContract(run, state, call);
  if (paths === "throws") return paths;
  if (move) paths.forEach(move);
  if (lend) paths.forEach(lend);
  return paths;
}

function applyContract(run: Run, state: State, call: CallInstruction): State[] | "throws" {
  const { callee, form } = call;
  if (form === "standard") return applyStandardCall(run, state, call);
  if (form === "construct" && callee.bodies.length === 0) return constructImplicitly(run, state, call);
  const inputs = bindInputs(run.program, state, call);
  if (callee.signature?.specifiers.has("_Noreturn")) return wordsOf(callee.name).includes("throw") ? "throws" : [];
  if (runCountCall(run, state, call, inputs)) return [state];
  const contract = fitting(
    run,
    state,
    call,
    inputs,
    run.contracts.contractFor(call, () => demandOn(run, state, call, inputs)),
  );
  const { summary, handlings } = contract;
  // A body that is followed says itself whether its result depends on a count.
  const isShown = summary.definition !== undefined && splitOf(call) === "sign";
  if (!state.frame.isRoot && !isShown && callsCount(call)) state.note({ hasCounted: true });
  if (!isRow(contract)) enterProjectCode(run, state, call, inputs);
  inputs.forEach((input, position) => {
    input.handling = handlings[position];
    input.lentParts = isRow(contract) ? undefined : lentPartsOf(state, call, contract, input, position);
  });
  noteSharing(state, call, contract, inputs);
  const disposed = isRow(contract) ? undefined : disposedBy(run, state, call, contract, inputs);
  const finishRow = startRow(run, state, call, inputs);
  for (const input of inputs) handOver(state, call, input, input.handling as Handling);
  if (contract.refusal === "out-of-reach" || (call.endsBranch && endsOutOfReach(run, call.callee)))
    presumeExit(state, call);
  if (summary.cases.length === 0) return summary.alwaysThrows ? "throws" : [];

  const result = call.result && evaluate(state, call.result);
  const isValue = !isObject(callee.returns) || callee.returns.reference !== "" || isRow(contract);
  const invocation = {
    name: callee.name || (call.source.span.macro ?? ""),
    source: call.source,
    inputs,
    result: isValue ? result : undefined,
    split: result && isValue ? splitOf(call) : "none",
    instruction: call,
  };
  const paths = applySummary(state, summary, invocation).filter(({ isDead }) => !isDead);
  if (isRow(contract)) return paths.map((path) => finishRow(path, result));
  const args = call.receiver ? inputs.slice(1) : inputs;
  const presumption = run.contracts.presumptions.get(call);
  return paths.flatMap((path) => {
    endPresumedParts(path, call, args);
    forgetSetGlobals(path, callee.bodies, inputs, summary);
    if (disposed) markDisposed(path, call, disposed);
    if (result && !isValue) receiveObject(path, call, result, inputs);
    return presumption ? presumeOwner(path, call, contract, presumption, args, result) : [path];
  });
}

/** If no case fits a body whose loops were cut short, the call takes one of the ways out that were not followed. */
function fitting(run: Run, state: State, call: CallInstruction, inputs: Bound[], contract: Contract): Contract {
  const { isExhaustive, cases } = contract.summary;
  return isExhaustive || cases.some(({ condition, isWitness }) => !isWitness && mayHold(state, inputs, condition))
    ? contract
    : run.contracts.withoutBody(call);
}

/** Which of the callee's outcomes the caller can tell apart. */
function splitOf({ callee, isIgnored, isStored }: CallInstruction): Split {
  if (isIgnored) return "none";
  return callee.returns.pointers > 0 ? "null or not" : isStored ? "none" : "sign";
}

/** What happens as a call to anything but a library begins, whether or not its callee is followed. */
function enterProjectCode(run: Run, state: State, call: CallInstruction, inputs: Bound[]): void {
  havocShared(state);
  if (state.frame.isRoot && suggestsRelease(call.callee.name)) noteDisposal(state, call, inputs);
  if (state.frame.isRoot) noteReserver(run, state, call, inputs);
  if (state.objects.size === 0) return;
  forgetRewritten(state, call, inputs);
  for (const { value, source, argument, parameter, isByReference } of inputs) {
    const cause = argument === call.receiver ? undefined : state.objects.get(value.root)?.invalidation?.cause;
    // Whoever is given the address of a moved-from object is about to fill it.
    if (cause === "move" && !isByReference && !parameter?.isConst) state.objects.delete(value);
    // A pointer into something that has ended is of no use to any callee, even one that only keeps it.
    else if (cause === "temporary" || cause === "scope") use(state, value, source);
  }
  if (state.frame.isRoot) for (const input of inputs) useMembers(run, state, input);
  const [only, second] = inputs;
  if (only && !second) doubtStatus(state, only.value);
  // The status of the call that filled it goes to a helper, which now decides what counts as success.
  state.objects.forEachAbout("filled", (object, value) => {
    const { acquisition } = object;
    if (
      isOwed(object) &&
      acquisition?.argument &&
      call.args.some(({ source }) => withoutCasts(source) === acquisition.source)
    )
      state.objects.set(value, amended(object, { isUncertain: true }));
  });
}

function noteReserver({ footprints }: Run, state: State, call: CallInstruction, inputs: Bound[]): void {
  const [, size, other] = inputs;
  if (!size?.parameter || other || categoryOf(size.parameter) !== "scalar") return;
  const growing = call.callee.bodies.filter((body) => footprints.frees(body).replaced.size > 0);
  if (growing.length > 0) state.add("ensured", { call, args: inputs.map(({ value }) => value) });
  // One that returns a pointer hands the room out.
  if (call.callee.returns.pointers === 0) for (const body of growing) state.add("reservers", body);
}

/** An object that was constructed around a temporary is of no use once that has gone. */
function useMembers({ program }: Run, state: State, { value: object, source }: Bound): void {
  if (object.kind !== "variable") return;
  for (const address of state.cellsIn(object)) {
    const value = state.peek(address);
    const isStale = state.objects.get(value.root)?.invalidation?.cause === "temporary";
    const type = isStale && object.variable && program.types.field(object.variable.type, address.name)?.type;
    if (type && (type.reference || categoryOf(type) === "view")) use(state, value, source);
  }
}

/** A call that is named like a release counts as one of a field, whatever its body shows. */
function noteDisposal(state: State, { callee, source }: CallInstruction, inputs: Bound[]): void {
  for (const { value } of inputs)
    for (const call of state.objects.get(value)?.lentTo ?? []) state.add("borrowers", call);
  const [only, other] = inputs.filter(({ value }) => value.kind !== "constant" && value.kind !== "parameter");
  const releaser = { name: callee.name, family: ANY_FAMILY, basis: "name" as const, evidence: [] };
  if (only && !other)
    state.journal.disposals.push({ value: only.value, release: { releaser, source, pointer: only.source } });
}

/** The call has made an object at `address`. */
function receiveObject(state: State, { callee, source }: CallInstruction, address: Value, inputs: Bound[]): void {
  const category = categoryOf(callee.returns);
  if (category === "string" || category === "vector") return;
  // The object may have been built around any of the arguments.
  for (const { value, isByReference, parameter } of inputs)
    if (!(parameter?.isConst && parameter.name === "char") && !isByReference && value.root.kind !== "variable")
      waive(state, value, "converted");
  if (category !== "unique") return;
  const evidence = callee.declaration
    ? [{ span: callee.declaration.nameSpan, note: `\`${callee.name}\` returns a \`unique_ptr\`` }]
    : [];
  const acquisition = state.frame.acquisition(source, "", () => ({
    source,
    by: callee.name,
    family: ANY_FAMILY,
    basis: "model",
    evidence,
  }));
  state.cells.set(address.field(OWNED_SLOT), state.acquire(acquisition));
}

/** Records the owners that a callee left in fields whose addresses it was given. */
export function noteFilledFields(state: State, { args, source }: CallInstruction): void {
  for (const { value: target } of args) {
    if (target.kind !== "field") continue;
    const object = state.objects.get(state.peek(evaluate(state, target)));
    const acquisition = isOwed(object) ? object?.acquisition : undefined;
    if (acquisition?.source === source) state.journal.fieldStores.push({ target, acquisition, span: source.span });
  }
}
