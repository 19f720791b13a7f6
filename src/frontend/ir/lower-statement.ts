import type { Span } from "../../base/core/source.js";
import { unknownCallee } from "../sema/callees.js";
import { categoryOf, INTEGER, isObject } from "../sema/type.js";
import type { Block as BlockSyntax, Expression, Statement, Switch, Try } from "../syntax/ast.js";
import { isAssertion } from "../syntax/known-macros.js";
import { isShouted } from "../syntax/tokens.js";
import { calleeName, spell, walk } from "../syntax/walk.js";
import {
  addressOf,
  CLOSURE_SLOT,
  UNKNOWN_VALUE,
  variablesBetween,
  type Block,
  type Departure,
  type Instruction,
} from "./ir.js";
import { argumentOf, receiverOf } from "./lower-call.js";
import { lowerDeclaration } from "./lower-declaration.js";
import { lower, lowerForEffect, lvalue, movedFrom, NOTHING, rvalue, valueOf } from "./lower-expression.js";
import { lowerIf, markEndOfBranch } from "./lower-if.js";
import { lowerLoop, lowerRangeFor } from "./lower-loop.js";
import { initialize, initializeFrom } from "./lower-object.js";
import type { JumpTarget, Lowered, Lowering } from "./lowering.js";

export function closingBrace(span: Span): Span {
  const { file, end, macro, argumentOf } = span;
  return macro ? span : { file, start: end - 1, end, macro, argumentOf };
}

/** Runs `body`, then ends the variables and forgets the names that it declared. */
export function inScope(lowering: Lowering, span: Span, body: () => void): void {
  const { builder } = lowering;
  const outer = builder.scope;
  lowering.withOwnNames(body);
  builder.leave(outer, "scope", closingBrace(span));
  builder.scope = outer;
}

export function fullExpression(lowering: Lowering, node: Expression): void {
  const outer = lowering.builder.scope;
  lowerForEffect(lowering, node);
  lowering.builder.endTemporaries(outer, node.span);
}

export function lowerStatement(lowering: Lowering, node: Statement): void {
  const { builder } = lowering;
  switch (node.kind) {
    case "block":
      return inScope(lowering, node.span, () =>
        node.statements.forEach((statement, at) => {
          lowerStatement(lowering, statement);
          if (node.statements[at + 1]?.kind === "break" && node.statements[0]?.kind === "case")
            markEndOfBranch(lowering, statement, node.span);
        }),
      );
    case "expression":
      fullExpression(lowering, node.expression);
      return mayLeave(node.expression) ? builder.finish({ kind: "stop" }) : undefined;
    case "declaration":
      return lowerDeclaration(lowering, node);
    case "if":
      return inScope(lowering, node.span, () => lowerIf(lowering, node));
    case "loop":
      return inScope(lowering, node.span, () => lowerLoop(lowering, node));
    case "range-for":
      return inScope(lowering, node.span, () => lowerRangeFor(lowering, node));
    case "switch":
      return inScope(lowering, node.span, () => lowerSwitch(lowering, node));
    case "try":
      return lowerTry(lowering, node);
    case "return":
      return isAssertion(node.span.macro, "return")
        ? builder.finish({ kind: "stop" })
        : lowerReturn(lowering, node.value, node.span);
    case "throw":
      return isAssertion(node.span.macro, "throw")
        ? builder.finish({ kind: "stop" })
        : lowerThrow(lowering, node.value, node.span);
    case "goto":
      return lowerGoto(lowering, node.label, node.span);
    case "break":
      return jump(lowering, lowering.breakTarget, "break", node.span);
    case "continue":
      return jump(lowering, lowering.continueTarget, "continue", node.span);
    case "label": {
      const label = lowering.label(node.label);
      // Two expansions of one macro may each bring the same local label.
      if (label.block.index >= 0) return;
      label.scope = builder.scope;
      return builder.fallInto(label.block);
    }
    case "case":
      return builder.fallInto(lowering.cases?.get(node) ?? builder.newBlock());
    case "alias":
      lowering.context = {
        ...lowering.context,
        bindings: new Map(lowering.context.bindings).set(node.name, lowering.resolve(node.type)),
      };
      return;
    case "empty":
      return;
  }
}

/** A macro with no definition in reach, whose name says that it does not come back. */
function mayLeave(node: Expression): boolean {
  const name = calleeName(node.kind === "call" ? node.callee : node);
  return (
    isShouted(name) &&
    /(^|_)(RETURN|BAIL|GOTO|THROW|FATAL|ABORT|EXIT|DIE|PANIC|RAISE|UNREACHABLE)(_|$)/.test(name) &&
    !/(^|_)(IF|ON|UNLESS|OR|NOT|NO|ANY)(_|$)/.test(name)
  );
}

/** A branch or a loop's body is a scope, with or without braces. */
export function lowerBody(lowering: Lowering, node: Statement): void {
  inScope(lowering, node.span, () => lowerStatement(lowering, node));
}

function jump({ builder }: Lowering, target: JumpTarget | undefined, departure: Departure, span: Span): void {
  if (!target) return builder.finish({ kind: "stop" });
  builder.leave(target.scope, departure, span);
  builder.finish({ kind: "jump", target: target.block });
}

function lowerGoto(lowering: Lowering, name: string, span: Span): void {
  const { builder } = lowering;
  const { scope } = builder;
  const label = lowering.label(name);
  const end: Instruction = { kind: "end", variables: [], departure: "goto", span };
  lowering.patches.push(() => (end.variables = variablesBetween(scope, label.scope)));
  if (label.block.index >= 0) builder.keepAliveSince(label.block.index);
  builder.emit(end);
  builder.finish({ kind: "jump", target: label.block, via: span });
}

export function lowerReturn(lowering: Lowering, node: Expression | undefined, span: Span): void {
  const { builder, result } = lowering;
  const outer = builder.scope;
  const target = lvalue(addressOf(result), result.type);
  const local = node?.kind === "name" ? lowering.names.get(node.name) : undefined;
  if (local && "variable" in local) local.variable.isFlag = true;
  if (node?.kind === "list") initialize(lowering, target, node);
  else if (node) {
    const value = lower(lowering, node, isObject(target.type) && !result.type.reference ? target : undefined);
    // Returning a local by name moves it.
    const moved = local && "variable" in local && !local.variable.type.reference ? movedFrom(value) : value;
    // An `auto` of a class out of reach may convert to a reference to something else.
    const isPlaceKnown = value.isAddress && !(value.type.name === "" && value.operand.kind === "variable");
    if (result.type.reference) lowering.assign(target.operand, isPlaceKnown ? value.operand : UNKNOWN_VALUE, node.span);
    else if (
      categoryOf(result.type) === "unknown" &&
      !isObject(value.type) &&
      categoryOf(value.type) !== "pointer" &&
      categoryOf(value.type) !== "view"
    )
      lowering.assign(target.operand, valueOf(value, node), node.span);
    else if (categoryOf(result.type) === "unknown" && categoryOf(value.type) === "function")
      lowering.assign(
        { kind: "field", base: target.operand, name: CLOSURE_SLOT },
        { kind: "load", address: { kind: "field", base: value.operand, name: CLOSURE_SLOT }, source: node },
        node.span,
      );
    else initializeFrom(lowering, target, value === target ? target : moved, node);
  }
  builder.leave(undefined, "return", span);
  builder.scope = outer;
  builder.finish({ kind: "return", span });
}

function lowerThrow(lowering: Lowering, node: Expression | undefined, span: Span): void {
  const { builder } = lowering;
  const outer = builder.scope;
  if (node) {
    const thrown = lower(lowering, node);
    builder.emit({ kind: "escape", value: valueOf(thrown, node), contents: isObject(thrown.type), span });
  }
  builder.finish({ kind: "throw", unwinding: builder.unwinding, span });
  builder.scope = outer;
}

function lowerSwitch(lowering: Lowering, node: Switch): void {
  const { builder, cases, breakTarget } = lowering;
  for (const statement of node.setup) lowerStatement(lowering, statement);
  lowering.conditionDepth++;
  const left = lowering.hold(valueOf(lower(lowering, node.value), node.value), INTEGER, node.value);
  lowering.conditionDepth--;
  const subjects = [builder.subject(spell(node.value))];
  const after = builder.newBlock();
  const own = new Map<object, Block>();
  let fallback: Block | undefined;
  let hasNamedCases = false;
  walk(node.body, (item) => {
    if (item.kind !== "case") return item.kind === "block" || item.kind === "loop" || item.kind === "if";
    const [block, next] = [builder.newBlock(), builder.newBlock()];
    own.set(item, block);
    if (!item.value) return void (fallback = block);
    hasNamedCases ||= item.value.kind === "name";
    const condition = {
      kind: "binary",
      operator: "==",
      left,
      right: valueOf(lower(lowering, item.value), item.value),
    } as const;
    builder.finish({ kind: "branch", condition, whenTrue: block, whenFalse: next, subjects, span: item.span }, next);
    return false;
  });
  // A switch over named constants without a default is taken to name all that can occur.
  builder.finish(
    fallback || !hasNamedCases || own.size < 2 ? { kind: "jump", target: fallback ?? after } : { kind: "stop" },
  );
  lowering.cases = own;
  lowering.breakTarget = { block: after, scope: builder.scope };
  lowerBody(lowering, node.body);
  lowering.cases = cases;
  lowering.breakTarget = breakTarget;
  builder.fallInto(after);
}

function lowerTry(lowering: Lowering, node: Try): void {
  const { builder } = lowering;
  const outer = builder.handler;
  const after = builder.newBlock();
  const blocks = node.handlers.map(() => builder.newBlock());
  builder.handler = { blocks, scope: builder.scope };
  lowerStatement(lowering, node.body);
  builder.handler = outer;
  node.handlers.forEach(({ parameter, body }, index) => {
    builder.finish({ kind: "jump", target: after }, blocks[index]);
    inScope(lowering, body.span, () => {
      if (parameter) lowering.bind(parameter.name, { outside: UNKNOWN_VALUE, type: lowering.resolve(parameter.type) });
      lowerStatement(lowering, body);
    });
  });
  builder.fallInto(after);
}

/** GNU's `({ ...; value; })`. */
export function lowerStatementExpression(lowering: Lowering, node: Expression & { body: BlockSyntax }): Lowered {
  const { statements } = node.body;
  const last = statements.at(-1);
  const temporary = lowering.builder.temporary(INTEGER, node);
  const address = addressOf(temporary);
  let result = NOTHING;
  inScope(lowering, node.span, () => {
    for (const statement of last?.kind === "expression" ? statements.slice(0, -1) : statements)
      lowerStatement(lowering, statement);
    if (last?.kind !== "expression") return;
    const value = lower(lowering, last.expression);
    const operand = valueOf(value, last.expression);
    if (isObject(value.type) && lowering.isCpp && !value.type.isArray) {
      temporary.type = value.type;
      result = lvalue(address, value.type, temporary);
      const args = [argumentOf(value, last.expression)];
      const copy = { callee: unknownCallee(value.type.name), receiver: receiverOf(result, node), args, source: node };
      return lowering.builder.call({ ...copy, form: "construct", isIgnored: true }, undefined);
    }
    if (isObject(value.type))
      return lowering.builder.emit({ kind: "escape", value: operand, contents: true, span: last.span });
    lowering.assign(address, operand, last.span);
    result = rvalue({ kind: "load", address, source: node }, value.type);
  });
  return result;
}
