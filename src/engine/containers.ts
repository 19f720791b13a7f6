/** The methods of standard containers: which give pointers into the contents, and which invalidate them. */
import { CLOSURE_SLOT, ELEMENT_SLOT, type Argument, type CallInstruction } from "../ir/ir.js";
import { METHOD_ROLES } from "../sema/standard-types.js";
import { categoryOf, isObject } from "../sema/type.js";
import { consume, read } from "./arguments.js";
import { evaluate, inside, touch } from "./evaluate.js";
import { dangle, detachBorrows } from "./lifetimes.js";
import { clobber, escape, exposeElements } from "./ownership.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, type Value } from "./values.js";

const POPPED: Record<string, string[]> = { pop_back: ["back"], pop_front: ["front"], pop: ["front", "top"] };

/** Returns the method's result. */
export function callContainer(
  run: Run,
  state: State,
  call: CallInstruction,
  receiver: Argument,
  address: Value,
): Value {
  const { name } = call.callee;
  const role = METHOD_ROLES.get(name);
  const category = categoryOf(receiver.type);
  const args = call.args.map((argument) => evaluate(run, state, argument.value));
  const mayRefill = role === "refill" || role === "swap" || role === "grow";
  if (mayRefill && state.objects.get(address)?.ending?.cause === "move") state.objects.delete(address);
  touch(run, state, address, receiver.source);
  // Even its size leads to loops that are known to run.
  if (name !== "reserve") exposeElements(run, state, address);
  const contents =
    role === "data" || role === "iterator" || role === "element"
      ? inside(run, address, call.source)
      : address.derive("inside", "");
  const named = (label: string): Value =>
    contents.derive("element", "", run.values.make("symbol", label, fresh().range));
  const invalidate = (isAffected: (value: Value) => boolean): void =>
    dangle(run, state, isAffected, {
      cause: "invalidation",
      span: call.source.span,
      by: name,
      basis: "model",
      evidence: [],
      subject: receiver.source,
    });

  const isStored = (role === "grow" || role === "refill" || name === "operator[]") && category !== "string";
  call.args.forEach((argument, position) => {
    const value = args[position] as Value;
    if (role === "swap") giveAway(run, state, value);
    else if (isStored && categoryOf(argument.type) !== "iterator")
      insert(run, state, argument, value, receiver, contents, name);
    else if (isObject(argument.type) && argument.isMoved && role === "refill")
      consume(run, state, argument, value, true);
    else read(run, state, argument, value, category !== "string");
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
  if (name === "reserve") run.reserved.add(address);
  if (role === "swap") giveAway(run, state, address);
  else if (role === "refill" || (role === "grow" && isContiguous && (name === "reserve" || !run.reserved.has(address))))
    invalidate((value) => value.isWithin(contents) && (role === "refill" || value.root === contents.root));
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
      !run.closures.has(state.peek(cell)) &&
      !isBorrowFromTemporary(state, state.peek(cell))
    )
      state.cells.set(cell, fresh());
  for (const { kind, base: cell } of state.objects.keys())
    if (kind === "content" && cell?.isUnder(contents)) state.cells.set(cell, fresh());
  for (const value of state.facts.keys())
    if (value.isUnder(address) || value.other?.isUnder(address)) state.facts.delete(value);
  if (/^(push|emplace)/.test(name)) state.cells.set(address.field("#empty"), run.values.zero);
  if (address.isInput) run.clobberedInputs.add(address);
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

function giveAway(run: Run, state: State, container: Value): void {
  detachBorrows(state, container);
  clobber(run, state, container);
}

function insert(
  run: Run,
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
    consume(run, state, argument, value, name !== "operator[]");
    if (closure && element && categoryOf(element) === "function")
      state.cells.set(contents.derive("element", "", fresh()), closure);
    return;
  }
  read(run, state, argument, value, true);
  if (receiver.type.args.every((type) => categoryOf(type) === "string") && receiver.type.args.length > 0) return;
  (value.isInput ? run.storedInputs : run.linked).add(value.root);
  const { status, acquisition } = state.objects.get(value) ?? {};
  const target = holdsPointers && status === "owned" && receiver.value.kind === "field" ? receiver.value : undefined;
  if (target && acquisition) run.fieldStores.push({ target, acquisition, span: argument.source.span, isElement: true });
  const container = contents.base as Value;
  const isLocal = container.variable?.role === "local" && !run.exposed.has(container);
  if (
    isLocal &&
    holdsPointers &&
    status === "owned" &&
    /^(push|emplace)/.test(name) &&
    categoryOf(receiver.type) !== "nodes"
  )
    state.cells.set(container.field(ELEMENT_SLOT), value);
  else if (!value.passesThrough("inside")) escape(run, state, value, target !== undefined);
  if (holdsPointers && name !== "operator[]" && isBorrowFromTemporary(state, value))
    state.cells.set(contents.derive("element", "", fresh()), value);
}
