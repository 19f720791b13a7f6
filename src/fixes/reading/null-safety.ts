import type { Expression } from "../../frontend/syntax/ast.js";
import { spell, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";
import type { Code } from "./code.js";
import { isPure } from "./effects.js";
import { inputsOf, statementsOf, usesOf, type Of } from "./tree.js";

/** Whether a release is seen to do nothing at all when `pointer` is null. */
export function acceptsNull(code: Code, release: SyntaxNode, pointer: string, depth = 0): boolean {
  if (release.kind === "delete") return spell(release.operand) === pointer;
  if (release.kind !== "call") return false;
  const { callee } = code.callAt(release) ?? {};
  const position = release.args.findIndex((argument) => spell(argument) === pointer);
  if (position < 0 || usesOf(inputsOf(release), pointer).length > 1) return false;
  if (callee?.model) return callee.model.releases?.acceptsNull === true;
  const bodies = code.bodiesOf(callee, depth);
  return bodies?.every((body) => ignoresNull(body, body.syntax.signature.parameters[position]?.name, depth)) ?? false;
}

function ignoresNull(code: Code, pointer = "", depth: number): boolean {
  for (const statement of code.root.statements) {
    const test = statement.kind === "if" && !statement.otherwise ? statement : undefined;
    const exit = test && statementsOf(test.then)[0];
    if (test && truthIfNull(test.condition, pointer) === true) return exit?.kind === "return";
    const isIdle = test
      ? truthIfNull(test.condition, pointer) === false
      : statement.kind === "expression" && acceptsNull(code, withoutCasts(statement.expression), pointer, depth + 1);
    if (!isIdle && (usesOf(statement, pointer).length > 0 || !isPure(code, statement))) return false;
  }
  return true;
}

/** The value of a condition when `pointer` is null, if that settles it. */
export function truthIfNull(condition: Expression, pointer: string): boolean | undefined {
  const node = withoutCasts(condition);
  if (spell(node) === pointer) return false;
  if (node.kind === "unary" && node.operator === "!") {
    const inner = truthIfNull(node.operand, pointer);
    return inner === undefined ? undefined : !inner;
  }
  if (node.kind !== "binary") return undefined;
  if (isComparedWithNull(node, pointer)) return node.operator === "==";
  const left = truthIfNull(node.left, pointer);
  return node.operator === (left ? "||" : "&&") ? left : undefined;
}

function isComparedWithNull({ operator, left, right }: Of<"binary">, pointer: string): boolean {
  const sides = [left, right].map(spell);
  return ["==", "!="].includes(operator) && sides.includes(pointer) && sides.includes("0");
}
