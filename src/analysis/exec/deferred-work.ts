/** Which calls close the loans of deferred work, and when a local that ends under one is a fault. */
import { contains, type Span } from "../../base/core/source.js";
import { isContinuation } from "../../frontend/ir/captures.js";
import {
  blocksOf,
  callsOf,
  instructionsOf,
  type CallInstruction,
  type Departure,
  type FunctionIR,
  type Variable,
} from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { codeAt, codeOf } from "../../frontend/syntax/code.js";
import { smallBodyOf } from "../contracts/small-bodies.js";
import { throwIn } from "../contracts/throwing.js";
import { instructionsAfter, isIdle, isWaiter, maySpin } from "../contracts/waiting.js";
import type { OpenLoan } from "../domain/deferrals.js";
import type { Invalidation } from "../domain/events.js";
import { outcomeOf } from "../domain/losses.js";
import { closeLoans, openLoans, reportOutlived } from "../domain/open-loans.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { givesFuture, isNamedAfter, startsAnyway, termsOf } from "./loan-terms.js";
import type { Run } from "./run.js";

/** A destructor that says one of these may finish or withdraw the work. */
const SETTLES = /wait|join|cancel|stop|sync|drain|flush|unregister|disconnect|remove|restore|clear|shutdown/i;

const WAITS_IN_MACRO = /\b[A-Z_]{4,}\([^;]*\.(get0?|wait|join)\(/;

/** Runs just before `call`. */
export function deferWork(run: Run, state: State, call: CallInstruction): void {
  const { isRoot } = state.frame;
  const loans = termsOf(run, state, call).filter(
    (terms) => isRoot || isLeftToCaller(run, { ...terms, isJoined: false }),
  );
  const closed = state.trail.deferred.length > 0 ? closeLoans(state, (loan) => mayClose(run, call, loan)) : [];
  if (isRoot) for (const loan of closed) checkRethrow(run, state, call, loan);
  for (const terms of loans) openLoans(state, terms);
}

/** A summary tells of a loan only if nothing in the rest of its function could close it. */
function isLeftToCaller(run: Run, loan: OpenLoan): boolean {
  const later = instructionsAfter(run.ir, loan.call);
  const mayEnd = later.some((step) => maySpin(step) || (step.kind === "call" && mayClose(run, step, loan)));
  return !mayEnd && !run.ir.isCoroutine && !hasGuard(run, loan);
}

function mayClose({ program, ir }: Run, call: CallInstruction, loan: OpenLoan): boolean {
  const { until, manner } = loan;
  if (until.includes(call.callee.name) || isWaiter(call)) return true;
  if (call === loan.call || isContinuation(call.source)) return false;
  // A function that hands a future back is not one that blocks.
  if ((manner === "continuation" || manner === "coroutine") && givesFuture(ir)) return false;
  // A thread that is moved into an object of some other class is that object's to join.
  const isStillBare = call.form === "standard" || call.receiver?.type.name === "thread";
  const movesThread = manner === "running" && call.args.some(({ type, isMoved }) => isMoved && type.name === "thread");
  return movesThread ? !isStillBare : !isIdle(program, call);
}

function isInLoop(ir: FunctionIR, { source }: CallInstruction): boolean {
  return blocksOf(ir).some(({ turnOf }) => turnOf && contains(turnOf.syntax.span, source.span));
}

/** Tasks that one loop starts and another collects with `get` are abandoned at the first one that throws. */
function checkRethrow(run: Run, state: State, call: CallInstruction, loan: OpenLoan): void {
  const { ir, program } = run;
  const { variable: owner } = loan.value.keeper;
  if (call.callee.name !== "get" || call.unwinding.handler || !owner || loan.source.kind !== "lambda") return;
  const isSameLoop = blocksOf(ir).some(
    ({ turnOf }) => turnOf && [call, loan.call].every(({ source }) => contains(turnOf.syntax.span, source.span)),
  );
  if (
    loan.manner !== "stored" ||
    loan.holders?.some(({ keeper }) => keeper.variable) ||
    isSameLoop ||
    !isInLoop(ir, call) ||
    !isInLoop(ir, loan.call)
  )
    return;
  const thrown = throwIn(program, ir, loan.source);
  if (!thrown || hasGuard(run, loan)) return;
  const end = {
    cause: "scope",
    span: call.source.span,
    by: owner.name,
    basis: "body",
    evidence: [thrown],
    owner,
  } as const;
  reportOutlived(state, { ...loan, manner: "abandoned" }, { ...end, evidence: [thrown] });
}

/** Work that ends along with its holder outlives nothing that ends at the same place. */
export function endHolders(state: State, variables: Variable[]): void {
  const isEnding = ({ keeper: { variable } }: Value): boolean => variable !== undefined && variables.includes(variable);
  if (state.trail.deferred.length > 0) closeLoans(state, ({ holders = [] }) => holders.some(isEnding));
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
  const { call, manner, until } = loan;
  // An object that hands itself to deferred work mostly sees to that work when it is destroyed.
  const isReceiver = call.receiver?.value.kind === "variable" && call.receiver.value.variable === lender;
  const { record } = lender.type;
  if (
    isReceiver &&
    (!record ||
      run.program.types.isDerived(lender.type) ||
      run.program.callees.destructorOf(record) ||
      manner !== "stored" ||
      !loan.holders?.length)
  )
    return false;
  if (manner !== "continuation" && manner !== "coroutine" && isGivenToLaterLocal(call, lender)) return false;
  if (loan.family && !releasesFamily(run, lender, loan.family)) return false;
  // Whoever reads a result that the work was to leave believes the work done, and knows better than a name.
  if (loan.basis === "name" && isNamedAfter(ir, lender.name, call.source.span) && !waitsLater(ir, call, lender))
    return false;
  if (ir.suspensions.some(({ start, end }) => end >= call.source.span.start && start <= at.end)) return false;
  if (ir.definition.name === "main" && !ir.isLambda && departure === "return") return false;
  if (manner !== "continuation" && manner !== "coroutine" && hasGuard(run, loan)) return false;
  const later = instructionsAfter(ir, call, lender);
  if (later.some(maySpin)) return false;
  const closers = later.filter((step): step is CallInstruction => step.kind === "call" && mayClose(run, step, loan));
  // A test macro such as `EXPECT_THROW(result.get(), ...)` may wait, though its arguments are not followed.
  const rest = codeAt({ ...at, start: call.source.span.end, end: at.start });
  if (closers.length === 0) return !WAITS_IN_MACRO.test(rest);
  // Some other path waits. An early way out may be the very case in which the work did not start.
  const isSkipped = closers.some(
    (closer) => (isWaiter(closer) || until.includes(closer.callee.name)) && closer.source.span.start > at.end,
  );
  const isFailure = departure === "goto" || at.macro !== undefined || outcomeOf(state) === "failure";
  return isSkipped && startsAnyway(call) && (until.length === 0 || !isFailure) && !loan.isJoined;
}

/** As in `post(pool, task)`: a pool that is declared after the lender ends first, and waits for its tasks. */
function isGivenToLaterLocal({ receiver, args }: CallInstruction, lender: Variable): boolean {
  return [receiver, ...args].some((input) => {
    const local = input?.address?.kind === "variable" ? input.address.variable : undefined;
    return (
      local?.role === "local" &&
      local.id > lender.id &&
      /pool|executor|context|group|service/i.test(local.type.name) &&
      local.type.pointers === 0 &&
      !local.type.reference
    );
  });
}

function waitsLater(ir: FunctionIR, call: CallInstruction, lender: Variable): boolean {
  return (
    instructionsAfter(ir, call, lender).some((step) => step.kind === "call" && isWaiter(step)) || isInLoop(ir, call)
  );
}

/** Whether the destructor of `owner` releases memory of this family, as that of a pinned buffer does. */
function releasesFamily({ program }: Run, { type: { record } }: Variable, family: string): boolean {
  const bodies = (record && program.callees.destructorOf(record)?.bodies) ?? [];
  return bodies.some((body) => {
    const ir = smallBodyOf(program, body);
    return ir !== undefined && callsOf(ir).some(({ callee }) => callee.model?.releases?.family === family);
  });
}

/** Whether the function has a local whose destructor may wait for the work or withdraw it. */
function hasGuard(run: Run, loan: OpenLoan): boolean {
  const locals = new Set(instructionsOf(run.ir).flatMap((step) => (step.kind === "end" ? step.variables : [])));
  return [...locals].some((variable) => isGuard(run, variable, loan));
}

function isGuard({ program, ir }: Run, variable: Variable, loan: OpenLoan): boolean {
  const { role, type, cleanup } = variable;
  if (role !== "local" || type.reference || type.pointers > 0 || type.name === "thread") return cleanup !== undefined;
  // The destructors of containers and smart pointers clear only themselves.
  const destructor = type.record && type.args.length === 0 ? program.callees.destructorOf(type.record) : undefined;
  if (destructor?.bodies.some((body) => SETTLES.test(codeOf(body)))) return true;
  const isInDeclaration = ({ result, form, receiver, source }: CallInstruction): boolean => {
    const target = form === "construct" ? receiver?.value : result;
    return (target?.kind === "variable" && target.variable === variable) || contains(variable.span, source.span);
  };
  const takesOtherLambda = ({ source, args }: CallInstruction): boolean =>
    !isContinuation(source) && args.some(({ source }) => source.kind === "lambda" && source !== loan.source);
  return categoryOf(type) !== "scalar" && callsOf(ir).some((call) => isInDeclaration(call) && takesOtherLambda(call));
}
