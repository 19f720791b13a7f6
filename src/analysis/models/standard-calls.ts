/** Calls that need no body: methods of standard classes, and constructors that the compiler writes. */
import { CLOSURE_SLOT, type Argument, type CallInstruction } from "../../frontend/ir/ir.js";
import { categoryOf, isContainer, isObject, isSmartPointer, type Type } from "../../frontend/sema/type.js";
import { demandAt, Level } from "../domain/demand.js";
import { havoc, waive } from "../domain/heap.js";
import type { State } from "../domain/state.js";
import { use } from "../domain/validity.js";
import { fresh, type Value } from "../domain/value.js";
import { consume, read } from "../exec/arguments.js";
import { evaluate } from "../exec/evaluate.js";
import type { Run } from "../exec/run.js";
import { changeContainer } from "./container-changes.js";
import { callContainer } from "./containers.js";
import { mayShareBytes } from "./shared-bytes.js";
import { fill, makeSmartPointer, takePointer } from "./smart-pointers.js";

export function applyStandardCall(run: Run, state: State, call: CallInstruction): State[] {
  const { receiver, callee } = call;
  const result = call.result && evaluate(state, call.result);
  if (!receiver) {
    passToConstructor(state, call.args, callee.returns.args[0] ?? callee.returns, false);
    if (result && isSmartPointer(callee.returns)) makeSmartPointer(state, call, result);
    return [state];
  }
  const address = evaluate(state, receiver.value);
  const own = isContainer(receiver.type)
    ? callContainer(state, call, receiver, address)
    : callOther(run, state, call, receiver, address);
  const value = own.passesThrough("inside") && mayShareBytes(state.frame.ir, receiver) ? fresh() : own;
  if (result && (!isObject(callee.returns) || callee.returns.reference)) state.cells.set(result, value);
  return [state];
}

function callOther(run: Run, state: State, call: CallInstruction, { type, source }: Argument, address: Value): Value {
  const { name } = call.callee;
  if (isSmartPointer(type) && (name === "get" || name === "release")) return takePointer(state, call, address, type);
  if (isSmartPointer(type) && (name === "reset" || name === "operator=")) fill(run.program, state, call, address, type);
  else if (categoryOf(type) === "optional" && name === "value") return address.derive("inside", "");
  else if (categoryOf(type) === "optional" && /^(has_value|ok)$/.test(name)) return state.peek(address.field("#value"));
  else if (categoryOf(type) === "optional" && name === "status") return fresh();
  else {
    if (!isSmartPointer(type)) use(state, address, source);
    if (categoryOf(type) === "optional" && name === "reset") {
      const change = { span: call.source.span, by: name, subject: source, family: "clear", evidence: [] };
      changeContainer(state, address, { ...change, cause: "container-change", basis: "model" });
    }
    const closure = closureIn(state, call.args);
    passToConstructor(state, call.args, type, false);
    havoc(state, address);
    if (closure && categoryOf(type) === "function") state.cells.set(address.field(CLOSURE_SLOT), closure);
  }
  return fresh();
}

function closureIn(state: State, [first]: Argument[]): Value | undefined {
  return first && categoryOf(first.type) === "function"
    ? state.cells.get(evaluate(state, first.value).field(CLOSURE_SLOT))
    : undefined;
}

function passToConstructor(state: State, args: Argument[], type: Type, isCertain: boolean): void {
  const copiesText = categoryOf(type) === "string" || type.name.endsWith("stream");
  for (const argument of args) {
    const value = evaluate(state, argument.value);
    if (isObject(argument.type) && !argument.type.isArray) consume(state, argument, value, isCertain);
    else {
      read(state, argument, value, !copiesText);
      const isRange = isContainer(type) && args.length === 2 && type.args[0]?.pointers === 0;
      if (!copiesText && !isRange && !value.passesThrough("inside")) waive(state, value, "converted");
    }
  }
}

export function constructImplicitly(run: Run, state: State, call: CallInstruction): State[] {
  const { receiver, args } = call;
  if (!receiver) return [state];
  const { type } = receiver;
  const address = evaluate(state, receiver.value);
  if (isSmartPointer(type)) {
    fill(run.program, state, call, address, type);
    return [state];
  }
  const [first] = args;
  if (first && args.length === 1 && type.record && first.type.record === type.record && isObject(first.type))
    checkShallowCopy(run, state, first, type);
  const closure = closureIn(state, args);
  passToConstructor(state, args, type, categoryOf(type) !== "record");
  if (closure && categoryOf(type) === "function") state.cells.set(address.field(CLOSURE_SLOT), closure);
  // A constructor out of reach may register its object with whatever it is given.
  const isOutOfReach =
    categoryOf(type) === "unknown" || call.callee.declaration !== undefined || run.program.types.isDerived(type);
  if (
    isOutOfReach &&
    address.root.kind !== "variable" &&
    args.some((argument) => argument.type.pointers > 0 && argument.type.name !== "char")
  )
    waive(state, address, "unknown-code");
  if (run.program.models.find(`${type.name}::${type.name}`)?.keepsReceiver) waive(state, address, "kept");
  return [state];
}

/** The compiler's copy of an object whose destructor releases a field leaves two owners of that field. */
function checkShallowCopy(run: Run, state: State, original: Argument, type: Type): void {
  const { callees, frontEnd } = run.program;
  const { record } = type;
  const copiesItself = record
    ?.methods(record.name)
    .some((method) => frontEnd.signature(method).parameters[0]?.type.name === record.name);
  const destructor = record && callees.destructorOf(record);
  if (
    !state.frame.isRoot ||
    copiesItself ||
    !destructor ||
    original.source.kind !== "name" ||
    original.isMoved ||
    record?.usesMacros
  )
    return;
  const address = evaluate(state, original.value);
  for (const { invalidates } of run.contracts.summaryOf(destructor, demandAt(0, Level.contents))?.cases ?? []) {
    for (const value of invalidates.keys()) {
      const held =
        value.depth === 1 && value.base ? state.objects.get(state.peek(address.field(value.base.name))) : undefined;
      if (held?.obligation === "owed")
        return state.journal.report({
          kind: "second-owner",
          acquisition: held.acquisition,
          owner: original.source,
          manner: "copy",
        });
    }
  }
}
