import { ANY_FAMILY } from "../core/model.js";
import { OWNED_SLOT, SHARED_SLOT, type Argument, type CallInstruction } from "../ir/ir.js";
import { categoryOf, isSmartPointer, type Type } from "../sema/type.js";
import { consume, markMoved, read } from "./arguments.js";
import { evaluate } from "./evaluate.js";
import { destroyOwned } from "./lifetimes.js";
import { escape } from "./ownership.js";
import { POSITIVE } from "./range.js";
import { checkDestructor, checkIsHeap, familiesDiffer, HEAP_FAMILIES } from "./release.js";
import { amended, ESCAPED, owned } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, type Value } from "./values.js";

function slotOf(address: Value, type: Type): Value {
  return address.field(categoryOf(type) === "unique" ? OWNED_SLOT : SHARED_SLOT);
}

/** `make_unique` and `make_shared`. Their arguments go to a constructor that is not followed. */
export function makeSmartPointer(run: Run, state: State, { callee, source }: CallInstruction, address: Value): void {
  const { returns } = callee;
  if (categoryOf(returns) === "shared") return void state.cells.set(slotOf(address, returns), fresh(POSITIVE));
  const family = returns.args[0]?.isArray ? "new[]" : "new";
  const acquisition = run.acquisition(source, "", () => ({
    source,
    by: callee.name,
    family,
    basis: "model",
    evidence: [],
    type: returns.args[0],
  }));
  const value = run.allocate(state, acquisition);
  state.objects.set(value, owned(acquisition));
  state.facts.set(value, POSITIVE);
  state.cells.set(slotOf(address, returns), value);
}

/** Construction, `reset` and assignment: the smart pointer at `address` takes what `args` give it. */
export function fill(run: Run, state: State, call: CallInstruction, address: Value, type: Type): void {
  const [first, deleter] = call.args;
  const slot = slotOf(address, type);
  let value = first ? evaluate(run, state, first.value) : run.values.zero;
  if (first && isSmartPointer(first.type)) value = takeFrom(run, state, first, value);
  else if (first && categoryOf(first.type) !== "pointer" && value.kind !== "constant" && !state.objects.has(value)) {
    consume(run, state, first, value, false);
    value = fresh();
  } else if (first) adopt(run, state, call, type, value, first, deleter !== undefined || type.args.length > 1);
  if (call.form !== "construct" && categoryOf(type) === "unique" && state.peek(slot) !== value)
    destroyOwned(run, state, slot, {
      cause: "release",
      span: call.source.span,
      by: call.callee.name.replace("operator", ""),
      basis: "model",
      evidence: [],
    });
  state.objects.delete(address);
  // What a parameter holds outlives it once another owner has it.
  if (value.keeper.kind === "variable" && value.kind === "content") value = fresh();
  if (categoryOf(type) === "shared" || address.root.kind !== "variable") escape(run, state, value);
  state.cells.set(slot, value);
}

function takeFrom(run: Run, state: State, other: Argument, address: Value): Value {
  const slot = slotOf(address, other.type);
  const value = state.peek(slot);
  if (!other.isMoved && categoryOf(other.type) === "shared") return value;
  state.cells.set(slot, run.values.zero);
  markMoved(run, state, other, address, other.source);
  return value.keeper === address.keeper ? fresh(state.rangeOf(value)) : value;
}

function adopt(
  run: Run,
  state: State,
  call: CallInstruction,
  type: Type,
  value: Value,
  argument: Argument,
  hasDeleter: boolean,
): void {
  if (value.kind === "constant") return;
  read(run, state, argument, value);
  if (value.isInput) run.storedInputs.add(value.root);
  const resource = state.objects.get(value);
  const isSpecialized =
    !HEAP_FAMILIES.has(resource?.acquisition?.family ?? "new") &&
    run.program.index.globals("default_delete").length > 0;
  if (hasDeleter || isSpecialized || type.name === "auto_ptr") {
    // Its deleter may do anything, or nothing.
    escape(run, state, value);
    if (resource) state.objects.delete(value);
    return;
  }
  const [element] = type.args;
  const family =
    !element ||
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
  checkIsHeap(run, state, value, event);
  const acquisition = resource?.acquisition;
  if (acquisition || value.depth > 0) run.releases.push({ release: event, value, acquisition });
  if (acquisition && familiesDiffer(acquisition.family, family))
    run.report({ kind: "wrong-family", acquisition, release: event, owner: type });
  if (element && categoryOf(type) === "unique") checkDestructor(run, acquisition, element, event);
  const isOwnedAlready = state.cells.some(
    (held, cell) => held === value && (cell.name === OWNED_SLOT || cell.name === SHARED_SLOT),
  );
  if (isOwnedAlready && state.cells.some((held, cell) => held === value && cell.name === SHARED_SLOT))
    run.report({ kind: "second-owner", acquisition, owner: argument.source, manner: "smart-pointer" });
  if (isOwnedAlready) state.objects.set(value, { ...(resource ?? ESCAPED), secondOwner: argument.source });
}

/** The result of `get` or `release`. */
export function takePointer(run: Run, state: State, call: CallInstruction, address: Value, type: Type): Value {
  const slot = slotOf(address, type);
  const value = state.peek(slot);
  if (call.callee.name === "get") return value;
  state.cells.set(slot, run.values.zero);
  const resource = state.objects.get(value);
  if (resource?.secondOwner) state.objects.set(value, amended(resource, { secondOwner: undefined }));
  if (resource?.secondOwner) return value;
  if (resource?.status === "owned" && resource.acquisition) {
    const released = run.acquisition(call.source, "", () => ({
      ...resource.acquisition,
      source: call.source,
      by: "release",
      holder: undefined,
      family: resource.acquisition?.family ?? ANY_FAMILY,
      basis: "model",
      evidence: [],
    }));
    state.objects.set(value, amended(resource, { acquisition: released, jumps: [undefined] }));
  }
  if (value.kind !== "content" || call.isIgnored || run.escapedInputs.has(value))
    return value.kind === "content" ? fresh() : value;
  const acquisition = run.acquisition(call.source, "", () => ({
    source: call.source,
    by: "release",
    family: ANY_FAMILY,
    basis: "model",
    evidence: [],
  }));
  const taken = run.allocate(state, acquisition);
  state.objects.set(taken, owned(acquisition));
  state.constrain(taken, state.rangeOf(value));
  return taken;
}
