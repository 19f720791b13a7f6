/** What the shape of a counted loop says of its end, which no path of two turns reaches. */
import type { Expression, Statement } from "../../frontend/syntax/ast.js";
import { spell, walk, withoutCasts } from "../../frontend/syntax/walk.js";

/** A term plus a number. A plain number has the term "". */
interface Sum {
  term: string;
  plus: number;
}

/** How far from its limit a counter is on the last turn, by the operator of the loop's condition. */
const LAST_STEP: Record<string, number> = { "<": -1, "<=": 0, ">=": 0, ">": 1 };

function sumOf(expression: Expression): Sum {
  const plain = withoutCasts(expression);
  if (plain.kind === "number" && plain.value !== undefined) return { term: "", plus: plain.value };
  if (plain.kind === "update") return { term: spell(plain.operand), plus: 0 };
  if (plain.kind === "binary" && (plain.operator === "+" || plain.operator === "-")) {
    const [left, right] = [sumOf(plain.left), sumOf(plain.right)];
    if (right.term === "") return { ...left, plus: left.plus + (plain.operator === "+" ? right.plus : -right.plus) };
  }
  return { term: spell(plain), plus: 0 };
}

/** Whether `if (i == count)` after `for (i = 0; i < count; i++)` asks if the loop ran to its end. */
export function isAskedIfEnded(loop: Statement, body: Statement): boolean {
  if (loop.kind !== "loop" || loop.step?.kind !== "update") return false;
  const { condition, initializer } = loop;
  if (condition?.kind !== "binary" || condition.operator !== "<" || !startsAtZero(initializer)) return false;
  if (changes(loop.body, [condition.left, condition.right].map(spell))) return false;
  const sides = (test: typeof condition): string => [spell(test.left), spell(test.right)].sort().join();
  let isAsked = false;
  walk(body, (node) => {
    isAsked ||=
      node.kind === "binary" &&
      /^[=!]=$/.test(node.operator) &&
      node.span.start >= loop.span.end &&
      sides(node) === sides(condition);
    return node.span.end > loop.span.end || node.span.macro !== undefined;
  });
  return isAsked;
}

function startsAtZero(initializer: Statement | undefined): boolean {
  const start = initializer?.kind === "expression" ? initializer.expression : undefined;
  return start?.kind === "assign" && spell(start.value) === "0";
}

function changes(body: Statement, names: string[]): boolean {
  let isChanged = false;
  walk(body, (node) => {
    const target = node.kind === "assign" ? node.target : node.kind === "update" ? node.operand : undefined;
    isChanged ||= target !== undefined && names.includes(spell(target));
  });
  return isChanged;
}

/** The arms of the `if` statements in a loop that are taken on its last turn, as in `if (i == count - 1) free(p)`. */
export function armsOfLastTurn(loop: Statement): Statement[] {
  const condition = loop.kind === "loop" ? loop.condition : undefined;
  const step = condition?.kind === "binary" ? LAST_STEP[condition.operator] : undefined;
  if (condition?.kind !== "binary" || step === undefined) return [];
  const [counter, limit] = [sumOf(condition.left), sumOf(condition.right)];
  const isLast = (own: Sum, other: Sum): boolean =>
    own.term === counter.term &&
    other.term === limit.term &&
    other.plus - own.plus === limit.plus - counter.plus + step;
  const arms: Statement[] = [];
  walk(loop, (node) => {
    if (node.kind !== "if" || node.condition.kind !== "binary") return;
    const { operator, left, right } = node.condition;
    const arm = /^[=<>]=$/.test(operator) ? node.then : /^(!=|[<>])$/.test(operator) ? node.otherwise : undefined;
    if (arm && (isLast(sumOf(left), sumOf(right)) || isLast(sumOf(right), sumOf(left)))) arms.push(arm);
  });
  return arms;
}
