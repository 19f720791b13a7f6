/** What a path forgets between one turn of a loop and the next, since two turns stand for any number. */
import type { LoopInfo } from "../../frontend/ir/ir.js";
import type { Frame } from "../domain/frame.js";
import { amended, type ObjectState } from "../domain/object-state.js";
import { between } from "../domain/range.js";
import type { State } from "../domain/state.js";
import { fresh } from "../domain/value.js";
import { evaluate } from "./evaluate.js";

export function goRound(state: State): void {
  state.cells.forEach((value, address) => {
    const object = state.objects.get(value.root);
    const { invalidation, acquisition } = object ?? {};
    if (object?.obligation === "owed" && address.kind !== "variable")
      state.objects.set(value.root, amended(object, { isCarried: true }));
    if (
      invalidation &&
      (address.passesThrough("element") ||
        (address.kind === "field" && invalidation.cause === "release" && !acquisition))
    )
      state.cells.set(address, fresh());
  });
  // By the next turn, a list has other members, though the writes that changed it went through aliases.
  state.objects.forEach(({ invalidation }, value) => {
    if (invalidation && value.kind === "content" && value.base && !state.cells.has(value.base))
      state.cells.set(value.base, fresh());
  });
}

/** What only some turns move or release, mostly just one turn does: the last, or the one that finds something. */
export function excuseOccasionalEnds(states: State[]): void {
  const occasional = states.map(({ objects }) =>
    objects
      .keys()
      .filter(
        (value) =>
          objects.get(value)?.invalidation &&
          !states.every((other) => other.witnessOf ?? other.objects.get(value)?.invalidation),
      ),
  );
  states.forEach(({ objects }, at) => {
    for (const value of occasional[at] ?? []) {
      const object = objects.get(value) as ObjectState;
      if (object.invalidation?.cause === "move") objects.delete(value);
      else objects.set(value, amended(object, { isCarried: true }));
    }
  });
}

/** The last turn stands for all later ones. Its paths share each counter, so that they still agree on it when they meet. */
export function forgetCounters(frame: Frame, states: State[], { counters, condition }: LoopInfo): void {
  for (const [variable, direction] of counters) {
    const [address, counter] = [frame.addressOf(variable), fresh()];
    for (const state of states) {
      if (direction > 0) state.constrain(counter, between(state.rangeOf(state.peek(address)).min, Infinity));
      state.cells.set(address, counter);
    }
  }
  if (condition && counters.size > 0) for (const state of states) state.assume(evaluate(state, condition), true);
}
