/** What the shape of the author's code says about ownership, on the paths that the author did not write down. */
import { isDefined } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { contains, type Span } from "../../base/core/source.js";
import {
  instructionsOf,
  type Block,
  type FunctionIR,
  type Instruction,
  type LoopInfo,
  type Operand,
  type Scope,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { Expression, If, Statement } from "../../frontend/syntax/ast.js";
import { calleeName, spell, walk, withoutCasts } from "../../frontend/syntax/walk.js";
import { suggestsKeeping, suggestsRelease, suggestsStatus } from "../contracts/naming.js";
import { waive, waiveObligation } from "../domain/heap.js";
import { amended, isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { evaluate } from "./evaluate.js";
import { armsOfLastTurn, isAskedIfEnded } from "./last-turn.js";

type NoElse = Extract<Instruction, { kind: "no-else" }>;

/** An author who hands an object on inside a loop knows that the loop runs. */
export function skipLoop(state: State, { syntax, scope }: LoopInfo): void {
  const { isRoot } = state.frame;
  if (isRoot && !state.objects.some(isOwed)) return;
  for (const variable of [...namesHandedOnIn(syntax)].map((name) => variableNamed(scope, name)).filter(isDefined)) {
    const value = state.peek(state.frame.addressOf(variable));
    // The same goes for a caller's context, which this function can do nothing with but hand on.
    const isContext = !isRoot && value.kind === "parameter" && /^(void|gpointer)$/.test(variable.type.name);
    if (isContext || isOwed(state.objects.get(value))) waive(state, value, "handed-on");
  }
}

/** The path leaves a loop by its condition. */
export function finishLoop(state: State, loop: LoopInfo): void {
  for (const variable of handedOnAtLast(loop)) {
    const value = state.peek(state.frame.addressOf(variable));
    if (isOwed(state.objects.get(value))) waive(state, value, "last-turn");
  }
  const { condition } = loop;
  if (condition?.kind !== "binary" || condition.operator !== "<" || !searchesIn(state.frame.ir)(loop)) return;
  // Its counter stands at the limit, and neither started past it nor stepped over it.
  const isAtLimit = evaluate(state, { ...condition, operator: "==" });
  if (state.truth(isAtLimit) === undefined) state.assume(isAtLimit, true);
}

const searchesIn = memoize(({ body }: FunctionIR) => memoize(({ syntax }: LoopInfo) => isAskedIfEnded(syntax, body)));

const handedOnAtLast = memoize(({ syntax, scope }: LoopInfo): Variable[] =>
  armsOfLastTurn(syntax).flatMap((arm) => {
    const names = [...namesHandedOnIn(arm)];
    walk(arm, (node) => void (node.kind === "delete" && names.push(nameOf(node.operand))));
    return names.flatMap((name) => variableNamed(scope, name) ?? []);
  }),
);

/** The path takes none of the arms of an `if` that has no `else`. */
export function skipArms(state: State, { arms, scope }: NoElse): void {
  const { frame } = state;
  for (const variable of handedOnByEveryCase(arms)
    .map((name) => variableNamed(scope, name))
    .filter(isDefined))
    waive(state, state.peek(frame.addressOf(variable)), "handed-on");
  const last = arms.at(-1);
  const released = last && state.objects.some(isOwed) ? onlyRelease(last.then) : undefined;
  if (!last || !released || testsStatus(last.condition)) return;
  // The author has just decided against releasing it, so it may not be this function's to release.
  const isAddress = released.kind === "unary" && released.operator === "&";
  const variable = variableNamed(scope, nameOf(isAddress ? released.operand : released));
  if (!variable) return;
  const address = frame.addressOf(variable);
  for (const cell of isAddress ? state.cellsIn(address) : [address]) {
    const object = state.objects.get(state.peek(cell));
    if (object && isOwed(object) && object.acquisition?.evidence.length)
      state.objects.set(state.peek(cell), amended(object, { isUncertain: true }));
  }
}

function nameOf(expression: Expression): string {
  const plain = withoutCasts(expression);
  return plain.kind === "name" ? plain.name : "";
}

function variableNamed(scope: Scope | undefined, name: string): Variable | undefined {
  for (let inner = name === "" ? undefined : scope; inner; inner = inner.outer)
    if (inner.variable.name === name) return inner.variable;
  return undefined;
}

/** `&p->link` stands for `p`. */
function wholeOf(expression: Expression): Expression {
  const plain = withoutCasts(expression);
  return plain.kind === "unary" && plain.operator === "&" && plain.operand.kind === "member"
    ? plain.operand.object
    : plain;
}

/** The variables whose values `node` stores, captures, or gives to a callee that is named as keeping or releasing them. */
const namesHandedOnIn = memoize((node: Statement): Set<string> => {
  const given: Expression[] = [];
  walk(node, (item, ancestors) => {
    if (item.kind === "call") {
      const name = calleeName(item.callee);
      // As the context in `unregister(device, on_done, context)` is.
      const hasCallback = item.args.some((argument) => /(_cb|callback|_done|handler|_fn)(_|$)/i.test(nameOf(argument)));
      if (suggestsKeeping(name) || suggestsRelease(name) || hasCallback) given.push(...item.args.map(wholeOf));
    } else if (item.kind === "assign" && item.target.kind !== "name") given.push(item.value);
    else if (item.kind === "name" && ancestors.some(({ kind }) => kind === "lambda")) given.push(item);
  });
  return new Set(given.map(nameOf));
});

/** A chain that compares one thing with constants, and hands an object on in each arm, names all the cases that occur. */
function handedOnByEveryCase(arms: If[]): string[] {
  if (arms.length < 2) return [];
  const subjects = new Set(
    arms.map(({ condition }) =>
      condition.kind === "binary" && condition.operator === "==" && condition.right.kind !== "call"
        ? spell(condition.left)
        : undefined,
    ),
  );
  if (subjects.size > 1 || subjects.has(undefined)) return [];
  const [first = [], ...others] = arms.map(({ then }) => namesHandedOnIn(then));
  return [...first].filter((name) => others.every((names) => names.has(name)));
}

/** The pointer, if the statement does nothing but release it. */
function onlyRelease(node: Statement): Expression | undefined {
  const [only, other] = node.kind === "block" ? node.statements : [node];
  const expression = only?.kind === "expression" && !other ? only.expression : undefined;
  if (expression?.kind === "delete") return withoutCasts(expression.operand);
  const pointer =
    expression?.kind === "call" && suggestsRelease(calleeName(expression.callee)) ? expression.args.at(-1) : undefined;
  return pointer && withoutCasts(pointer);
}

/** A release on failure says nothing about who owns the object after a success. */
function testsStatus(condition: Expression): boolean {
  let found = false;
  walk(
    condition,
    (node) => void (found ||= (node.kind === "name" || node.kind === "member") && suggestsStatus(node.name)),
  );
  return found;
}

/**
 * Code that is not followed may seem to have changed a field, or what a call says, between two tests of it. What was acquired because the
 * first test held, and is released if the second does, is not lost where the two disagree.
 */
export function noteRepeatedTest(state: State, { terminator }: Block, holds: boolean): void {
  if (terminator.kind !== "branch" || !terminator.source || !terminator.subjects.some(({ tests }) => tests > 1)) return;
  const { condition, source } = terminator;
  const field = loadsField(condition);
  if (!field && source.kind !== "call") return;
  const test = spell(source);
  const earlier = state.trail.fieldTests.find((known) => known.test === test && known.at < source.span.start);
  if (!earlier) return state.add("fieldTests", { test, holds, at: source.span.start });
  if (earlier.holds === holds || (field ? isAssignedAfter(state.frame.ir, field, earlier.at) : holds)) return;
  const { body } = state.frame.ir;
  // A call may well answer otherwise each time, as a parser's do, so it must be what decided on the acquisition.
  const isDecided = (made: Span): boolean =>
    made.start > earlier.at && (field !== undefined || isInArmOf(body, earlier.at, made));
  state.objects.forEach(({ obligation, acquisition }, value) => {
    if (obligation === "owed" && acquisition && isDecided(acquisition.source.span))
      waiveObligation(state, value, "retested");
  });
}

function isInArmOf(body: Statement, test: number, span: Span): boolean {
  let isInArm = false;
  walk(body, (node) => {
    isInArm ||=
      node.kind === "if" &&
      node.condition.span.start <= test &&
      test < node.condition.span.end &&
      contains(node.then.span, span);
  });
  return isInArm;
}

function loadsField(operand: Operand): string | undefined {
  if (operand.kind === "not") return loadsField(operand.operand);
  if (operand.kind === "binary") return operand.right.kind === "constant" ? loadsField(operand.left) : undefined;
  return operand.kind === "load" && operand.address.kind === "field" ? operand.address.name : undefined;
}

function isAssignedAfter(ir: FunctionIR, field: string, start: number): boolean {
  return instructionsOf(ir).some(
    (step) =>
      step.kind === "assign" && step.target.kind === "field" && step.target.name === field && step.span.start > start,
  );
}

/** With `if (status) goto out; ... out: if (status < 0) undo();`, the author knows that a failure is never positive. */
export function excusePositiveFailure(state: State, condition: Value): void {
  const { name, base: status, other } = condition;
  if (name !== "<" || other !== state.frame.values.zero || status?.kind !== "fresh") return;
  const { min, max } = state.rangeOf(status);
  if (min !== 1 || max !== Infinity) return;
  state.objects.forEach(({ obligation, jumps }, value) => {
    if (obligation === "owed" && jumps.every(isDefined)) waiveObligation(state, value, "positive-failure");
  });
}
