import { textOf } from "../../base/core/source.js";
import {
  categoryOf,
  isObject,
  pointee,
  pointerTo,
  referenceTo,
  UNKNOWN,
  withoutReference,
  type Type,
} from "../sema/type.js";
import { plainName, type Declaration, type Declarator, type Expression } from "../syntax/ast.js";
import { spell, walk } from "../syntax/walk.js";
import { addressOf, UNKNOWN_VALUE, ZERO, type Variable } from "./ir.js";
import { convert, lower, lvalue, valueOf } from "./lower-expression.js";
import { construct, initialize, initializeFrom, initializeFromArguments } from "./lower-object.js";
import { lowerChoice } from "./lower-view.js";
import type { Lowered, Lowering } from "./lowering.js";

export function lowerDeclaration(lowering: Lowering, node: Declaration): void {
  for (const declarator of node.declarators) {
    const outer = lowering.builder.scope;
    if (node.isStatic) lowerStatic(lowering, declarator);
    else {
      const variable = lowerLocal(lowering, declarator);
      if (/^constexpr\b/.test(textOf(node.span))) variable.type = { ...variable.type, isConst: true };
      if (node.cleanup !== undefined) {
        const shape = { name: node.cleanup, argumentTypes: [pointerTo(variable.type)], typeArguments: [] };
        variable.cleanup = lowering.program.callees.named({ scope: [] }, shape, lowering.context);
      }
    }
    lowering.builder.endTemporaries(outer, node.span);
  }
}

function lowerStatic(lowering: Lowering, declarator: Declarator): void {
  const { name, span } = declarator;
  for (const node of [declarator.initializer, ...(declarator.args ?? [])]) {
    if (!node) continue;
    const given = lower(lowering, node);
    // `static auto &lock = *new Lock` keeps the object itself.
    const value = declarator.type.reference && given.isAddress ? given.operand : valueOf(given, node);
    lowering.builder.emit({ kind: "escape", value, contents: false, span });
  }
  lowering.bind(name, { outside: { kind: "global", name, isDeclared: true }, type: lowering.resolve(declarator.type) });
}

function declare(lowering: Lowering, declarator: Declarator, type: Type): Variable {
  const { builder } = lowering;
  const variable = builder.declare(builder.create(declarator.name, type, "local", declarator.span));
  lowering.bind(declarator.name, { variable });
  for (const name of declarator.bindings) lowering.bind(name, { outside: UNKNOWN_VALUE, type: UNKNOWN });
  return variable;
}

function lowerLocal(lowering: Lowering, declarator: Declarator): Variable {
  const { args, initializer, type: written } = declarator;
  const only =
    initializer?.kind === "list" && !initializer.type && initializer.items.length === 1
      ? initializer.items[0]
      : (initializer ?? (args?.length === 1 ? args[0] : undefined));
  if (only && (written.reference || written.name === "auto"))
    return declareFrom(
      lowering,
      declarator,
      (written.reference && lowerChoice(lowering, only)) || lower(lowering, only),
      only,
    );
  const type = lowering.resolve(written);
  const variable = declare(lowering, declarator, type);
  const target = lvalue(addressOf(variable), type);
  const name = plainName(declarator);
  noteAlias(lowering, declarator);
  if (initializer) initialize(lowering, target, initializer, name);
  else if (args) initializeFromArguments(lowering, target, args, name, name);
  else if (isObject(type)) construct(lowering, target, [], name);
  else if (categoryOf(type) === "status") lowering.assign(target.operand, ZERO, declarator.span);
  return variable;
}

function noteAlias({ names, body, aliases }: Lowering, { name, type, initializer }: Declarator): void {
  if (type.name !== "function" || type.scope.length > 0 || initializer?.kind !== "name" || names.has(initializer.name))
    return;
  let isReassigned = false;
  walk(body, (node) => void (isReassigned ||= node.kind === "assign" && spell(node.target) === name));
  if (!isReassigned) aliases.set(name, initializer);
}

/** Declares a variable whose type or storage depends on its value: `auto`, a reference, or a loop's element. */
export function declareFrom(lowering: Lowering, declarator: Declarator, value: Lowered, source: Expression): Variable {
  const { builder } = lowering;
  const { type: written } = declarator;
  const deduced = value.type.isArray && !written.reference ? pointerTo(pointee(value.type)) : value.type;
  const type =
    written.name !== "auto"
      ? withoutReference(lowering.resolve(written))
      : written.pointers > 0 && deduced.pointers === 0
        ? pointerTo(UNKNOWN)
        : deduced;
  const name = plainName(declarator);
  const isSameKind =
    categoryOf(type) === categoryOf(value.type) ||
    categoryOf(value.type) === "unknown" ||
    categoryOf(type) === "unknown";
  const isWholeTemporary =
    value.temporary && value.operand.kind === "variable" && isSameKind && declarator.bindings.length === 0;
  if (value.temporary && isWholeTemporary) {
    builder.extend(value.temporary, declarator.name);
    Object.assign(value.temporary, { span: declarator.span, isFlag: false });
    lowering.bind(declarator.name, { variable: value.temporary });
    return value.temporary;
  }
  // A call out of reach may well return a reference.
  if (written.reference && (value.isAddress || categoryOf(value.type) === "unknown") && isSameKind) {
    if (value.operand.kind === "variable") value.operand.variable.isAddressTaken = true;
    if (value.temporary) builder.extend(value.temporary, declarator.name);
    const variable = declare(lowering, declarator, referenceTo(type));
    // A class out of reach, such as `reference_wrapper`, may convert to a reference to something else.
    const mayConvert = categoryOf(value.type) === "unknown" && value.type.name !== "" && value.type.name !== type.name;
    lowering.assign(
      addressOf(variable),
      value.isAddress && !mayConvert ? value.operand : UNKNOWN_VALUE,
      source.span,
      name,
    );
    if (type.name === "pair") bindPair(lowering, declarator, variable, source);
    return variable;
  }
  const variable = declare(lowering, declarator, type);
  if (declarator.bindings.length > 0)
    builder.emit({
      kind: "escape",
      value: convert(lowering, value, UNKNOWN, source),
      contents: false,
      span: source.span,
    });
  else initializeFrom(lowering, lvalue(addressOf(variable), type), value, source, name);
  return variable;
}

/** `auto& [key, value]` names the two fields of a pair. */
function bindPair(lowering: Lowering, { bindings }: Declarator, pair: Variable, source: Expression): void {
  if (bindings.length > 0) pair.lastBlock = Infinity;
  const base = { kind: "load", address: addressOf(pair), source } as const;
  bindings.forEach((name, at) => {
    const type = pair.type.args[at] ?? UNKNOWN;
    if (!type.reference)
      lowering.bind(name, { outside: { kind: "field", base, name: at === 0 ? "first" : "second" }, type });
  });
}
