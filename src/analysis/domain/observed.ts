/** What a path knows about null pointers and extents. It is never changed in place. */
import type { Span } from "../../base/core/source.js";
import type { Argument, CallInstruction } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { isZero, minus, type Formula } from "./formula.js";
import type { Value } from "./value.js";

/** A place in the code from which on a value may be unfit for use. One object stands for it on all paths. */
export interface Origin {
  /** A container is "short". A number is too "high" or too "low", or "unbounded" since nothing was compared with it. */
  flaw: "null" | "short" | "high" | "low" | "unbounded";
  /** A test has shown the flaw, a call may give it, it is written out, or a `goto` or an `if` leaves it standing. */
  kind: "test" | "result" | "assignment" | "jump" | "skip" | "parameter";
  span: Span;
  /** The call whose result it is. */
  call?: CallInstruction;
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
  /** The value has the flaw on all the paths that were joined into this one. */
  isCertain: boolean;
  holders: readonly Holder[];
  /** The least that a high number is, or the most that a low one or the length of a short container is. */
  bound?: { value: Value; plus: number } | undefined;
}

/** Code that fails on a flawed value. */
export interface Reliance {
  /** What gives the value. */
  subject: Expression;
  /** The access, or the call. */
  at: Expression;
  /** It stores a zero, as the end of a string gets. */
  isTerminator?: boolean | undefined;
  /** Set where the value is only passed on. Whether that does harm is left until it matters. */
  passed?: { call: CallInstruction; argument: Argument };
}

/** What every path to here has done with a value that it knew nothing about. */
export interface PastUse {
  value: Value;
  reliance: Reliance;
}

/** What a pointer is known to point to. */
export interface Measure {
  pointer: Value;
  /** The bytes of a block, the elements of a container, the length of a string, or the characters that it starts with. */
  of: "block" | "elements" | "text" | "filling";
  length: Formula;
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

/** Joins would otherwise pile up what hundreds of paths have seen, and each would compare all of that. The latest stay. */
const MAX_JOINED = 48;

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
  for (const [path, other] of [
    [a, b],
    [b, a],
  ] as const)
    for (const { origin, share, isCertain, holders, bound } of path.observed.suspicions) {
      const held = heldOn(path, holders).map(({ cell }) => ({
        cell,
        value: joined.find(([address]) => address === cell)?.[1] ?? a.peek(cell),
      }));
      if (held.length === 0) continue;
      const twin = suspicions.find((known) => known.origin === origin);
      const common = twin?.holders.filter(({ cell }) => held.some((holder) => holder.cell === cell));
      const isSoOnBoth = isCertain && held.every(({ cell }) => isCertainOn(other, cell, origin));
      if (!twin) suspicions.push({ origin, share, isCertain: isSoOnBoth, holders: held, bound });
      else if (common?.length && twin.bound?.value === bound?.value)
        Object.assign(twin, { share: twin.share + share, holders: common });
    }

  return {
    suspicions: suspicions.slice(-MAX_JOINED),
    uses: mine.uses === theirs.uses ? mine.uses : mine.uses.filter((x) => theirs.uses.some((y) => x.value === y.value)),
    measures: joinMeasures(mine.measures, theirs.measures),
  };
}

function isCertainOn(path: Path, cell: Value, { flaw }: Origin): boolean {
  return path.observed.suspicions.some(
    ({ origin, isCertain, holders }) =>
      isCertain && origin.flaw === flaw && holders.some((one) => one.cell === cell && one.value === path.peek(cell)),
  );
}

/** A block that only one path has allocated keeps its size, since no other block goes by its value. */
function joinMeasures(mine: readonly Measure[], theirs: readonly Measure[]): readonly Measure[] {
  if (mine === theirs) return mine;
  if (Math.max(mine.length, theirs.length) > MAX_JOINED)
    return joinMeasures(mine.slice(-MAX_JOINED), theirs.slice(-MAX_JOINED));
  const twinIn = (others: readonly Measure[], { pointer, of }: Measure): Measure | undefined =>
    others.find((other) => other.pointer === pointer && other.of === of);
  const kept = mine.filter((one) => {
    const twin = twinIn(theirs, one);
    return twin ? isZero(minus(one.length, twin.length)) : one.of === "block";
  });
  return [...kept, ...theirs.filter((one) => one.of === "block" && !twinIn(mine, one))];
}
