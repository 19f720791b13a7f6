/**
 * Follows values that may be null, empty or out of range, from where the code shows that to where it relies on the opposite.
 *
 * That one path leads from one to the other proves little, since its branches may exclude each other for reasons that
 * lie elsewhere. So each origin sends out a share of 1, which forks divide, and only what arrives in full is a fault.
 */
import { cached } from "../../base/core/collections.js";
import { contains, type Span } from "../../base/core/source.js";
import type { CallInstruction, LoopInfo } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { heldOn, type Holder, type Origin, type Reliance, type Suspicion } from "../domain/observed.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";

/** More than this on one path, and the oldest is dropped. That loses faults and invents none. */
const MAX_SUSPICIONS = 24;
const MIN_SHARE = 1 / 256;

/** How many paths arrived at a use with the flaw for certain, from whichever origin, and how many arrived at all. */
interface Visits {
  flawed: number;
  all: number;
}

export interface Arrival {
  reliance: Reliance;
  share: number;
  visits: Visits;
}

/** What became of one origin, over all paths. */
export interface Lead {
  origin: Origin;
  /** The shares that it sent out. */
  sent: number;
  arrivals: Arrival[];
  /** The calls without a result that were made while the flaw was certain. One of them may never return. */
  calls: Set<CallInstruction>;
  /** A test of a result that some path has relied on by then. */
  lateTest?: Span;
}

export class Suspicions {
  private readonly leads = new Map<Origin, Lead>();
  private readonly origins = new Map<object, Map<unknown, Origin>>();
  private readonly visits = { null: new Map<Expression, Visits>(), bounds: new Map<Expression, Visits>() };

  /** Those that reached anything. */
  get fruitful(): Lead[] {
    return [...this.leads.values()].filter(({ arrivals }) => arrivals.length > 0);
  }

  /** The one origin that stands for this part of this piece of code. */
  originAt(site: object, part: unknown, make: () => Origin): Origin {
    return cached(
      cached(this.origins, site, () => new Map<unknown, Origin>()),
      part,
      make,
    );
  }

  leadOf(origin: Origin): Lead {
    return cached(this.leads, origin, () => ({ origin, sent: 0, arrivals: [], calls: new Set<CallInstruction>() }));
  }

  raise(
    state: State,
    origin: Origin,
    holders: readonly Holder[],
    isCertain: boolean,
    bound?: Suspicion["bound"],
  ): void {
    this.leadOf(origin).sent++;
    const others = state.observed.suspicions.filter((other) => other.origin !== origin).slice(1 - MAX_SUSPICIONS);
    this.set(state, [...others, { origin, share: 1, isCertain, holders, bound }]);
  }

  about(state: State, cell: Value): Suspicion[] {
    const { suspicions } = state.observed;
    return suspicions.filter(({ holders }) =>
      holders.some((one) => one.cell === cell && one.value === state.peek(cell)),
    );
  }

  /** The path relies on the value in `cell` to be free of what `isUnfit` picks. */
  rely(
    state: State,
    cell: Value,
    family: "null" | "bounds",
    reliance: Reliance,
    isUnfit: (suspicion: Suspicion) => boolean,
  ): void {
    const visits = cached(this.visits[family], reliance.subject, () => ({ flawed: 0, all: 0 }));
    visits.all++;
    const met = this.about(state, cell).filter(isUnfit);
    if (met.length === 0) return;
    if (met.some(({ isCertain }) => isCertain)) visits.flawed++;
    for (const { origin, share } of met) this.leadOf(origin).arrivals.push({ reliance, share, visits });
    // A later turn of a loop must find it flawed again, and a result may yet be tested.
    this.amend(state, (one) =>
      !met.includes(one)
        ? one
        : (one.isCertain && !reliance.passed) ||
            (one.origin.kind === "result" &&
              one.origin.flaw === "null" &&
              (!reliance.passed || reliance.passed.call.callee.model))
          ? { ...one, share: 0 }
          : undefined,
    );
  }

  drop(state: State, gone: readonly Suspicion[]): void {
    if (gone.length > 0) this.amend(state, (one) => (gone.includes(one) ? undefined : one));
  }

  /** `target` is about to be given `value`, which is what `source` holds, or has its `flaw`. */
  copy(state: State, source: Value, target: Value, value: Value, flaw?: Origin["flaw"]): void {
    const copied = this.about(state, source).filter(({ origin }) => origin.flaw === (flaw ?? origin.flaw));
    if (copied.length > 0)
      this.amend(state, (one) =>
        copied.includes(one) ? { ...one, holders: [...one.holders, { cell: target, value }] } : one,
      );
  }

  /** The cells that `isLost` picks may have been written. */
  forget(state: State, isLost: (cell: Value, origin: Origin) => boolean): void {
    this.amend(state, (one) => {
      const holders = one.holders.filter(({ cell }) => !isLost(cell, one.origin));
      return holders.length === one.holders.length ? one : holders.length > 0 ? { ...one, holders } : undefined;
    });
  }

  /** The path is one of two. Those that `isWhole` picks all come this way. */
  fork(state: State, isWhole: (suspicion: Suspicion) => boolean): void {
    this.amend(state, (one) => {
      const holders = heldOn(state, one.holders);
      if (holders.length === 0 || (one.share < MIN_SHARE && !one.isCertain)) return undefined;
      return isWhole(one) ? one : { ...one, holders, share: one.share / 2 };
    });
  }

  /** Takes the suspicions off a path, so that no copy of it gets them, and divides them among the paths after the call. */
  acrossCall(state: State, call: CallInstruction): (paths: State[]) => void {
    const { suspicions } = state.observed;
    if (suspicions.length === 0) return () => {};
    for (const { origin, isCertain } of suspicions)
      if (isCertain && call.isIgnored && origin.kind !== "assignment") this.leadOf(origin).calls.add(call);
    this.set(state, []);
    return (paths) => {
      const divided =
        paths.length > 1 ? suspicions.map((one) => ({ ...one, share: one.share / paths.length })) : suspicions;
      for (const path of paths) this.set(path, divided);
    };
  }

  /** A loop's last turn has new values for its counters, which have no more of a limit than the old ones had. */
  recount(state: State, { counters }: LoopInfo): void {
    const renewed = (holder: Holder): Holder =>
      holder.cell.variable && counters.has(holder.cell.variable)
        ? { ...holder, value: state.peek(holder.cell) }
        : holder;
    this.amend(state, (one) => (one.origin.flaw === "unbounded" ? { ...one, holders: one.holders.map(renewed) } : one));
  }

  /** A path that would go round once more stands for nothing new, so what it carries past the loop is written off. */
  cut(state: State, { syntax }: LoopInfo): void {
    const isBefore = (span: Span): boolean => span.start < syntax.span.start && !contains(syntax.span, span);
    for (const { origin, share, holders } of state.observed.suspicions)
      if (isBefore(origin.span) && heldOn(state, holders).length > 0) this.leadOf(origin).sent -= share;
  }

  private amend(state: State, change: (suspicion: Suspicion) => Suspicion | undefined): void {
    const before = state.observed.suspicions;
    if (before.length === 0) return;
    const after = before.map(change);
    if (after.some((one, at) => one !== before[at]))
      this.set(
        state,
        after.filter((one) => one !== undefined),
      );
  }

  private set(state: State, suspicions: readonly Suspicion[]): void {
    state.observed = { ...state.observed, suspicions };
  }
}
