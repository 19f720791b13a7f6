/** Which fields an operand may come from, on whichever path and through any locals. */
import { groupBy } from "../../base/core/collections.js";
import type { Instruction, Operand, Variable } from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { isContainer } from "../../frontend/sema/type.js";

/** A field is known by its class and name. Without a class, it may be that of any class. */
export interface Field {
  name: string;
  record?: ClassInfo | undefined;
  /** It is no field but a declared global. */
  isGlobal?: boolean;
}

/** For `T** rows`, these are `&rows`, `rows` and `rows[i]`. The value of a container is its storage. */
export interface Flow {
  field: Field;
  level: "address" | "value" | "element";
}

/** The halves of a map's entry, and the slots that lowering makes up, are part of what holds them. */
const PART = /^(first|second|[#[].*)$/;

const loaded = ({ field, level }: Flow): Flow => ({ field, level: level === "address" ? "value" : "element" });
const inside = (flow: Flow): Flow => (flow.level === "address" ? loaded(flow) : flow);

export function flowsIn(steps: Instruction[]): (operand: Operand) => Flow[] {
  const sources = groupBy(steps.flatMap(copiesIn), ({ variable }) => variable);
  const flows = (operand: Operand, seen: Set<Variable>): Flow[] => {
    switch (operand.kind) {
      case "field":
        return PART.test(operand.name) && !operand.record
          ? flows(operand.base, seen)
          : [{ field: operand, level: "address" }];
      // A method whose class is out of reach takes its members for globals.
      case "global":
        return [{ field: { name: operand.name, isGlobal: operand.isDeclared }, level: "address" }];
      case "element":
      case "inside":
      case "offset":
        return flows(operand.base, seen).map(inside);
      // As for a pointer with a tag in its low bits.
      case "binary":
        return /^[&|^]$/.test(operand.operator) ? flows(operand.left, seen) : [];
      case "load":
        return operand.address.kind === "variable"
          ? flows(operand.address, seen)
          : flows(operand.address, seen).map(loaded);
      case "variable":
        if (seen.has(operand.variable)) return [];
        seen.add(operand.variable);
        return sources.get(operand.variable)?.flatMap(({ value }) => flows(value, seen)) ?? [];
      default:
        return [];
    }
  };
  return (operand) => flows(operand, new Set());
}

function copiesIn(step: Instruction): { variable: Variable; value: Operand }[] {
  if (step.kind === "assign" && step.target.kind === "variable")
    return [{ variable: step.target.variable, value: step.value }];
  if (step.kind !== "call" || step.result?.kind !== "variable" || !step.receiver) return [];
  return isContainer(step.receiver.type) && METHOD_ROLES.get(step.callee.name) !== "measure"
    ? [{ variable: step.result.variable, value: { kind: "inside", base: step.receiver.value, source: step.source } }]
    : [];
}
