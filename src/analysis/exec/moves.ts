/** Moves out of locals of any class: which calls surely take the contents, and which later ones read or refill them. */
import { contains, type Span } from "../../base/core/source.js";
import {
  callsOf,
  type Argument,
  type CallInstruction,
  type Handler,
  type Move,
  type Variable,
} from "../../frontend/ir/ir.js";
import { isEmptiedByMove } from "../../frontend/ir/lower-move.js";
import type { Program } from "../../frontend/sema/program.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, isContainer, isSmartPointer } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { codeOf } from "../../frontend/syntax/code.js";
import type { Invalidation } from "../domain/events.js";
import { endLoans } from "../domain/loans.js";
import { invalidated } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import { use } from "../domain/validity.js";
import type { Value } from "../domain/value.js";
import type { Run } from "./run.js";

/** Asking a moved-from object whether it is empty is a way to find out that it was moved. */
const TESTS = /^(operatorbool|operator[!=]=?|get|ptr|(is_?)?(empty|null|valid)|has_value)$/i;

export function isMovedFrom(state: State, address: Value): boolean {
  return state.objects.get(address)?.invalidation?.cause === "move";
}

/** It was moved from, and no test has since shown that it holds something after all. */
export function isSurelyEmpty(state: State, address: Value): boolean {
  const isFilled = [address, address.field("#value")].some(
    (cell) => state.facts.has(state.peek(cell)) && state.truth(state.peek(cell)),
  );
  return isMovedFrom(state, address) && !isFilled;
}

/** Which call of a `try` threw is not known, so neither is whether a move inside that `try` came before it. */
export function forgetMoves(state: State, handler: Handler | undefined): void {
  const isInside = (move: Span): boolean =>
    callsOf(state.frame.ir).some(
      ({ source, unwinding }) => unwinding.handler === handler && contains(source.span, move),
    );
  state.objects.forEach(({ invalidation }, value) => {
    if (invalidation?.cause === "move" && isInside(invalidation.span)) state.objects.delete(value);
  });
}

/** Runs before `call`, and gives what is left to do on each path after it. */
export function followMoves(
  { ir, program }: Run,
  state: State,
  call: CallInstruction,
): ((path: State) => void) | undefined {
  if (!state.frame.isRoot || ir.moves.size === 0) return undefined;
  if (call.receiver) touch(program, state, call, call.receiver, -1);
  call.args.forEach((argument, position) => touch(program, state, call, argument, position));
  const sources = [
    ...call.args.map(({ source }) => (isMethodCall(source) ? undefined : source)),
    ...(call.form !== "construct" && isMethodCall(call.source) ? [call.source] : []),
  ];
  const moved = sources.flatMap((source, position): [Value, Invalidation][] => {
    const move = source && ir.moves.get(source);
    const when = move && (position === call.args.length ? "binding" : timeOfMove(program, call, position));
    if (!source || !move || !when) return [];
    const invalidation = invalidationBy(move, source);
    if (categoryOf(move.variable.type) === "string") strandViews(state, objectIn(state, move.variable), invalidation);
    const rival = move.outer ?? (when === "binding" ? move.sibling : undefined);
    if (rival)
      state.journal.report({
        kind: "stale-use",
        acquisition: undefined,
        invalidation,
        use: rival,
        manner: "unordered",
      });
    // The model of a standard pointer sets it to null itself.
    const isModelled = position === call.args.length && call.form === "standard";
    return rival || isModelled ? [] : [[objectIn(state, move.variable), invalidation]];
  });
  if (moved.length === 0) return undefined;
  return (path) => {
    for (const [address, invalidation] of moved)
      if (!path.trail.exposed.includes(address)) empty(path, address, invalidation);
  };
}

/** Among the moves, that is a `release`, which empties its receiver at once. */
function isMethodCall(source: Expression): boolean {
  return source.kind === "call" && source.callee.kind === "member";
}

function objectIn(state: State, variable: Variable): Value {
  const address = state.frame.addressOf(variable);
  return variable.type.reference ? state.peek(address) : address;
}

/** A short string lies in its own object, so a move does not take a view of it along. */
function strandViews(state: State, text: Value, move: Invalidation): void {
  const contents = text.derive("inside", "");
  const isView = (value: Value, { variable }: Value): boolean => value.isWithin(contents) && variable?.role === "local";
  endLoans(state, isView, { ...move, cause: "container-change", by: "std::move", owner: undefined });
}

function empty(state: State, address: Value, move: Invalidation): void {
  // What a test has shown of it no longer holds.
  for (const cell of [address, address.field("#value")]) state.facts.delete(state.peek(cell));
  state.objects.set(address, invalidated(move));
}

function invalidationBy({ variable }: Move, source: Expression): Invalidation {
  const subject = source.kind === "call" ? source.args[0] : undefined;
  return {
    cause: "move",
    span: source.span,
    by: variable.name,
    basis: "model",
    evidence: [],
    subject,
    owner: variable,
  };
}

/** "binding" while the arguments are evaluated, "body" once they all have been. Undefined if it need not happen. */
function timeOfMove(program: Program, call: CallInstruction, position: number): "binding" | "body" | undefined {
  const { callee, form, receiver, args } = call;
  const parameter = program.callees.parameterType(callee, position);
  const isPack = callee.signature?.isVariadic === true && position >= callee.signature.parameters.length - 1;
  if (parameter && !parameter.reference && !isPack) return categoryOf(parameter) === "view" ? undefined : "binding";
  const isOwnType = args.length === 1 && receiver?.type.name === args[0]?.type.name;
  if (isOwnType && (form === "construct" || callee.name === "operator=")) return "body";
  if (form === "standard") return /^(push|emplace_(back|front))/.test(callee.name) ? "body" : undefined;
  if (parameter?.reference !== "&&") return undefined;
  const isTaken = (body: CallInstruction["callee"]["bodies"][number]): boolean => {
    const name = program.frontEnd.signature(body).parameters[position]?.name;
    return !/\b(if|switch|TRY)\b|\?/.test(codeOf(body)) && codeOf(body).includes(`move(${name})`);
  };
  return callee.bodies.length > 0 && callee.bodies.every(isTaken) ? "body" : undefined;
}

function variableBehind({ address, value }: Argument): { variable: Variable; isPart: boolean } | undefined {
  const place = address ?? value;
  const whole = place.kind === "field" ? place.base : place.kind === "load" ? place.address : place;
  return whole.kind === "variable" ? { variable: whole.variable, isPart: place.kind === "field" } : undefined;
}

/** A `position` of -1 stands for the receiver. The standard classes have models that know their methods. */
function touch(program: Program, state: State, call: CallInstruction, argument: Argument, position: number): void {
  const { variable, isPart } = variableBehind(argument) ?? {};
  const address = variable && objectIn(state, variable);
  if (
    !variable ||
    !address ||
    !isSurelyEmpty(state, address) ||
    isContainer(variable.type) ||
    isSmartPointer(variable.type)
  )
    return;
  if (isPart && !isEmptiedByMove(program, argument.type)) return;
  const effect = position < 0 ? effectOnReceiver(call, argument) : effectOnArgument(program, call, argument, position);
  if (effect === "reads") use(state, address, argument.source);
  else if (effect === "refills") state.objects.delete(address);
}

type Effect = "reads" | "refills" | "none";

function effectOnReceiver({ callee, source, form }: CallInstruction, { value }: Argument): Effect {
  const { name, signature, returns } = callee;
  const isArrow =
    name === "operator->" ||
    (value.kind === "load" && source.kind === "call" && source.callee.kind === "member" && source.callee.isArrow);
  if (isArrow) return "reads";
  if (TESTS.test(name)) return "refills";
  const role = METHOD_ROLES.get(name);
  if (role === "measure" || role === "data" || (role === "element" && name !== "operator[]")) return "reads";
  if (form === "construct" || !signature?.specifiers.has("const")) return "refills";
  return categoryOf(returns) === "scalar" || categoryOf(returns) === "pointer" ? "none" : "reads";
}

function effectOnArgument(program: Program, call: CallInstruction, { isMoved }: Argument, position: number): Effect {
  const parameter = program.callees.parameterType(call.callee, position);
  const isCopied = call.form !== "function" && METHOD_ROLES.get(call.callee.name) !== "swap";
  return isMoved || (parameter ? !parameter.reference || parameter.isConst : isCopied) ? "reads" : "refills";
}
