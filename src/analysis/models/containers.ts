/** The methods of standard containers: which give pointers into the contents, and which invalidate them. */
import { CLOSURE_SLOT, ELEMENT_SLOT, type Argument, type CallInstruction } from "../../frontend/ir/ir.js";
import { growthOf, METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, isMap, isObject } from "../../frontend/sema/type.js";
import { spell, walk } from "../../frontend/syntax/walk.js";
import type { Invalidation } from "../domain/events.js";
import { exposeElements, havoc, waive } from "../domain/heap.js";
import { borrowFrom, detachLoans, endLoans } from "../domain/loans.js";
import type { State } from "../domain/state.js";
import { use } from "../domain/validity.js";
import { fresh, type Value } from "../domain/value.js";
import { consume, read } from "../exec/arguments.js";
import { evaluate } from "../exec/evaluate.js";
import { changeContainer, elementFor, isPartOf, type Change } from "./container-changes.js";

const CLEARED_SLOT = "#cleared";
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
  const apply = (family: Change, key?: Value): void => changeContainer(state, address, { ...change, family, key });
  const key = category === "nodes" && args.length === 1 ? keyIn(call.args[0] as Argument, args[0] as Value) : undefined;
  if (role === "element" && category !== "string" && category !== "nodes")
    checkIsFilled(state, call, receiver, address);

  const isStored = (role === "grow" || role === "refill" || name === "operator[]") && category !== "string";
  call.args.forEach((argument, position) => {
    const value = args[position] as Value;
    if (role === "swap") giveAway(state, value);
    else if (isStored && categoryOf(argument.type) !== "iterator")
      insert(state, argument, value, receiver, contents, name);
    else if (isObject(argument.type) && argument.isMoved && role === "refill") consume(state, argument, value, true);
    else read(state, argument, value, category !== "string");
  });

  // Whoever asks for an element knows that there is one.
  if (role === "element" && category === "vector" && !state.frame.isRoot)
    state.cells.set(address.field("#empty"), state.frame.values.zero);
  if (role === "data") return contents;
  if (role === "iterator" && categoryOf(call.callee.returns) === "scalar") return fresh();
  if (key && (name === "find" || role === "element")) {
    const element = elementFor(contents, key);
    return role === "element" ? element.field("second") : element;
  }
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

  const [position] = args;
  const isShrinking =
    name === "resize" &&
    ["-", "/", ">>"].includes(position?.name ?? "") &&
    position?.base === state.peek(address.field("#size"));
  const growth = role === "grow" && !isShrinking ? growthOf(receiver.type) : undefined;
  const isSingle = role === "erase" && args.length === 1;
  if (name === "reserve") state.add("reserved", address);
  if (role === "swap") giveAway(state, address);
  else if (role === "refill") apply("clear");
  else if (growth) apply(growth);
  else if (role === "pop")
    invalidate(
      (value) =>
        (value === contents && name === "pop_front") ||
        (POPPED[name] ?? []).some((label) => isPartOf(state, value, named(label))),
    );
  else if (isSingle && key) apply("erase", key);
  else if (isSingle && position?.isWithin(contents)) {
    invalidate((value) => isPartOf(state, value, position) || (value === contents && position.kind !== "offset"));
    if (category === "nodes" && position.kind === "element") apply("erase", position.other);
  }
  if (role === "erase" && category === "vector") apply("shift");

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
  // Whether it was empty on entry stays known, as a condition for the caller.
  const wasEmpty = address.field("#empty").content;
  if (state.facts.has(wasEmpty)) state.cells.set(address.field("#empty"), fresh());
  for (const value of state.facts.keys())
    if (value !== wasEmpty && (value.isUnder(address) || value.other?.isUnder(address))) state.facts.delete(value);
  if (/^(push|emplace)/.test(name)) state.cells.set(address.field("#empty"), state.frame.values.zero);
  if (name === "clear" && state.frame.isRoot) state.cells.set(address.field(CLEARED_SLOT), state.frame.values.zero);
  if (address.isInput) state.noteHavoc(address);
  if (name === "emplace_back") return named("back");
  return categoryOf(call.callee.returns) === "iterator" ? contents.derive("element", "", fresh()) : fresh();
}

/** A key by which the same element can be known again. A string that may be changed in between is none. */
function keyIn({ type, address }: Argument, value: Value): Value | undefined {
  if (
    categoryOf(type) === "iterator" ||
    (categoryOf(type) === "unknown" && !value.isInput && address?.kind !== "field")
  )
    return undefined;
  return !isObject(type) || type.isConst || value.passesThrough("inside") ? value : undefined;
}

/** An element is asked for right after `clear`, with nothing in between that could have added one. */
function checkIsFilled(state: State, call: CallInstruction, receiver: Argument, address: Value): void {
  const { ir, block, isRoot } = state.frame;
  if (!isRoot || state.cells.get(address.field(CLEARED_SLOT)) !== state.frame.values.zero) return;
  const steps = ir.blocks[block]?.instructions ?? [];
  const calls = steps.slice(0, steps.indexOf(call)).filter((step) => step.kind === "call");
  const clear = calls.findLast(
    (step) =>
      step.form !== "standard" ||
      (step.callee.name === "clear" && step.receiver && spell(step.receiver.source) === spell(receiver.source)),
  );
  // `&v[0]` is the old way to write `v.data()`.
  let isOnlyAddress = false;
  if (clear)
    walk(
      ir.body,
      (node) => void (isOnlyAddress ||= node.kind === "unary" && node.operator === "&" && node.operand === call.source),
    );
  if (clear?.form !== "standard" || isOnlyAddress) return;
  const change = { span: clear.source.span, by: "clear", subject: receiver.source, evidence: [] };
  const invalidation: Invalidation = { ...change, cause: "container-change", basis: "model" };
  state.journal.report({ kind: "stale-use", acquisition: undefined, invalidation, use: call.source, manner: "used" });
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
  const element = receiver.type.args.at(isMap(receiver.type) ? 1 : 0);
  const holdsPointers = element !== undefined && ["pointer", "view"].includes(categoryOf(element));
  if (isObject(argument.type) && !argument.type.isArray) {
    const closure = state.cells.get(value.field(CLOSURE_SLOT));
    consume(state, argument, value, name !== "operator[]" && name !== "try_emplace");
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
