/** Signs that a path depends on a reference count. What it releases then need not be the last reference's. */
import {
  instructionsOf,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
} from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { tokenCountOf } from "../../frontend/syntax/code.js";
import { isDecrementedIn } from "../contracts/habits.js";
import { suggestsCount } from "../contracts/naming.js";

/** The field that an instruction lowers by one. */
function loweredBy(step: Instruction): string | undefined {
  if (step.kind !== "assign" || step.value.kind !== "binary") return undefined;
  const { target, value } = step;
  const isLowered = value.right.kind === "constant" && value.operator === (value.right.value < 0 ? "+" : "-");
  return !isLowered || target.kind === "variable" ? undefined : "name" in target ? target.name : "*";
}

export function loweredFields(ir: FunctionIR): Set<string> {
  return new Set(instructionsOf(ir).flatMap((step) => loweredBy(step) ?? []));
}

export function testsCount(ir: FunctionIR, operand: Operand, lowered: ReadonlySet<string>): boolean {
  if (operand.kind === "not") return testsCount(ir, operand.operand, lowered);
  if (operand.kind === "binary") {
    // A count is compared with a number. `length < capacity` asks something else.
    const [side, other] = [operand.left, operand.right].filter(({ kind }) => kind !== "constant" && kind !== "symbol");
    return side !== undefined && !other && testsCount(ir, side, lowered);
  }
  if (operand.kind !== "load") return false;
  const { address, source } = operand;
  if (address.kind === "variable") {
    // As in `if (count-- == 1)`, or `left = --count; if (!left)` in a function that does little else.
    const { role, type } = address.variable;
    return role === "temporary"
      ? lowered.size > 0 && source.kind !== "call"
      : lowered.size === 1 && categoryOf(type) === "scalar";
  }
  if (!("name" in address)) return lowered.has("*");
  return lowered.has(address.name) || suggestsCount(address.name) || isDecrementedIn(ir.definition.file, address.name);
}

/** A function that hands a count back, as `return --object->users` does. */
export function returnsCount({ result, definition }: FunctionIR, lowered: ReadonlySet<string>): boolean {
  return lowered.size > 0 && result.type.pointers === 0 && result.type.name !== "void" && tokenCountOf(definition) < 90;
}

/** As `atomic_dec_and_test(&object->users)` and `users_.fetch_sub(1)` do. */
export function callsCount({ callee, receiver, args, isIgnored }: CallInstruction): boolean {
  const [first] = receiver ? [receiver] : args;
  const isCounter =
    first?.value.kind === "field" &&
    (first.type.base !== "record" || suggestsCount(first.value.name)) &&
    first.type.pointers <= 1;
  return suggestsCount(callee.name)
    ? !isIgnored || isCounter
    : isCounter &&
        !isIgnored &&
        args.length <= 3 &&
        !callee.model &&
        (receiver !== undefined || (!first.type.isArray && first.type.name !== "char"));
}
