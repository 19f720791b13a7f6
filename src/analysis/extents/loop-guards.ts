/**
 * The last turn of a loop starts from a counter that nothing is known of. The engine assumes a plain condition again for
 * it. This does the same for each part of `a && i < v.size()`, from what the other side of that part last gave.
 */
import { contains } from "../../base/core/source.js";
import type { LoopInfo, Operand } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { combine } from "../domain/arithmetic.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { look } from "../exec/evaluate.js";
import type { Branch } from "../hazards/operands.js";
import { comparisonsOf, loadsIn } from "./indexes.js";
import type { Relations } from "./relations.js";

interface Part {
  source: Expression;
  counting: Operand;
  operator: string;
  limit: Value;
}

function conjunctsOf(condition: Expression): Expression[] {
  const isAnd = condition.kind === "binary" && condition.operator === "&&";
  return isAnd ? [...conjunctsOf(condition.left), ...conjunctsOf(condition.right)] : [condition];
}

export class LoopGuards {
  private readonly loops = new Map<Expression, LoopInfo>();
  private readonly parts = new Map<Expression, Part>();

  constructor(private readonly relations: Relations) {}

  enter(loop: LoopInfo): void {
    const { syntax, counters } = loop;
    if (syntax.kind !== "loop" || syntax.form === "do" || !syntax.condition || counters.size === 0) return;
    for (const conjunct of conjunctsOf(syntax.condition)) this.loops.set(conjunct, loop);
  }

  test(state: State, { source, condition }: Branch): void {
    const loop = source && this.loops.get(source);
    if (!source || !loop) return;
    const isCounter = ({ address }: { address: Operand }): boolean =>
      address.kind === "variable" && loop.counters.has(address.variable);
    for (const { left, operator, right } of comparisonsOf(condition, true)) {
      const loads = loadsIn(left);
      if (loads.length > 0 && loads.every(isCounter) && !loadsIn(right).some(isCounter))
        this.parts.set(source, { source, counting: left, operator, limit: look(state, right) });
    }
  }

  turn(state: State, loop: LoopInfo): void {
    const { syntax, condition } = loop;
    for (const { source, counting, operator, limit } of this.parts.values()) {
      if (this.loops.get(source) !== loop || !contains(syntax.span, source.span)) continue;
      const test = combine(state.frame.values, operator, look(state, counting), limit);
      if (state.assume(test, true)) this.relations.noteTest(test, source);
    }
    if (condition && syntax.kind === "loop" && syntax.condition)
      this.relations.noteTest(look(state, condition), syntax.condition);
  }
}
