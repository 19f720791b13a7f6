/** What the shape of the author's code says about ownership, on the paths that the author did not write down. */
import { isDefined } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { Instruction, LoopInfo, Scope, Variable } from "../../frontend/ir/ir.js";
import type { Expression, If, Statement } from "../../frontend/syntax/ast.js";
import { calleeName, spell, walk, withoutCasts } from "../../frontend/syntax/walk.js";
import { suggestsKeeping, suggestsRelease, suggestsStatus } from "../contracts/naming.js";
import { waive } from "../domain/heap.js";
import { amended, isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";

type NoElse = Extract<Instruction, { kind: "no-else" }>;

/** An author who hands an object on inside a loop knows that the loop runs. */
export function skipLoop(state: State, { syntax, scope }: LoopInfo): void {
  if (!state.objects.some(isOwed)) return;
  for (const variable of [...namesHandedOnIn(syntax)].map((name) => variableNamed(scope, name)).filter(isDefined)) {
    const value = state.peek(state.frame.addressOf(variable));
    if (isOwed(state.objects.get(value))) waive(state, value, "handed-on");
  }
}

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
      if (suggestsKeeping(name) || suggestsRelease(name)) given.push(...item.args.map(wholeOf));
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
