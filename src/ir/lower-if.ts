import { suggestsRelease, suggestsStatus } from "../sema/naming.js";
import type { Expression, If, Statement } from "../syntax/ast.js";
import { calleeName, spell, walk, withoutCasts } from "../syntax/walk.js";
import { handedOnIn, variableNamed } from "./handed-on.js";
import { addressOf, type Instruction, type Operand, type Variable } from "./ir.js";
import { lowerCondition } from "./lower-condition.js";
import { inScope, lowerBody, lowerStatement } from "./lower-statement.js";
import type { Lowering } from "./lowering.js";

export function lowerIf(lowering: Lowering, node: If, earlier: If[] = []): void {
  const { builder } = lowering;
  const [yes, no] = [builder.newBlock(), builder.newBlock()];
  for (const statement of node.setup) lowerStatement(lowering, statement);
  lowerCondition(lowering, node.condition, yes, no, yes);
  lowerBranch(lowering, node.then);
  const { otherwise } = node;
  const arms = [...earlier, node];
  const implied = otherwise ? [] : impliedElse(lowering, node, arms);
  if (!otherwise && implied.length === 0) return builder.fallInto(no);
  const after = builder.newBlock();
  builder.finish({ kind: "jump", target: after }, no);
  if (otherwise?.kind === "if") inScope(lowering, otherwise.span, () => lowerIf(lowering, otherwise, arms));
  else if (otherwise) lowerBranch(lowering, otherwise);
  for (const instruction of implied) builder.emit(instruction);
  builder.fallInto(after);
}

function lowerBranch(lowering: Lowering, node: Statement): void {
  lowerBody(lowering, node);
  let last: Statement | undefined = node;
  while (last?.kind === "block") last = last.statements.findLast(({ kind }) => kind !== "empty");
  const call = last?.kind === "expression" ? lowering.builder.latestCall(withoutCasts(last.expression)) : undefined;
  if (call) call.endsBranch = node.span;
}

/** What the absence of an `else` says about ownership. */
function impliedElse(lowering: Lowering, { condition, then, span }: If, arms: If[]): Instruction[] {
  const valueOf = (variable: Variable): Operand => ({ kind: "load", address: addressOf(variable), source: condition });
  const instructions = handedOnByEveryCase(lowering, arms).map((variable): Instruction => ({
    kind: "escape",
    value: valueOf(variable),
    contents: false,
    span,
  }));
  const released = onlyRelease(then);
  const isAddress = released?.kind === "unary" && released.operator === "&";
  const variable = released && variableNamed(lowering, isAddress ? released.operand : released);
  if (variable && !testsStatus(condition))
    instructions.push({ kind: "doubt", value: isAddress ? addressOf(variable) : valueOf(variable), span });
  return instructions;
}

/** A chain that compares one thing with constants, and hands an object on in each arm, names all the cases that occur. */
function handedOnByEveryCase(lowering: Lowering, arms: If[]): Variable[] {
  if (arms.length < 2) return [];
  const subjects = new Set(
    arms.map(({ condition }) =>
      condition.kind === "binary" && condition.operator === "==" && condition.right.kind !== "call"
        ? spell(condition.left)
        : undefined,
    ),
  );
  if (subjects.size > 1 || subjects.has(undefined)) return [];
  const [first = [], ...others] = arms.map(({ then }) => [...handedOnIn(lowering, then)]);
  return first.filter((variable) => others.every((variables) => variables.includes(variable)));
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
