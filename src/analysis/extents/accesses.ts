/** Sets each access against the extent of what it touches, and keeps the tally over all paths. */
import { cached } from "../../base/core/collections.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { constant, isZero, minus, plus, quotient, valuesIn, type Formula } from "../domain/formula.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import type { Position, Storage } from "./extents.js";
import type { Guard, Relations } from "./relations.js";

export interface Access {
  /** The subscript, or the argument of a call. */
  source: Expression;
  /** The call, if it is one that touches the memory. */
  call?: Expression | undefined;
  /** The index, or the argument that gives the length. */
  amount?: Expression | undefined;
  isWrite: boolean;
  /** It stores a zero, as the end of a string gets. */
  isTerminator?: boolean;
  /** The call may touch less. */
  isLimit?: boolean | undefined;
}

/** One way in which an access may leave its storage. */
export interface Excess {
  /**
   * "certain": on that path it does. "allowed": a guard lets it. "highest": the highest value that gets there does.
   * "units": a guard holds an index below a size in bytes.
   */
  how: "certain" | "allowed" | "highest" | "units";
  side: "start" | "end";
  /** By how many elements, or for a call bytes. Undefined where that differs between platforms. */
  by: number | undefined;
  storage: Storage;
  /** The elements or bytes that the storage has, if that is a number. */
  room: number | undefined;
  guard?: Expression | undefined;
  /** It depends on the counter of a loop's last turn. */
  isCounted: boolean;
  /** It depends on what this path knows of a size that is no number, as after a loop over it that ran once. */
  isSizeAssumed: boolean;
}

/** What all paths showed of one access. */
export interface Tally {
  access: Access;
  visits: number;
  /** Those on which it was out of bounds for certain. */
  certain: number;
  excesses: Excess[];
  /** The storage, if its extent was known on any path. */
  storage: Storage | undefined;
  /** On every path, it was shown to end inside. */
  fits: boolean;
  /** The paths differ in the storage, or one of them does not know it. */
  isMixed: boolean;
  /** Some path knows no limit to it. */
  isOpen: boolean;
  /** On some path, a loop's counter or a parameter gave the amount, and nothing held that down. */
  unbounded: "counter" | "other" | undefined;
  /** The guards that hold its amount down on some path. */
  guards: Set<Expression>;
}

export class Accesses {
  readonly tallies = new Map<Expression, Tally>();
  /** The values that stand for a loop's counter on all its later turns. */
  readonly counters = new Set<Value>();

  constructor(private readonly relations: Relations) {}

  visit(state: State, access: Access, amount: Formula | undefined): Tally {
    const tally = cached(this.tallies, access.source, (): Tally => ({
      access,
      visits: 0,
      certain: 0,
      excesses: [],
      storage: undefined,
      fits: true,
      isMixed: false,
      isOpen: false,
      unbounded: undefined,
      guards: new Set(),
    }));
    tally.visits++;
    if (amount) for (const { source } of this.relations.guardsAbove(state, amount)) tally.guards.add(source);
    return tally;
  }

  /** The access covers `length` bytes, from `from` bytes after `position` on. Returns by how many units it passes the end. */
  check(
    state: State,
    tally: Tally,
    position: Position | undefined,
    from: Formula,
    length: Formula,
    unit: Formula,
  ): Formula | undefined {
    const { relations } = this;
    tally.isMixed ||= !position || (tally.storage !== undefined && tally.storage.name !== position.extent.storage.name);
    if (!position) return void (tally.fits = false);
    const { extent, offset } = position;
    const { storage, bytes } = extent;
    const start = plus(offset, from);
    const beyond = minus(plus(start, length), bytes);
    const inUnits = quotient(beyond, unit);
    const excess = inUnits ?? beyond;
    const size = quotient(bytes, unit);
    const isCounted = valuesIn(plus(start, length)).some((value) => this.counters.has(value));
    const isSizeAssumed = valuesIn(excess).some((value) => valuesIn(bytes).includes(value) && value.kind !== "symbol");
    const room = size?.terms.length === 0 ? Math.floor(size.constant) : undefined;
    const note = (how: Excess["how"], side: Excess["side"], by: number | undefined, guard?: Guard): void => {
      tally.certain += Number(how === "certain");
      if (!tally.excesses.some((other) => other.how === how && other.guard === guard?.source))
        tally.excesses.push({
          how,
          side,
          by: by && Math.ceil(by),
          storage,
          room,
          guard: guard?.source,
          isCounted,
          isSizeAssumed,
        });
    };
    tally.storage = storage;
    const { most, guard } = relations.ceilingOf(state, excess);
    const least = relations.leastOf(state, excess);
    const before = quotient(start, unit) ?? start;
    // A pointer that starts out ahead of its array is wrong from the first turn of a loop on.
    const startsAhead = isZero({ ...offset, constant: 0 })
      ? offset.constant < 0
      : relations.ceilingOf(state, offset).most < 0;
    // On a path that cannot run, the most may be less than the least.
    const isAhead =
      relations.leastOf(state, before) < 0 && (startsAhead || relations.ceilingOf(state, before).most < 0);
    tally.fits &&= most <= 0;
    tally.isOpen ||= most === Infinity;
    if (isAhead && least <= 0 && !isZero(length) && storage.kind !== "container") note("certain", "start", undefined);
    else if (least > 0) note("certain", "end", inUnits && least === most ? least : undefined, guard);
    else if (most > 0 && most < Infinity && (inUnits || guard))
      note(guard ? "allowed" : "highest", "end", inUnits && most, guard);
    else if (most > 0) this.checkUnits(state, tally, position, start, unit, note);
    if (most === Infinity && relations.guardsAbove(state, plus(start, length)).length === 0)
      tally.unbounded = isCounted ? "counter" : (tally.unbounded ?? "other");
    return most === Infinity ? excess : undefined;
  }

  /** As in `int *a = malloc(n)`, and then `a[i]` for each `i < n`. */
  private checkUnits(
    state: State,
    { access }: Tally,
    { extent }: Position,
    start: Formula,
    unit: Formula,
    note: (how: Excess["how"], side: Excess["side"], by: undefined, guard: Guard) => void,
  ): void {
    const index = access.call || extent.element || unit.constant === 1 ? undefined : quotient(start, unit);
    if (!index || index.terms.length === 0) return;
    const { most, guard } = this.relations.ceilingOf(state, minus(plus(index, constant(1)), extent.bytes));
    if (most === 0 && guard) note("units", "end", undefined, guard);
  }
}
