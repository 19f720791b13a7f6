import { countScanned } from "../../base/core/scanning.js";
import type { Declarator, Expression, Statement } from "./ast.js";

export type SyntaxNode = Expression | Statement;

function declaratorParts({ initializer, args }: Declarator): (SyntaxNode | undefined)[] {
  return [initializer, ...(args ?? [])];
}

function slots(node: SyntaxNode): (SyntaxNode | undefined)[] {
  switch (node.kind) {
    case "member":
      return [node.object];
    case "call":
      return [node.callee, ...node.args];
    case "assign":
      return [node.target, node.value];
    case "binary":
      return [node.left, node.right];
    case "conditional":
      return [node.condition, node.whenTrue, node.whenFalse];
    case "new":
      return [...node.placement, ...node.args];
    case "list":
      return node.items;
    case "lambda":
      return [...node.captures.map(({ initializer }) => initializer), node.body];
    case "index":
      return [node.object, node.index];
    case "unary":
    case "update":
    case "cast":
    case "delete":
      return [node.operand];
    case "statements":
      return [node.body];
    case "declaration":
      return node.declarators.flatMap(declaratorParts);
    case "block":
      return node.statements;
    case "if":
      return [...node.setup, node.condition, node.then, node.otherwise];
    case "loop":
      return [node.initializer, ...node.setup, node.condition, node.body, node.step];
    case "range-for":
      return [node.range, node.body];
    case "switch":
      return [...node.setup, node.value, node.body];
    case "try":
      return [node.body, ...node.handlers.map(({ body }) => body)];
    case "expression":
      return [node.expression];
    case "return":
    case "throw":
    case "case":
      return [node.value];
    default:
      return [];
  }
}

/** Visits `root` and everything in it, parents first. Returning false from `visit` skips a node's children. */
export function walk(
  root: SyntaxNode,
  visit: (node: SyntaxNode, ancestors: readonly SyntaxNode[]) => boolean | void,
): void {
  const ancestors: SyntaxNode[] = [];
  const descend = (node: SyntaxNode | undefined): void => {
    if (!node) return;
    countScanned(1);
    if (visit(node, ancestors) === false) return;
    ancestors.push(node);
    slots(node).forEach(descend);
    ancestors.pop();
  };
  descend(root);
}

export function withoutCasts(expression: Expression): Expression {
  return expression.kind === "cast" ? withoutCasts(expression.operand) : expression;
}

/** The name that a call is made by, without its receiver or scope. */
export function calleeName(callee: Expression): string {
  return callee.kind === "name" || callee.kind === "member" ? callee.name : "";
}

/** An expression in one canonical spelling, without casts: equal spellings mean the same code however it was laid out. */
export function spell(expression: Expression): string {
  switch (expression.kind) {
    case "name":
      return expression.scope.length === 0 ? expression.name : `${expression.scope.join("::")}::${expression.name}`;
    case "number":
      return String(expression.value ?? "?");
    case "string":
      return expression.text;
    case "this":
      return "this";
    case "member": {
      const object = withoutCasts(expression.object);
      return `${object.kind === "unary" ? `(${spell(object)})` : nested(object)}${expression.isArrow ? "->" : "."}${expression.name}`;
    }
    case "index":
      return `${nested(expression.object)}[${spell(expression.index)}]`;
    case "call":
      return `${nested(expression.callee)}(${expression.args.map(spell).join(", ")})`;
    case "unary":
    case "update":
      return expression.operator + nested(expression.operand);
    case "binary":
      return `${nested(expression.left)} ${expression.operator} ${nested(expression.right)}`;
    case "assign":
      return `${spell(expression.target)} ${expression.operator} ${spell(expression.value)}`;
    case "cast":
      return spell(expression.operand);
    case "new":
      return `new ${expression.type.name}${expression.isArray ? "[]" : ""}`;
    case "delete":
      return `delete${expression.isArray ? "[]" : ""} ${nested(expression.operand)}`;
    default:
      return "...";
  }
}

function nested(inner: Expression): string {
  const { kind } = withoutCasts(inner);
  return kind === "binary" || kind === "conditional" || kind === "assign" ? `(${spell(inner)})` : spell(inner);
}
