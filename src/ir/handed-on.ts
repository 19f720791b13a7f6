import { suggestsKeeping, suggestsRelease } from "../sema/naming.js";
import type { Expression, Statement } from "../syntax/ast.js";
import { calleeName, walk, withoutCasts } from "../syntax/walk.js";
import type { Variable } from "./ir.js";
import type { Lowering } from "./lowering.js";

export function variableNamed(lowering: Lowering, expression: Expression): Variable | undefined {
  const plain = withoutCasts(expression);
  const local = plain.kind === "name" ? lowering.names.get(plain.name) : undefined;
  return local && "variable" in local ? local.variable : undefined;
}

/** `&p->link` stands for `p`. */
function wholeOf(expression: Expression): Expression {
  const plain = withoutCasts(expression);
  return plain.kind === "unary" && plain.operator === "&" && plain.operand.kind === "member"
    ? plain.operand.object
    : plain;
}

/** The variables whose values `node` stores, captures, or gives to a callee that is named as keeping or releasing them. */
export function handedOnIn(lowering: Lowering, node: Statement): Set<Variable> {
  const variables = new Set<Variable>();
  const add = (expression: Expression): void => {
    const variable = variableNamed(lowering, expression);
    if (variable) variables.add(variable);
  };
  walk(node, (item, ancestors) => {
    if (item.kind === "call") {
      const name = calleeName(item.callee);
      if (suggestsKeeping(name) || suggestsRelease(name)) item.args.map(wholeOf).forEach(add);
    } else if (item.kind === "assign" && item.target.kind !== "name") add(item.value);
    else if (item.kind === "name" && ancestors.some(({ kind }) => kind === "lambda")) add(item);
  });
  return variables;
}
