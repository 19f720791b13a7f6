/** The methods of standard containers: which give pointers into the contents, and which invalidate them. */
import { CLOSURE_SLOT, ELEMENT_SLOT, type Argument, type CallInstruction } from "../../frontend/ir/ir.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, isObject } from "../../frontend/sema/type.js";
import type { Invalidation } from "../domain/events.js";
import { exposeElements, havoc, waive } from "../domain/heap.js";
import { borrowFrom, detachLoans, endLoans } from "../domain/loans.js";
import type { State } from "../domain/state.js";
import { use } from "../domain/validity.js";
import { fresh, type Value } from "../domain/value.js";
import { consume, read } from "../exec/arguments.js";
import { evaluate } from "../exec/evaluate.js";
import { changeContainer } from "./container-changes.js";

const POPPED: Record<string, string[]> = { pop_back: ["back"], pop_front: ["front"], pop: ["front", "top"] };

/** Returns the method's result. */
export function callContainer(state: State, call: CallInstruction, receiver: Argument, address: Value): Value {
  const { name } = call.callee;
  const role = METHOD_ROLES.get(name);
  const category = categoryOf(receiver.type);
  const args = call.args.map((argument) => evaluate(state, argument.value));
  const mayRefill = role === "refill" || role === "swap" || role === "grow";
  if (mayRefill && state.objects.get(address)?.invalidation?.cause === "move") state.objects.delete(address);
  use(state, address, receiver.source);
  // Even its size leads to loops that are known to run.
  if (name !== "reserve") exposeElements(state, address);
  const contents =
    role === "data" || role === "iterator" || role === "element"
      ? borrowFrom(state, address, call.source)
      : address.derive("inside", "");
  const named = (label: string): Value =>
    contents.derive("element", "", state.frame.values.make("symbol", label, fresh().range));
  const change: Invalidation = {
    cause: "container-change",
    span: call.source.span,
    by: name,
    basis: "model",
    evidence: [],
    subject: receiver.source,
  };
  const invalidate = (isAffected: (value: Value) => boolean): unknown => endLoans(state, isAffected, change);

  const isStored = (role === "grow" || role === "refill" || name === "operator[]") && category !== "string";
  call.args.forEach((argument, position) => {
    const value = args[position] as Value;
    if (role === "swap") giveAway(state, value);
    else if (isStored && categoryOf(argument.type) !== "iterator")
      insert(state, argument, value, receiver, contents, name);
    else if (isObject(argument.type) && argument.isMoved && role === "refill") consume(state, argument, value, true);
    else read(state, argument, value, category !== "string");
  });

  if (role === "data") return contents;
  if (role === "iterator" && categoryOf(call.callee.returns) === "scalar") return fresh();
  if (role === "iterator")
    return args.length === 0 ? named(name.replace(/^c/, "")) : contents.derive("element", "", fresh());
  if (role === "element")
    return args[0] && category !== "nodes"
      ? contents.derive("element", "", args[0])
      : args[0]
        ? contents.derive("element", "", fresh())
        : named(name);
  if (role === "measure")
    return args.length === 0 ? state.peek(address.field(name === "empty" ? "#empty" : "#size")) : fresh();
  if (!role) return fresh();

  const isContiguous = category === "vector" || category === "string";
  const [position] = args;
  if (name === "reserve") state.add("reserved", address);
  if (role === "swap") giveAway(state, address);
  else if (role === "refill" || (role === "grow" && isContiguous))
    changeContainer(state, address, change, role === "grow");
  else if (role === "pop")
    invalidate(
      (value) =>
        (value === contents && name === "pop_front") ||
        (POPPED[name] ?? []).some((label) => isPartOf(value, named(label))),
    );
  else if (role === "erase" && position?.isWithin(contents) && args.length === 1)
    invalidate((value) => isPartOf(value, position) || (value === contents && position.kind !== "offset"));

  for (const cell of state.cells.keys())
    if (
      cell.isUnder(address) &&
      cell.name !== ELEMENT_SLOT &&
      !state.peek(cell).closure &&
      !isBorrowFromTemporary(state, state.peek(cell))
    )
      state.cells.set(cell, fresh());
  for (const { kind, base: cell } of state.objects.keys())
    if (kind === "content" && cell?.isUnder(contents)) state.cells.set(cell, fresh());
  for (const value of state.facts.keys())
    if (value.isUnder(address) || value.other?.isUnder(address)) state.facts.delete(value);
  if (/^(push|emplace)/.test(name)) state.cells.set(address.field("#empty"), state.frame.values.zero);
  if (address.isInput) state.noteHavoc(address);
  return categoryOf(call.callee.returns) === "iterator" ? contents.derive("element", "", fresh()) : fresh();
}

function isPartOf(value: Value | undefined, element: Value): boolean {
  return value === element || ((value?.kind === "field" || value?.kind === "inside") && isPartOf(value.base, element));
}

function isBorrowFromTemporary(state: State, value: Value): boolean {
  if (value.keeper.variable?.role === "temporary") return true;
  return state.cells.some(
    (held, cell) => held === value.root && cell.kind === "field" && cell.root.variable?.role === "temporary",
  );
}

function giveAway(state: State, container: Value): void {
  detachLoans(state, container);
  havoc(state, container);
}

function insert(
  state: State,
  argument: Argument,
  value: Value,
  receiver: Argument,
  contents: Value,
  name: string,
): void {
  const element = receiver.type.args.at(receiver.type.name.endsWith("map") ? 1 : 0);
  const holdsPointers = element !== undefined && ["pointer", "view"].includes(categoryOf(element));
  if (isObject(argument.type) && !argument.type.isArray) {
    const closure = state.cells.get(value.field(CLOSURE_SLOT));
    consume(state, argument, value, name !== "operator[]");
    if (closure && element && categoryOf(element) === "function")
      state.cells.set(contents.derive("element", "", fresh()), closure);
    return;
  }
  read(state, argument, value, true);
  if (receiver.type.args.every((type) => categoryOf(type) === "string") && receiver.type.args.length > 0) return;
  state.add("stored", value.root);
  const { obligation, acquisition } = state.objects.get(value) ?? {};
  const target = holdsPointers && obligation === "owed" && receiver.value.kind === "field" ? receiver.value : undefined;
  if (target && acquisition)
    state.journal.fieldStores.push({ target, acquisition, span: argument.source.span, isElement: true });
  const container = contents.base as Value;
  const isLocal = container.variable?.role === "local" && !state.trail.exposed.includes(container);
  if (
    isLocal &&
    holdsPointers &&
    obligation === "owed" &&
    /^(push|emplace)/.test(name) &&
    categoryOf(receiver.type) !== "nodes"
  )
    state.cells.set(container.field(ELEMENT_SLOT), value);
  else if (!value.passesThrough("inside")) waive(state, value, target ? "in-container" : "stored");
  if (holdsPointers && name !== "operator[]" && isBorrowFromTemporary(state, value))
    state.cells.set(contents.derive("element", "", fresh()), value);
}
