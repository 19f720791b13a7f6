/** Questions about a piece of syntax that several fixes ask. */
import { suggestsEnding, suggestsRelease } from "../../analysis/facts.js";
import { textOf, type Span } from "../../base/core/source.js";
import type { Expression, Statement } from "../../frontend/syntax/ast.js";
import { calleeName, spell, walk, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";

export type Of<Kind extends SyntaxNode["kind"]> = Extract<SyntaxNode, { kind: Kind }>;

export interface Found<Node extends SyntaxNode = SyntaxNode> {
  node: Node;
  /** Outermost first. */
  ancestors: SyntaxNode[];
}

const JUMPS = ["return", "throw", "goto", "break", "continue"] as const;
const STATEMENTS = new Set<string>([
  ...JUMPS,
  ...[
    "declaration",
    "block",
    "if",
    "loop",
    "range-for",
    "switch",
    "try",
    "expression",
    "label",
    "case",
    "alias",
    "empty",
  ],
]);

export function isStatement(node: SyntaxNode): node is Statement {
  return STATEMENTS.has(node.kind);
}

export function isJump(node: SyntaxNode | undefined): boolean {
  return JUMPS.some((kind) => kind === node?.kind);
}

export function isLoop(node: SyntaxNode): node is Of<"loop" | "range-for"> {
  const runsOnce =
    node.kind === "loop" && node.form === "do" && node.condition?.kind === "number" && !node.condition.value;
  return (node.kind === "loop" && !runsOnce) || node.kind === "range-for";
}

/** Whether the author wrote it, rather than a macro. */
export function isWritten({ span }: { span: Span }): boolean {
  return span.macro === undefined;
}

export function findAll<Kind extends SyntaxNode["kind"]>(
  roots: SyntaxNode | SyntaxNode[],
  ...kinds: Kind[]
): Found<Of<Kind>>[] {
  const found: Found<Of<Kind>>[] = [];
  for (const root of [roots].flat())
    walk(root, (node, ancestors) => {
      if ((kinds as string[]).includes(node.kind)) found.push({ node: node as Of<Kind>, ancestors: [...ancestors] });
    });
  return found;
}

export function hasJump(roots: SyntaxNode | SyntaxNode[]): boolean {
  return findAll(roots, ...JUMPS).length > 0;
}

/** Each mention of a variable, or of a path from one such as `a->b`. */
export function usesOf(roots: SyntaxNode | SyntaxNode[], spelling: string): Found<Expression>[] {
  return findAll(roots, "name", "member", "index", "unary").filter(({ node }) => spell(node) === spelling);
}

/** Those mentions that need the value, which the target of a plain assignment does not. */
export function readsOf(roots: SyntaxNode | SyntaxNode[], spelling: string): Found<Expression>[] {
  return usesOf(roots, spelling).filter((use) => {
    const parent = parentOf(use);
    return !(parent?.kind === "assign" && parent.operator === "=" && isChanged(use));
  });
}

/** Whether a step surely gives a new value to `spelling`, or to the variable that it starts from. */
export function overwrites(step: SyntaxNode, spelling: string): boolean {
  const isMeant = (target: string): boolean => spelling === target || spelling.startsWith(`${target}->`);
  if (step.kind === "declaration") return step.declarators.some(({ name }) => isMeant(name));
  return findAll(step, "assign").some(
    ({ node, ancestors }) =>
      node.operator === "=" &&
      isMeant(spell(node.target)) &&
      usesOf(node.value, spelling).length === 0 &&
      isAlwaysEvaluated([...ancestors, node], step),
  );
}

/** What a call or a `delete` is given, a receiver first. */
export function inputsOf(node: Of<"call" | "delete">): Expression[] {
  if (node.kind === "delete") return [node.operand];
  return node.callee.kind === "member" ? [node.callee.object, ...node.args] : node.args;
}

/** Literals, and names that are written the way constants are. */
export function isConstant(value: Expression): boolean {
  return findAll(value, "name", "call", "this", "new", "unknown").every(
    ({ node }) => node.kind === "name" && /^([A-Z][A-Z\d_]+$|k[A-Z]|__tenure_size_)/.test(node.name),
  );
}

export function namesIn(roots: SyntaxNode | SyntaxNode[]): string[] {
  return findAll(roots, "name").map(({ node }) => node.name);
}

/** The `a` of `a->b[i]` or `&a.b`. */
export function rootName(expression: Expression): string | undefined {
  const plain = withoutCasts(expression);
  if (plain.kind === "member" || plain.kind === "index") return rootName(plain.object);
  return plain.kind === "unary" ? rootName(plain.operand) : plain.kind === "name" ? plain.name : undefined;
}

export function parentOf({ ancestors }: Found): SyntaxNode | undefined {
  return ancestors.findLast(({ kind }) => kind !== "cast");
}

/** Whether this mention is assigned, stepped, or has its address taken. */
export function isChanged(use: Found): boolean {
  const parent = parentOf(use);
  if (parent?.kind === "assign") return withoutCasts(parent.target) === use.node;
  return parent?.kind === "update" || (parent?.kind === "unary" && parent.operator === "&");
}

/** Whether this mention is only tested for being null. */
export function isTested(use: Found): boolean {
  const parent = parentOf(use);
  if (parent?.kind === "unary") return parent.operator === "!";
  if (parent?.kind === "binary") return ["==", "!=", "&&", "||"].includes(parent.operator);
  return (
    (parent?.kind === "if" || parent?.kind === "conditional" || parent?.kind === "loop") &&
    parent.condition === use.node
  );
}

export function statementsOf(body: Statement): Statement[] {
  return body.kind === "block" ? body.statements : [body];
}

/** The function that a release calls, or `delete`. */
export function releaserName(node: Of<"call" | "delete">): string {
  return node.kind === "call" ? calleeName(node.callee) : "delete";
}

/** Whether it is named like a release. */
export function isReleaseCall(node: Of<"call" | "delete">): boolean {
  return [node.span.macro ?? "", releaserName(node)].some((name) => suggestsRelease(name) || suggestsEnding(name));
}

/** Whether the code calls something, and nothing but releases. */
export function isCleanup(roots: SyntaxNode | SyntaxNode[]): boolean {
  const calls = findAll(roots, "call", "delete");
  return calls.length > 0 && calls.every(({ node }) => isReleaseCall(node));
}

/** An expression's text, which may be a macro's name but never a piece of its replacement. */
export function sourceOf(expression: Expression): string {
  return isWritten(expression) ? textOf(expression.span) : spell(expression);
}

/** Whether the last node of `path` is evaluated exactly once, and first thing, each time `statement` runs. */
export function isAlwaysEvaluated(path: SyntaxNode[], statement: SyntaxNode): boolean {
  return path.slice(path.indexOf(statement)).every((node, at, nodes) => {
    const child = nodes[at + 1];
    if (!child) return true;
    if (node.kind === "binary") return node.left === child || !["&&", "||", ","].includes(node.operator);
    if (node.kind === "if") return (node.setup[0] ?? node.condition) === child;
    if (node.kind === "conditional") return node.condition === child;
    if (node.kind === "loop") return node.initializer === child;
    return node.kind !== "lambda" && node.kind !== "statements" && node.kind !== "block";
  });
}
