/** Reads a callee's values in its caller's state, as it is before the call. */
import { combine } from "../domain/arithmetic.js";
import { intersect } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Condition } from "../domain/trail.js";
import { fresh, MAY_BE_NULL, type Value } from "../domain/value.js";
import type { Input } from "./entrust.js";

export function translate(state: State, inputs: readonly Input[], value: Value): Value {
  const { kind, name } = value;
  if (kind === "parameter") return inputs[Number(name)]?.value ?? fresh();
  if (!value.base) return value;
  const base = translate(state, inputs, value.base);
  if (kind === "content") return state.peek(base);
  if (kind === "offset" || name === MAY_BE_NULL) {
    if (base.kind === "constant") return fresh();
    const from = kind === "offset" && name !== MAY_BE_NULL ? base.root : base;
    return from.derive(kind, name, fresh(kind === "offset" ? value.other?.range : undefined));
  }
  const other = value.other && translate(state, inputs, value.other);
  // The front end writes `a[0]` as `*a`, and `a[2]` as a field.
  if (kind === "element" && other?.kind === "constant")
    return other.name === "0" ? base : base.field(`[${other.name}]`);
  return kind === "binary" && other ? combine(state.frame.values, name, base, other) : base.derive(kind, name, other);
}

/** Whether what the caller knows allows `condition` to hold. */
export function mayHold(state: State, inputs: readonly Input[], condition: Condition): boolean {
  for (const [value, range] of condition)
    if (!intersect(state.rangeOf(translate(state, inputs, value)), range)) return false;
  return true;
}
