/** Which pointers into a standard container a change of it invalidates, also where a callee makes the change. */
import { OWNED_SLOT } from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import type { Invalidation } from "../domain/events.js";
import { endLoans } from "../domain/loans.js";
import { invalidated } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import { isExpressible, type Value } from "../domain/value.js";

/**
 * "growth" moves the elements, and what they own lives on. "rehash" spoils only iterators. "clear" destroys all the
 * elements, and "erase" that of `Invalidation.key`. "shift" erases some element of a sequence, which upsets a loop over it.
 */
export type Change = "growth" | "rehash" | "clear" | "erase" | "shift";

/** The element of a map that a key names. A key that is read out of an element names that element. */
export function elementFor(contents: Value, key: Value): Value {
  let part: Value | undefined = key;
  while (part && part.base !== contents) part = part.base;
  return part?.kind === "element" && key.depth <= contents.depth + 1 ? part : contents.derive("element", "", key);
}

/** Whether `value` points into `whole`, or into what a `unique_ptr` in there still owns. */
export function isPartOf(state: State, value: Value | undefined, whole: Value): boolean {
  if (!value || value === whole) return value === whole;
  const { kind, base } = value;
  const isOwned = kind === "content" && base?.name === OWNED_SLOT && state.peek(base) === value;
  const isInner =
    kind === "field" || kind === "inside" || (kind === "element" && base?.kind === "inside" && base !== whole.base);
  return (isOwned || isInner) && isPartOf(state, base, whole);
}

/** `holder` is the cell that the pointer lies in, if it lies in one. */
export function isInvalidatedBy(
  state: State,
  container: Value,
  { family, key }: Pick<Invalidation, "family" | "key">,
  value: Value,
  holder?: Value,
): boolean {
  const contents = container.derive("inside", "");
  const { root } = value;
  const { variable } = holder ?? {};
  const isLoop = value === contents && variable?.isCursor === true;
  switch (family as Change) {
    case "growth":
      return value.isWithin(contents) && value.root === contents.root;
    case "clear":
      return value.isWithin(contents) && (root === contents.root || state.peek(root.base as Value) === root);
    case "rehash":
      return isLoop || (value.base === contents && variable !== undefined && categoryOf(variable.type) === "iterator");
    case "erase": {
      const element = key && elementFor(contents, key);
      return element !== undefined && (isPartOf(state, value, element) || (isLoop && element.other !== key));
    }
    default:
      return isLoop && family === "shift";
  }
}

/** `change.family` is a `Change`. A container whose capacity the function manages is taken not to move. */
export function changeContainer(state: State, container: Value, change: Invalidation): void {
  const { family, key, by } = change;
  const isGrowth = family === "growth" || family === "rehash";
  if (isGrowth && by !== "reserve" && state.trail.reserved.includes(container)) return;
  const contents = container.derive("inside", "");
  const [stale] = endLoans(state, (value, holder) => isInvalidatedBy(state, container, change, value, holder), change);
  const { frame } = state;
  const isAskedAbout =
    !frame.isRoot &&
    container.isOutside &&
    (container.kind === "parameter" || frame.demand.places.includes(contents.placeName));
  const isTold = family !== "erase" || (key?.isInput === true && isExpressible(key));
  const earlier = state.objects.get(contents)?.invalidation?.family;
  if (isAskedAbout && isTold && earlier !== "clear") state.objects.set(contents, invalidated(change));
  else if (state.witnessOf === contents) state.witnessOf = stale ?? contents;
}
