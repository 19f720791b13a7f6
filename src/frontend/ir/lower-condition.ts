import { categoryOf, INTEGER, isObject, pointee, pointerTo, type Type } from "../sema/type.js";
import type { Binary, Conditional, Expression } from "../syntax/ast.js";
import { spell, withoutCasts } from "../syntax/walk.js";
import { addressOf, variablesBetween, type Block, type Operand, type Terminator } from "./ir.js";
import { lower, lvalue, NOTHING, rvalue, testedValue, valueOf } from "./lower-expression.js";
import type { Lowered, Lowering } from "./lowering.js";

/** The spellings of the things that a simple condition tests. */
function subjectsOf(node: Expression): string[] {
  const plain = withoutCasts(node);
  if (plain.kind === "binary") return subjectsOf(plain.left).concat(subjectsOf(plain.right));
  if (plain.kind === "unary" && plain.operator === "!") return subjectsOf(plain.operand);
  return plain.kind === "name" || plain.kind === "member" || plain.kind === "call" || plain.kind === "unary"
    ? [spell(plain)]
    : [];
}

/** Branches on `node`, ending its temporaries first. The caller places the two blocks. */
export function lowerCondition(
  lowering: Lowering,
  node: Expression,
  whenTrue: Block,
  whenFalse: Block,
  next: Block,
): void {
  const { builder } = lowering;
  const plain = node.kind === "cast" && node.type.pointers === 0 ? node.operand : node;
  if (plain !== node) return lowerCondition(lowering, plain, whenTrue, whenFalse, next);
  if (node.kind === "unary" && node.operator === "!")
    return lowerCondition(lowering, node.operand, whenFalse, whenTrue, next);
  if (node.kind === "binary" && (node.operator === "&&" || node.operator === "||")) {
    const second = builder.newBlock();
    if (node.operator === "&&") lowerCondition(lowering, node.left, second, whenFalse, second);
    else lowerCondition(lowering, node.left, whenTrue, second, second);
    return lowerCondition(lowering, node.right, whenTrue, whenFalse, next);
  }
  const outer = builder.scope;
  lowering.conditionDepth++;
  const tested = lower(lowering, node);
  // A status that converts to `bool` is true for success.
  const condition: Operand =
    categoryOf(tested.type) === "status" ? { kind: "not", operand: valueOf(tested, node) } : testedValue(tested, node);
  lowering.conditionDepth--;
  const subjects = subjectsOf(node).map((spelling) => builder.subject(spelling));
  const variables = variablesBetween(builder.scope, outer);
  builder.scope = outer;
  const branchTo = (whenTrue: Block, whenFalse: Block): Terminator => ({
    kind: "branch",
    condition,
    whenTrue,
    whenFalse,
    subjects,
    span: node.span,
    source: node,
  });
  if (variables.length === 0) return builder.finish(branchTo(whenTrue, whenFalse), next);
  const [yes, no] = [builder.newBlock(), builder.newBlock()];
  builder.finish(branchTo(yes, no), yes);
  builder.emit({ kind: "end", variables, departure: "statement", span: node.span });
  builder.finish({ kind: "jump", target: whenTrue }, no);
  builder.emit({ kind: "end", variables, departure: "statement", span: node.span });
  builder.finish({ kind: "jump", target: whenFalse }, next);
}

export function lowerLogical(lowering: Lowering, node: Binary): Lowered {
  const { builder } = lowering;
  const address = addressOf(builder.temporary(INTEGER, node));
  const [yes, no, after] = [builder.newBlock(), builder.newBlock(), builder.newBlock()];
  lowerCondition(lowering, node, yes, no, yes);
  lowering.assign(address, { kind: "constant", value: 1 }, node.span);
  builder.finish({ kind: "jump", target: after }, no);
  lowering.assign(address, { kind: "constant", value: 0 }, node.span);
  builder.fallInto(after);
  return rvalue({ kind: "load", address, source: node }, INTEGER);
}

export function lowerConditional(lowering: Lowering, node: Conditional): Lowered {
  const { builder } = lowering;
  const temporary = builder.temporary(INTEGER, node);
  const address = addressOf(temporary);
  const loaded: Operand = { kind: "load", address, source: node };
  const [yes, no, after] = [builder.newBlock(), builder.newBlock(), builder.newBlock()];
  const arm = (source: Expression): Lowered => {
    const lowered = lower(lowering, source);
    const value = valueOf(lowered, source);
    if (isClass(lowered.type)) builder.emit({ kind: "escape", value, contents: true, span: source.span });
    else lowering.assign(address, value, source.span);
    return lowered;
  };
  let first: Lowered;
  if (node.whenTrue) {
    lowerCondition(lowering, node.condition, yes, no, yes);
    first = arm(node.whenTrue);
    builder.finish({ kind: "jump", target: after }, no);
  } else {
    first = arm(node.condition);
    builder.finish(
      { kind: "branch", condition: loaded, whenTrue: after, whenFalse: no, subjects: [], span: node.span },
      no,
    );
  }
  const second = arm(node.whenFalse);
  builder.fallInto(after);
  const objectType = [first.type, second.type].find(isClass);
  // Unless both arms name a string that exists already, the result is a new one.
  const isNew = ({ temporary, operand }: Lowered): boolean => temporary !== undefined || operand.kind === "literal";
  const isText = ({ type, operand }: Lowered): boolean => categoryOf(type) === "string" || operand.kind === "literal";
  if (objectType && [first, second].every(isText) && [first, second].some(isNew)) {
    temporary.type = objectType;
    return lvalue(address, objectType, temporary);
  }
  if (objectType) return lvalue(NOTHING.operand, objectType);
  const type = categoryOf(first.type) === "scalar" ? second.type : first.type;
  return rvalue(loaded, type.isArray ? pointerTo(pointee(type)) : type);
}

function isClass(type: Type): boolean {
  return isObject(type) && !type.isArray;
}
