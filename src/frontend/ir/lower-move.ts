/** Records each `std::move` of a local that a move leaves empty, and the reads that are not ordered against it. */
import { query } from "../../queries/query.js";
import { unknownCallee } from "../sema/callees.js";
import type { ClassInfo } from "../sema/class-info.js";
import type { Program } from "../sema/program.js";
import { METHOD_ROLES } from "../sema/standard-types.js";
import { categoryOf, isContainer, isSmartPointer, type Type } from "../sema/type.js";
import type { Call, Expression, Member } from "../syntax/ast.js";
import { walk, type SyntaxNode } from "../syntax/walk.js";
import { capturesByReference, outerNamesOf } from "./captures.js";
import { UNKNOWN_VALUE, type Variable } from "./ir.js";
import { argumentOf, receiverOf } from "./lower-call.js";
import { lower, lvalue, movedFrom } from "./lower-expression.js";
import type { Lowered, Lowering } from "./lowering.js";

const MAX_MEMBER_DEPTH = 3;
/** What a class out of reach is called, if it owns something. Times, ids and enums are moved by copying. */
const OWNER_NAME = /(string|ptr|vector|map|set|list|buffer|function|future|promise)(_type)?$/i;

/** Whether a move takes something out of an object of this type, rather than copying it. */
export function isEmptiedByMove(program: Program, type: Type, depth = MAX_MEMBER_DEPTH): boolean {
  const category = categoryOf(type);
  if (type.isConst || type.reference) return false;
  if (category === "unknown") return OWNER_NAME.test(type.name);
  if (category === "record")
    return type.record !== undefined && depth > 0 && movesMembers(program, type.record, depth - 1);
  return isContainer(type) || isSmartPointer(type) || category === "function";
}

const movesMembers = query("moves members", (program: Program, record: ClassInfo, depth: number): boolean => {
  const { frontEnd, types } = program;
  const special = record
    .methods(record.name)
    .map((constructor) => frontEnd.signature(constructor))
    .filter(({ parameters }) => parameters.length === 1 && parameters[0]?.type.name === record.name);
  const mover = special.find(({ parameters }) => parameters[0]?.type.reference === "&&");
  if (mover && !mover.specifiers.has("default")) return true;
  // A copy constructor or a destructor keeps the compiler from writing one that moves.
  if (!mover && (special.length > 0 || record.methods(`~${record.name}`).length > 0)) return false;
  const own = types.typeOfClass(record);
  return record.fields.some(({ name }) => {
    const field = types.field(own, name);
    return field !== undefined && !field.isStatic && isEmptiedByMove(program, field.type, depth);
  });
});

export function lowerMove(lowering: Lowering, node: Call, operand: Expression): Lowered {
  const value = lower(lowering, operand);
  if (isEmptiedByMove(lowering.program, value.type)) recordMove(lowering, node, operand);
  return movedFrom(value);
}

/** `pointer.release()` empties a smart pointer as a move does, whichever class it is of. */
export function recordRelease(lowering: Lowering, node: Call, { name, object, isArrow }: Member, type: Type): void {
  const isPointer =
    categoryOf(type) === "unique" || (type.args.length > 0 && (type.record?.methods("operator->").length ?? 0) > 0);
  if (isPointer && !isArrow && node.args.length === 0 && /^(release|leak)(_?(nonnull|ptr|ref))?$/i.test(name))
    recordMove(lowering, node, object);
}

function recordMove(lowering: Lowering, node: Call, operand: Expression): void {
  const local = operand.kind === "name" ? lowering.names.get(operand.name) : undefined;
  if (!local || !("variable" in local) || local.variable.type.reference === "&") return;
  const { variable } = local;
  const reads = lowering.openArguments.map(({ nodes, current }) => ({
    isDirect: current === node,
    read: nodes.map((other) => (other === current ? undefined : readIn(other, variable))).find((read) => read),
  }));
  const readWhere = (isDirect: boolean): Expression | undefined =>
    reads.find((one) => one.isDirect === isDirect && one.read)?.read;
  lowering.moves.set(node, { variable, sibling: readWhere(true), outer: readWhere(false) });
}

/** A value that is not followed takes what is moved into it. */
export function moveAway(lowering: Lowering, value: Lowered, source: Expression): void {
  if (!value.isMoved || !lowering.moves.has(source)) return;
  const receiver = receiverOf(lvalue(UNKNOWN_VALUE, value.type), source);
  const parts = { callee: unknownCallee(value.type.name), receiver, args: [argumentOf(value, source)], source };
  lowering.builder.call({ ...parts, form: "construct", isIgnored: true }, undefined);
}

/** The part of an argument that reads what a move would take from `variable`. */
function readIn(argument: Expression, { name, type }: Variable): Expression | undefined {
  let found: Expression | undefined;
  const isRead = (node: Expression, parent: SyntaxNode | undefined, outer: SyntaxNode | undefined): boolean => {
    if (parent?.kind === "unary") return parent.operator === "*";
    if (parent?.kind !== "member")
      return (
        parent === undefined ||
        parent.kind === "index" ||
        parent.kind === "binary" ||
        (parent.kind === "call" && parent.callee !== node)
      );
    const isCalled = outer?.kind === "call" && outer.callee === parent;
    // A record's numbers survive a move, and its accessors mostly give those.
    return (
      parent.isArrow ||
      (isCalled && (categoryOf(type) !== "record" || METHOD_ROLES.has(parent.name) || parent.name === "get"))
    );
  };
  const visit = (root: Expression): void =>
    walk(root, (node, ancestors) => {
      if (node.kind === "name" && node.name === name && isRead(node, ancestors.at(-1), ancestors.at(-2)))
        found ??= node;
      if (node.kind !== "lambda") return node.kind !== "statements";
      for (const { initializer } of node.captures) if (initializer) visit(initializer);
      if (outerNamesOf(node).has(name) && !capturesByReference(node, name))
        found ??= { kind: "name", name, scope: [], typeArguments: [], span: node.span };
      return false;
    });
  visit(argument);
  return found;
}
