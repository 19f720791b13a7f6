/** What a compiler would refuse and the parser lets pass. A fix may add none of these. */

import { groupBy } from "../../core/collections.js";
import type { Pass } from "../../engine/analyze.js";
import type { Definition } from "../../index/definition.js";
import type { Declarator, Expression, Statement, TypeName } from "../../syntax/ast.js";
import { spell, type SyntaxNode } from "../../syntax/walk.js";
import { missingArms } from "../reading/conditional-code.js";
import { findAll, isWritten, type Found } from "../reading/tree.js";

interface Declared {
  declarator: Declarator;
  scope: SyntaxNode;
  isStatic: boolean;
}

const PLAIN_TYPE = /^(int|char|long|short|unsigned|signed|float|double|bool|\w+_t)$/;

/** One line for each objection, without positions, so that those of two versions can be compared. */
export function objectionsTo(pass: Pass): string[] {
  const { syntax, run } = pass;
  const { body, signature } = syntax;
  const declared = findAll(body, "declaration", "range-for").flatMap(({ node, ancestors }): Declared[] =>
    node.kind === "range-for"
      ? [{ declarator: node.element, scope: node, isStatic: false }]
      : node.declarators.map((declarator) => ({
          declarator,
          scope: ancestors.at(-1) ?? body,
          isStatic: node.isStatic,
        })),
  );
  const byName = groupBy(declared, ({ declarator }) => declarator.name);
  const named = (name: string): Declared[] => byName.get(name) ?? [];
  // Two macros may open and close a block, so only the tree tells what lies inside it.
  const isVisible = ({ declarator, scope }: Declared, { node, ancestors }: Found): boolean =>
    declarator.span.start <= node.span.start && ancestors.includes(scope);
  const isCompiledFor = (namesakes: Declared[], { node }: Found): boolean =>
    namesakes.length > 1 ||
    namesakes.every(({ declarator }) => missingArms(run.ir.definition, declarator.span, node.span).length === 0);

  const outOfScope = findAll(body, "name").filter((use) => {
    const { node } = use;
    const namesakes = named(node.name);
    const isParameter = signature.parameters.some(({ name }) => name === node.name);
    return (
      namesakes.length > 0 &&
      !isParameter &&
      !(namesakes.some((namesake) => isVisible(namesake, use)) && isCompiledFor(namesakes, use))
    );
  });
  const redeclared = [...byName.values()].flatMap((namesakes) =>
    [...groupBy(namesakes, ({ scope }) => scope).values()].flatMap((inScope) => inScope.slice(1)),
  );
  const misread = findAll(body, "member").flatMap((use) => {
    const { node } = use;
    const { object } = node;
    const type =
      object.kind === "name" ? named(object.name).findLast((one) => isVisible(one, use))?.declarator.type : undefined;
    return type && type.pointers > 0 && !node.isArrow ? [`a pointer has no member ${node.name}`] : [];
  });
  const skipped = jumpsIn(body).flatMap(({ from, to }) =>
    declared.filter((one) => isVisible(one, to) && !isVisible(one, from) && isInitialized(one, run.ir.isCpp)),
  );
  const isConstant = constancyIn(pass, named);
  return [
    ...outOfScope.map(({ node }) => `${node.name} is out of scope`),
    ...redeclared.map(({ declarator }) => `${declarator.name} is declared twice`),
    ...misread,
    ...findAll(body, "assign").flatMap(({ node }) =>
      isConstant(node.target) ? [`${spell(node.target)} is constant`] : [],
    ),
    ...skipped.map(({ declarator }) => `a jump skips the initialisation of ${declarator.name}`),
    ...findAll(body, "block").flatMap(({ node }) => misplaced(node.statements, run.ir.isCpp)),
  ];
}

/** The syntax tree knows only whether the innermost type is `const`, so that of a pointer is read from the text. */
function constantPointersIn({ text }: Definition): string[] {
  return [...text.matchAll(/\*\s*const\s+(\w+)/g)].map(([, name = ""]) => name);
}

/** Tells whether the target of an assignment is constant. */
function constancyIn(
  { syntax: { signature }, run }: Pass,
  named: (name: string) => Declared[],
): (target: Expression) => boolean {
  const { definition } = run.ir;
  const { record } = run.program.types.contextOf(definition);
  const ownPointers = constantPointersIn(definition);
  const typeOf = (name: string): TypeName | undefined =>
    (named(name)[0]?.declarator ?? signature.parameters.find((one) => one.name === name))?.type;
  return (target) => {
    if (target.kind !== "name" && target.kind !== "member") return false;
    const object = target.kind === "member" ? spell(target.object) : typeOf(target.name) ? undefined : "this";
    const [field] = (object === "this" ? record?.named(target.name) : undefined) ?? [];
    const { isConst, pointers, isArray } = typeOf(object ?? target.name) ?? {};
    return (
      (field ? constantPointersIn(field) : ownPointers).includes(target.name) ||
      (field !== undefined && signature.specifiers.has("const") && !/\bmutable\b/.test(field.text)) ||
      (isConst === true && (object !== undefined || (pointers === 0 && !isArray)))
    );
  };
}

function isInitialized({ declarator: { initializer, args, type }, isStatic }: Declared, isCpp: boolean): boolean {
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

/** No objection in a file that already needs C99. */
export const MIXED_DECLARATION = "a declaration follows a statement";
