/** What a caller needs to know of a callee. A summary follows only the calls that can tell it that. */
import type { Value } from "./value.js";

/** For one argument. Each level takes in those below it, and costs more. */
export const Level = {
  none: 0,
  /** Whether it, or something that it leads to, is invalidated. */
  validity: 1,
  /** Whether it is kept, too. */
  fate: 2,
  /** And all that happens to what it points to. */
  contents: 3,
} as const;

export interface Demand {
  /** Two bits of `Level` for each parameter. */
  levels: number;
  /** The fields and globals whose present objects the caller points into, or has released. Sorted. */
  places: readonly string[];
}

export const NO_DEMAND: Demand = { levels: 0, places: [] };
const MAX_PARAMETERS = 15;

export function demandOf(levels: number[], places: readonly string[] = []): Demand {
  return {
    levels: levels.slice(0, MAX_PARAMETERS).reduce((bits, level, at) => bits | (level << (2 * at)), 0),
    places: places.toSorted(),
  };
}

/** A demand on the parameter at `position` alone. */
export function demandAt(position: number, level: number): Demand {
  return demandOf([...Array<number>(position).fill(Level.none), level]);
}

/** The level of the parameter that `value` comes from. */
export function levelOf({ levels }: Demand, { origin }: Value): number {
  return origin.kind === "parameter" ? (levels >> (2 * Math.min(MAX_PARAMETERS, Number(origin.name)))) & 3 : Level.none;
}
