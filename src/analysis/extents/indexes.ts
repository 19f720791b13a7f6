/**
 * Follows the numbers that may be unfit for an index or a length: those that a test has found too high or too low, and
 * the results of calls that nothing has been compared with.
 */
import { memoize } from "../../base/core/memoize.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import {
  blocksOf,
  instructionsOf,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
} from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { codeAt, codeOf } from "../../frontend/syntax/code.js";
import { spell } from "../../frontend/syntax/walk.js";
import { isUnsigned } from "../../frontend/sema/sizes.js";
import type { Origin, Reliance, Suspicion } from "../domain/observed.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { look } from "../exec/evaluate.js";
import { isAuthored, numberIn, partsOf, type Branch, type Load } from "../hazards/operands.js";
import type { Suspicions } from "../hazards/suspicions.js";
import { keyOf, type PlaceKey } from "../nullness/outline.js";

const PARSES_NUMBER = /^(atoi|atol|atoll|strtou?ll?)$/;
const MIRRORED: Record<string, string> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!=" };
const NEGATED: Record<string, string> = { "<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==" };

/** `left operator right`, as it holds on a path. */
export interface Comparison {
  left: Operand;
  operator: string;
  right: Operand;
}

/** Both ways round. */
export function comparisonsOf(condition: Operand, holds: boolean): Comparison[] {
  if (condition.kind === "not") return comparisonsOf(condition.operand, !holds);
  if (condition.kind === "load")
    return [{ left: condition, operator: holds ? "!=" : "==", right: { kind: "constant", value: 0 } }];
  const operator =
    condition.kind === "binary" && Object.hasOwn(NEGATED, condition.operator)
      ? holds
        ? condition.operator
        : NEGATED[condition.operator]
      : undefined;
  if (condition.kind !== "binary" || !operator) return [];
  const { left, right } = condition;
  return [
    { left, operator, right },
    { left: right, operator: MIRRORED[operator] as string, right: left },
  ];
}

/** `subject + plus`. */
export function shifted(operand: Operand): { subject: Load; plus: number } | undefined {
  if (operand.kind === "load") return { subject: operand, plus: 0 };
  if (operand.kind !== "binary" || operand.left.kind !== "load" || operand.right.kind !== "constant") return undefined;
  const sign = operand.operator === "+" ? 1 : operand.operator === "-" ? -1 : 0;
  return sign === 0 ? undefined : { subject: operand.left, plus: sign * operand.right.value };
}

export function loadsIn(operand: Operand): Load[] {
  return operand.kind === "load" ? [operand] : partsOf(operand).flatMap(loadsIn);
}

/** The places whose values serve as an index or a cursor somewhere in the function. */
const indexesIn = memoize((ir: FunctionIR): Set<PlaceKey> => {
  const keys = new Set<PlaceKey>();
  const add = (operand: Operand): unknown => loadsIn(operand).forEach(({ address }) => keys.add(keyOf(address)));
  for (const { base, index } of ir.layout.subscripts.values()) add(index.kind === "constant" ? base : index);
  for (const step of instructionsOf(ir).toReversed()) {
    if (step.kind === "call" && step.callee.name === "operator[]") step.args.forEach(({ value }) => add(value));
    // `a[i++]` keeps the old value in a temporary.
    if (
      step.kind === "assign" &&
      step.target.kind === "variable" &&
      step.target.variable.role === "temporary" &&
      keys.has(step.target.variable)
    )
      add(step.value);
  }
  keys.delete("");
  return keys;
});

function isNumeric({ origin: { flaw } }: Suspicion): boolean {
  return flaw === "high" || flaw === "low" || flaw === "unbounded";
}

export class Indexes {
  private readonly keys: Set<PlaceKey>;

  constructor(
    ir: FunctionIR,
    private readonly suspicions: Suspicions,
  ) {
    this.keys = indexesIn(ir);
  }

  /** The path uses the value in a place as a number. `isUnfit` says which suspicions that does harm with. */
  rely(state: State, subject: Load, reliance: Reliance, isUnfit: (suspicion: Suspicion) => boolean): void {
    const cell = look(state, subject.address);
    this.suspicions.rely(state, cell, "bounds", reliance, (one) => isNumeric(one) && isUnfit(one));
  }

  take(state: State, branch: Branch, holds: boolean): void {
    const { source, condition } = branch;
    const comparisons = comparisonsOf(condition, holds);
    if (state.observed.suspicions.some(isNumeric))
      for (const load of loadsIn(condition)) {
        const comparison = comparisons.find(({ left }) => left === load);
        const about = this.suspicions.about(state, look(state, load.address));
        this.suspicions.drop(
          state,
          about.filter((one) => isNumeric(one) && !(comparison && leavesOpen(comparison, one, source?.span))),
        );
      }
    if (!source || !isAuthored(source)) return;
    for (const { left, operator, right } of comparisons) {
      if (left.kind !== "load" || !this.keys.has(keyOf(left.address)) || operator === "!=") continue;
      const cell = look(state, left.address);
      const holders = [{ cell, value: state.peek(cell) }];
      const number = numberIn(right);
      const isLow = number !== undefined && (operator[0] === "<" || (operator === "==" && number <= 0));
      if ((operator[0] === "<" && !isLow) || (isLow ? number > 1 : number !== undefined && number <= 0)) continue;
      const plus = operator === ">" ? 1 : operator === "<" ? -1 : 0;
      const flaw = isLow ? "low" : "high";
      const origin = this.suspicions.originAt(left, holds, () => ({ flaw, kind: "test", span: source.span }));
      this.suspicions.raise(state, origin, holders, true, { value: look(state, right), plus });
    }
  }

  /** To be called before the store. */
  assign(state: State, instruction: Extract<Instruction, { kind: "assign" }>, cell: Value): void {
    const { target, value, span } = instruction;
    if (numberIn(value) !== -1 || target.kind !== "variable" || !this.keys.has(target.variable) || span.macro) return;
    const origin = this.suspicions.originAt(instruction, "low", () => ({ flaw: "low", kind: "assignment", span }));
    const minusOne = look(state, value);
    this.suspicions.raise(state, origin, [{ cell, value: minusOne }], true, { value: minusOne, plus: 0 });
  }

  /** Whoever is given a number may check it or clamp it. */
  pass(state: State, { args, form, callee }: CallInstruction): void {
    if (form === "standard" || callee.model?.writes || callee.model?.reads || /print|log/i.test(callee.name)) return;
    if (!state.observed.suspicions.some(isNumeric)) return;
    for (const { address } of args.flatMap(({ value }) => loadsIn(value)))
      this.suspicions.drop(state, this.suspicions.about(state, look(state, address)).filter(isNumeric));
  }

  returned(state: State, call: CallInstruction): void {
    const { callee, result, isIgnored } = call;
    const { model, bodies, returns } = callee;
    if (model && /^[fs]?scanf$/.test(model.name))
      for (const { value } of call.args)
        if (value.kind === "variable" && this.keys.has(value.variable) && categoryOf(value.variable.type) === "scalar")
          this.doubt(state, call, look(state, value), true, !isUnsigned(value.variable.type));
    if (!result || isIgnored) return;
    const length = model?.returnsLength?.kind;
    const isParsed =
      PARSES_NUMBER.test(model?.name ?? "") && call.args[0]?.value.kind !== "literal" && !isTextTested(state, call);
    const isSearch =
      bodies.length > 0 && categoryOf(returns) === "scalar" && this.keys.size > 0 && bodies.every(failsWithMinusOne);
    if (length !== "wanted" && length !== "count-or-error" && !isParsed && !isSearch) return;
    const mayBeNegative = length !== "wanted" && !model?.name.includes("strtou");
    this.doubt(state, call, look(state, result), length === "wanted" || isParsed, mayBeNegative);
  }

  private doubt(state: State, call: CallInstruction, cell: Value, mayBeHigh: boolean, mayBeNegative: boolean): void {
    const value = state.peek(cell);
    const raise = (flaw: Origin["flaw"], bound?: Suspicion["bound"]): void => {
      const origin = this.suspicions.originAt(call, `${flaw} ${cell.name}`, () => ({
        flaw,
        kind: "result",
        span: call.source.span,
        call,
      }));
      this.suspicions.raise(state, origin, [{ cell, value }], false, bound);
    };
    if (mayBeHigh) raise("unbounded");
    if (mayBeNegative && state.rangeOf(value).min < 0)
      raise("low", { value: state.frame.values.constant(-1), plus: 0 });
  }
}

const failsWithMinusOne = memoize((body: Definition) => /\breturn\(?-1\b/.test(codeOf(body)));

/** Whether a number may still have its flaw where `comparison` holds of it. */
function leavesOpen({ left, operator, right }: Comparison, { origin }: Suspicion, test: Span | undefined): boolean {
  const number = numberIn(right);
  if (origin.kind !== "result" || number === undefined) return false;
  if (origin.flaw === "unbounded") return number <= 0 && (operator[0] === ">" || (operator === "!=" && number < 0));
  // A comparison with a `sizeof` is made without sign, and turns a negative number away too.
  const isSigned = left.kind === "load" && left.address.kind === "variable" && !isUnsigned(left.address.variable.type);
  const isWrittenOut = left.kind === "load" && !(test && /sizeof|SIZE/.test(codeAt(test)));
  return isSigned && isWrittenOut && ((operator[0] === "<" && number > 0) || (operator === "!=" && number === 0));
}

/** After `if (text[0] < '0' || text[0] > '9' || text[1]) return;` the author knows what number it spells. */
function isTextTested({ frame }: State, { args, source }: CallInstruction): boolean {
  const later = `${args[0] ? spell(args[0].source) : ""}[1]`;
  return blocksOf(frame.ir).some(
    ({ terminator }) =>
      terminator.kind === "branch" &&
      terminator.source !== undefined &&
      terminator.span.start < source.span.start &&
      spell(terminator.source).includes(later),
  );
}
