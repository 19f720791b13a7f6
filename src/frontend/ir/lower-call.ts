import { textOf } from "../../base/core/source.js";
import { unknownCallee, type Callee, type CallShape } from "../sema/callees.js";
import { standardMethodType } from "../sema/standard-types.js";
import { categoryOf, INTEGER, isObject, plainType, pointee, STRING, UNKNOWN, type Type } from "../sema/type.js";
import type { Call, Expression, Member, Name } from "../syntax/ast.js";
import { typeNamed } from "../syntax/declarations.js";
import { Intrinsic } from "../syntax/intrinsics.js";
import { calleeName, spell, walk } from "../syntax/walk.js";
import type { CallParts } from "./builder.js";
import { asGeneratedAccessor } from "./generated-accessors.js";
import { addressOf, ZERO, type Argument } from "./ir.js";
import { lowerCondition } from "./lower-condition.js";
import { lower, lvalue, NOTHING, objectOf, rvalue, valueOf } from "./lower-expression.js";
import { lowerBind } from "./lower-function.js";
import { lowerMove, recordRelease } from "./lower-move.js";
import { construct, lowerConstruction } from "./lower-object.js";
import { lowerViewMethod, readsConvertedText } from "./lower-view.js";
import type { Lowered, Lowering } from "./lowering.js";
import { tableMethod, withRowAt } from "./row-at-call.js";

const IS_OK = /^(ok|IsOK|isOk|is_ok)$/;
const MAKERS = new Map<string, Type>([
  ["make_unique", plainType("unique_ptr", "unique")],
  ["make_shared", plainType("shared_ptr", "shared")],
  ["to_string", STRING],
  ["to_wstring", STRING],
]);

export function argumentOf(lowered: Lowered, source: Expression): Argument {
  const isMoved = lowered.isMoved || lowered.temporary !== undefined;
  return {
    value: valueOf(lowered, source),
    address: lowered.isAddress ? lowered.operand : undefined,
    type: lowered.type,
    isMoved,
    source,
  };
}

/** The items of a braced list are `isOrdered`. */
export function lowerArguments(lowering: Lowering, nodes: Expression[], isOrdered = false): Argument[] {
  const depth = lowering.conditionDepth;
  lowering.conditionDepth = 0;
  const args = nodes.map((current) => {
    lowering.openArguments.push({ nodes: isOrdered ? [] : nodes, current });
    const argument = argumentOf(lower(lowering, current), current);
    lowering.openArguments.pop();
    return argument;
  });
  lowering.conditionDepth = depth;
  return args;
}

export function shapeOf(name: string, args: Argument[], typeArguments: Type[] = []): CallShape {
  // A copy of a constant, as `text.substr(1)` is, has its type here, and is no constant.
  const isCopy = ({ value, isMoved }: Argument): boolean =>
    isMoved || (value.kind === "variable" && value.variable.role === "temporary");
  const argumentTypes = args.map((one) =>
    one.type.isConst && isCopy(one) ? { ...one.type, isConst: false } : one.type,
  );
  return { name, argumentTypes, typeArguments };
}

export function receiverOf(object: Lowered, source: Expression): Argument {
  return { value: object.operand, address: object.operand, type: object.type, isMoved: false, source };
}

function emitCall(lowering: Lowering, parts: CallParts, into?: Lowered): Lowered {
  const { builder } = lowering;
  const { returns } = parts.callee;
  const makesObject = isObject(returns) && !returns.reference;
  const isElided =
    makesObject &&
    into !== undefined &&
    categoryOf(into.type) === categoryOf(returns) &&
    into.type.record === returns.record;
  const temporary =
    isElided || (returns.name === "void" && returns.pointers === 0)
      ? undefined
      : builder.temporary(returns, parts.source);
  const result = isElided ? into.operand : temporary && addressOf(temporary);
  builder.call({ ...parts, callee: withRowAt(parts.callee, parts.args) }, result);
  if (isElided) return into;
  if (!result) return NOTHING;
  if (makesObject) return lvalue(result, returns, temporary);
  const value = { kind: "load", address: result, source: parts.source } as const;
  return returns.reference ? lvalue(value, returns) : rvalue(value, returns);
}

function methodParts(lowering: Lowering, shape: CallShape, object: Lowered): Pick<CallParts, "form" | "callee"> {
  const { type } = object;
  if (
    !isObject(type) ||
    (categoryOf(type) === "record" && (type.record || !/^(pair|array|\w*stream)$/.test(type.name)))
  )
    return { form: "function", callee: lowering.program.callees.method(type, shape) };
  return { form: "standard", callee: unknownCallee(shape.name, standardMethodType(type, shape.name)) };
}

/** Calls an overloaded operator of `object`. */
export function callOperator(
  lowering: Lowering,
  name: string,
  object: Lowered,
  args: Argument[],
  objectSource: Expression,
  source: Expression,
): Lowered {
  const { form, callee } = methodParts(lowering, shapeOf(name, args), object);
  return emitCall(lowering, {
    form,
    callee,
    receiver: receiverOf(object, objectSource),
    args,
    isIgnored: false,
    source,
  });
}

export function lowerCall(lowering: Lowering, node: Call, into: Lowered | undefined, isIgnored: boolean): Lowered {
  const first = node.args[0];
  if (first?.kind === "call" && calleeName(first.callee) === Intrinsic.launch)
    return lowerLaunch(lowering, node, first);
  const callee = (node.callee.kind === "name" && lowering.aliases.get(node.callee.name)) || node.callee;
  if (callee.kind === "member") return lowerMethodCall(lowering, node, callee, into, isIgnored);
  if (callee.kind === "name" && !lowering.names.has(callee.name))
    return lowerNamedCall(lowering, node, callee, into, isIgnored);
  const target = lower(lowering, callee);
  const args = lowerArguments(lowering, node.args);
  if (target.type.record && categoryOf(target.type) === "record")
    return callOperator(lowering, "operator()", target, args, callee, node);
  lowering.builder.emit({ kind: "read", value: valueOf(target, callee), source: callee });
  return emitCall(lowering, {
    form: "function",
    callee: unknownCallee(callee.kind === "name" ? callee.name : ""),
    target: categoryOf(target.type) === "function" ? target.operand : undefined,
    receiver: undefined,
    args,
    isIgnored,
    source: node,
  });
}

/** A kernel cannot release what the host gives it. */
function lowerLaunch(lowering: Lowering, node: Call, configuration: Call): Lowered {
  const name = calleeName(node.callee);
  lowerArguments(lowering, configuration.args);
  const args = lowerArguments(lowering, node.args.slice(1));
  const callee = Object.assign(unknownCallee(name), { model: { name } });
  return emitCall(lowering, { form: "function", callee, receiver: undefined, args, isIgnored: true, source: node });
}

function lowerMethodCall(
  lowering: Lowering,
  node: Call,
  member: Member,
  into: Lowered | undefined,
  isIgnored: boolean,
): Lowered {
  const { name } = member;
  if (readsConvertedText(member)) lowering.textOwners.add(member.object);
  const object = objectOf(lowering, member);
  recordRelease(lowering, node, member, object.type);
  const category = categoryOf(object.type);
  const args = lowerArguments(lowering, node.args);
  if (IS_OK.test(name) && category === "unknown" && holdsResult(lowering, member)) return askStatus(object, member);
  if (IS_OK.test(name) && (category === "status" || category === "unknown"))
    return rvalue({ kind: "binary", operator: "==", left: valueOf(object, member.object), right: ZERO }, INTEGER);
  if (category === "status") return lowerStatusQuery(lowering, object, node, member);
  if (category === "view") return lowerViewMethod(lowering, object, node, member, args);
  const inTable = tableMethod(lowering.program, member, args);
  if (inTable)
    return emitCall(lowering, { ...inTable, form: "function", receiver: undefined, isIgnored, source: node });
  const isField = !lowering.isCpp || lowering.program.types.field(object.type, name) !== undefined;
  if (isField) {
    lowering.builder.emit({ kind: "read", value: { kind: "field", base: object.operand, name }, source: member });
    return emitCall(lowering, {
      form: "function",
      callee: unknownCallee(name),
      receiver: undefined,
      args,
      isIgnored,
      source: node,
    });
  }
  const { form, callee: declared } = methodParts(
    lowering,
    shapeOf(
      name,
      args,
      member.typeArguments.map((type) => lowering.resolve(type)),
    ),
    object,
  );
  const callee = asGeneratedAccessor(lowering, declared, object.type, node);
  if (!callee.declaration && lowering.textOwners.has(node)) callee.returns = STRING;
  const hasReceiver = form === "standard" || (callee.isMethod && !callee.model);
  if (callee.model && member.isArrow)
    lowering.builder.emit({ kind: "read", value: object.operand, source: member.object });
  if (callee.model?.keepsReceiver)
    lowering.builder.emit({ kind: "escape", value: object.operand, contents: false, span: node.span });
  return emitCall(
    lowering,
    {
      form,
      callee,
      receiver: hasReceiver ? receiverOf(object, member.object) : undefined,
      args,
      isIgnored,
      source: node,
    },
    into,
  );
}

/** `IsNotFound()` and its kin hold only for a failure, and give the same answer each time. */
function lowerStatusQuery(lowering: Lowering, object: Lowered, node: Call, member: Member): Lowered {
  const { returns } = lowering.program.callees.method(object.type, shapeOf(member.name, []));
  if (categoryOf(returns) === "string" && !returns.reference) {
    const text = lowering.builder.temporary(STRING, node);
    return lvalue(addressOf(text), STRING, text);
  }
  return /^[Ii]s[A-Z_]/.test(member.name) ? askStatus(object, member) : NOTHING;
}

/** What is dereferenced is a `StatusOr` or its like, and so not zero when it is `ok()`. */
function holdsResult({ body }: Lowering, { object, isArrow }: Member): boolean {
  if (isArrow) return false;
  const holder = spell(object);
  let isFound = false;
  walk(body, (node) => {
    const inner =
      node.kind === "member" && node.isArrow
        ? node.object
        : node.kind === "unary" && node.operator === "*" && node.operand;
    if (inner)
      isFound ||=
        spell(inner.kind === "call" && calleeName(inner.callee) === "move" ? (inner.args[0] ?? inner) : inner) ===
        holder;
  });
  return isFound;
}

function askStatus(object: Lowered, member: Member): Lowered {
  return rvalue(
    {
      kind: "binary",
      operator: "&",
      left: valueOf(object, member.object),
      right: { kind: "symbol", name: member.name, isPositive: true },
    },
    INTEGER,
  );
}

function lowerNamedCall(
  lowering: Lowering,
  node: Call,
  name: Name,
  into: Lowered | undefined,
  isIgnored: boolean,
): Lowered {
  const { program, context, receiver } = lowering;
  const special = lowerIntrinsic(lowering, node, name) ?? lowerStandardFunction(lowering, node, name);
  if (special) return special;
  const typeArguments = name.typeArguments.map((type) => lowering.resolve(type));
  const asType =
    lowering.isCpp || node.args.length === 1
      ? lowering.resolve(typeNamed(name.name, { scope: name.scope, args: name.typeArguments }))
      : UNKNOWN;
  const isType = lowering.isCpp
    ? categoryOf(asType) !== "unknown" &&
      (asType.base !== "scalar" || asType.name !== name.name || name.name.endsWith("_t"))
    : asType.name !== name.name || /^(u?int\w+|s?size)_t$/.test(name.name);
  if (isType && asType.name !== "" && !program.callees.hidesType(name, context))
    return lowerConstruction(lowering, asType, node.args, node, into);
  const args = lowerArguments(lowering, node.args);
  if (name.name === "WrapUnique" && name.scope.at(-1) === "absl" && args[0]) return wrapUnique(lowering, node, args[0]);
  const made = name.scope.length <= 1 ? MAKERS.get(name.name) : undefined;
  const named: Callee = made
    ? unknownCallee(name.name, plainType(made.name, made.base, { args: typeArguments.slice(0, 1) }))
    : program.callees.named(name, shapeOf(name.name, args, typeArguments), context);
  const hasUnseenMethods =
    name.scope.length === 0 &&
    !textOf(name.span).startsWith("::") &&
    (context.record
      ? program.types.bases(context.record).some(({ record }) => !record)
      : lowering.definition.qualifier !== "");
  const found = hasUnseenMethods && isCommonMethodName(named, args) ? unknownCallee(name.name) : named;
  const status = statusFactory(name, found);
  if (status) {
    // A status copies its message.
    for (const { value, type, source } of args)
      if (type.name === "char" || categoryOf(type) === "view") lowering.builder.emit({ kind: "read", value, source });
    return status;
  }
  // An unknown name in a method may be an inherited method, which gets the object too.
  const mayBeInherited =
    !found.declaration && !found.model && !made && context.record !== undefined && hasUnseenMethods;
  const self =
    receiver && (found.isMethod || mayBeInherited)
      ? receiverOf(lvalue(receiver.operand, pointee(receiver.type)), { kind: "this", span: name.span })
      : undefined;
  if (found.isMethod && !self) found.bodies = [];
  return emitCall(
    lowering,
    { form: made ? "standard" : "function", callee: found, receiver: self, args, isIgnored, source: node },
    into,
  );
}

function wrapUnique(lowering: Lowering, node: Call, pointer: Argument): Lowered {
  const type = plainType("unique_ptr", "unique", { args: [pointee(pointer.type)] });
  const temporary = lowering.builder.temporary(type, node);
  const owner = lvalue(addressOf(temporary), type, temporary);
  construct(lowering, owner, [pointer], node);
  return owner;
}

/** Classes have methods named `open`, `accept` or `error`. Only the flags of a system call tell the two apart. */
function isCommonMethodName({ model, declaration }: Callee, args: Argument[]): boolean {
  const family = (model?.allocates ?? model?.releases)?.family;
  return (
    !declaration &&
    (family === "descriptor" || model?.neverReturnsIf !== undefined) &&
    /^[a-z]+$/.test(model?.name ?? "") &&
    !args.some(({ source }) => /\b(O|AF|PF|SOCK)_[A-Z]/.test(textOf(source.span)))
  );
}

/** `Status::OK()` is success, and the class's other factories are failures. */
function statusFactory({ name, scope }: Name, { returns, isMethod, declaration }: Callee): Lowered | undefined {
  const isFactory =
    scope.at(-1)?.endsWith("Status") === true && !isMethod && (categoryOf(returns) === "status" || !declaration);
  const type = plainType("Status", "status");
  if (name === "OkStatus" || (isFactory && /^ok$/i.test(name))) return rvalue(ZERO, type);
  return isFactory ? rvalue({ kind: "unknown", isPositive: true }, type) : undefined;
}

function lowerStandardFunction(lowering: Lowering, node: Call, { name, scope }: Name): Lowered | undefined {
  const { 0: first, 1: second } = node.args;
  if (!first || !lowering.isCpp || (scope.length > 0 && scope[0] !== "std")) return undefined;
  if (!second && name === "move") return lowerMove(lowering, node, first);
  if (!second && name === "forward") return lower(lowering, first);
  if (!second && (name === "addressof" || (/^c?ref$/.test(name) && scope.length > 0)))
    return lower(lowering, { kind: "unary", operator: "&", operand: first, span: node.span });
  if (name === "tie" && scope.length > 0) return lowerRefilling(lowering, node);
  if (name === "bind" && scope.length > 0) return lowerBind(lowering, node);
  if (scope.length === 0 || !second || (name !== "swap" && name !== "exchange")) return undefined;
  const [left, right] = [lower(lowering, first), lower(lowering, second)];
  if (isObject(left.type) || !left.isAddress)
    return callOperator(lowering, "swap", left, [argumentOf(right, second)], first, node);
  const before = lowering.hold(valueOf(left, first), left.type, first);
  lowering.assign(left.operand, valueOf(right, second), node.span, first);
  if (name === "swap" && right.isAddress) lowering.assign(right.operand, before, node.span, second);
  return rvalue(before, left.type);
}

/** Each argument may be given a new value. */
function lowerRefilling(lowering: Lowering, node: Call): Lowered {
  for (const { address, value } of lowerArguments(lowering, node.args))
    lowering.builder.emit({ kind: "escape", value: address ?? value, contents: true, span: node.span });
  return NOTHING;
}

function lowerIntrinsic(lowering: Lowering, node: Call, { name }: Name): Lowered | undefined {
  const { builder } = lowering;
  const first = node.args[0];
  // A temporary such as `LogMessageFatal(...)` ends the program when it is destroyed.
  if (name === Intrinsic.stop || /^Log\w*Fatal$/.test(name)) builder.finish({ kind: "stop" });
  else if (name === Intrinsic.assume && first) {
    const [holds, fails] = [builder.newBlock(), builder.newBlock()];
    lowerCondition(
      lowering,
      first.kind === "binary" && first.operator === "," ? first.left : first,
      holds,
      fails,
      fails,
    );
    builder.finish({ kind: "stop" }, holds);
    return rvalue({ kind: "constant", value: 1 }, plainType(Intrinsic.assume, "scalar"));
  } else if (name === Intrinsic.read) lowerArguments(lowering, node.args);
  else if (name === Intrinsic.each) return lowerRefilling(lowering, node);
  else return undefined;
  return NOTHING;
}
