/** A pointer, view, iterator or capture is a loan from the variable or container that it points into. */
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Invalidation } from "./events.js";
import { invalidated } from "./object-state.js";
import type { State } from "./state.js";
import { fresh, type Value } from "./value.js";

/** A pointer into the contents of a container. */
export function borrowFrom(state: State, container: Value, source: Expression): Value {
  const value = container.derive("inside", "");
  noteLoan(state, value, source);
  return value;
}

export function noteLoan(state: State, value: Value, source: Expression): void {
  if (state.frame.isRoot)
    state.note({ loans: [...state.trail.loans.filter((loan) => loan.value !== value), { value, source }] });
}

function loanSite(state: State, value: Value | undefined): Expression | undefined {
  if (!value) return undefined;
  const loan = value.closure ?? state.trail.loans.findLast((candidate) => candidate.value === value);
  return loan?.source ?? loanSite(state, value.base);
}

/** Replaces the pointers that `isAffected` picks with ones whose use is a fault, and gives those. With `lender`, they all point into that, and its own cells go with it. */
export function endLoans(
  state: State,
  isAffected: (value: Value, holder: Value) => boolean,
  invalidation: Invalidation,
  lender?: Value,
): Value[] {
  const dangling: Value[] = [];
  const end = (value: Value, address: Value): void => {
    if (address.keeper === lender || !isAffected(value, address)) return;
    const complete = { ...invalidation, borrowedAt: loanSite(state, value) };
    const stale = state.allocate(invalidation.span);
    state.facts.set(stale, state.rangeOf(value));
    state.objects.set(stale, invalidated(complete));
    state.cells.set(address, stale);
    reportIfKept(state, address, complete);
    dangling.push(stale);
  };
  if (lender) state.cells.forEachAbout(lender, end);
  else state.cells.forEach(end);
  return dangling;
}

/** A pointer into a temporary that is put anywhere but in a plain local was meant to be used later. */
export function reportIfKept(state: State, holder: Value, invalidation: Invalidation): void {
  const { variable } = holder.keeper;
  const source = invalidation.owner?.source;
  const isPlainLocal = variable !== undefined && (variable.role !== "local" || !holder.passesThrough("element"));
  // The view that a `const Slice &` parameter is bound to ends with the statement too.
  const isArgument = holder.kind === "fresh" && !state.objects.has(holder);
  if (invalidation.cause === "temporary" && source && !isPlainLocal && !isArgument)
    state.journal.report({ kind: "stale-use", acquisition: undefined, invalidation, use: source, manner: "stored" });
}

/** The contents of `container` now belong to something else, and pointers into them stay good. */
export function detachLoans(state: State, container: Value): void {
  state.cells.forEachAbout(container, (value, address) => {
    if (value !== container && value.isWithin(container) && value.passesThrough("inside"))
      state.cells.set(address, fresh());
  });
}
