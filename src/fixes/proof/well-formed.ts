/** What a compiler would refuse and the parser lets pass. A fix may add none of these. */
import { groupBy } from "../../base/core/collections.js";
import type { Definition } from "../../frontend/index/definition.js";
import type { Expression, Statement } from "../../frontend/syntax/ast.js";
import { spell, type SyntaxNode } from "../../frontend/syntax/walk.js";
import type { Code, Local } from "../reading/code.js";
import { missingArms } from "../reading/conditional-code.js";
import { findAll, isWritten, parentOf, type Found, type Of } from "../reading/tree.js";
import { mixesDeclarations } from "../writing/declare.js";
import { misfitsIn } from "./well-typed.js";

const PLAIN_TYPE = /^(int|char|long|short|unsigned|signed|float|double|bool|\w+_t)$/;
const MIXED_DECLARATION = "a declaration follows a statement";

/**
 * An objection that the function drew before shows only that Tenure cannot see all that a compiler does. Those to a
 * name or a type then hold for each use alike; those to the order of statements are counted.
 */
export function isAsWellFormed(news: Code[], olds: Code[]): boolean {
  const known = olds.flatMap(objectionsTo);
  const unseen = new Set(olds.flatMap((code) => [...unknownNames(code), ...misfitsIn(code)]));
  const mayMix = known.includes(MIXED_DECLARATION) || olds.some(({ file }) => mixesDeclarations(file));
  const isOld = (objection: string): boolean =>
    (objection === MIXED_DECLARATION && mayMix) ||
    (known.includes(objection) && known.splice(known.indexOf(objection), 1).length > 0);
  return news.every(
    (code) =>
      objectionsTo(code).every(isOld) && [...unknownNames(code), ...misfitsIn(code)].every((one) => unseen.has(one)),
  );
}

/** Two macros may open and close a block, so only the tree tells what lies inside it. */
function isVisible({ declarator, scope }: Local, { node, ancestors }: Found): boolean {
  return declarator.span.start <= node.span.start && ancestors.includes(scope);
}

/** One line for each objection, without positions, so that those of two versions can be compared. */
function objectionsTo(code: Code): string[] {
  const { root, locals, definition, isCpp } = code;
  const isOutOfScope = (use: Found<Of<"name">>): boolean => {
    const [only, ...others] = code.namesakes(use.node.name);
    if (!only || code.parameter(use.node.name)) return false;
    if (others.length > 0) return ![only, ...others].some((local) => isVisible(local, use));
    return !isVisible(only, use) || missingArms(definition, only.declarator.span, use.node.span).length > 0;
  };
  const redeclared = [...groupBy(locals, ({ scope }) => scope).values()].flatMap((inScope) =>
    [...groupBy(inScope, ({ declarator }) => declarator.name).values()].flatMap((namesakes) => namesakes.slice(1)),
  );
  const skipped = jumpsIn(root).flatMap(({ from, to }) =>
    locals.filter((one) => isVisible(one, to) && !isVisible(one, from) && isInitialized(one, isCpp)),
  );
  return [
    ...findAll(root, "name").flatMap((use) => (isOutOfScope(use) ? [`${use.node.name} is out of scope`] : [])),
    ...redeclared.map(({ declarator }) => `${declarator.name} is declared twice`),
    ...findAll(root, "assign").flatMap(({ node }) =>
      isReadOnly(code, node.target) ? [`${spell(node.target)} is constant`] : [],
    ),
    ...skipped.map(({ declarator }) => `a jump skips the initialisation of ${declarator.name}`),
    ...findAll(root, "goto").flatMap(({ node }) =>
      findAll(root, "label").some((one) => one.node.label === node.label) ? [] : [`${node.label} is no label`],
    ),
    ...findAll(root, "block").flatMap(({ node }) => misplaced(node.statements, isCpp)),
  ];
}

/** The variables that nothing in sight declares. Constants and functions mostly come from a library's header. */
function unknownNames(code: Code): string[] {
  const isDeclared = ({ name, span, scope }: Of<"name">): boolean =>
    /^([A-Z]|errno$|__)/.test(name) ||
    scope.length > 0 ||
    code.namesakes(name).length > 0 ||
    (code.parameter(name) ?? code.fieldNamed(name, span) ?? code.program.index.globals(name)[0]) !== undefined;
  return findAll(code.root, "name").flatMap((use) => {
    const parent = parentOf(use);
    return (parent?.kind === "call" && parent.callee === use.node) || isDeclared(use.node) ? [] : [use.node.name];
  });
}

/** The syntax tree knows only whether the innermost type is `const`, so that of a pointer is read from the text. */
function isConstantPointer({ text }: Definition, name: string): boolean {
  return new RegExp(`\\*\\s*const\\s+${name}\\b|\\bconst\\s+auto\\s+${name}\\b`).test(text);
}

function isReadOnly(code: Code, target: Expression): boolean {
  if (target.kind !== "name" && target.kind !== "member") return false;
  const isOwnField = target.kind === "name" ? code.fieldNamed(target.name, target.span) : target.object.kind === "this";
  const holder = target.kind === "member" && !isOwnField ? code.typeOf(target.object) : undefined;
  const record = isOwnField ? code.program.types.contextOf(code.definition).record : holder?.record;
  const [field] = record?.named(target.name) ?? [];
  const isInConstant = isOwnField ? code.syntax.signature.specifiers.has("const") : holder?.isConst === true;
  const type = code.typeOf(target);
  return (
    isConstantPointer(field ?? code.definition, target.name) ||
    (isInConstant && !/\bmutable\b/.test(field?.text ?? "")) ||
    (type !== undefined && (type.isArray || (type.isConst && type.pointers === 0)))
  );
}

function isInitialized({ declarator: { initializer, args, type }, isStatic }: Local, isCpp: boolean): boolean {
  const mayHaveConstructor = isCpp && type.pointers === 0 && !PLAIN_TYPE.test(type.name);
  return (
    !isStatic && (initializer !== undefined || args !== undefined || mayHaveConstructor || (type.isArray && !isCpp))
  );
}

function jumpsIn(body: SyntaxNode): { from: Found; to: Found }[] {
  const labels = findAll(body, "label");
  const switches = findAll(body, "switch");
  return findAll(body, "goto", "case").flatMap((found) => {
    const { node, ancestors } = found;
    const [from, to] =
      node.kind === "goto"
        ? [found, labels.find((label) => label.node.label === node.label)]
        : [switches.findLast((one) => ancestors.includes(one.node)), found];
    return from && to ? [{ from: { ...from, ancestors: [...from.ancestors, from.node] }, to }] : [];
  });
}

function misplaced(statements: Statement[], isCpp: boolean): string[] {
  return statements.flatMap((statement, at) => {
    const next = statements[at + 1];
    const isLabel = statement.kind === "label" || statement.kind === "case";
    if (isLabel && (!next || (!isCpp && next.kind === "declaration"))) return ["a label has no statement"];
    return !isCpp && next?.kind === "declaration" && statement.kind !== "declaration" && isWritten(next)
      ? [MIXED_DECLARATION]
      : [];
  });
}
