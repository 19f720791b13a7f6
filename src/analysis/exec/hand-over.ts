/** What a call does to the arguments that its cases do not describe. */
import { memoize } from "../../base/core/memoize.js";
import { contains } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { irOf } from "../../frontend/ir/ir-of.js";
import { callsOf, HELD_SLOT, type CallInstruction } from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import { categoryOf, isContainer, isObject, type Type } from "../../frontend/sema/type.js";
import { codeOf, tokenCountOf } from "../../frontend/syntax/code.js";
import type { Contract, Handling } from "../contracts/contract.js";
import { isSeenToTake } from "../contracts/from-declaration.js";
import { sharesPrefix, suggestsFailure, suggestsRelease, suggestsTransfer } from "../contracts/naming.js";
import { havoc, waive } from "../domain/heap.js";
import { detachLoans } from "../domain/loans.js";
import { amended, isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import { fresh, type Value } from "../domain/value.js";
import { mayKeep, mayWrite } from "../summary/entrust.js";
import { consume, read, type Bound } from "./arguments.js";
import { evaluate } from "./evaluate.js";
import type { Run } from "./run.js";

const MAX_WRAPPER_TOKENS = 150;
const COPIES_MEMORY = /^(__builtin_)?(w?mem(p?cpy|move|set)(_s)?|bzero|bcopy|qsort)$|Mem(cpy|set)/;

export function handOver(state: State, call: CallInstruction, input: Bound, handling: Handling): void {
  const { value, argument } = input;
  if (handling.access === "described") return;
  if (isStaleNumber(state, input) && (!call.callee.model || handling.access === "printed" || handling.isKey)) return;
  if (argument === call.receiver) return callOnReceiver(state, call, input, handling);
  if (handling.access === "unknown") return giveToUnknown(state, call, input, handling);
  // It is passed by reference, and may be about to be filled.
  if (call.callee.model && isContainer(argument.type) && state.objects.get(value)?.invalidation?.cause === "move")
    state.objects.delete(value);
  read(state, argument, value, handling.isKey);
  if (handling.access === "library") giveToLibrary(state, call.callee.model?.name ?? "", input);
}

/** A member's own methods do not take its holder along, and an accessor keeps nothing. */
function callOnReceiver(state: State, call: CallInstruction, input: Bound, { access, keeping }: Handling): void {
  const { value } = input;
  if (access === "read") return;
  const isAccessor = keeping === "borrows-by-name" && !isOwed(state.objects.get(value));
  if (value.kind === "field" || isAccessor) mayWrite(state, value, input, call);
  else mayKeep(state, input, call, "unknown-code");
}

function giveToUnknown(state: State, call: CallInstruction, input: Bound, handling: Handling): void {
  const { value, argument, parameter, isByReference } = input;
  if (isByReference) {
    const isConst = parameter?.isConst && parameter.pointers === 0;
    if (isConst && isObject(argument.type)) return read(state, argument, value);
    const mayBeCopied = !parameter && !isContainer(argument.type) && call.callee.name !== "swap";
    if (argument.isMoved || mayBeCopied) return consume(state, argument, value, false);
    if (isConst) return waive(state, state.peek(value), "unknown-code");
    detachLoans(state, value);
    return mayWrite(state, value, input, call);
  }
  // Without a declaration, a number or a null pointer may be taken by reference, and filled on every turn.
  const mayBeFilled = value.kind === "constant" || state.trail.filled.includes(argument);
  if (!parameter && argument.address && state.frame.ir.isCpp && mayBeFilled) {
    state.add("filled", argument);
    return havoc(state, evaluate(state, argument.address));
  }
  read(state, argument, value, handling.isKey);
  if (value.kind === "constant" || value.passesThrough("inside")) return;
  if (
    (value.isInput || (!state.frame.isRoot && state.objects.has(value))) &&
    handling.keeping === "takes" &&
    call.form !== "construct"
  )
    state.add("stored", value.root);
  mayKeep(state, input, call, "unknown-code");
}

function giveToLibrary(state: State, name: string, { value, argument: { type } }: Bound): void {
  const copiesMemory = COPIES_MEMORY.test(name);
  if (isText(type) && !copiesMemory && state.objects.has(value.root) && !value.passesThrough("field"))
    return forgetCharacters(state, value.root);
  if (state.cells.has(value.field(HELD_SLOT)) || !(copiesMemory || isWrittenThrough(type, value))) return;
  if (value.root.kind === "variable" && isObject(type) && !type.isArray) detachLoans(state, value);
  havoc(state, value);
}

function isText({ name, pointers }: Type): boolean {
  return pointers === 1 && (name === "char" || name === "wchar_t");
}

/** Any string function may have written to the buffer. */
function forgetCharacters(state: State, buffer: Value): void {
  state.cells.forEachAbout(buffer, (value, address) => {
    if (address.root === buffer && value.kind === "constant") state.cells.set(address, fresh());
  });
}

/** A borrower may still fill in a local whose address it gets, as `sscanf` and `strtol` do. */
function isWrittenThrough(type: Type, value: Value): boolean {
  return value.root.kind === "variable"
    ? !value.passesThrough("inside")
    : value.kind === "field" && !type.isArray && type.base !== "record";
}

/** The owners in a local struct that a callee filled, and that nothing suggests this callee takes. */
export function lentPartsOf(
  state: State,
  { callee: { name }, form, isIgnored }: CallInstruction,
  { summary }: Contract,
  { value, parameter }: Bound,
  position: number,
): Map<Value, Handling["keeping"]> | undefined {
  // Taken as bytes, the struct may be copied elsewhere.
  if (value.kind !== "variable" || form === "construct" || parameter?.base === "scalar") return undefined;
  if (suggestsRelease(name) || suggestsTransfer(name)) return undefined;
  const parts = new Map<Value, Handling["keeping"]>();
  for (const cell of state.cellsIn(value)) {
    const part = state.objects.get(state.peek(cell));
    const acquisition = isOwed(part) ? part?.acquisition : undefined;
    const formal = state.frame.values.parameter(position).field(cell.name).content;
    if (!acquisition?.argument || isSeenToTake(summary, formal)) continue;
    // The functions of a buffer that empties itself on failure all do so.
    if (!isIgnored && !parameter?.isConst && acquisition.isEmptiedOnFailure) continue;
    const isShown = summary.definition !== undefined || parameter?.isConst === true;
    parts.set(cell, isShown ? "borrows" : sharesPrefix(name, acquisition.by) ? "borrows-by-name" : "may-keep");
  }
  return parts;
}

/** As in `if (failed) { free(p); fatal("..."); }`, where `fatal` is declared in a header that is not here. */
export function presumeExit(state: State, call: CallInstruction): void {
  const { endsBranch } = call;
  if (!endsBranch || suggestsRelease(call.callee.name)) return;
  state.objects.forEachAbout("invalid", (object, value) => {
    const { invalidation } = object;
    if (invalidation?.cause !== "release" || !contains(endsBranch, invalidation.span)) return;
    state.objects.set(value, amended(object, { invalidation: { ...invalidation, presumedExit: call } }));
    state.journal.presumedExits.add(call);
  });
}

/** A wrapper that is named for giving up, and whose last step is a call that is out of reach. */
export function endsOutOfReach({ program }: Run, { name, bodies }: Callee): boolean {
  const endsSo = (body: Definition): boolean => {
    const ir = tokenCountOf(body) < MAX_WRAPPER_TOKENS ? irOf(program, body).ir : undefined;
    const last = ir && callsOf(ir).at(-1)?.callee;
    return last !== undefined && last.bodies.length === 0 && !last.model;
  };
  return suggestsFailure(name) && bodies.length > 0 && bodies.every(endsSo);
}

const fieldsSetIn = memoize((body: Definition) => new Set(codeOf(body).match(/(?<=->|\.)\w+(?==(?!=))/g)));

/** A callee that is not given a holder may still reach it, as through a global. It is seen to set a field of that name. */
export function forgetRewritten(state: State, { callee }: CallInstruction, inputs: Bound[]): void {
  state.objects.forEachAbout("invalid", ({ invalidation }, { kind, base: cell }) => {
    if (invalidation?.cause !== "release" || kind !== "content" || cell?.kind !== "field" || state.cells.has(cell))
      return;
    const isSet = (body: Definition): boolean => fieldsSetIn(body).has(cell.name);
    if (!inputs.some(({ value }) => cell.liesAt(value)) && callee.bodies.some(isSet)) state.cells.set(cell, fresh());
  });
}

/** What `fileno` gave is only a number once the stream is closed, and may still be logged or looked up. */
function isStaleNumber(state: State, { value, argument }: Bound): boolean {
  const family = state.objects.get(value.root)?.invalidation?.family;
  return (
    (family === "FILE" || family === "DIR" || family === "popen") &&
    value !== value.root &&
    categoryOf(argument.type) === "scalar"
  );
}
