/** What a path forgets between one turn of a loop and the next, since two turns stand for any number. */
import { type LoopInfo } from "../ir/ir.js";
import { evaluate } from "./evaluate.js";
import { between } from "./range.js";
import { amended, type Resource } from "./resource.js";
import { type Run } from "./run.js";
import type { State } from "./state.js";
import { fresh } from "./values.js";

export function goRound(state: State): void {
  state.cells.forEach((value, address) => {
    const resource = state.objects.get(value.root);
    const { ending, acquisition } = resource ?? {};
    if (resource?.status === "owned" && address.kind !== "variable")
      state.objects.set(value.root, amended(resource, { isCarried: true }));
    if (
      ending &&
      (address.passesThrough("element") || (address.kind === "field" && ending.cause === "release" && !acquisition))
    )
      state.cells.set(address, fresh());
  });
  // By the next turn, a list has other members, though the writes that changed it went through aliases.
  state.objects.forEach(({ ending }, value) => {
    if (ending && value.kind === "content" && value.base && !state.cells.has(value.base))
      state.cells.set(value.base, fresh());
  });
}

/** What only some turns move or release, mostly just one turn does: the last, or the one that finds something. */
export function excuseOccasionalEnds(states: State[]): void {
  const occasional = states.map(({ objects }) =>
    objects
      .keys()
      .filter((value) => objects.get(value)?.ending && !states.every((other) => other.objects.get(value)?.ending)),
  );
  states.forEach(({ objects }, at) => {
    for (const value of occasional[at] ?? []) {
      const resource = objects.get(value) as Resource;
      if (resource.ending?.cause === "move") objects.delete(value);
      else objects.set(value, amended(resource, { isCarried: true }));
    }
  });
}

/** The last turn stands for all later ones. Its paths share each counter, so that they still agree on it when they meet. */
export function forgetCounters(run: Run, states: State[], { counters, condition }: LoopInfo): void {
  for (const [variable, direction] of counters) {
    const [address, counter] = [run.addressOf(variable), fresh()];
    for (const state of states) {
      if (direction > 0) state.constrain(counter, between(state.rangeOf(state.peek(address)).min, Infinity));
      state.cells.set(address, counter);
    }
  }
  if (condition && counters.size > 0) for (const state of states) state.assume(evaluate(run, state, condition), true);
}
