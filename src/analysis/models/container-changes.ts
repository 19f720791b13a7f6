import type { Invalidation } from "../domain/events.js";
import { endLoans } from "../domain/loans.js";
import { invalidated } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";

/**
 * The elements of a standard container are moved, by `isGrowth`, or else destroyed. What they point to lives on when they
 * only move. A container whose capacity the function manages is taken not to move.
 */
export function changeContainer(state: State, container: Value, change: Invalidation, isGrowth: boolean): void {
  if (isGrowth && change.by !== "reserve" && state.trail.reserved.includes(container)) return;
  const contents = container.derive("inside", "");
  const [stale] = endLoans(
    state,
    (value) => value.isWithin(contents) && (!isGrowth || value.root === contents.root),
    change,
  );
  const { frame } = state;
  const isAskedAbout =
    !frame.isRoot &&
    container.isOutside &&
    (container.kind === "parameter" || frame.demand.places.includes(contents.placeName));
  if (isAskedAbout) state.objects.set(contents, invalidated({ ...change, family: isGrowth ? "growth" : undefined }));
  else if (state.witnessOf === contents) state.witnessOf = stale ?? contents;
}
