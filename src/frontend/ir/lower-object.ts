/** Lowers the making of objects: initializers, constructor calls, braced lists and `new`. */
import { textOf } from "../../base/core/source.js";
import { unknownCallee } from "../sema/callees.js";
import { categoryOf, isObject, pointerTo, RAW_POINTER, UNKNOWN, type Type } from "../sema/type.js";
import type { Expression, List, New } from "../syntax/ast.js";
import { addressOf, UNKNOWN_VALUE, ZERO, type Argument, type Operand } from "./ir.js";
import { argumentOf, lowerArguments, receiverOf, shapeOf } from "./lower-call.js";
import { convert, lower, lvalue, NOTHING, rvalue, valueOf } from "./lower-expression.js";
import { moveAway } from "./lower-move.js";
import type { Lowered, Lowering } from "./lowering.js";

/** How far up a constructor that the compiler writes is followed to those of its bases. */
const MAX_IMPLICIT_BASES = 3;

export function construct(lowering: Lowering, target: Lowered, args: Argument[], source: Expression, depth = 0): void {
  const { type } = target;
  const { builder, program } = lowering;
  const name = type.record?.name ?? type.name;
  if (args.length === 0 && (type.isArray || !lowering.isCpp)) return;
  const written = categoryOf(type) === "record" ? program.callees.special(type, shapeOf(name, args)) : undefined;
  // A copy takes the implicit constructor, rather than one that happens to have a single parameter.
  const isCopy = args.length === 1 && args[0]?.type.pointers === 0 && args[0].type.record === type.record;
  const wanted = written && isCopy ? program.callees.parameterType(written, 0) : undefined;
  const isOther =
    wanted !== undefined && (wanted.pointers > 0 || (wanted.base !== "unknown" && wanted.record !== type.record));
  const callee = written && !isOther ? written : unknownCallee(name);
  const bases =
    type.record && !callee.declaration && args.length === 0 && depth < MAX_IMPLICIT_BASES
      ? program.types.directBases(type.record)
      : [];
  for (const base of bases) if (base.record) construct(lowering, lvalue(target.operand, base), [], source, depth + 1);
  builder.call(
    { form: "construct", callee, receiver: receiverOf(target, source), args, isIgnored: true, source },
    undefined,
  );
}

export function isBraced({ span }: Pick<Expression, "span">): boolean {
  return span.macro !== undefined || textOf(span).endsWith("}");
}

function isAggregate({ record, isArray }: Type): boolean {
  return isArray || (record !== undefined && record.methods(record.name).length === 0);
}

/** Initializes `target` from `= value`, or from a braced list. */
export function initialize(lowering: Lowering, target: Lowered, node: Expression, name?: Expression): void {
  if (node.kind === "list" && !node.type) return initializeFromList(lowering, target, node, name);
  initializeFrom(lowering, target, lower(lowering, node, isObject(target.type) ? target : undefined), node, name);
}

export function initializeFrom(
  lowering: Lowering,
  target: Lowered,
  value: Lowered,
  node: Expression,
  name?: Expression,
): void {
  if (value === target) return;
  if (isObject(target.type)) construct(lowering, target, [argumentOf(value, node)], node);
  else {
    lowering.assign(target.operand, convert(lowering, value, target.type, node), node.span, name);
    if (categoryOf(target.type) === "unknown" && target.type.name === value.type.name) moveAway(lowering, value, node);
  }
}

/** Initializes `target` from `(args)`. */
export function initializeFromArguments(
  lowering: Lowering,
  target: Lowered,
  nodes: Expression[],
  source: Expression,
  name?: Expression,
): void {
  const [first] = nodes;
  const category = categoryOf(target.type);
  if (first && nodes.length === 1 && category !== "status") return initialize(lowering, target, first, name);
  if (isObject(target.type))
    return construct(lowering, target, lowerArguments(lowering, nodes, isBraced(source)), source);
  let value: Operand = nodes.length === 0 && category !== "unknown" ? ZERO : UNKNOWN_VALUE;
  for (const node of nodes) {
    const lowered = lower(lowering, node);
    if (category === "view" && node === first) value = convert(lowering, lowered, target.type, node);
    else if (category === "status")
      value =
        nodes.length === 1 && categoryOf(lowered.type) === "status"
          ? valueOf(lowered, node)
          : { kind: "unknown", isPositive: nodes.length > 1 };
    else lowering.builder.emit({ kind: "escape", value: valueOf(lowered, node), contents: false, span: node.span });
  }
  lowering.assign(target.operand, value, source.span, name);
}

function initializeFromList(lowering: Lowering, target: Lowered, list: List, name?: Expression): void {
  const { type } = target;
  if (!isAggregate(type) || !isObject(type)) {
    const isElements = ["vector", "deque", "nodes"].includes(categoryOf(type));
    return isElements
      ? construct(lowering, target, lowerArguments(lowering, list.items, true), list)
      : initializeFromArguments(lowering, target, list.items, list, name);
  }
  const fields = type.isArray || lowering.program.types.isDerived(type) ? [] : (type.record?.fields ?? []);
  let position = 0;
  list.items.forEach((item, index) => {
    const field = list.designators[index] ?? fields[position]?.name;
    position = fields.findIndex((candidate) => candidate.name === field) + 1 || fields.length;
    const fieldType =
      field === undefined || type.isArray || type.record?.isUnion
        ? undefined
        : lowering.program.types.field(type, field)?.type;
    if (field !== undefined && fieldType && !fieldType.reference)
      initialize(lowering, lvalue({ kind: "field", base: target.operand, name: field }, fieldType), item);
    else
      lowering.builder.emit({
        kind: "escape",
        value: valueOf(lower(lowering, item), item),
        contents: false,
        span: item.span,
      });
  });
}

function targetFor(lowering: Lowering, type: Type, source: Expression, into: Lowered | undefined): Lowered {
  if (into && isObject(type) && into.type.name === type.name && categoryOf(into.type) === categoryOf(type)) return into;
  const temporary = lowering.builder.temporary(type, source);
  return lvalue(addressOf(temporary), type, temporary);
}

function resultOf(target: Lowered, source: Expression): Lowered {
  return isObject(target.type) ? target : rvalue(valueOf(target, source), target.type);
}

/** `T(args)`. */
export function lowerConstruction(
  lowering: Lowering,
  type: Type,
  args: Expression[],
  source: Expression,
  into: Lowered | undefined,
): Lowered {
  const target = targetFor(lowering, type, source, into);
  initializeFromArguments(lowering, target, args, source);
  return resultOf(target, source);
}

export function lowerList(lowering: Lowering, node: List, into: Lowered | undefined): Lowered {
  const type = node.type ? lowering.resolve(node.type) : UNKNOWN;
  // A compound literal in C lives as long as its block.
  if (node.type && lowering.isCpp) {
    const target = targetFor(lowering, type, node, into);
    initializeFromList(lowering, target, node);
    return resultOf(target, node);
  }
  for (const item of node.items) {
    const value = lower(lowering, item);
    if (value.isMoved && lowering.moves.has(item)) moveAway(lowering, value, item);
    else lowering.builder.emit({ kind: "escape", value: valueOf(value, item), contents: false, span: item.span });
  }
  return NOTHING;
}

export function lowerNew(lowering: Lowering, node: New): Lowered {
  const { builder } = lowering;
  const type = lowering.resolve(node.type);
  const [place] = lowerArguments(lowering, node.placement);
  const args = lowerArguments(lowering, node.args, isBraced(node));
  const result = addressOf(builder.temporary(RAW_POINTER, node));
  const pointer: Operand = { kind: "load", address: result, source: node };
  if (place) {
    // Placement `new` builds in the memory that it is given, or asks an arena.
    const isMemory = ["pointer", "array"].includes(categoryOf(place.type)) && !place.type.record;
    if (!isMemory) builder.emit({ kind: "escape", value: place.value, contents: false, span: node.span });
    lowering.assign(result, isMemory ? place.value : { kind: "unknown", isPositive: true }, node.span);
  } else if (lowering.program.types.declaring(type, "operatornew"))
    lowering.assign(result, { kind: "unknown", isPositive: true }, node.span);
  else builder.emit({ kind: "new", result, type, isArray: node.isArray, source: node });
  if (node.isArray && !place && args[0])
    lowering.layout.arrays.set(pointer, { length: args[0].value, type: { ...type, isArray: true }, source: node });
  if (!node.isArray && (isObject(type) || args.length > 0)) construct(lowering, lvalue(pointer, type), args, node);
  return rvalue(pointer, pointerTo(type));
}
