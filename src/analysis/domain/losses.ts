/** An obligation is broken when the last pointer to its object is gone. */
import type { Span } from "../../base/core/source.js";
import { suggestsAcquisition, suggestsLookup } from "../contracts/naming.js";
import { dependsOn } from "./arithmetic.js";
import type { Acquisition } from "./events.js";
import { waive } from "./heap.js";
import type { Loss, PathLoss } from "./incident.js";
import { isOwed } from "./object-state.js";
import type { State } from "./state.js";
import { newMark, type Value } from "./value.js";

/** Notes and drops the owed objects that nothing points to any more. */
export function collectLost(state: State, how: Loss, at: Span, doubt?: PathLoss["doubt"]): void {
  const { objects, cells } = state;
  if (objects.size === 0 || !mayHaveLost(state)) return;
  const unreached = newMark();
  let count = 0;
  objects.forEach(({ obligation }, value) => {
    if (obligation !== "owed") return;
    value.mark = unreached;
    count++;
  });
  for (let before = -1; before !== count && count > 0;) {
    before = count;
    cells.forEach((value, address) => {
      if (address.origin.mark !== unreached) count -= unmark(value, unreached);
    });
  }
  if (count === 0) return;
  const inner = new Set<Value>();
  cells.forEach((value, address) => {
    if (address.origin.mark === unreached && address.origin !== value.root) inner.add(value.root);
  });
  objects.forEach((_, value) => {
    if (value.mark !== unreached) return;
    // What a lost object holds goes with it, and needs no report of its own.
    if (!inner.has(value)) noteLoss(state, value, how, at, doubt);
    objects.delete(value);
  });
  cells.forEach((value, address) => {
    if (address.origin.mark !== unreached) return;
    cells.delete(address);
    if (value.isInput) waive(state, value, "with-holder");
  });
}

/** False if each owed object that a change has touched since the last collection is still held from outside the others. */
function mayHaveLost({ cells, objects }: State): boolean {
  const [ofCells, ofObjects] = [cells.takeChanges(), objects.takeChanges()];
  if (!ofCells || !ofObjects) return true;
  const isAtRisk = ({ root }: Value): boolean => {
    if (root.kind === "binary") return [root.base, root.other].some((side) => side && isAtRisk(side));
    const anchors = (held: Value, { origin }: Value): boolean => held.root === root && !isOwed(objects.get(origin));
    return isOwed(objects.get(root)) && !cells.someAbout(root, anchors);
  };
  return ofCells.some(([, held]) => isAtRisk(held)) || ofObjects.some(([value]) => isAtRisk(value));
}

/** Takes `mark` off the objects that a value points into or is computed from, and counts them. */
function unmark({ root }: Value, mark: number): number {
  if (root.kind === "binary" && root.base && root.other && root.name !== "==" && root.name !== "<")
    return unmark(root.base, mark) + unmark(root.other, mark);
  if (root.mark !== mark) return 0;
  root.mark = 0;
  return 1;
}

function noteLoss(state: State, value: Value, how: Loss, at: Span, given: PathLoss["doubt"]): void {
  const object = state.objects.get(value);
  if (!state.frame.isRoot || !object?.acquisition || isOnlyLookedUp(state, value, object.acquisition)) return;
  const { acquisition, jumps, lentTo, isUncertain, wasLentByName } = object;
  const doubt = given ?? (lentTo.length > 0 ? "lent" : isUncertain ? "uncertain" : undefined);
  const isEarlyExit = how !== "return" || outcomeOf(state) !== "success";
  for (const jump of how === "return" ? jumps : [undefined]) {
    const lost = { kind: "lost", acquisition, how, at, jump, borrowing: wasLentByName ? "name" : undefined } as const;
    state.add("losses", { lost, doubt, lentTo, isEarlyExit });
  }
}

/** A release on another path shows no ownership where the object's own fields decide on it, as for its last user. */
function isOnlyLookedUp(state: State, value: Value, { basis, by, argument }: Acquisition): boolean {
  if (basis !== "other-path" || argument || (suggestsAcquisition(by) && !suggestsLookup(by))) return false;
  const isField = ({ kind, base }: Value): boolean =>
    kind === "content" && base?.base === value && /^\w/.test(base.name);
  return (
    state.facts.some((_, fact) => dependsOn(fact, isField)) ||
    state.cells.some((held, address) => address.root === value && dependsOn(held, isField))
  );
}

/** The program goes on after what this path has lost. */
export function confirmLosses(state: State): void {
  if (state.trail.losses.length === 0) return;
  state.journal.losses.push(...state.trail.losses);
  state.note({ losses: [] });
}

/** Whether the value being returned tells the caller of a success or a failure, by the usual conventions. */
export function outcomeOf(state: State): "success" | "failure" | undefined {
  const { result } = state.frame.ir;
  const value = state.cells.get(state.frame.addressOf(result));
  const truth = value && state.truth(value);
  if (truth === undefined) return undefined;
  const isTrueGood = result.type.pointers > 0 || /^_?bool/i.test(result.type.name);
  return truth === isTrueGood ? "success" : "failure";
}
