/** Calls a closure through the summary of its lambda, which takes the captures as its first parameters. */
import { cached } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { CLOSURE_SLOT, type CallInstruction, type CapturedVariable } from "../../frontend/ir/ir.js";
import { lowerLambdaBody } from "../../frontend/ir/lower-function.js";
import { categoryOf, isObject } from "../../frontend/sema/type.js";
import { plainName, type Expression } from "../../frontend/syntax/ast.js";
import { tokenCountAt } from "../../frontend/syntax/code.js";
import { demandOf, Level } from "../domain/demand.js";
import { havoc, waive } from "../domain/heap.js";
import type { State } from "../domain/state.js";
import { fresh, type Closure, type Value } from "../domain/value.js";
import { applySummary } from "../summary/apply.js";
import type { Input } from "../summary/entrust.js";
import type { Summary } from "../summary/summary.js";
import { evaluate } from "./evaluate.js";
import type { Run } from "./run.js";

/** A demand has room for no more. */
const MAX_INPUTS = 14;
const MAX_LAMBDA_TOKENS = 650;

const summariesOf = memoize((_: Run) => new Map<Expression, Summary | undefined>());

/** The paths after the call. Undefined if it is not known which lambda runs, or its body is not followed. */
export function callClosure(run: Run, state: State, call: CallInstruction): State[] | undefined {
  const { target, args, source, isIgnored } = call;
  const value = target && state.frame.isRoot ? state.cells.get(evaluate(state, target).field(CLOSURE_SLOT)) : undefined;
  const closure = value?.closure;
  const summary = closure && cached(summariesOf(run), closure.source, () => summarize(run, closure));
  if (!summary || closure.source.kind !== "lambda" || closure.source.parameters.length !== args.length)
    return undefined;
  const { parameters } = closure.source;
  // A copy of an object is not followed into a callee.
  if (
    args.some(({ type, address }, at) => (parameters[at]?.type.reference ? !address : isObject(type) && !type.isArray))
  )
    return undefined;
  const inputs: Input[] = [
    ...(run.ir.hasReceiver ? [{ value: state.frame.values.parameter(0), source }] : []),
    ...closure.captures.map((capture) => ({
      value: capturedValue(state, value, capture),
      source: plainName({ name: capture.variable.name, span: source.span }),
    })),
    ...args.map(({ value, address, source }, at) => ({
      value: evaluate(state, (parameters[at]?.type.reference && address) || value),
      source,
    })),
  ];
  for (const address of state.trail.exposed) if (!inputs.some(({ value }) => value === address)) havoc(state, address);
  const result = call.result && evaluate(state, call.result);
  const name = call.callee.name || "lambda";
  const paths = applySummary(state, summary, {
    name,
    source,
    inputs,
    result,
    split: isIgnored ? "none" : "sign",
    instruction: call,
  });
  // Its type is mostly deduced, and may be that of a smart pointer.
  if (result) for (const path of paths) waive(path, path.peek(result), "converted");
  return paths.filter(({ isDead }) => !isDead);
}

function capturedValue(state: State, closure: Value, { variable, byReference }: CapturedVariable): Value {
  const address = state.frame.addressOf(variable);
  if (byReference) return variable.type.reference ? state.peek(address) : address;
  return state.cells.get(closure.field(variable.name)) ?? fresh();
}

function summarize({ program, ir, summarize }: Run, { source, captures }: Closure): Summary | undefined {
  const lambda = ir.lambdas.find(({ node }) => node === source);
  if (!lambda || lambda.isCoroutine || tokenCountAt(source.span) > MAX_LAMBDA_TOKENS || ir.isLambda) return undefined;
  // Another closure may write the same variables, and a mutable one keeps changes to its own copies.
  const isOpaque = ({ variable, byReference }: CapturedVariable): boolean =>
    categoryOf(variable.type) === "function" || (lambda.isMutable && !byReference);
  if (captures.some(isOpaque)) return undefined;
  const body = lowerLambdaBody(program, ir, lambda, captures);
  if (body.parameters.length > MAX_INPUTS) return undefined;
  const summary = summarize(body, demandOf(body.parameters.map(() => Level.contents)));
  return typeof summary !== "string" && summary.isExhaustive && summary.cases.length > 0 ? summary : undefined;
}
