import { categoryOf, elementOf, isContainer, pointee, RAW_POINTER, UNKNOWN, type Type } from "../sema/type.js";
import type { Loop, RangeFor, Statement } from "../syntax/ast.js";
import { spell, walk, withoutCasts } from "../syntax/walk.js";
import { addressOf, LENT_SLOT, UNKNOWN_VALUE, type Block, type LoopInfo, type Operand } from "./ir.js";
import { shapeOf } from "./lower-call.js";
import { lowerCondition } from "./lower-condition.js";
import { declareFrom } from "./lower-declaration.js";
import { lower, lvalue, valueOf } from "./lower-expression.js";
import { fullExpression, inScope, lowerBody, lowerStatement } from "./lower-statement.js";
import type { Lowering } from "./lowering.js";

function describe(lowering: Lowering, node: Statement): LoopInfo {
  const loop: LoopInfo = {
    counters: new Map(),
    depth: lowering.loopDepth,
    syntax: node,
    scope: lowering.builder.scope,
  };
  walk(node, (item) => {
    if (item.kind !== "update" && (item.kind !== "assign" || item.operator === "=")) return;
    const target = withoutCasts(item.kind === "update" ? item.operand : item.target);
    const local = target.kind === "name" ? lowering.names.get(target.name) : undefined;
    const counter = local && "variable" in local ? local.variable : undefined;
    if (counter && categoryOf(counter.type) === "scalar")
      loop.counters.set(
        counter,
        ["++", "+=", "*=", "<<="].includes(item.operator) ? (loop.counters.get(counter) ?? 1) : 0,
      );
  });
  return loop;
}

function withTargets(
  lowering: Lowering,
  after: Block,
  latch: Block,
  outer: Lowering["builder"]["scope"],
  body: () => void,
): void {
  const { breakTarget, continueTarget } = lowering;
  lowering.breakTarget = { block: after, scope: outer };
  lowering.continueTarget = { block: latch, scope: outer };
  body();
  lowering.breakTarget = breakTarget;
  lowering.continueTarget = continueTarget;
  lowering.builder.fallInto(latch);
}

export function lowerLoop(lowering: Lowering, node: Loop): void {
  const { builder } = lowering;
  const { condition } = node;
  const [head, body, latch, after] = [builder.newBlock(), builder.newBlock(), builder.newBlock(), builder.newBlock()];
  if (node.form === "do" && condition?.kind === "number" && condition.value === 0) {
    withTargets(lowering, after, latch, builder.scope, () => lowerBody(lowering, node.body));
    return builder.fallInto(after);
  }
  if (node.initializer) lowerStatement(lowering, node.initializer);
  body.turnOf = after.endOf = describe(lowering, node);
  builder.emit({ kind: "enter-loop", loop: body.turnOf });
  builder.fallInto(head);
  lowering.loopDepth++;
  for (const statement of node.setup) lowerStatement(lowering, statement);
  if (condition && node.form !== "do") lowerCondition(lowering, condition, body, after, body);
  else builder.fallInto(body);
  if (head.instructions.length === 0 && head.terminator.kind === "branch" && head.terminator.whenTrue === body)
    body.turnOf.condition = head.terminator.condition;
  withTargets(lowering, after, latch, builder.scope, () => lowerBody(lowering, node.body));
  if (node.step) fullExpression(lowering, node.step);
  if (condition && node.form === "do") {
    const again = builder.newBlock();
    lowerCondition(lowering, condition, again, after, again);
  }
  lowering.loopDepth--;
  builder.keepAliveSince(head.index);
  builder.finish({ kind: "jump", target: head }, after);
}

/** What the iterators of one of the project's containers give. */
function elementOfClass({ program }: Lowering, type: Type): Type {
  if (categoryOf(type) !== "record" || !type.record) return UNKNOWN;
  const resultOf = (of: Type, name: string): Type => program.callees.method(of, shapeOf(name, [])).returns;
  const iterator = resultOf(type, "begin");
  const element =
    iterator.pointers > 0 ? pointee(iterator) : iterator.record ? resultOf(iterator, "operator*") : UNKNOWN;
  const isSequence = ["push_back", "append"].some((name) => type.record?.methods(name).length);
  return element.name === "" && isSequence ? (type.args[0] ?? UNKNOWN) : element;
}

/** Holds a pointer into the range, as its hidden iterator does, so that a change to the range shows. */
export function lowerRangeFor(lowering: Lowering, node: RangeFor): void {
  const { builder } = lowering;
  const [body, latch, after] = [builder.newBlock(), builder.newBlock(), builder.newBlock()];
  const source = node.range;
  const outer = builder.scope;
  const cursor = builder.declare(builder.create(spell(source), RAW_POINTER, "local", source.span));
  cursor.isCursor = true;
  const range = lower(lowering, source);
  if (range.temporary) builder.extend(range.temporary, spell(source));
  const isClass = range.isAddress && !range.type.isArray && categoryOf(range.type) !== "view";
  const start: Operand = isClass ? { kind: "inside", base: range.operand, source } : valueOf(range, source);
  lowering.assign(addressOf(cursor), start, source.span, source);
  builder.endTemporaries(outer, source.span);
  const position: Operand = { kind: "load", address: addressOf(cursor), source };
  builder.emit({ kind: "read", value: position, source });
  if (isClass && range.type.args.some((argument) => categoryOf(argument) === "view")) {
    const address = { kind: "field", base: range.operand, name: LENT_SLOT } as const;
    builder.emit({ kind: "read", value: { kind: "load", address, source }, source });
  }
  body.turnOf = describe(lowering, node);
  builder.emit({ kind: "enter-loop", loop: body.turnOf });
  const isEmpty: Operand = {
    kind: "load",
    address: { kind: "field", base: range.isAddress ? range.operand : UNKNOWN_VALUE, name: "#empty" },
    source,
  };
  builder.finish(
    {
      kind: "branch",
      condition: isEmpty,
      whenTrue: after,
      whenFalse: body,
      subjects: [builder.subject(`${spell(source)}#empty`)],
      span: source.span,
    },
    body,
  );
  lowering.loopDepth++;
  const type = range.type.isArray
    ? pointee(range.type)
    : isContainer(range.type) || categoryOf(range.type) === "view"
      ? elementOf(range.type)
      : elementOfClass(lowering, range.type);
  withTargets(lowering, after, latch, builder.scope, () =>
    inScope(lowering, node.span, () => {
      declareFrom(
        lowering,
        node.element,
        lvalue({ kind: "element", base: position, index: UNKNOWN_VALUE }, type),
        source,
      );
      lowerStatement(lowering, node.body);
    }),
  );
  lowering.loopDepth--;
  builder.emit({ kind: "read", value: position, source });
  cursor.lastBlock = builder.index;
  builder.keepAliveSince(body.index);
  builder.finish(
    { kind: "branch", condition: UNKNOWN_VALUE, whenTrue: body, whenFalse: after, subjects: [], span: source.span },
    after,
  );
}
