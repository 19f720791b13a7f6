/** What a call lends to work that goes on after it, where no row says so. */
import { contains, type Span } from "../../base/core/source.js";
import { isContinuation } from "../../frontend/ir/captures.js";
import {
  blocksOf,
  CLOSURE_SLOT,
  instructionsOf,
  type Argument,
  type CallInstruction,
  type FunctionIR,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { categoryOf, isContainer, isObject, type Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { codeOf, tokenCountOf } from "../../frontend/syntax/code.js";
import { calleeName, walk } from "../../frontend/syntax/walk.js";
import { lateUseOf } from "../contracts/coroutines.js";
import { keepingOf, startsThread } from "../contracts/kept-arguments.js";
import { wordsOf } from "../contracts/naming.js";
import type { LoanTerms } from "../domain/open-loans.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { evaluate } from "./evaluate.js";
import type { Run } from "./run.js";
import { mayKeepView } from "./views.js";

const DEFERS = /^(post|deferred|later|enqueue|submit|schedule|spawn|detached)$/;
/** These go on with their function for as long as the future that they give is not ready. */
const LOOPS = /^(async|repeat|until)$/;
const MAKES = /make|create|construct|new/i;
const DEFERS_LAMBDA =
  /(then|finally|post|push|emplace|submit|schedule|enqueue|defer|thread|later)\w*\(\[[^\]]*(&|this)/i;
const MAX_LENDING_TOKENS = 550;
const BLOCKS = /^(sync|wait|blocking|order|process|now|and|parallel)$/;

const PLAIN = { until: [], basis: "model", evidence: [] } as const;

export function termsOf(run: Run, state: State, call: CallInstruction): LoanTerms[] {
  if (call.callee.model || (!state.frame.isRoot && run.ir.lambdas.length === 0)) return [];
  return [
    ...lentByCoroutineLambda(run, state, call),
    ...call.args.flatMap((argument, position) => {
      const closure = closureOf(state, argument);
      return closure
        ? termsForClosure(run, state, call, position, closure)
        : termsForAddress(run, state, call, position);
    }),
  ];
}

/** Whether a callee's body is worth reading for what it may go on holding of the caller's locals and temporaries. */
export function mayKeepLoan(program: Program, call: CallInstruction, inputs: readonly { value: Value }[]): boolean {
  const { form, callee } = call;
  const values = inputs.map(({ value }) => value);
  const isShort = callee.bodies.every((body) => tokenCountOf(body) <= MAX_LENDING_TOKENS);
  if (!isShort || !values.some(({ keeper }) => keeper.variable)) return false;
  if (form === "construct") return mayKeepView(program, call, values.slice(1));
  return callee.bodies.every((body) => DEFERS_LAMBDA.test(codeOf(body)));
}

/** The lambda in a function object, or in a field of a local record. */
function closureOf(state: State, { type, value }: Argument): Value | undefined {
  if (categoryOf(type) === "function") return state.cells.get(evaluate(state, value).field(CLOSURE_SLOT));
  const record = categoryOf(type) === "record" && value.kind === "variable" ? evaluate(state, value) : undefined;
  const cell = record && state.cells.keys().find(({ name, root }) => name === CLOSURE_SLOT && root === record);
  return cell && state.peek(cell);
}

function termsForClosure(run: Run, state: State, call: CallInstruction, position: number, value: Value): LoanTerms[] {
  const { ir } = run;
  const { receiver, source } = call;
  const argument = call.args[position] as Argument;
  const common = { ...PLAIN, value, call, source: value.closure?.source ?? argument.source };
  if (!value.closure?.lent.length) return [];
  if (startsThread(call) || addsThread(call)) return [{ ...common, manner: "running" }];
  // A `then` with a body on anything but a future is that of a result type, and runs at once.
  const isChained =
    isContinuation(source) && (call.callee.bodies.length === 0 || (receiver !== undefined && isFuture(receiver.type)));
  if (isChained || (givesFuture(ir) && wrapsContinuation(ir, call))) return [{ ...common, manner: "continuation" }];
  const givesItsFuture = givesFuture(ir) && isReturned(ir, source.span);
  const { continued } = value.closure;
  if (givesItsFuture && continued.length > 0)
    return continued.map((lent) => ({ ...common, value: lent, manner: "continuation" }));
  const holders = holdersFor(state, call, receiver);
  // A local that holds the closure shows by itself whether it is called too late.
  if (takesCallback(call))
    return holders[0]?.keeper.kind === "variable" ? [] : [{ ...common, manner: "stored", holders }];
  if (categoryOf(argument.type) === "function" && isNamedAsDeferring(call, common.source, givesItsFuture))
    return [
      { ...common, basis: "name", ...(givesItsFuture ? { manner: "continuation" } : { manner: "stored", holders }) },
    ];
  return keptByCallee(run, state, common, position, "closure");
}

function termsForAddress(run: Run, state: State, call: CallInstruction, position: number): LoanTerms[] {
  const { type, value: operand, source } = call.args[position] as Argument;
  const isPointer = ["pointer", "array", "view"].includes(categoryOf(type));
  const isNamed = operand.kind === "variable" || (operand.kind === "load" && operand.address.kind === "variable");
  const value =
    isNamed && call.form !== "standard" && (isPointer || isObject(type)) ? evaluate(state, operand) : undefined;
  if (!value?.keeper.variable) return [];
  const common = { ...PLAIN, value, call, source };
  const lateUse = run.ir.isCpp && !call.isIgnored ? lateUseOf(run.program, call.callee, position) : undefined;
  if (lateUse) return [{ ...common, manner: "coroutine", basis: "body", evidence: [lateUse], ...taskOf(state, call) }];
  const isViewed =
    categoryOf(type) === "string" &&
    categoryOf(run.program.callees.parameterType(call.callee, position) ?? type) === "view";
  if (!isPointer && !isViewed) return [];
  return startsThread(call)
    ? [{ ...common, manner: "running" }]
    : keptByCallee(run, state, common, position, "pointer");
}

function keptByCallee(
  run: Run,
  state: State,
  terms: Omit<LoanTerms, "manner">,
  position: number,
  cargo: "closure" | "pointer",
): LoanTerms[] {
  const { call } = terms;
  const { receiver, args } = call;
  const keeping = (startsAnyway(call) || givesFuture(run.ir)) && keepingOf(run.program, call, position, cargo);
  if (!keeping) return [];
  const holder = keeping.holder === "elsewhere" ? undefined : (receiver ? [receiver, ...args] : args)[keeping.holder];
  return [
    {
      ...terms,
      manner: "stored",
      basis: "body",
      evidence: [keeping.evidence],
      holders: holdersFor(state, call, holder),
    },
  ];
}

/** An object that a local smart pointer was made for, and that goes nowhere else, ends with that local. */
function holdersFor(state: State, call: CallInstruction, holder: Argument | undefined): Value[] {
  if (!holder) return [];
  const { ir } = state.frame;
  const name = holder.source.kind === "name" ? holder.source.name : undefined;
  let owner: Variable | undefined;
  for (let { scope } = call.unwinding; scope && !owner; scope = scope.outer)
    if (scope.variable.name === name) owner = scope.variable;
  let isMadeHere = false;
  if (owner && owner.type.pointers === 0 && !owner.type.reference && !isNamedAfter(ir, owner.name, call.source.span))
    walk(ir.body, (node) => {
      const declarator = node.kind === "declaration" ? node.declarators.find((one) => one.name === name) : undefined;
      const value = declarator?.initializer ?? declarator?.args?.[0];
      isMadeHere ||= value?.kind === "new" || (value?.kind === "call" && MAKES.test(calleeName(value.callee)));
    });
  return [owner && isMadeHere ? state.frame.addressOf(owner) : evaluate(state, holder.value)];
}

export function isNamedAfter({ body }: FunctionIR, name: string, { end }: Span): boolean {
  let isNamed = false;
  walk(body, (node) => void (isNamed ||= node.kind === "name" && node.name === name && node.span.start >= end));
  return isNamed;
}

/** A coroutine's frame does not copy the lambda that it runs in, so its captures end with that lambda. */
function lentByCoroutineLambda({ ir }: Run, state: State, call: CallInstruction): LoanTerms[] {
  const { target, source, isIgnored } = call;
  const lambda = source.kind === "call" && source.callee.kind === "lambda" ? source.callee : undefined;
  const hasCaptures = lambda && (lambda.captureDefault !== "" || lambda.captures.length > 0);
  if (
    !target ||
    !hasCaptures ||
    isIgnored ||
    !ir.lambdas.some(({ node, isCoroutine }) => node === lambda && isCoroutine)
  )
    return [];
  return [{ ...PLAIN, value: evaluate(state, target), call, source, manner: "coroutine", ...taskOf(state, call) }];
}

/** The local that holds a coroutine, and ends it along with itself. */
function taskOf(state: State, { result, source }: CallInstruction): Partial<LoanTerms> {
  const { ir } = state.frame;
  const copy = instructionsOf(ir).find(
    (step) => step.kind === "assign" && step.value.kind === "load" && step.value.address === result,
  );
  const place = copy?.kind === "assign" ? copy.target : result;
  const isLocal = place?.kind === "variable" && place.variable.role === "local" && !isReturned(ir, source.span);
  if (!isLocal) return {};
  let resumedAt: Span | undefined;
  walk(ir.body, (node) => {
    if (node.kind === "name" && node.name === place.variable.name && node.span.start > source.span.end)
      resumedAt ??= node.span;
  });
  return { holders: [evaluate(state, place)], resumedAt };
}

/** Its result is no status that says whether the work started, and no handle that withdraws the work when it ends. */
export function startsAnyway({ isIgnored, result, callee }: CallInstruction): boolean {
  return isIgnored || result === undefined || isFuture(callee.returns);
}

function addsThread({ form, receiver, callee }: CallInstruction): boolean {
  return form === "standard" && callee.name.startsWith("emplace") && receiver?.type.args[0]?.name === "thread";
}

/** Assigns to a function object, or adds to a container of them. */
function takesCallback({ receiver, callee: { name } }: CallInstruction): boolean {
  const type = receiver?.type;
  if (!type) return false;
  return categoryOf(type) === "function"
    ? name === "operator="
    : isContainer(type) && /^(push|emplace|insert)/.test(name) && type.args.some(({ base }) => base === "function");
}

/** As in `future.then(with_logging([&] { ... }))`, where the lambda goes on inside whatever wraps it. */
function wrapsContinuation({ body }: FunctionIR, call: CallInstruction): boolean {
  let isWrapped = false;
  if (call.args.length === 1)
    walk(body, (node, ancestors) => {
      const parent = ancestors.at(-1);
      isWrapped ||=
        node === call.source && parent?.kind === "call" && parent.args.includes(node) && isContinuation(parent);
    });
  return isWrapped;
}

/** `post_task` and `scheduleLater` say what they do, where no body does. */
function isNamedAsDeferring(call: CallInstruction, task: Expression, givesItsFuture: boolean): boolean {
  const { name, bodies } = call.callee;
  const says = (pattern: RegExp): boolean => wordsOf(name).some((word) => pattern.test(word));
  // A function with parameters is a visitor or a builder, and `visit_post` is about order.
  const isTask = task.kind === "lambda" && task.parameters.length === 0 && wordsOf(name).indexOf("post") < 1;
  if (bodies.length > 0 || says(BLOCKS) || !isTask) return false;
  return givesItsFuture ? says(DEFERS) || says(LOOPS) : says(DEFERS) && startsAnyway(call);
}

function isFuture({ name }: Type): boolean {
  return wordsOf(name).at(-1) === "future";
}

export function givesFuture({ result, body }: FunctionIR): boolean {
  let chains = false;
  if (result.type.name === "")
    walk(body, (node) => {
      chains ||= node.kind === "return" && isContinuation(node.value);
      return node.kind !== "lambda";
    });
  return chains || isFuture(result.type);
}

function isReturned(ir: FunctionIR, span: Span): boolean {
  return blocksOf(ir).some(({ terminator }) => terminator.kind === "return" && contains(terminator.span, span));
}
