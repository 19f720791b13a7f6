/** Views and references into the project's own classes, and the objects that hold views. */
import type { Definition } from "../../frontend/index/definition.js";
import {
  callsOf,
  LENT_SLOT,
  type Argument,
  type CallInstruction,
  type Instruction,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { categoryOf, isContainer, isObject, type Type } from "../../frontend/sema/type.js";
import { codeOf } from "../../frontend/syntax/code.js";
import {
  givesAddress,
  givesUpStorage,
  lendingOf,
  makesNewValue,
  viewedIn,
  type Storage,
} from "../contracts/lending.js";
import { suggestsEnding, wordsOf } from "../contracts/naming.js";
import { havoc } from "../domain/heap.js";
import { borrowFrom, detachLoans } from "../domain/loans.js";
import type { State } from "../domain/state.js";
import { use } from "../domain/validity.js";
import { fresh, type Value } from "../domain/value.js";
import { spendErasedIterator } from "../models/foreign-containers.js";
import { evaluate } from "./evaluate.js";
import type { Run } from "./run.js";

const INSERTS = /^(append|prepend|push|enqueue|emplace|insert|add|set)$/;
const MEASURES = /^(size|length|empty|is_empty|capacity|reserve|has_value)$/;

/** Whether storage of this kind ends when the local or temporary at `owner` does. */
function endsWith(program: Program, state: State, owner: Value, storage: Storage | undefined): boolean {
  const { variable } = owner.keeper;
  if (!variable || !storage) return false;
  return storage === "own" || (variable.role === "temporary" && isOnlyCopy(program, state, variable));
}

/** As in `format(...)` or `parse(...).value()`, and not in `name()`, which copies a member that lives on. */
function isOnlyCopy(program: Program, state: State, variable: Variable): boolean {
  const maker = callsOf(state.frame.ir).find(({ result, receiver, form }) => {
    const target = form === "construct" ? receiver?.value : result;
    return target?.kind === "variable" && target.variable === variable;
  });
  const isUnwrapping = maker?.form !== "construct" && (maker?.receiver?.type.args.length ?? 0) > 0;
  const source = isUnwrapping
    ? maker?.receiver
    : maker?.form === "construct" && !maker.callee.declaration
      ? maker.args[0]
      : undefined;
  if (!source) return maker !== undefined && makesNewValue(program, maker.callee);
  const { value } = source;
  return (
    value.kind === "variable" &&
    value.variable !== variable &&
    value.variable.source !== undefined &&
    isOnlyCopy(program, state, value.variable)
  );
}

/** The view that an object of one of the project's classes converts to, if that ends with the object. */
export function viewOf(program: Program, state: State, { type, source }: Argument, owner: Value): Value | undefined {
  const isLocal = state.frame.isRoot && owner.keeper.kind === "variable" && categoryOf(type) === "record";
  const storage = isLocal && type.record ? viewedIn(program, type.record) : undefined;
  return endsWith(program, state, owner, storage) ? borrowFrom(state, owner, source) : undefined;
}

export function convertToView({ program }: Run, state: State, step: Extract<Instruction, { kind: "view" }>): void {
  const owner = evaluate(state, step.owner.value);
  const view = viewOf(program, state, step.owner, owner);
  if (!view) {
    detachLoans(state, owner);
    havoc(state, owner);
  }
  state.cells.set(evaluate(state, step.result), view ?? fresh());
}

function holdsViews({ args, pointers }: Type): boolean {
  return pointers === 0 && args.some((argument) => categoryOf(argument) === "view");
}

function isFilling({ form, callee: { name } }: CallInstruction): boolean {
  return form === "construct" || name === "operator=" || INSERTS.test(wordsOf(name)[0] ?? "");
}

/** Runs before `call`, and gives what is left to do on each path after it. */
export function followViews(run: Run, state: State, call: CallInstruction): ((path: State) => void) | undefined {
  const { receiver, args, callee, result, source } = call;
  if (!state.frame.isRoot || !run.ir.isCpp) return undefined;
  const carried = carriedViews(state, call);
  if (carried.length > 0) return (path) => carried.forEach(([cell, view]) => path.cells.set(cell, view));
  for (const argument of args) {
    useHeldView(state, argument);
    if (argument.isMoved && argument.value.kind === "variable") moveOut(run, state, argument);
  }
  if (callee.name === "erase" && call.form === "function") return (path) => spendErasedIterator(path, call);
  const parts =
    result && holdsViews(callee.returns) && !callee.returns.reference ? dividedBy(run, state, call) : undefined;
  if (result && parts) return (path) => path.cells.set(evaluate(path, result).field(LENT_SLOT), parts);
  if (!receiver) return undefined;
  const isMember = receiver.value.kind === "field" && holdsViews(receiver.type);
  const isLocal = receiver.value.kind !== "global" && (receiver.source.kind !== "this" || isMember);
  if (!isLocal || !isObject(receiver.type)) return undefined;
  const object = evaluate(state, receiver.value);
  if (holdsViews(receiver.type)) {
    const slot = object.field(LENT_SLOT);
    const isKeyed = callee.name === "operator[]" && categoryOf(receiver.type) === "nodes";
    const isEmptying = suggestsEnding(callee.name) || givesUpStorage(callee.name) || callee.name === "operator=";
    if (isEmptying) state.cells.delete(slot);
    else if (!isFilling(call) && !MEASURES.test(callee.name)) useHeldView(state, receiver);
    const given = isFilling(call) || isKeyed ? lentAmong(run, state, call) : undefined;
    const held = given ?? state.cells.get(slot);
    if (held) return (path) => path.cells.set(slot, held);
  }
  if (call.form !== "function" || object.keeper.kind !== "variable") return undefined;
  if (givesUpStorage(callee.name)) detachLoans(state, object);
  // A wrapper of a reference has no storage of its own, and an argument that is not known may be one.
  const mayWrapReference = receiver.type.args
    .slice(0, 1)
    .some(({ base, reference }) => base === "unknown" || reference !== "");
  if (!result || !givesAddress(callee.returns) || mayWrapReference) return undefined;
  const storage = lendingOf(run.program, callee);
  // A counted pointer mostly has other owners, where the text of a string that was just made has none.
  const isText = categoryOf(callee.returns) === "view" || callee.returns.name === "char";
  if ((storage === "shared" && !isText) || !endsWith(run.program, state, object, storage)) return undefined;
  return (path) => {
    const address = evaluate(path, result);
    const value = path.peek(address);
    const isKnown = value.kind === "literal" || path.objects.has(value.root) || path.truth(value) === false;
    if (!isKnown && value.keeper !== object.keeper)
      path.cells.set(address, borrowFrom(path, object, source).derive("element", "", fresh()));
  };
}

/** The text that a call cuts into views, if that lies in a local or a temporary. */
function dividedBy({ program }: Run, state: State, { callee, args: [first] }: CallInstruction): Value | undefined {
  const parameter = program.callees.parameterType(callee, 0);
  const [body, other] = callee.bodies;
  const name = body && !other ? program.frontEnd.signature(body).parameters[0]?.name : undefined;
  if (!first || !parameter || !givesAddress(parameter) || !body || !codeOf(body).includes(`${name}.substr(`))
    return undefined;
  const value = evaluate(state, first.value);
  const text = categoryOf(first.type) === "string" ? borrowFrom(state, value, first.source) : value;
  return text.keeper.variable && text.passesThrough("inside") ? text : undefined;
}

/** Whether a constructor is worth reading for the views that it may keep: it gets one into a local, and has room for it. */
export function mayKeepView(program: Program, { receiver }: CallInstruction, inputs: readonly Value[]): boolean {
  const { types } = program;
  const hasRoom = ({ name }: Definition): boolean => {
    const type = receiver && types.field(receiver.type, name)?.type;
    return (
      type !== undefined &&
      (categoryOf(type) === "view" || (type.name === "char" && type.isConst && type.pointers === 1))
    );
  };
  const isLent = ({ keeper: { variable } }: Value): boolean => variable !== undefined && isContainer(variable.type);
  return (
    receiver?.value.kind === "variable" && inputs.some(isLent) && (receiver.type.record?.fields.some(hasRoom) ?? false)
  );
}

/** The views in a local record go along into the copy that the compiler makes of it. */
function carriedViews(
  state: State,
  { form, callee, receiver, args: [original, other] }: CallInstruction,
): [Value, Value][] {
  const isCopy =
    form === "construct" && !other && callee.bodies.length === 0 && original?.type.record === receiver?.type.record;
  if (!isCopy || original?.value.kind !== "variable" || receiver?.value.kind !== "variable" || !original.type.record)
    return [];
  const [from, to] = [evaluate(state, original.value), evaluate(state, receiver.value)];
  return state.cellsIn(from).flatMap((cell): [Value, Value][] => {
    const view = state.peek(cell);
    const cause = state.objects.get(view.root)?.invalidation?.cause;
    const isLoan =
      cause === "temporary" ||
      (view.keeper.variable !== undefined && view.keeper !== from && view.passesThrough("inside"));
    return isLoan ? [[to.field(cell.name), view]] : [];
  });
}

/** What pointed into a moved object now points into its successor, and the views in it go along. */
function moveOut({ program }: Run, state: State, { value, type, source }: Argument): void {
  const address = evaluate(state, value);
  if (address.variable?.role === "temporary") return;
  detachLoans(state, address);
  state.cells.forEach((held, cell) => {
    const isOwnedByIt = held.keeper === address && held.root !== address && type.record !== undefined;
    if (isOwnedByIt) state.cells.set(cell, fresh(state.rangeOf(held)));
  });
  for (const cell of type.record ? state.cellsIn(address) : []) {
    const view = state.peek(cell);
    const isStale = state.objects.get(view.root)?.invalidation?.cause === "temporary";
    if (isStale && categoryOf(program.types.field(type, cell.name)?.type ?? type) === "view") use(state, view, source);
  }
}

/** The view into a local or a temporary that a call puts into its receiver. */
function lentAmong({ program }: Run, state: State, { receiver, args }: CallInstruction): Value | undefined {
  const wanted = receiver?.type.args ?? [];
  const given = args.filter(({ type }) => categoryOf(type) !== "iterator");
  return given
    .map((argument, position) => {
      const { type, source } = argument;
      const isWhole = holdsViews(type);
      const element = wanted[position];
      if (!isWhole && (!element || categoryOf(element) !== "view")) return undefined;
      const value = evaluate(state, argument.value);
      if (isWhole) return state.cells.get(value.field(LENT_SLOT));
      if (categoryOf(type) === "string") return value.keeper.variable && borrowFrom(state, value, source);
      return isObject(type) && !type.isArray
        ? isContainer(type)
          ? undefined
          : viewOf(program, state, argument, value)
        : value;
    })
    .find((view) => view?.keeper.variable !== undefined || (view && state.objects.get(view.root)?.invalidation));
}

/** A container of views is of no use once their lender has gone. */
function useHeldView(state: State, { type, value, source }: Argument): void {
  const held = holdsViews(type) && isObject(type) && state.cells.get(evaluate(state, value).field(LENT_SLOT));
  if (held) use(state, held, source);
}
