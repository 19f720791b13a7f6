/** A closure is a record of what a lambda captured. */
import { CLOSURE_SLOT, OWNED_SLOT, type CapturedVariable, type Instruction } from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { plainName } from "../../frontend/syntax/ast.js";
import { waive } from "../domain/heap.js";
import { POSITIVE } from "../domain/range.js";
import type { State } from "../domain/state.js";
import { use } from "../domain/validity.js";
import { fresh, type Value } from "../domain/value.js";
import { evaluate } from "./evaluate.js";
import { isSurelyEmpty } from "./moves.js";

export function capture(
  state: State,
  { result, captures, pointers, source }: Extract<Instruction, { kind: "closure" }>,
): void {
  const closure = fresh(POSITIVE);
  const lent = (some: CapturedVariable[]): Value[] => some.flatMap((one) => lentBy(state, one));
  closure.closure = {
    captures,
    source,
    lent: [...lent(captures.filter(({ isUsed }) => isUsed)), ...pointers.map((pointer) => evaluate(state, pointer))],
    continued: lent(captures.filter(({ isContinued, byReference }) => isContinued && byReference)),
  };
  const copies: [string, Value][] = [];
  for (const { variable, byReference, isUsed } of captures) {
    const address = state.frame.addressOf(variable);
    const value = state.peek(address);
    const name = plainName({ name: variable.name, span: source.span });
    if (!byReference && state.objects.get(value.root)?.invalidation?.cause === "temporary") use(state, value, name);
    if (!byReference && isUsed && isSurelyEmpty(state, address)) use(state, address, name);
    if (!byReference && !variable.type.reference && ["pointer", "view", "iterator"].includes(categoryOf(variable.type)))
      copies.push([variable.name, value]);
    if (byReference && !variable.type.reference) waive(state, address, "captured");
    else if (!value.passesThrough("inside")) waive(state, value, "captured");
    if (!byReference)
      state.cells.forEach((held, cell) => {
        if (cell.root === address && cell.name !== OWNED_SLOT && cell !== address) waive(state, held, "captured");
      });
  }
  if (state.frame.isRoot) for (const [name, value] of copies) state.cells.set(closure.field(name), value);
  state.cells.set(evaluate(state, result).field(CLOSURE_SLOT), closure);
}

/** The addresses that a capture gives the lambda's body. */
function lentBy(state: State, { variable, byReference }: CapturedVariable): Value[] {
  const { type } = variable;
  const address = state.frame.addressOf(variable);
  const value = state.peek(address);
  const inner = state.cells.get(address.field(CLOSURE_SLOT))?.closure;
  if (byReference && type.reference) return [value];
  // The compiler puts a constant's value into the body, and a lambda without captures has nothing to lose.
  const isFolded =
    (type.isConst && categoryOf(type) === "scalar" && value.kind === "constant") ||
    (inner?.captures.length === 0 && inner.lent.length === 0);
  if (byReference) return isFolded ? [] : [address];
  const isPointer = !type.reference && ["pointer", "view", "iterator"].includes(categoryOf(type));
  return inner?.lent ?? (isPointer ? [value] : []);
}
