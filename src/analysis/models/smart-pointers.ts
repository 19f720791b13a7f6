import { ANY_FAMILY } from "../../base/core/model.js";
import { OWNED_SLOT, SHARED_SLOT, type Argument, type CallInstruction } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { categoryOf, isSmartPointer, type Type } from "../../frontend/sema/type.js";
import { waive } from "../domain/heap.js";
import { amended, WAIVED } from "../domain/object-state.js";
import { POSITIVE } from "../domain/range.js";
import { checkIsHeap, familiesDiffer, HEAP_FAMILIES } from "../domain/release.js";
import type { State } from "../domain/state.js";
import { fresh, type Value } from "../domain/value.js";
import { consume, markMoved, read } from "../exec/arguments.js";
import { evaluate } from "../exec/evaluate.js";
import { checkDestructor, deleteOwned } from "./unique-owners.js";

function slotOf(address: Value, type: Type): Value {
  return address.field(categoryOf(type) === "unique" ? OWNED_SLOT : SHARED_SLOT);
}

/** `make_unique` and `make_shared`. Their arguments go to a constructor that is not followed. */
export function makeSmartPointer(state: State, { callee, source }: CallInstruction, address: Value): void {
  const { returns } = callee;
  if (categoryOf(returns) === "shared") return void state.cells.set(slotOf(address, returns), fresh(POSITIVE));
  const family = returns.args[0]?.isArray ? "new[]" : "new";
  const acquisition = state.frame.acquisition(source, "", () => ({
    source,
    by: callee.name,
    family,
    basis: "model",
    evidence: [],
    type: returns.args[0],
  }));
  const value = state.acquire(acquisition);
  state.facts.set(value, POSITIVE);
  state.cells.set(slotOf(address, returns), value);
}

/** Construction, `reset` and assignment: the smart pointer at `address` takes what `args` give it. */
export function fill(program: Program, state: State, call: CallInstruction, address: Value, type: Type): void {
  const [first, deleter] = call.args;
  const slot = slotOf(address, type);
  let value = first ? evaluate(state, first.value) : state.frame.values.zero;
  if (first && isSmartPointer(first.type)) value = takeFrom(state, first, value);
  else if (first && categoryOf(first.type) !== "pointer" && value.kind !== "constant" && !state.objects.has(value)) {
    consume(state, first, value, false);
    value = fresh();
  } else if (first) adopt(program, state, call, type, value, first, deleter !== undefined || type.args.length > 1);
  if (call.form !== "construct" && categoryOf(type) === "unique" && state.peek(slot) !== value)
    deleteOwned(state, slot, type.args.length > 1 ? state.cells.get(slot) : state.peek(slot), {
      cause: "release",
      span: call.source.span,
      by: call.callee.name.replace("operator", ""),
      basis: "model",
      evidence: [],
    });
  state.objects.delete(address);
  // What a parameter holds outlives it once another owner has it.
  if (value.keeper.kind === "variable" && value.kind === "content") value = fresh();
  if (categoryOf(type) === "shared" || address.root.kind !== "variable") waive(state, value, "smart-pointer");
  state.cells.set(slot, value);
}

function takeFrom(state: State, other: Argument, address: Value): Value {
  const slot = slotOf(address, other.type);
  const value = state.peek(slot);
  if (!other.isMoved && categoryOf(other.type) === "shared") return value;
  state.cells.set(slot, state.frame.values.zero);
  markMoved(state, other, address);
  return value.keeper === address.keeper ? fresh(state.rangeOf(value)) : value;
}

function adopt(
  program: Program,
  state: State,
  call: CallInstruction,
  type: Type,
  value: Value,
  argument: Argument,
  hasDeleter: boolean,
): void {
  if (value.kind === "constant") return;
  read(state, argument, value);
  if (value.isInput) state.add("stored", value.root);
  const object = state.objects.get(value);
  const isSpecialized =
    !HEAP_FAMILIES.has(object?.acquisition?.family ?? "new") && program.index.globals("default_delete").length > 0;
  if (hasDeleter || isSpecialized || type.name === "auto_ptr") {
    // Its deleter may do anything, or nothing.
    waive(state, value, "smart-pointer");
    if (object) state.objects.delete(value);
    return;
  }
  const [element] = type.args;
  const family = /^(scoped|shared)_array$/.test(type.name)
    ? "new[]"
    : !element ||
        !type.name.endsWith("_ptr") ||
        (element.name === "" && !element.isArray && argument.source.kind !== "new")
      ? ANY_FAMILY
      : element.isArray
        ? "new[]"
        : "new";
  const event = {
    releaser: { name: type.name, family, basis: "model" as const, evidence: [] },
    source: call.source,
    pointer: argument.source,
  };
  checkIsHeap(state, value, event);
  const acquisition = object?.acquisition;
  if (acquisition || value.depth > 0) state.journal.releases.push({ release: event, value, acquisition });
  if (acquisition && familiesDiffer(acquisition.family, family))
    state.journal.report({ kind: "wrong-family", acquisition, release: event, owner: type });
  if (element && categoryOf(type) === "unique") checkDestructor(program, state, acquisition, element, event);
  const isOwnedAlready = state.cells.some(
    (held, cell) => held === value && (cell.name === OWNED_SLOT || cell.name === SHARED_SLOT),
  );
  if (isOwnedAlready && state.cells.some((held, cell) => held === value && cell.name === SHARED_SLOT))
    state.journal.report({ kind: "second-owner", acquisition, owner: argument.source, manner: "smart-pointer" });
  if (isOwnedAlready) state.objects.set(value, { ...(object ?? WAIVED), secondOwner: argument.source });
}

/** The result of `get` or `release`. */
export function takePointer(state: State, call: CallInstruction, address: Value, type: Type): Value {
  const slot = slotOf(address, type);
  const value = state.peek(slot);
  if (call.callee.name === "get") return value;
  state.cells.set(slot, state.frame.values.zero);
  const object = state.objects.get(value);
  if (object?.secondOwner) state.objects.set(value, amended(object, { secondOwner: undefined }));
  if (object?.secondOwner) return value;
  if (object?.obligation === "owed" && object.acquisition) {
    const released = state.frame.acquisition(call.source, "", () => ({
      ...object.acquisition,
      source: call.source,
      by: "release",
      holder: undefined,
      family: object.acquisition?.family ?? ANY_FAMILY,
      basis: "model",
      evidence: [],
    }));
    state.objects.set(value, amended(object, { acquisition: released, jumps: [undefined] }));
  }
  if (value.kind !== "content" || call.isIgnored || state.trail.retained.includes(value))
    return value.kind === "content" ? fresh() : value;
  const acquisition = state.frame.acquisition(call.source, "", () => ({
    source: call.source,
    by: "release",
    family: ANY_FAMILY,
    basis: "model",
    evidence: [],
  }));
  const taken = state.acquire(acquisition);
  state.constrain(taken, state.rangeOf(value));
  return taken;
}
