/** What a row does that depends on the caller's objects, and so cannot be one of its cases. */
import { heapOf, type FunctionModel } from "../../base/core/model.js";
import { callsOf, type CallInstruction } from "../../frontend/ir/ir.js";
import { borrowReference, shareReference, stealReference } from "../domain/counting.js";
import { adopt, isHeldAlone, waiveHeld } from "../domain/handed-over.js";
import { havoc, havocShared, waive } from "../domain/heap.js";
import { amended, isOwed } from "../domain/object-state.js";
import { POSITIVE } from "../domain/range.js";
import { referencesTo } from "../domain/references.js";
import { release } from "../domain/release.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import type { Bound } from "./arguments.js";
import { isIndexedFreely } from "./descriptor-arrays.js";
import type { Run } from "./run.js";
import { testsStatusOf } from "./statuses.js";

/** Completes one of the paths after the call. `result` is the address that took the result. */
type Finish = (path: State, result: Value | undefined) => State;

/** The field in which an owner holds on to what it needs. */
const NEEDED_SLOT = "#needed";

/** The field in which a mapping remembers its length. */
const MAPPED_SLOT = "#mapped";
/** Calls that want only the address of a range, which need not be mapped. */
const TAKES_RANGE = /(?<!un)map|shmat|mincore|msync|madvise|mprotect|mlock/i;

const UNCHANGED: Finish = (path) => path;

/** Runs just before the row's cases. */
export function startRow({ program }: Run, state: State, call: CallInstruction, inputs: Bound[]): Finish {
  const row = call.callee.model;
  if (!row) return UNCHANGED;
  const given = (positions: readonly number[] = []): Value[] => positions.flatMap((at) => inputs[at]?.value ?? []);
  if (row.callsBack) callBack(state, row, inputs);
  if (row.reportsFailure) excuseUntested(state, row.reportsFailure);
  if (row.sweeps) sweep(state, row.sweeps);
  for (const value of given(row.sinks)) sink(state, call, value);
  for (const value of given(row.claims === undefined ? [] : [row.claims])) claim(state, value);
  const conditional = given([...(row.keepsOnSuccess ?? []), ...(row.takes?.onSuccess ? row.takes.arguments : [])]);
  if (conditional.length > 0 && !call.isIgnored && !row.allocates && !testsStatusOf(state.frame.ir, call))
    for (const value of conditional) waive(state, value, "kept");
  // `SSL_new(context)` and `g_source_attach(source, 0)` keep a reference, where a copy of some text cannot.
  const mayShare = row.callsBack === true || (row.allocates && heapOf(row.allocates.family) !== "malloc");
  const own = [row.releases?.argument, row.references, ...(row.takes?.arguments ?? []), row.takes?.by];
  for (const { value } of mayShare ? inputs.filter((_, at) => !own.includes(at)) : [])
    if (state.objects.get(value)?.acquisition?.isCounted) shareReference(state, value, call.source);
  if (row.releases?.length !== undefined) return releasingWhole(state, call, row.releases, inputs);
  const length = inputs[row.allocates?.length ?? -1]?.value;
  if (!row.takes && !row.needs && !row.extends && !row.outputs && !row.allocates?.mayStay && !length) return UNCHANGED;

  const children = given(row.takes?.arguments).filter((child) => isHeldAlone(state, child));
  return (path, result) => {
    const slot = row.allocates?.argument === undefined ? result : inputs[row.allocates.argument]?.value;
    const made = slot && path.peek(slot);
    const parent = row.takes?.by === "result" ? made : inputs[row.takes?.by ?? -1]?.value;
    if (parent) for (const child of children) adopt(path, child, parent.root);
    const owner = made && path.objects.get(made);
    if (owner && isOwed(owner)) {
      given(row.needs).forEach((needed, at) => path.cells.set(made.field(`${NEEDED_SLOT}${at}`), needed));
      if (length) path.cells.set(made.field(MAPPED_SLOT), length);
      if (row.allocates?.mayStay) path.objects.set(made, amended(owner, { lentTo: [call] }));
    }
    if (result && row.extends) startList(path, call, result, program.models.renamed(row.extends.family));
    for (const array of given(row.outputs?.flatMap(({ argument, count }) => (count ? [argument] : []))))
      if (isIndexedFreely(path.frame.ir, array)) havoc(path, array);
    lendOutputs(path, call, row, inputs);
    return path;
  };
}

/** A function that maps again may have unmapped only to find room, and goes on using the address. */
function releasingWhole(
  state: State,
  call: CallInstruction,
  { family, argument, length = -1 }: NonNullable<FunctionModel["releases"]>,
  inputs: Bound[],
): Finish {
  const start = inputs[argument];
  const known = start && state.cells.get(start.value.field(MAPPED_SLOT));
  if (!known || known !== inputs[length]?.value || !state.frame.isRoot || !call.isIgnored) return UNCHANGED;
  const after = call.source.span.start;
  if (callsOf(state.frame.ir).some(({ callee, source }) => source.span.start > after && TAKES_RANGE.test(callee.name)))
    return UNCHANGED;
  const releaser = { name: call.callee.name, family, basis: "model" as const, evidence: [] };
  return (path) => {
    release(path, start.value, { releaser, source: call.source, pointer: start.source });
    const object = path.objects.get(start.value);
    if (object?.invalidation)
      path.objects.set(start.value, amended(object, { invalidation: { ...object.invalidation, isRange: true } }));
    return path;
  };
}

function callBack(state: State, { releases, keeps = [] }: FunctionModel, inputs: Bound[]): void {
  havocShared(state);
  // A local that is kept now, as a weak pointer is, may be written during any later call.
  for (const { value } of keeps.flatMap((at) => inputs[at] ?? []))
    if (value.kind === "variable") state.add("exposed", value);
  // A parent that changes may detach its children, and a child may be given a second parent.
  const given = inputs.filter((_, at) => at !== releases?.argument).map(({ value }) => value);
  for (const { object, lender } of state.trail.references)
    if (lender && (given.includes(lender) || given.includes(object))) state.loseCount(object);
}

/** After `list = PyList_New(0); if (PyErr_Occurred())`, the list may be the very thing that failed. */
function excuseUntested(state: State, family: string): void {
  for (const value of state.objects.keys())
    if (state.objects.get(value)?.acquisition?.family === family && state.truth(value) === undefined)
      waive(state, value, "blurred");
}

function sweep(state: State, families: readonly string[]): void {
  for (const value of state.objects.keys())
    if (families.includes(state.objects.get(value)?.acquisition?.family ?? "")) waive(state, value, "with-holder");
}

/** An object of unknown origin may be floating, so it counts as kept. A builder that was set up in place is ended. */
function sink(state: State, { callee, source }: CallInstruction, value: Value): void {
  if (value.root.kind === "variable") return waiveHeld(state, value);
  const object = state.objects.get(value);
  const entry = referencesTo(state.trail.references, value);
  if (!isOwed(object)) {
    if (!entry) waive(state, value, "kept");
  } else if (object?.acquisition?.isFloating)
    stealReference(state, value, { kind: "steals", counter: "", by: callee.name, source });
  else if (object?.acquisition?.isCounted) shareReference(state, value, source);
  else if (object?.acquisition?.basis !== "model") waive(state, value, "kept");
}

function claim(state: State, value: Value): void {
  const object = state.objects.get(value);
  const floating = isOwed(object) ? object?.acquisition : undefined;
  if (!object || !floating?.isFloating) return waive(state, value, "counted");
  const acquisition = state.frame.acquisition(floating, "claimed", () => ({ ...floating, isFloating: false }));
  state.objects.set(value, amended(object, { acquisition }));
}

function startList(state: State, { source, callee }: CallInstruction, result: Value, family: string): void {
  if (state.truth(state.peek(result)) !== false) return;
  const list = state.acquire(
    state.frame.acquisition(source, "", () => ({ source, by: callee.name, family, basis: "model", evidence: [] })),
  );
  state.facts.set(list, POSITIVE);
  state.cells.set(result, list);
}

function lendOutputs(state: State, call: CallInstruction, { outputs = [] }: FunctionModel, inputs: Bound[]): void {
  for (const { argument, family, into } of outputs) {
    const slot = inputs[argument];
    if (family !== undefined || into !== undefined || slot?.value.kind !== "variable") continue;
    const object = state.allocate(slot.argument);
    borrowReference(state, object, undefined, {
      kind: "lends",
      counter: "",
      by: call.callee.name,
      source: call.source,
    });
    state.cells.set(slot.value, object);
  }
}
