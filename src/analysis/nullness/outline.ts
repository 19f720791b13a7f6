/** Which places of a function are worth following as pointers, read from its IR before any path is. */
import { cached } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { FunctionIR, Operand, Variable } from "../../frontend/ir/ir.js";
import { pointerUnder, simpleTestOf, touchesOf } from "../hazards/operands.js";

/** A variable, or the name of a field or a global. All other places are one. */
export type PlaceKey = Variable | string;

export interface PointerOutline {
  /** The places whose contents are read through or passed on. */
  used: Set<PlaceKey>;
  /** The places that are compared with zero. */
  tested: Set<PlaceKey>;
  /** The blocks that give each variable something other than null. */
  settings: Map<Variable | undefined, number[]>;
  hasCheckedCasts: boolean;
}

export function keyOf(address: Operand): PlaceKey {
  if (address.kind === "variable") return address.variable;
  return address.kind === "field" || address.kind === "global" ? address.name : "";
}

export const outlineOf = memoize((ir: FunctionIR): PointerOutline => {
  const outline: PointerOutline = {
    used: new Set(["#value"]),
    tested: new Set(),
    settings: new Map(),
    hasCheckedCasts: ir.isCpp && ir.definition.text.includes("dynamic_cast"),
  };
  const use = (operand: Operand): void => {
    const pointer = pointerUnder(operand);
    if (pointer) outline.used.add(keyOf(pointer.address));
  };
  for (const { instructions, terminator, index } of ir.blocks) {
    const set = (target: Operand): unknown =>
      target.kind === "variable" && cached(outline.settings, target.variable, (): number[] => []).push(index);
    for (const step of instructions) {
      for (const { address } of touchesOf(step)) use(address);
      if (step.kind === "assign" && step.value.kind !== "constant") set(step.target);
      if (step.kind === "read" && step.value.kind === "field") outline.used.add(step.value.name);
      else if (step.kind === "read") use(step.value);
      if (step.kind !== "call") continue;
      for (const { value, type } of step.args) {
        set(value);
        if (type.pointers > 0 || type.builtin === undefined) use(value);
      }
    }
    if (terminator.kind !== "branch") continue;
    for (const { address } of touchesOf(terminator)) use(address);
    const test = simpleTestOf(terminator.condition);
    if (test?.isOfZero) outline.tested.add(keyOf(test.subject.address));
  }
  return outline;
});
