import type { Definition } from "../index/definition.js";
import type { Program } from "../sema/program.js";
import {
  categoryOf,
  isObject,
  plainType,
  pointerTo,
  referenceTo,
  UNKNOWN,
  withoutReference,
  type Type,
} from "../sema/type.js";
import { bind, type Context } from "../sema/types.js";
import {
  plainName,
  type Block,
  type Call,
  type Expression,
  type FunctionSyntax,
  type Lambda,
  type MemberInitializer,
  type Parameter,
  type TypeName,
} from "../syntax/ast.js";
import { codeAt } from "../syntax/code.js";
import { isTestHead } from "../syntax/known-macros.js";
import { calleeName } from "../syntax/walk.js";
import { capturesByReference, isCoroutine, outerNamesOf, suspensionsIn } from "./captures.js";
import {
  addressOf,
  UNKNOWN_VALUE,
  type CapturedVariable,
  type FunctionIR,
  type LambdaBody,
  type Local,
  type Operand,
  type Variable,
} from "./ir.js";
import { argumentOf, lowerArguments } from "./lower-call.js";
import { lower, lvalue, rvalue } from "./lower-expression.js";
import { moveAway } from "./lower-move.js";
import { construct, initializeFromArguments, isBraced } from "./lower-object.js";
import { closingBrace, lowerReturn, lowerStatement } from "./lower-statement.js";
import { Lowering, type Lowered } from "./lowering.js";

const CLOSURE = plainType("function", "function");

function contextOfBody(program: Program, definition: Definition, { signature }: FunctionSyntax): Context {
  const { types } = program;
  const outer = types.contextOf(definition);
  const fixture = isTestHead(definition.name)
    ? types.named(signature.parameters[0]?.type.name ?? "", definition.file).record
    : undefined;
  const record = outer.record ?? fixture;
  return {
    file: outer.file,
    record,
    bindings: bind([...signature.templateParameters, ...(record ? types.headOf(record).templateParameters : [])], []),
  };
}

/** Whether a body gets `this`. A class out of reach is known by the `A::` alone. */
function hasReceiver(
  program: Program,
  definition: Definition,
  { record }: Context,
  { signature }: FunctionSyntax,
): boolean {
  if (definition.kind === "lambda" || (!record && !/^[A-Z]/.test(definition.qualifier))) return false;
  const declarations = definition.qualifier ? (record?.methods(definition.name) ?? []) : [];
  const alike = declarations
    .map((declaration) => program.frontEnd.signature(declaration))
    .filter(({ parameters }) => parameters.length === signature.parameters.length);
  return ![signature, ...alike].some(({ specifiers }) => specifiers.has("static"));
}

export function lowerFunction(program: Program, definition: Definition, syntax: FunctionSyntax): FunctionIR {
  const context = contextOfBody(program, definition, syntax);
  const lowering = new Lowering(program, definition, context, new Map());
  const self = hasReceiver(program, definition, context, syntax)
    ? pointerTo(context.record ? program.types.typeOfClass(context.record) : UNKNOWN)
    : undefined;
  const receiver =
    self && lowering.builder.declare(lowering.builder.create("this", self, "parameter", definition.nameSpan));
  if (receiver) {
    receiver.lastBlock = Infinity;
    lowering.receiver = rvalue(
      { kind: "load", address: addressOf(receiver), source: { kind: "this", span: definition.nameSpan } },
      receiver.type,
    );
  }
  const parameters = isTestHead(definition.name) ? [] : syntax.signature.parameters;
  const ir = lowerBody(lowering, parameters, syntax.signature.returns, syntax.body, () => {
    if (definition.name === definition.owner) lowerInitializers(lowering, syntax.initializers);
  });
  return receiver ? Object.assign(ir, { parameters: [receiver, ...ir.parameters], hasReceiver: true }) : ir;
}

function lowerBody(
  lowering: Lowering,
  written: Parameter[],
  returns: TypeName,
  body: Block,
  prologue?: () => void,
): FunctionIR {
  const { builder, definition, lambdas } = lowering;
  lowering.result = builder.create("result", lowering.resolve(returns), "result", body.span);
  lowering.result.lastBlock = Infinity;
  lowering.body = body;
  const parameters = written.map(({ name, type }) => {
    const variable = builder.declare(builder.create(name, lowering.resolve(type), "parameter", definition.nameSpan));
    lowering.bind(name, { variable });
    return variable;
  });
  prologue?.();
  for (const statement of body.statements) lowerStatement(lowering, statement);
  lowerReturn(lowering, undefined, closingBrace(body.span));
  for (const patch of lowering.patches) patch();
  builder.settleLifetimes();
  return {
    definition,
    parameters,
    hasReceiver: false,
    result: lowering.result,
    blocks: builder.blocks,
    layout: lowering.layout,
    lambdas,
    moves: lowering.moves,
    isLambda: prologue === undefined,
    isCoroutine: lowering.isCpp && isCoroutine(body),
    suspensions: lowering.isCpp ? suspensionsIn(body) : [],
    body,
    isCpp: lowering.isCpp,
  };
}

function lowerInitializers(lowering: Lowering, initializers: MemberInitializer[]): void {
  const { builder, receiver, context, program } = lowering;
  if (!receiver) return;
  const own = context.record && program.types.typeOfClass(context.record);
  const bases = context.record ? program.types.directBases(context.record) : [];
  const source = plainName({ name: "this", span: lowering.definition.nameSpan });
  for (const base of bases)
    if (!initializers.some(({ name }) => name === base.name))
      construct(lowering, lvalue(receiver.operand, base), [], source);
  // Members are initialized in the order of their declarations, whatever the order of the list.
  const order = context.record?.fields.map(({ name }) => name) ?? [];
  for (const initializer of initializers.toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name))) {
    const { name, args, span } = initializer;
    const outer = builder.scope;
    const field = own && program.types.field(own, name)?.type;
    const address = { kind: "field", base: receiver.operand, name, record: context.record } as const;
    const [first] = args;
    if (field?.reference && first)
      lowering.assign(address, lower(lowering, first).operand, span, plainName(initializer));
    else if (field)
      initializeFromArguments(lowering, lvalue(address, field), args, plainName(initializer), plainName(initializer));
    else {
      const type = [...bases, own].find((candidate) => candidate?.name === name) ?? UNKNOWN;
      construct(
        lowering,
        lvalue(receiver.operand, type),
        lowerArguments(lowering, args, isBraced(initializer)),
        plainName(initializer),
      );
    }
    builder.endTemporaries(outer, span);
  }
}

/** The body becomes a function of its own. Here, the lambda only takes hold of what it captures. */
export function lowerLambda(lowering: Lowering, node: Lambda, into: Lowered | undefined): Lowered {
  const { builder, context, receiver } = lowering;
  const used = outerNamesOf(node);
  const listed = node.captures.filter(({ initializer }) => !initializer).map(({ name }) => name);
  const mentioned = new Set([...listed, ...used.keys()]);
  const outside = new Map<string, Local>();
  const captures: CapturedVariable[] = [];
  for (const name of mentioned) {
    const local = lowering.names.get(name);
    const explicit = node.captures.find((capture) => capture.name === name);
    if (!local || explicit?.initializer) continue;
    const { type } = "variable" in local ? local.variable : local;
    outside.set(name, { outside: { kind: "global", name, isDeclared: false }, type: withoutReference(type) });
    if (!("variable" in local) || (!explicit && !node.captureDefault)) continue;
    local.variable.lastBlock = Infinity;
    captures.push({
      variable: local.variable,
      byReference: capturesByReference(node, name),
      isUsed: used.has(name),
      isContinued: used.get(name) === true,
    });
  }
  const pointers =
    receiver && listed.includes("this") && !/\*\s*this/.test(codeAt({ ...node.span, end: node.body.span.start }))
      ? [receiver.operand]
      : [];
  for (const { name, initializer, byReference } of node.captures) {
    if (!initializer) continue;
    const value = lower(lowering, initializer);
    outside.set(name, { outside: { kind: "global", name, isDeclared: false }, type: value.type });
    const argument = argumentOf(value, initializer);
    if (byReference ? value.isAddress : ["pointer", "view"].includes(categoryOf(value.type)))
      pointers.push(byReference ? value.operand : argument.value);
    if (value.isMoved && lowering.moves.has(initializer)) moveAway(lowering, value, initializer);
    else if (isObject(value.type) && categoryOf(value.type) !== "record")
      construct(lowering, lvalue(UNKNOWN_VALUE, value.type), [argument], initializer);
    else builder.emit({ kind: "escape", value: argument.value, contents: false, span: initializer.span });
  }
  if (receiver && (node.captureDefault || mentioned.has("this")))
    builder.emit({ kind: "escape", value: receiver.operand, contents: false, span: node.span });
  const isMutable = /\bmutable\b/.test(codeAt({ ...node.span, end: node.body.span.start }));
  lowering.lambdas.push({
    node,
    context,
    captured: outside,
    self: receiver?.type,
    isCoroutine: isCoroutine(node.body),
    isMutable,
  });
  const temporary = into && categoryOf(into.type) === "function" ? undefined : builder.temporary(CLOSURE, node);
  const target = temporary ? lvalue(addressOf(temporary), CLOSURE, temporary) : (into as Lowered);
  builder.emit({ kind: "closure", result: target.operand, captures, pointers, source: node });
  return target;
}

/** `std::bind` copies its arguments, and so keeps only the addresses among them. Undefined if none is a local's. */
export function lowerBind(lowering: Lowering, node: Call): Lowered | undefined {
  const lendsLocal = (argument: Expression): boolean => {
    const isReference = argument.kind === "call" && /^c?ref$/.test(calleeName(argument.callee));
    const lent = isReference
      ? argument.args[0]
      : argument.kind === "unary" && argument.operator === "&"
        ? argument.operand
        : undefined;
    return lent?.kind === "name" && lowering.names.has(lent.name);
  };
  if (!node.args.some(lendsLocal)) return undefined;
  const { builder } = lowering;
  const args = lowerArguments(lowering, node.args);
  const temporary = builder.temporary(CLOSURE, node);
  const pointers = args.flatMap(({ source, value }) => (lendsLocal(source) ? [value] : []));
  builder.emit({ kind: "closure", result: addressOf(temporary), captures: [], pointers, source: node });
  for (const { value, source } of args) builder.emit({ kind: "escape", value, contents: false, span: source.span });
  return lvalue(addressOf(temporary), CLOSURE, temporary);
}

/** With `captures`, it takes `this` and those before its own parameters, so that its summary can speak of them. */
export function lowerLambdaBody(
  program: Program,
  { definition }: FunctionIR,
  lambda: LambdaBody,
  captures?: CapturedVariable[],
): FunctionIR {
  const { node, context, captured, self } = lambda;
  const inner = new Lowering(program, definition, context, captured);
  const { builder } = inner;
  const declare = (name: string, type: Type): Variable =>
    builder.declare(builder.create(name, type, "parameter", node.span));
  const receiver = self && captures && Object.assign(declare("this", self), { lastBlock: Infinity });
  const pointer: Operand = receiver
    ? { kind: "load", address: addressOf(receiver), source: { kind: "this", span: node.span } }
    : { kind: "symbol", name: "this", isPositive: true };
  inner.receiver = self && rvalue(pointer, self);
  const given = (captures ?? []).map(({ variable: { name, type }, byReference }) => {
    const plain = withoutReference(type);
    // A copy of an object outlasts each call.
    const variable = declare(name, byReference || isObject(plain) ? referenceTo(plain) : plain);
    inner.bind(name, { variable });
    return variable;
  });
  const ir = lowerBody(inner, node.parameters, node.returns, node.body);
  return Object.assign(ir, { parameters: [...(receiver ? [receiver] : []), ...given, ...ir.parameters] });
}
