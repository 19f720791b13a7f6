/**
 * The blocks that a function may move, as a buffer does that grows. Whether it has room is rarely known, and the paths that
 * grow it are soon joined with those that do not. So this is kept apart from the paths, as something that may have happened.
 */
import type { Releaser } from "../domain/events.js";
import { between, intersect } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Outgrown } from "../domain/trail.js";
import { isExpressible, type Value } from "../domain/value.js";
import { releaserOf } from "./releaser.js";
import type { Case } from "./summary.js";

const MAX_OUTGROWN = 8;

export function addOutgrown(state: State, block: Value, releaser: Releaser): void {
  const { outgrown } = state.trail;
  const isWanted = block.kind === "content" && block.isOutside && isExpressible(block);
  if (isWanted && outgrown.length < MAX_OUTGROWN && !outgrown.some((known) => known.block === block))
    state.add("outgrown", { block, releaser });
}

/** Notes each of the caller's blocks that the path has released and replaced, with the fields that point into its successor. */
export function noteGrowth(state: State): void {
  const { objects, cells, frame } = state;
  if (frame.isRoot || frame.demand.places.length === 0) return;
  objects.forEachAbout("invalid", ({ invalidation }, block) => {
    const { base: holder } = block;
    const successor = holder && invalidation?.cause === "release" ? cells.get(holder)?.root : undefined;
    if (!holder || !successor || !invalidation || !objects.get(successor)?.acquisition) return;
    if (!isSized(state, holder)) return;
    const releaser = releaserOf(state, invalidation);
    addOutgrown(state, block, releaser);
    cells.forEach((value, cell) => {
      if (cell.kind === "field" && cell.base === holder.base && value.root === successor)
        addOutgrown(state, cell.content, releaser);
    });
  });
}

/** A setter replaces a block too, but only when it is asked to. What grows one is a `realloc`, or copies it over. */
function isSized({ objects, cells, trail }: State, holder: Value): boolean {
  const block = holder.content;
  const made = objects.get(cells.get(holder)?.root ?? holder)?.acquisition;
  const isReallocated = made?.source.span === objects.get(block)?.invalidation?.span;
  return isReallocated || trail.preconditions.some(({ value }) => value === block);
}

export function allOutgrown(lists: (readonly Outgrown[])[]): Outgrown[] {
  return [...new Map(lists.flat().map((entry) => [entry.block, entry])).values()];
}

/** Beside a `return -1` that moves nothing, the number that a case returns after growing a buffer is its size. */
export function withSizesReturned(cases: Case[]): Case[] {
  if (!cases.some(({ outgrows, result }) => outgrows.length === 0 && result.range.max < 0)) return cases;
  return cases.map((one) => {
    const range = one.outgrows.length > 0 && intersect(one.result.range, between(0, Infinity));
    return range ? { ...one, result: { ...one.result, range } } : one;
  });
}
