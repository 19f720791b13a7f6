/** What a function's instructions do to pointer fields, on whichever path. */
import { flatMap } from "../core/collections.js";
import type { Span } from "../core/source.js";
import type { Expression } from "../syntax/ast.js";
import { instructionsOf, type FunctionIR, type Operand } from "./ir.js";

type Field = Extract<Operand, { kind: "field" }>;

interface FieldEvent {
  target: Field;
  /** It concerns an element of the field, which is an array of pointers. */
  isElement: boolean;
  source: Expression;
}

export interface FieldDelete extends FieldEvent {
  family: string;
  /** `delete`, `delete[]` or the library's function. */
  by: string;
  pointer: Expression;
}

/** The result of a call or of `new` goes straight into a field. */
export interface FieldFilling extends FieldEvent {
  span: Span;
}

function fieldAt(address: Operand): Pick<FieldEvent, "target" | "isElement"> | undefined {
  if (address.kind === "field" && address.record) return { target: address, isElement: false };
  const array =
    address.kind !== "element" ? undefined : address.base.kind === "load" ? address.base.address : address.base;
  return array?.kind === "field" && array.record ? { target: array, isElement: true } : undefined;
}

/** The fields that go to `delete` or to a library's releaser. */
export function fieldDeletes(ir: FunctionIR): FieldDelete[] {
  return flatMap(instructionsOf(ir), (step): FieldDelete[] => {
    if (step.kind !== "delete" && step.kind !== "call") return [];
    const model = step.kind === "call" && !step.callee.model?.allocates ? step.callee.model?.releases : undefined;
    const pointer = step.kind === "delete" ? step.pointer : model && step.args[model.argument];
    const field = pointer?.value.kind === "load" ? fieldAt(pointer.value.address) : undefined;
    if (!pointer || !field) return [];
    const brackets = step.kind === "delete" && step.isArray ? "[]" : "";
    const by = step.kind === "call" ? step.callee.name : `delete${brackets}`;
    return [{ ...field, by, family: model?.family ?? `new${brackets}`, source: step.source, pointer: pointer.source }];
  });
}

export function fieldFillings(ir: FunctionIR): FieldFilling[] {
  return flatMap(instructionsOf(ir), (step): FieldFilling[] => {
    if (step.kind !== "assign" || step.value.kind !== "load") return [];
    const { source } = step.value;
    const field = source.kind === "call" || source.kind === "new" ? fieldAt(step.target) : undefined;
    return field && !field.isElement ? [{ ...field, source, span: step.span }] : [];
  });
}
