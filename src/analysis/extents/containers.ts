/** The lengths of vectors, strings and their likes, as far as this function asks for them or sets them. */
import { memoize } from "../../base/core/memoize.js";
import {
  callsOf,
  type Argument,
  type CallInstruction,
  type FunctionIR,
  type Operand,
  type Variable,
} from "../../frontend/ir/ir.js";
import { categoryOf, type Type } from "../../frontend/sema/type.js";
import { spell } from "../../frontend/syntax/walk.js";
import { constant, minus, ONE } from "../domain/formula.js";
import type { Holder } from "../domain/observed.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { look } from "../exec/evaluate.js";
import { isAuthored, numberIn, type Branch } from "../hazards/operands.js";
import type { Suspicions } from "../hazards/suspicions.js";
import type { Extents, Position } from "./extents.js";
import { comparisonsOf } from "./indexes.js";
import type { Relations } from "./relations.js";

const GIVES_LENGTH = /^(size|length)$/;
const IS_EMPTY = /^(empty|is_?empty)$/i;
const NEEDS_ELEMENT = /^(front|back|top|pop|pop_back|pop_front)$/;
const KEEPS_LENGTH =
  /^(size|length|empty|is_?empty|capacity|reserve|data|c_str|at|front|back|top|c?r?begin|c?r?end|operator\[\])$/i;
const SEQUENCE_NAME = /vector|array|span|^string$/i;
/** A pseudo-field that nothing writes. Suspicions hold on to it. */
const LENGTH = "#length";

function isSequence(type: Type): boolean {
  const category = categoryOf(type);
  // A class out of reach counts if it has a `size()` or a `length()`.
  if (category === "unknown") return !/map|set|dict|table|hash|json/i.test(type.name);
  return category === "record"
    ? SEQUENCE_NAME.test(type.name)
    : ["vector", "deque", "string"].includes(category) || type.name === "list";
}

function isStandard(type: Type): boolean {
  return categoryOf(type) !== "record" && categoryOf(type) !== "unknown";
}

/** Whether the call leaves its receiver as long as it was. */
export function keepsLength({ receiver, callee }: CallInstruction): boolean {
  return receiver !== undefined && isSequence(receiver.type) && KEEPS_LENGTH.test(callee.name);
}

/** The call of `size()` or `empty()` whose result each temporary holds. */
const questionsIn = memoize((ir: FunctionIR) => {
  const questions = new Map<Variable, CallInstruction>();
  for (const call of ir.isCpp ? callsOf(ir) : []) {
    const { name } = call.callee;
    if (call.result?.kind === "variable" && keepsLength(call) && (GIVES_LENGTH.test(name) || IS_EMPTY.test(name)))
      questions.set(call.result.variable, call);
  }
  return questions;
});

export class Containers {
  constructor(
    private readonly ir: FunctionIR,
    private readonly relations: Relations,
    private readonly extents: Extents,
    private readonly suspicions: Suspicions,
  ) {}

  /** Where `receiver[0]` lies, counted in elements. The terminator of a standard string may be read too. */
  positionOf(state: State, { value, type, source }: Pick<Argument, "value" | "type" | "source">): Position | undefined {
    const start = look(state, value);
    const length = isSequence(type) ? this.extents.measured(state, start, "elements") : undefined;
    const storage = { name: spell(source), span: undefined, kind: "container", isGuessed: !isStandard(type) } as const;
    const bytes = length && minus(length, constant(categoryOf(type) === "string" ? -1 : 0));
    return bytes && { extent: { storage, bytes, element: ONE, isNested: false }, start, offset: constant(0) };
  }

  /** What it returns is to be run on each path after the call. */
  enter(state: State, call: CallInstruction): ((path: State) => void) | undefined {
    const { receiver, args, callee, source, form } = call;
    if (!receiver || !isSequence(receiver.type)) return undefined;
    const address = look(state, receiver.value);
    const [first] = args;
    const isKnown = isStandard(receiver.type);
    const isIndexed = callee.name === "operator[]" && categoryOf(receiver.type) !== "string";
    if (isKnown && (isIndexed || NEEDS_ELEMENT.test(callee.name))) {
      const least = first && isIndexed ? Math.max(0, state.rangeOf(look(state, first.value)).min) : 0;
      this.suspicions.rely(
        state,
        address.field(LENGTH),
        "bounds",
        { subject: receiver.source, at: source },
        ({ bound }) => bound !== undefined && bound.plus <= least,
      );
    }
    if (GIVES_LENGTH.test(callee.name) && call.result)
      return (path) => this.noteLength(path, address, call.result as Operand);
    if (!isKnown) return undefined;
    const isNew = form === "construct" && address.kind === "variable";
    if (callee.name === "clear" || (isNew && args.length === 0 && address.variable?.role === "local"))
      return (path) => this.raise(path, call, "assignment", address, 0);
    const isSized =
      categoryOf(receiver.type) === "vector" && ((isNew && source.kind !== "list") || callee.name === "resize");
    if (!isSized || !first || categoryOf(first.type) !== "scalar" || first.type.name === "") return undefined;
    const length = this.relations.formulaOf(look(state, first.value));
    return (path) => this.extents.measure(path, address, "elements", length);
  }

  take(state: State, branch: Branch, holds: boolean): void {
    if (questionsIn(this.ir).size === 0) return;
    for (const { left, operator, right } of comparisonsOf(branch.condition, holds)) {
      const question = this.questionBehind(left);
      if (!question?.receiver) continue;
      const address = look(state, question.receiver.value);
      const number = numberIn(right);
      const most = IS_EMPTY.test(question.callee.name)
        ? (operator === "==") === (number !== 0)
          ? 0
          : undefined
        : number === undefined
          ? undefined
          : operator === "<"
            ? number - 1
            : operator === "<=" || operator === "=="
              ? number
              : undefined;
      this.suspicions.drop(state, this.suspicions.about(state, address.field(LENGTH)));
      if (most !== undefined && branch.source && isAuthored(branch.source))
        this.raise(state, { source: branch.source }, "test", address, most);
    }
  }

  private questionBehind(operand: Operand): CallInstruction | undefined {
    return operand.kind === "load" && operand.address.kind === "variable"
      ? questionsIn(this.ir).get(operand.address.variable)
      : undefined;
  }

  private noteLength(state: State, address: Value, result: Operand): void {
    const value = state.peek(look(state, result));
    const known = this.extents.measured(state, address, "elements");
    if (known && value.kind === "fresh") this.relations.define(value, known);
    else this.extents.measure(state, address, "elements", this.relations.formulaOf(value));
  }

  private raise(
    state: State,
    { source }: Pick<CallInstruction, "source">,
    kind: "test" | "assignment",
    address: Value,
    most: number,
  ): void {
    const cell = address.field(LENGTH);
    const holders: Holder[] = [{ cell, value: state.peek(cell) }];
    const origin = this.suspicions.originAt(source, most, () => ({ flaw: "short", kind, span: source.span }));
    this.suspicions.raise(state, origin, holders, true, { value: state.frame.values.zero, plus: most });
  }
}
