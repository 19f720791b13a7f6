/** Binds arguments to parameters, with the copies, moves and conversions that this takes. */
import { cached, NONE } from "../../base/core/collections.js";
import { CLOSURE_SLOT, OWNED_SLOT, type Argument, type CallInstruction } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { categoryOf, isContainer, isObject, isSmartPointer, type Type } from "../../frontend/sema/type.js";
import { exposeElements, havoc, waive } from "../domain/heap.js";
import { borrowFrom, detachLoans } from "../domain/loans.js";
import { invalidated } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import { use } from "../domain/validity.js";
import { fresh, type Value } from "../domain/value.js";
import type { Input } from "../summary/entrust.js";
import { evaluate } from "./evaluate.js";
import { viewOf } from "./views.js";

export interface Bound extends Input {
  argument: Argument;
  parameter: Type | undefined;
  isByReference: boolean;
}

/** A use of an argument that keeps nothing. With `isKey`, the callee may want only the address of what is not text. */
export function read(state: State, { type, source }: Argument, value: Value, isKey = false): void {
  const isText =
    (/^(char|wchar_t)$/.test(type.name) && type.pointers <= 1) || isContainer(type) || categoryOf(type) === "view";
  if (isContainer(type)) exposeElements(state, value);
  const cause = state.objects.get(value.root)?.invalidation?.cause;
  if (isSmartPointer(type) || (isKey && !isText && (cause === "release" || value.isOutside))) return;
  use(state, value, source);
}

/** An object is moved from, or else copied. With `isCertain`, a move leaves it empty. */
export function consume(state: State, argument: Argument, address: Value, isCertain: boolean): void {
  const { type, isMoved } = argument;
  read(state, argument, address);
  if (!isMoved && (isContainer(type) || isSmartPointer(type))) return;
  if (isMoved) detachLoans(state, address);
  const slot = state.cells.get(address.field(OWNED_SLOT));
  if (slot) waive(state, slot, "converted");
  havoc(state, address);
  if (!isMoved || !isCertain) return;
  if (categoryOf(type) === "unique") state.cells.set(address.field(OWNED_SLOT), state.frame.values.zero);
  markMoved(state, argument, address);
}

export function markMoved(state: State, { type, source }: Argument, address: Value): void {
  const { variable } = address;
  if (!variable || variable.role === "temporary" || type.isConst || source.kind !== "call") return;
  if (state.trail.exposed.includes(address) || !(isContainer(type) || isSmartPointer(type))) return;
  const move = {
    cause: "move",
    span: source.span,
    by: variable.name,
    basis: "model",
    subject: source.args[0],
    owner: variable,
  } as const;
  state.objects.set(address, invalidated({ ...move, evidence: [] }));
}

/** The receiver, if there is one, and then every argument. */
export function bindInputs(program: Program, state: State, call: CallInstruction): Bound[] {
  const { callee, receiver, args } = call;
  const parameters = callee.model
    ? NONE
    : cached(state.frame.parameterTypes, call, () => args.map((_, at) => program.callees.parameterType(callee, at)));
  const inputs = args.map((argument, at) => bind(program, state, argument, parameters[at]));
  if (!receiver) return inputs;
  const value = evaluate(state, receiver.value);
  if (state.objects.get(value)?.invalidation?.cause !== "move") use(state, value, receiver.source);
  return [{ value, source: receiver.source, argument: receiver, parameter: undefined, isByReference: true }, ...inputs];
}

function bind(program: Program, state: State, argument: Argument, parameter: Type | undefined): Bound {
  const { type, source } = argument;
  const value = evaluate(state, argument.value);
  const isAddress = isObject(type) && !type.isArray;
  const closure = categoryOf(type) === "function" ? state.cells.get(value.field(CLOSURE_SLOT)) : undefined;
  const passing = (passed: Value, isByReference: boolean): Bound => ({
    value: passed,
    source,
    argument,
    parameter,
    isByReference,
    closure,
  });
  exposeElements(state, value);
  if (!parameter) return passing(value, isAddress);
  const wanted = categoryOf(parameter);
  const view =
    wanted === "view" &&
    (isContainer(type) ? borrowFrom(state, value, source) : viewOf(program, state, argument, value));
  if (view) {
    if (state.objects.get(value)?.invalidation?.cause === "move") use(state, value, source);
    const box = parameter.reference ? fresh() : undefined;
    if (box) state.cells.set(box, view);
    return passing(box ?? view, false);
  }
  if (isAddress) {
    if (parameter.reference === "&" || (parameter.reference && !argument.isMoved)) return passing(value, true);
    consume(state, argument, value, !parameter.reference && wanted !== "unknown");
    return passing(fresh(), false);
  }
  const isConverted = isObject(parameter) && !parameter.isArray && categoryOf(type) !== "unknown";
  if (!isConverted && !parameter.reference) return passing(value, false);
  if (!isConverted && argument.address) return passing(evaluate(state, argument.address), true);
  if (isConverted ? wanted === "string" || categoryOf(type) === "view" : wanted === "view")
    read(state, argument, value);
  else waive(state, value, "converted");
  return passing(fresh(), false);
}
