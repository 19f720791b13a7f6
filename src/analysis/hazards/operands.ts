/** What the operands of an instruction read and compare. */
import { memoize } from "../../base/core/memoize.js";
import { isObject } from "../../frontend/sema/type.js";
import {
  blocksOf,
  type Block,
  type FunctionIR,
  type Instruction,
  type Operand,
  type Terminator,
} from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";

export type Load = Extract<Operand, { kind: "load" }>;
export type Branch = Extract<Terminator, { kind: "branch" }>;

/** A read or a write of memory that is no variable of the function's own. */
export interface Touch {
  address: Operand;
  source: Expression;
  /** What a write puts there. */
  stored: Operand | undefined;
}

/** In the order in which they happen. */
export const touchesOf = memoize((step: Instruction | Branch): Touch[] => {
  const touches: Touch[] = [];
  const touch = (address: Operand, source: Expression | undefined, stored?: Operand): void => {
    visit(address);
    if (address.kind !== "variable" && source) touches.push({ address, source, stored });
  };
  const visit = (operand: Operand): void => {
    if (operand.kind === "load") touch(operand.address, operand.source);
    else partsOf(operand).forEach(visit);
  };
  switch (step.kind) {
    case "assign":
      visit(step.value);
      touch(step.target, step.source, step.value);
      break;
    case "call":
      if (step.receiver) touch(step.receiver.value, step.receiver.source);
      for (const { value, type, source } of step.args)
        if (isObject(type) && !type.isArray) touch(value, source);
        else visit(value);
      break;
    case "delete":
      visit(step.pointer.value);
      break;
    case "read":
      // The function pointer of `p->run()` is given by its address.
      if (step.value.kind === "field" && step.source.kind === "member") touch(step.value, step.source);
      else visit(step.value);
      break;
    case "escape":
      visit(step.value);
      break;
    case "branch":
      visit(step.condition);
      break;
    default:
  }
  return touches;
});

export function branchesOf(ir: FunctionIR): Branch[] {
  return blocksOf(ir).flatMap(({ terminator }) => (terminator.kind === "branch" ? [terminator] : []));
}

/** Where the side that is taken goes, and where the other does, past the blocks that only end the condition's temporaries. */
export function sidesOf({ whenTrue, whenFalse }: Branch, holds: boolean): [taken: Block, other: Block] {
  const past = (block: Block): Block => {
    const [only, second] = block.instructions;
    const isPassage = only?.kind === "end" && only.departure === "statement" && !second;
    return isPassage && block.terminator.kind === "jump" ? block.terminator.target : block;
  };
  return holds ? [past(whenTrue), past(whenFalse)] : [past(whenFalse), past(whenTrue)];
}

export function partsOf(operand: Operand): Operand[] {
  switch (operand.kind) {
    case "field":
    case "inside":
      return [operand.base];
    case "element":
      return [operand.base, operand.index];
    case "offset":
      return [operand.base, operand.by];
    case "load":
      return [operand.address];
    case "not":
      return [operand.operand];
    case "binary":
      return [operand.left, operand.right];
    default:
      return [];
  }
}

/** The pointer that an address is worked out from. */
export function pointerUnder(address: Operand): Load | undefined {
  if (address.kind === "load") return address;
  return "base" in address ? pointerUnder(address.base) : undefined;
}

/** A comparison of something that lies in a cell with a number, as in `!p`, `n < 0` or `NULL != s->next`. */
export interface SimpleTest {
  subject: Load;
  /** Whether the condition holds if the subject is this number. */
  holdsFor(number: number): boolean;
  /** It asks only whether the subject is zero. */
  isOfZero: boolean;
}

const COMPARE: Record<string, (a: number, b: number) => boolean> = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

export function numberIn(operand: Operand): number | undefined {
  if (operand.kind === "constant") return operand.value;
  const isNegated = operand.kind === "binary" && operand.operator === "-" && numberIn(operand.left) === 0;
  return isNegated && operand.right.kind === "constant" ? -operand.right.value : undefined;
}

export function simpleTestOf(condition: Operand): SimpleTest | undefined {
  if (condition.kind === "load") return { subject: condition, holdsFor: (number) => number !== 0, isOfZero: true };
  if (condition.kind === "not") {
    const inner = simpleTestOf(condition.operand);
    return inner && { ...inner, holdsFor: (number) => !inner.holdsFor(number) };
  }
  const compare = condition.kind === "binary" ? COMPARE[condition.operator] : undefined;
  if (condition.kind !== "binary" || !compare) return undefined;
  const { left, right, operator } = condition;
  const [subject, limit] = left.kind === "load" ? [left, numberIn(right)] : [right, numberIn(left)];
  if (subject.kind !== "load" || limit === undefined) return undefined;
  return {
    subject,
    holdsFor: (number) => (subject === left ? compare(number, limit) : compare(limit, number)),
    isOfZero: limit === 0 && (operator === "==" || operator === "!="),
  };
}

/** A macro's test is made for all its users, and says nothing of what this one may give it. */
export function isAuthored({ span: { macro, argumentOf, file } }: Expression): boolean {
  if (macro !== undefined) return /likely/i.test(macro);
  return !argumentOf || /^\w*likely\b/i.test(file.text.slice(argumentOf.start, argumentOf.end));
}
