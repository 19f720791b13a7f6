/** The descriptors that `pipe` and its kin leave in an array are followed only while constants pick them out. */
import { instructionsOf, type FunctionIR, type Operand } from "../../frontend/ir/ir.js";
import { categoryOf, type Type } from "../../frontend/sema/type.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";

function hasComputedIndex(operand: Operand | undefined, name: string): boolean {
  if (operand?.kind === "load") return hasComputedIndex(operand.address, name);
  if (operand?.kind !== "element") return false;
  const array = operand.base.kind === "load" ? operand.base.address : operand.base;
  return (array.kind === "variable" ? array.variable.name : "name" in array ? array.name : name) === name;
}

/** As by `for (i = 0; i < 2; i++) close(ends[i])`. */
export function isIndexedFreely(ir: FunctionIR, array: Value): boolean {
  if (array.kind !== "variable" && array.kind !== "field") return array.kind !== "parameter";
  return instructionsOf(ir).some((step) =>
    (step.kind === "call" ? step.args.map(({ value }) => value) : step.kind === "assign" ? [step.value] : []).some(
      (operand) => hasComputedIndex(operand, array.name),
    ),
  );
}

/** Whether the array at `address` ends with nothing but such descriptors in it. */
export function holdsFollowedDescriptors(state: State, address: Value, type: Type): boolean {
  if (categoryOf(type) !== "array" || type.pointers > 0 || type.base !== "scalar") return false;
  const isFilled = (held: Value): boolean => {
    const acquisition = state.objects.get(held)?.acquisition;
    return !acquisition || acquisition.argument !== undefined;
  };
  return (
    !state.cells.some((held, cell) => cell.root === address && !isFilled(held)) &&
    !isIndexedFreely(state.frame.ir, address)
  );
}
