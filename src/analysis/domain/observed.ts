/** What a path knows about null pointers and extents. It is never changed in place. */
import type { Span } from "../../base/core/source.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Value } from "./value.js";

/** A place in the code from which on a value may be unfit for use. One object stands for it on all paths. */
export interface Origin {
  flaw: "null" | "empty" | "negative" | "zero";
  /** A test has shown the flaw, a call may give it, it is written out, or a `goto` or an `if` leaves it standing. */
  kind: "test" | "result" | "assignment" | "jump" | "skip" | "parameter";
  span: Span;
}

/** A cell, for as long as it holds this value. */
export interface Holder {
  cell: Value;
  value: Value;
}

export interface Suspicion {
  origin: Origin;
  /** How much of what sets out from the origin comes this way. A fork halves it, and a join adds it up again. */
  share: number;
  holders: readonly Holder[];
}

/** Something that every path to here has done with a value. */
export interface PastUse {
  value: Value;
  source: Expression;
}

/** What a pointer is known to point to. A length is a fresh value, which the observer has a formula for. */
export interface Measure {
  pointer: Value;
  /** The bytes of a block, the length of a string, or the characters at its start that are not its terminator. */
  of: "block" | "text" | "filling";
  length: Value;
}

export interface Observed {
  suspicions: readonly Suspicion[];
  uses: readonly PastUse[];
  measures: readonly Measure[];
}

interface Path {
  observed: Observed;
  peek(address: Value): Value;
}

export const NOTHING_OBSERVED: Observed = { suspicions: [], uses: [], measures: [] };

export function heldOn(state: Path, holders: readonly Holder[]): readonly Holder[] {
  const isHeld = ({ cell, value }: Holder): boolean => state.peek(cell) === value;
  return holders.every(isHeld) ? holders : holders.filter(isHeld);
}

/** A suspicion of either path lives on, and the rest only if both have it. `joined` lists the cells that get new values. */
export function joinObserved(a: Path, b: Path, joined: readonly [Value, Value][]): Observed {
  const [mine, theirs] = [a.observed, b.observed];
  if (mine === theirs && mine.suspicions.length === 0) return mine;
  const suspicions: Suspicion[] = [];
  for (const state of [a, b])
    for (const { origin, share, holders } of state.observed.suspicions) {
      const held = heldOn(state, holders).map(({ cell }) => ({
        cell,
        value: joined.find(([address]) => address === cell)?.[1] ?? a.peek(cell),
      }));
      const twin = suspicions.find((other) => other.origin === origin);
      const common = twin?.holders.filter(({ cell }) => held.some((holder) => holder.cell === cell));
      if (twin && common?.length) Object.assign(twin, { share: twin.share + share, holders: common });
      else if (!twin && held.length > 0) suspicions.push({ origin, share, holders: held });
    }
  const shared = <T>(one: readonly T[], other: readonly T[], isSame: (x: T, y: T) => boolean): readonly T[] =>
    one === other ? one : one.filter((x) => other.some((y) => isSame(x, y)));
  return {
    suspicions,
    uses: shared(mine.uses, theirs.uses, (x, y) => x.value === y.value),
    measures: shared(mine.measures, theirs.measures, (x, y) => x.pointer === y.pointer && x.length === y.length),
  };
}
