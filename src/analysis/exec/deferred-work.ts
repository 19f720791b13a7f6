/** Which calls open the loans of deferred work, which close them, and when a local that ends under one is a fault. */
import { contains, type Span } from "../../base/core/source.js";
import { isContinuation } from "../../frontend/ir/captures.js";
import {
  callsOf,
  CLOSURE_SLOT,
  instructionsOf,
  type Argument,
  type CallInstruction,
  type Departure,
  type FunctionIR,
  type Variable,
} from "../../frontend/ir/ir.js";
import { categoryOf, isContainer, type Type } from "../../frontend/sema/type.js";
import { walk } from "../../frontend/syntax/walk.js";
import { keepingOf, startsThread } from "../contracts/kept-arguments.js";
import { wordsOf } from "../contracts/naming.js";
import { instructionsAfter, isIdle, isWaiter, maySpin } from "../contracts/waiting.js";
import type { OpenLoan } from "../domain/deferrals.js";
import type { Invalidation } from "../domain/events.js";
import { outcomeOf } from "../domain/losses.js";
import { closeLoans, openLoans, reportOutlived, type LoanTerms } from "../domain/open-loans.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { evaluate } from "./evaluate.js";
import type { Run } from "./run.js";

/** A destructor that says one of these may finish or withdraw the work. */
const SETTLES = /wait|join|cancel|stop|sync|drain|flush|unregister|disconnect|remove|restore|clear|shutdown/i;

const DEFERS = /^(post|deferred|later|enqueue|submit|schedule|spawn|detached)$/;

/** Runs just before `call`. */
export function deferWork(run: Run, state: State, call: CallInstruction): void {
  if (!state.frame.isRoot && state.trail.deferred.length === 0) return;
  const loans = state.frame.isRoot ? call.args.flatMap((_, position) => termsFor(run, state, call, position)) : [];
  if (state.trail.deferred.length > 0) closeLoans(state, (loan) => mayClose(run, call, loan));
  for (const terms of loans) openLoans(state, terms);
}

/** The lambda in a function object, or in a field of a local record. */
function closureOf(state: State, { type, value }: Argument): Value | undefined {
  if (categoryOf(type) === "function") return state.cells.get(evaluate(state, value).field(CLOSURE_SLOT));
  const record = categoryOf(type) === "record" && value.kind === "variable" ? evaluate(state, value) : undefined;
  const cell = record && state.cells.keys().find(({ name, root }) => name === CLOSURE_SLOT && root === record);
  return cell && state.peek(cell);
}

/** As in `future.then(with_logging([&] { ... }))`, where the lambda goes on inside whatever wraps it. */
function wrapsContinuation({ body }: FunctionIR, call: CallInstruction): boolean {
  let isWrapped = false;
  if (call.args.length === 1)
    walk(body, (node, ancestors) => void (isWrapped ||= node === call.source && isContinuation(ancestors.at(-1))));
  return isWrapped;
}

/** `post_task` and `scheduleLater` say what they do, where no body does. */
function isNamedAsDeferring(
  { callee: { name, bodies }, isIgnored }: CallInstruction,
  givesItsFuture: boolean,
): boolean {
  const words = wordsOf(name);
  if (bodies.length > 0 || words.some((word) => /^(sync|wait|blocking|order|process|now|and|parallel)$/.test(word)))
    return false;
  return givesItsFuture
    ? words.some((word) => DEFERS.test(word) || /^(async|repeat|until)$/.test(word))
    : isIgnored && words.some((word) => DEFERS.test(word));
}

function termsFor(run: Run, state: State, call: CallInstruction, position: number): LoanTerms[] {
  const { receiver, args, callee, source } = call;
  const argument = args[position] as Argument;
  const closure = closureOf(state, argument);
  const value = closure ?? localPointerIn(state, call, position);
  if (!value || callee.model || closure?.closure?.lent.length === 0) return [];
  const common = {
    value,
    call,
    source: argument.source,
    until: [],
    basis: "model",
    evidence: [],
    holder: undefined,
  } as const;
  if (startsThread(call) || addsThread(call)) return [{ ...common, manner: "running" }];
  if (closure && (isContinuation(source) || (givesFuture(run.ir) && wrapsContinuation(run.ir, call))))
    return [{ ...common, manner: "continuation" }];
  const continued = givesFuture(run.ir) ? (closure?.closure?.continued ?? []) : [];
  if (continued.length > 0 && isReturned(run.ir, source.span))
    return continued.map((lent) => ({ ...common, value: lent, manner: "continuation" }));
  if (closure && receiver && takesCallback(call)) {
    const holder = evaluate(state, receiver.value);
    // A local that holds the closure shows by itself whether it is called too late.
    return holder.keeper.kind === "variable" ? [] : [{ ...common, manner: "stored", holder }];
  }
  const givesItsFuture = givesFuture(run.ir) && isReturned(run.ir, source.span);
  if (categoryOf(argument.type) === "function" && isNamedAsDeferring(call, givesItsFuture)) {
    const holder = givesItsFuture ? undefined : receiver && evaluate(state, receiver.value);
    return [{ ...common, manner: givesItsFuture ? "continuation" : "stored", basis: "name", holder }];
  }
  const keeping = keepingOf(run.program, call, position, closure ? "closure" : "pointer");
  // A result that is kept may be a handle, which withdraws the work when it ends.
  if (!keeping || !(call.isIgnored || call.result === undefined || givesFuture(run.ir))) return [];
  const holder = keeping.holder === "elsewhere" ? undefined : (receiver ? [receiver, ...args] : args)[keeping.holder];
  const evidence = [keeping.evidence];
  return [{ ...common, manner: "stored", basis: "body", evidence, holder: holder && evaluate(state, holder.value) }];
}

/** The argument as a pointer into a local or a temporary, if it is one. */
function localPointerIn(state: State, call: CallInstruction, position: number): Value | undefined {
  const { type, value } = call.args[position] as Argument;
  const isPointer = ["pointer", "array", "view"].includes(categoryOf(type));
  const isNamed = value.kind === "variable" || (value.kind === "load" && value.address.kind === "variable");
  const pointer = isPointer && isNamed && call.form !== "standard" ? evaluate(state, value) : undefined;
  return pointer?.keeper.variable ? pointer : undefined;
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

function isFuture({ name }: Type): boolean {
  return wordsOf(name).at(-1) === "future";
}

function givesFuture({ result, body }: FunctionIR): boolean {
  let chains = false;
  if (result.type.name === "")
    walk(body, (node) => {
      chains ||= node.kind === "return" && isContinuation(node.value);
      return node.kind !== "lambda";
    });
  return chains || isFuture(result.type);
}

function isReturned({ blocks }: FunctionIR, span: Span): boolean {
  return blocks.some(({ terminator }) => terminator.kind === "return" && contains(terminator.span, span));
}

function mayClose({ program, ir }: Run, call: CallInstruction, loan: OpenLoan): boolean {
  if (loan.until.includes(call.callee.name) || isWaiter(call)) return true;
  if (call === loan.call || isContinuation(call.source)) return false;
  // A function that hands a future back is not one that blocks.
  if (loan.manner === "continuation" && givesFuture(ir)) return false;
  const movesThread =
    loan.manner === "running" && call.args.some(({ type, isMoved }) => isMoved && type.name === "thread");
  return !movesThread && !isIdle(program, call);
}

/** Work that ends along with its holder outlives nothing that ends at the same place. */
export function endHolders(state: State, variables: Variable[]): void {
  if (state.trail.deferred.length > 0)
    closeLoans(
      state,
      ({ holder }) => holder?.keeper.variable !== undefined && variables.includes(holder.keeper.variable),
    );
}

/** `variable` ends. */
export function endLender(run: Run, state: State, variable: Variable, departure: Departure, end: Invalidation): void {
  for (const loan of closeLoans(state, ({ value }) => value.keeper.variable === variable))
    if (isAbandoned(run, state, loan, variable, departure, end.span)) reportOutlived(state, loan, end);
}

/** Whether the work is left behind, rather than seen to in some way that this path did not take. */
function isAbandoned(
  run: Run,
  state: State,
  loan: OpenLoan,
  lender: Variable,
  departure: Departure,
  at: Span,
): boolean {
  const { ir } = run;
  if (ir.isCoroutine || (ir.definition.name === "main" && !ir.isLambda && departure === "return")) return false;
  const locals = new Set(instructionsOf(ir).flatMap((step) => (step.kind === "end" ? step.variables : [])));
  if (loan.manner !== "continuation" && [...locals].some((one) => isGuard(run, one, loan))) return false;
  const later = instructionsAfter(ir, loan.call, lender);
  if (later.some(maySpin)) return false;
  const closers = later.filter((step) => step.kind === "call" && mayClose(run, step, loan)) as CallInstruction[];
  if (closers.length === 0) return true;
  // Some other path waits. An early way out may be the very case in which the work did not start.
  const waits = closers.some((call) => isWaiter(call) || loan.until.includes(call.callee.name));
  const isFailure = departure === "goto" || at.macro !== undefined || outcomeOf(state) === "failure";
  const hasStarted = loan.call.isIgnored && (loan.until.length === 0 || !isFailure);
  return waits && hasStarted && !loan.isJoined;
}

/** A local whose destructor may wait for the work or withdraw it. */
function isGuard({ program, ir }: Run, variable: Variable, loan: OpenLoan): boolean {
  const { role, type, cleanup } = variable;
  if (role !== "local" || type.reference || type.pointers > 0 || type.name === "thread") return cleanup !== undefined;
  // The destructors of containers and smart pointers clear only themselves.
  const destructor = type.args.length === 0 && type.record && program.callees.destructorOf(type.record);
  if (destructor && destructor.bodies.some(({ text }) => SETTLES.test(text))) return true;
  const isMadeBy = ({ result, form, receiver }: CallInstruction): boolean => {
    const target = form === "construct" ? receiver?.value : result;
    return target?.kind === "variable" && target.variable === variable;
  };
  const takesLambda = (call: CallInstruction): boolean =>
    !isContinuation(call.source) && call.args.some(({ source }) => source.kind === "lambda" && source !== loan.source);
  const isInDeclaration = (call: CallInstruction): boolean =>
    isMadeBy(call) || contains(variable.span, call.source.span);
  return categoryOf(type) !== "scalar" && callsOf(ir).some((call) => isInDeclaration(call) && takesLambda(call));
}
