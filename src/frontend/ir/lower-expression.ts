import {
  categoryOf,
  INTEGER,
  isContainer,
  isObject,
  isSmartPointer,
  plainType,
  pointee,
  pointerTo,
  RAW_POINTER,
  STRING,
  TEXT,
  UNKNOWN,
  withoutReference,
  type Type,
} from "../sema/type.js";
import type { Assignment, Binary, Expression, Member, Name } from "../syntax/ast.js";
import { Intrinsic } from "../syntax/intrinsics.js";
import {
  DISTANCE,
  addressOf,
  OWNED_SLOT,
  SHARED_SLOT,
  UNKNOWN_VALUE,
  ZERO,
  type Operand,
  type Variable,
} from "./ir.js";
import { argumentOf, callOperator, lowerCall } from "./lower-call.js";
import { lowerConditional, lowerLogical } from "./lower-condition.js";
import { lowerLambda } from "./lower-function.js";
import { lowerList, lowerNew } from "./lower-object.js";
import { lowerSizeof, noteArray, noteSubscript } from "./lower-size.js";
import { lowerStatementExpression } from "./lower-statement.js";
import type { Lowered, Lowering } from "./lowering.js";

export const NOTHING = rvalue(UNKNOWN_VALUE, UNKNOWN);
const COMPARISONS = new Set(["==", "!=", "<", "<=", ">", ">="]);

export function rvalue(operand: Operand, type: Type): Lowered {
  return { type, operand, isAddress: false, isMoved: false, temporary: undefined };
}

export function lvalue(operand: Operand, type: Type, temporary?: Variable): Lowered {
  return { type: withoutReference(type), operand, isAddress: true, isMoved: false, temporary };
}

export function movedFrom({ type, operand, isAddress, temporary }: Lowered): Lowered {
  return { type, operand, isAddress, isMoved: true, temporary };
}

/** The value of a scalar, or the address of an object. */
export function valueOf(lowered: Lowered, source: Expression): Operand {
  return lowered.isAddress && !isObject(lowered.type)
    ? { kind: "load", address: lowered.operand, source }
    : lowered.operand;
}

/** Like `valueOf`, but a smart pointer gives the pointer that it holds. */
function scalarOf(lowered: Lowered, source: Expression): Operand {
  if (!isSmartPointer(lowered.type)) return valueOf(lowered, source);
  const name = categoryOf(lowered.type) === "unique" ? OWNED_SLOT : SHARED_SLOT;
  return { kind: "load", address: { kind: "field", base: lowered.operand, name }, source };
}

/** The value that a scalar of type `wanted` takes from an expression. A view takes the inside of a container. */
export function convert(lowering: Lowering, lowered: Lowered, wanted: Type, source: Expression): Operand {
  const value = valueOf(lowered, source);
  if (categoryOf(wanted) === "view" && isContainer(lowered.type)) return { kind: "inside", base: value, source };
  if (categoryOf(wanted) === "view" && categoryOf(lowered.type) === "record") {
    const result = addressOf(lowering.builder.temporary(withoutReference(wanted), source));
    lowering.builder.emit({ kind: "view", result, owner: argumentOf(lowered, source), source });
    return { kind: "load", address: result, source };
  }
  const isOpaque = isObject(lowered.type) && !lowered.type.isArray;
  // A class out of reach may take over the pointer that it is made from.
  if (
    isOpaque ||
    (categoryOf(wanted) === "unknown" &&
      lowering.isCpp &&
      ["pointer", "array", "view"].includes(categoryOf(lowered.type)))
  ) {
    lowering.builder.emit({ kind: "escape", value, contents: isOpaque, span: source.span });
    return UNKNOWN_VALUE;
  }
  return value;
}

/** `into` may take an object that the expression makes, as C++ elides the copy. */
export function lower(lowering: Lowering, node: Expression, into?: Lowered): Lowered {
  switch (node.kind) {
    case "number":
      return rvalue(node.value === undefined ? UNKNOWN_VALUE : { kind: "constant", value: node.value }, INTEGER);
    case "string":
      return rvalue({ kind: "literal", text: node.text }, TEXT);
    case "this":
      return lowering.receiver ?? NOTHING;
    case "name":
      return noteArray(lowering, lowerName(lowering, node), node);
    case "member":
      return noteArray(lowering, lowerMember(lowering, node), node);
    case "index":
      return lowerIndex(lowering, node);
    case "unary":
      return lowerUnary(lowering, node);
    case "update":
      return lowerUpdate(lowering, node);
    case "binary":
      return lowerBinary(lowering, node);
    case "assign":
      return lowerAssignment(lowering, node);
    case "conditional":
      return lowerConditional(lowering, node);
    case "cast":
      return lowerCast(lowering, node);
    case "call":
      return lowerCall(lowering, node, into, false);
    case "list":
      return lowerList(lowering, node, into);
    case "new":
      return lowerNew(lowering, node);
    case "delete":
      lowering.builder.emit({
        kind: "delete",
        pointer: argumentOf(lower(lowering, node.operand), node.operand),
        isArray: node.isArray,
        source: node,
      });
      return NOTHING;
    case "lambda":
      return lowerLambda(lowering, node, into);
    case "statements":
      return lowerStatementExpression(lowering, node);
    case "unknown":
      return NOTHING;
  }
}

export function lowerForEffect(lowering: Lowering, node: Expression): void {
  if (node.kind === "call") lowerCall(lowering, node, undefined, true);
  else lower(lowering, node);
}

/** A reference holds the address of what it names. */
function stored(address: Operand, type: Type, source: Expression, temporary?: Variable): Lowered {
  return lvalue(type.reference ? { kind: "load", address, source } : address, type, temporary);
}

function lowerName(lowering: Lowering, node: Name): Lowered {
  const { program, builder, receiver, context } = lowering;
  const { name, scope } = node;
  const local = scope.length === 0 ? lowering.names.get(name) : undefined;
  if (local && "outside" in local) return lvalue(local.outside, local.type);
  if (local) {
    local.variable.lastBlock = Math.max(local.variable.lastBlock, builder.index);
    local.variable.isFlag ||= lowering.conditionDepth > 0;
    return stored(addressOf(local.variable), local.variable.type, node);
  }
  if (name === Intrinsic.unknown) return NOTHING;
  if (name.startsWith(Intrinsic.size)) return rvalue(lowerSizeof(lowering, node), INTEGER);
  if (/^std(in|out|err)$/.test(name)) return rvalue({ kind: "global", name, isDeclared: false }, RAW_POINTER);
  // It is saved only after a failure, but tested to find out about one.
  if (name === "errno") return rvalue({ kind: "unknown", isPositive: lowering.conditionDepth === 0 }, INTEGER);
  const field =
    context.record && scope.length === 0
      ? program.types.field(program.types.typeOfClass(context.record), name)
      : undefined;
  if (field && receiver && !field.isStatic)
    return stored({ kind: "field", base: receiver.operand, name, record: field.record }, field.type, node);
  if (field) return lvalue({ kind: "global", name, isDeclared: true }, field.type);
  const global = program.globals.find(name, scope.at(-1), context.file);
  if (global.kind === "constant") return rvalue({ kind: "constant", value: global.value }, global.type);
  if (global.kind !== "variable")
    return rvalue({ kind: "symbol", name, isPositive: global.kind === "function" || global.isFailure }, global.type);
  const isInherited = !global.isDeclared && receiver && scope.length === 0;
  return lvalue(
    isInherited
      ? { kind: "field", base: receiver.operand, name }
      : { kind: "global", name, isDeclared: global.isDeclared },
    global.type,
  );
}

/** What `*` or `->` reaches. */
function dereference(lowering: Lowering, pointer: Lowered, source: Expression): Lowered {
  const category = categoryOf(pointer.type);
  if (category === "optional") return lvalue({ kind: "inside", base: pointer.operand, source }, pointee(pointer.type));
  if (isSmartPointer(pointer.type)) lowering.builder.emit({ kind: "read", value: pointer.operand, source });
  if (category !== "record") return lvalue(scalarOf(pointer, source), pointee(pointer.type));
  const inner = callOperator(lowering, "operator->", pointer, [], source, source);
  return lvalue(valueOf(inner, source), categoryOf(inner.type) === "pointer" ? pointee(inner.type) : UNKNOWN);
}

/** The object whose member is named. */
export function objectOf(lowering: Lowering, node: Member): Lowered {
  const object = lower(lowering, node.object);
  if (node.isArrow) return dereference(lowering, object, node.object);
  if (object.isAddress) return object;
  const address = addressOf(lowering.builder.temporary(object.type, node.object));
  lowering.assign(address, object.operand, node.span);
  return lvalue(address, object.type);
}

function lowerMember(lowering: Lowering, node: Member): Lowered {
  const object = objectOf(lowering, node);
  const { name } = node;
  const pairType = object.type.name === "pair" ? object.type.args[name === "first" ? 0 : 1] : undefined;
  const field = lowering.program.types.field(object.type, name);
  const isUnion = field?.type.pointers && field.record.isUnion;
  const type = pairType ?? field?.type ?? UNKNOWN;
  const address: Operand = {
    kind: "field",
    base: object.operand,
    name: isUnion ? "#union" : name,
    record: field?.record,
  };
  return stored(address, type, node, object.temporary);
}

function lowerIndex(lowering: Lowering, node: Extract<Expression, { kind: "index" }>): Lowered {
  const object = lower(lowering, node.object);
  const index = lower(lowering, node.index);
  if (isContainer(object.type) || categoryOf(object.type) === "record")
    return callOperator(lowering, "operator[]", object, [argumentOf(index, node.index)], node.object, node);
  const base = scalarOf(object, node.object);
  const position = valueOf(index, node.index);
  noteSubscript(lowering, node, object.type, base, position);
  if (position.kind !== "constant") return lvalue({ kind: "element", base, index: position }, pointee(object.type));
  return lvalue(
    position.value === 0 ? base : { kind: "field", base, name: `[${position.value}]` },
    pointee(object.type),
  );
}

function lowerUnary(lowering: Lowering, node: Extract<Expression, { kind: "unary" }>): Lowered {
  const operand = lower(lowering, node.operand);
  if (node.operator === "*") noteSubscript(lowering, node, operand.type, valueOf(operand, node.operand), ZERO);
  if (node.operator === "*") return dereference(lowering, operand, node.operand);
  // C++ has no address of a temporary, so the overload that was chosen is not the one that is meant.
  if (node.operator === "&" && operand.temporary && operand.operand.kind === "variable") return NOTHING;
  if (node.operator === "&" && operand.operand.kind === "variable") operand.operand.variable.isAddressTaken = true;
  if (node.operator === "&") return rvalue(operand.operand, pointerTo(operand.type));
  const value = testedValue(operand, node.operand);
  if (node.operator === "!") return rvalue({ kind: "not", operand: value }, INTEGER);
  return node.operator === "+"
    ? operand
    : rvalue({ kind: "binary", operator: node.operator, left: ZERO, right: value }, INTEGER);
}

/** The value that a condition sees. That of a class is whatever its operators say, the same each time. */
export function testedValue(lowered: Lowered, source: Expression): Operand {
  const isClass = isObject(lowered.type) && !isSmartPointer(lowered.type) && !lowered.type.isArray;

  return isClass
    ? { kind: "load", address: { kind: "field", base: lowered.operand, name: "#value" }, source }
    : scalarOf(lowered, source);
}

function isPointerLike(type: Type): boolean {
  return ["pointer", "array", "iterator"].includes(categoryOf(type));
}

function arithmetic(operator: string, left: Lowered, leftValue: Operand, right: Lowered, rightValue: Operand): Lowered {
  const decayed = (type: Type): Type => (type.isArray ? pointerTo(pointee(type)) : type);
  if ((operator === "+" || operator === "-") && isPointerLike(left.type) && !isPointerLike(right.type)) {
    const by: Operand = operator === "+" ? rightValue : { kind: "binary", operator, left: ZERO, right: rightValue };
    return rvalue({ kind: "offset", base: leftValue, by }, decayed(left.type));
  }
  if (operator === "+" && isPointerLike(right.type))
    return rvalue({ kind: "offset", base: rightValue, by: leftValue }, decayed(right.type));
  const isDistance = operator === "-" && isPointerLike(right.type);
  return rvalue(
    { kind: "binary", operator: isDistance ? DISTANCE : operator, left: leftValue, right: rightValue },
    left.type.name === "" ? UNKNOWN : INTEGER,
  );
}

function lowerUpdate(lowering: Lowering, node: Extract<Expression, { kind: "update" }>): Lowered {
  const target = lower(lowering, node.operand);
  if (!target.isAddress || isObject(target.type)) return target;
  const loaded = valueOf(target, node.operand);
  if (categoryOf(target.type) === "iterator")
    lowering.builder.emit({ kind: "read", value: loaded, source: node.operand });
  const before = node.isPrefix ? loaded : lowering.hold(loaded, target.type, node.operand);
  const one = rvalue({ kind: "constant", value: 1 }, INTEGER);
  lowering.assign(
    target.operand,
    arithmetic(node.operator.slice(1), target, before, one, one.operand).operand,
    node.span,
    node.operand,
  );
  return node.isPrefix ? target : rvalue(before, target.type);
}

function lowerBinary(lowering: Lowering, node: Binary): Lowered {
  const { operator } = node;
  if (operator === "&&" || operator === "||") return lowerLogical(lowering, node);
  if (operator === ",") {
    lowerForEffect(lowering, node.left);
    return lower(lowering, node.right);
  }
  const left = lower(lowering, node.left);
  // What follows an assertion is evaluated only when it fails.
  if (left.type.name === Intrinsic.assume) return left;
  const right = lower(lowering, node.right);
  const isString = categoryOf(left.type) === "string" || categoryOf(right.type) === "string";
  const isStream = (operator === "<<" || operator === ">>") && categoryOf(left.type) !== "scalar" && lowering.isCpp;
  if (isString || isStream) {
    readText(lowering, left, node.left);
    readText(lowering, right, node.right);
  }
  if (isStream && left.type.record && categoryOf(right.type) === "pointer" && right.type.record)
    lowering.builder.emit({ kind: "escape", value: valueOf(right, node.right), contents: false, span: node.span });
  if (isStream && operator === ">>" && right.isAddress)
    lowering.builder.emit({ kind: "escape", value: right.operand, contents: true, span: node.span });
  if (isStream) return rvalue(UNKNOWN_VALUE, plainType("stream", "unknown", { record: left.type.record }));
  if (isString && operator === "+") {
    const temporary = lowering.builder.temporary(STRING, node);
    return lvalue(addressOf(temporary), STRING, temporary);
  }
  const leftValue = testedValue(left, node.left);
  const rightValue = testedValue(right, node.right);
  if (COMPARISONS.has(operator))
    return rvalue({ kind: "binary", operator, left: leftValue, right: rightValue }, INTEGER);
  return arithmetic(operator, left, leftValue, right, rightValue);
}

/** Printing or joining reads strings, but of other pointers only the address. */
function readText(lowering: Lowering, lowered: Lowered, source: Expression): void {
  const { type } = lowered;
  const isText =
    categoryOf(type) === "string" || categoryOf(type) === "view" || (type.name === "char" && type.pointers === 1);
  const value = valueOf(lowered, source);
  lowering.builder.emit({ kind: "read", value: isText ? value : { kind: "not", operand: value }, source });
}

function lowerAssignment(lowering: Lowering, node: Assignment): Lowered {
  const value = lower(lowering, node.value);
  const target = lower(lowering, node.target);
  if (isObject(target.type)) {
    callOperator(lowering, `operator${node.operator}`, target, [argumentOf(value, node.value)], node.target, node);
    return target;
  }
  if (node.value.kind === "call" && target.operand.kind !== "variable") lowering.builder.markStored(node.value);
  // Where the type is out of reach in C, or behind `auto`, a pointer is most likely stored as it is.
  const wanted = target.type.name === "" && target.operand.kind === "variable" ? value.type : target.type;
  const next =
    node.operator === "="
      ? convert(lowering, value, wanted, node.value)
      : arithmetic(
          node.operator.slice(0, -1),
          target,
          valueOf(target, node.target),
          value,
          testedValue(value, node.value),
        ).operand;
  if (target.isAddress) lowering.assign(target.operand, next, node.span, node.target);
  return target;
}

function lowerCast(lowering: Lowering, node: Extract<Expression, { kind: "cast" }>): Lowered {
  const type = lowering.resolve(node.type);
  if (type.name === "void" && type.pointers === 0) {
    lowerForEffect(lowering, node.operand);
    return NOTHING;
  }
  const operand = lower(lowering, node.operand);
  if (type.reference && operand.isAddress)
    return type.reference === "&&" ? movedFrom(lvalue(operand.operand, type)) : lvalue(operand.operand, type);
  if (isObject(type) && isObject(operand.type)) return operand;
  if (isObject(type)) {
    lowering.builder.emit({ kind: "escape", value: valueOf(operand, node.operand), contents: false, span: node.span });
    return NOTHING;
  }
  const kept = categoryOf(type) === "unknown" && !isObject(operand.type) ? operand.type : type;
  return rvalue(convert(lowering, operand, kept, node.operand), kept);
}
