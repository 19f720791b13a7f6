/** Binds arguments to parameters, and says what code that is not followed may do with them. */
import { OWNED_SLOT, type Argument, type CallInstruction } from "../ir/ir.js";
import { suggestsBookkeeping, suggestsKeeping, suggestsLink, suggestsRelease } from "../sema/naming.js";
import { categoryOf, isContainer, isObject, isSmartPointer, type Type } from "../sema/type.js";
import { withoutCasts } from "../syntax/walk.js";
import type { Input } from "./apply-summary.js";
import { evaluate, inside, touch } from "./evaluate.js";
import { detachBorrows } from "./lifetimes.js";
import { clobber, escape, exposeElements } from "./ownership.js";
import { ended } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, type Value } from "./values.js";

export interface Bound extends Input {
  argument: Argument;
  parameter: Type | undefined;
  /** `value` is the address of the caller's variable or object. */
  isByReference: boolean;
}

/** A use of an argument that keeps nothing. Of a pointer that is not text, the callee may want only the address. */
export function read(run: Run, state: State, { type, source }: Argument, value: Value, isPrinted = false): void {
  const isText = (type.name === "char" && type.pointers <= 1) || isContainer(type) || categoryOf(type) === "view";
  const cause = state.objects.get(value.root)?.ending?.cause;
  if (isContainer(type)) exposeElements(run, state, value);
  if (isSmartPointer(type) || (isPrinted && !isText && cause === "release")) return;
  touch(run, state, value, source);
}

/** An object is moved from, or else copied. With `isCertain`, a move leaves it empty. */
export function consume(run: Run, state: State, argument: Argument, address: Value, isCertain: boolean): void {
  const { type, isMoved, source } = argument;
  read(run, state, argument, address);
  if (!isMoved && (isContainer(type) || isSmartPointer(type))) return;
  if (isMoved) detachBorrows(state, address);
  const slot = state.cells.get(address.field(OWNED_SLOT));
  if (slot) escape(run, state, slot);
  clobber(run, state, address);
  if (isMoved && isCertain && categoryOf(type) === "unique")
    state.cells.set(address.field(OWNED_SLOT), run.values.zero);
  if (isMoved && isCertain) markMoved(run, state, argument, address, source);
}

export function markMoved(
  run: Run,
  state: State,
  { type }: Argument,
  address: Value,
  source: Argument["source"],
): void {
  const { variable } = address;
  if (!variable || variable.role === "temporary" || type.isConst || source.kind !== "call" || run.exposed.has(address))
    return;
  if (isContainer(type) || isSmartPointer(type))
    state.objects.set(
      address,
      ended({
        cause: "move",
        span: source.span,
        by: variable.name,
        basis: "model",
        evidence: [],
        subject: source.args[0],
        owner: variable,
      }),
    );
}

export function bind(run: Run, state: State, call: CallInstruction, argument: Argument, position: number): Bound {
  const parameter = run.program.callees.parameterType(call.callee, position);
  const { type, source } = argument;
  const value = evaluate(run, state, argument.value);
  const bound: Bound = { value, source, argument, parameter, isByReference: isObject(type) && !type.isArray };
  exposeElements(run, state, value);
  if (!parameter) return bound;
  const wanted = categoryOf(parameter);
  if (wanted === "view" && isContainer(type)) {
    const view = inside(run, value, source);
    const box = parameter.reference ? fresh() : undefined;
    if (box) state.cells.set(box, view);
    return passing(bound, box ?? view, false);
  }
  if (bound.isByReference) {
    if (parameter.reference === "&" || (parameter.reference && !argument.isMoved)) return bound;
    consume(run, state, argument, value, !parameter.reference && wanted !== "unknown");
    return passing(bound, fresh(), false);
  }
  if (isObject(parameter) && !parameter.isArray && categoryOf(type) !== "unknown") {
    if (wanted === "string") read(run, state, argument, value);
    else escape(run, state, value);
    return passing(bound, fresh(), bound.isByReference);
  }
  if (!parameter.reference) return bound;
  if (argument.address) return passing(bound, evaluate(run, state, argument.address), true);
  if (wanted === "view") read(run, state, argument, value);
  else escape(run, state, value);
  return passing(bound, fresh(), bound.isByReference);
}

function passing({ source, argument, parameter }: Bound, value: Value, isByReference: boolean): Bound {
  return { value, source, argument, parameter, isByReference };
}

/** Whether the argument at `position` goes to a `printf`-like format. */
export function isFormatted(call: CallInstruction, position: number): boolean {
  const { signature, model } = call.callee;
  if (signature && (!signature.isVariadic || position < signature.parameters.length)) return false;
  if (signature?.parameters.some(({ name }) => /fmt|format/i.test(name)) || (model && model.name.includes("printf")))
    return true;
  for (let at = 0; at < position; at++) {
    const plain = withoutCasts((call.args[at] as Argument).source);
    if (plain.kind === "string" && plain.text.includes("%")) return true;
  }
  return false;
}

/** What a callee whose body is not followed may do with one argument. */
export function handOver(run: Run, state: State, call: CallInstruction, bound: Bound): void {
  const { value, argument, parameter, isByReference } = bound;
  const { name } = call.callee;
  if (isByReference) {
    if (parameter?.isConst && parameter.pointers === 0 && isObject(argument.type))
      return read(run, state, argument, value);
    if (argument.isMoved || (!parameter && !isContainer(argument.type)))
      return consume(run, state, argument, value, false);
    if (parameter?.isConst && parameter.pointers === 0) return escape(run, state, state.peek(value));
    detachBorrows(state, value);
    return clobber(run, state, value);
  }
  // Without a declaration, a number or a null pointer may be taken by reference, and filled on every turn.
  if (!parameter && argument.address && run.ir.isCpp && (value.kind === "constant" || run.filled.has(argument))) {
    run.filled.add(argument);
    return clobber(run, state, evaluate(run, state, argument.address));
  }
  const mayKeep = suggestsKeeping(name);
  // A released pointer is often still the key of some table.
  read(run, state, argument, value, mayKeep || suggestsBookkeeping(name));
  if (value.kind === "constant" || value.passesThrough("inside")) return;
  const isOnlyRead =
    parameter?.isConst && parameter.pointers === 1 && !mayKeep && !suggestsRelease(name) && call.form !== "construct";
  if (isOnlyRead) return;
  const isOwnPart = value.root.kind === "variable" || (value.kind === "field" && !suggestsLink(value.name) && !mayKeep);
  if (!isOwnPart) return escape(run, state, value);
  if (value.root.kind === "variable") detachBorrows(state, value);
  clobber(run, state, value);
}
