/** What a path leaves in its caller's fields and globals when it leaves the function. */
import type { Span } from "../../base/core/source.js";
import type { Acquisition, Invalidation } from "../domain/events.js";
import type { State } from "../domain/state.js";
import { isExpressible, type Value } from "../domain/value.js";

export interface Exit {
  state: State;
  at: Span;
  isThrow: boolean;
}

/** A field or global that holds a released object. */
export interface Dangling {
  address: Value;
  acquisition: Acquisition | undefined;
  invalidation: Invalidation;
}

/** A way out of a reviewed function is kept only if it changed something which outlives the call. */
export function exitsOf(state: State, at: Span, isThrow = false): Exit[] {
  if (!state.frame.isRoot || state.witnessOf) return [];
  const matters =
    state.cells.some(
      (_, address) => address.isOutside || (address.kind === "field" && address.root.kind === "fresh"),
    ) || state.objects.some(({ invalidation }, value) => invalidation !== undefined && value.isOutside);
  return matters ? [{ state: state.clone(), at, isThrow }] : [];
}

/** A field or global with a name, which the caller can still reach by the same way. */
export function isLasting(state: State, address: Value): boolean {
  if (!address.isOutside || !["field", "global"].includes(address.kind) || !/^\w/.test(address.name)) return false;
  for (let part = address.base; part; part = part.base) {
    const isDetached = part.kind === "content" && part.base !== undefined && state.peek(part.base) !== part;
    if (isDetached || state.objects.get(part)?.invalidation) return false;
  }
  return isExpressible(address);
}

export function danglingIn(state: State): Dangling[] {
  const untouched = state.objects.keys().flatMap(({ kind, base }) => (kind === "content" && base ? [base] : []));
  return [...new Set([...untouched, ...state.cells.keys()])].flatMap((address) => {
    const value = state.peek(address);
    const { acquisition, invalidation } = state.objects.get(value.root) ?? {};
    if (invalidation?.cause !== "release" || invalidation.isDoubtful || invalidation.presumedExit) return [];
    return isLasting(state, address) && state.truth(value) !== false ? [{ address, acquisition, invalidation }] : [];
  });
}
