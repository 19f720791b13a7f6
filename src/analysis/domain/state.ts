import { OWNED_SLOT } from "../../frontend/ir/ir.js";
import { Level } from "./demand.js";
import type { Acquisition } from "./events.js";
import type { Frame } from "./frame.js";
import type { Journal } from "./journal.js";
import { amended, isOwed, owed, type ObjectState } from "./object-state.js";
import { NOTHING_OBSERVED } from "./observed.js";
import { allBut, ANY, between, intersect, NONZERO, NULL, POSITIVE, sameRange, truthOf, type Range } from "./range.js";
import { without } from "./references.js";
import { Table } from "./table.js";
import { ANY_FIELD, EMPTY_TRAIL, withHavocked, withWritten, type Trail } from "./trail.js";
import { fresh, MAY_BE_NULL, type Value } from "./value.js";

const TRUE = between(1, 1);
const BOOLEAN = between(0, 1);
/** A descriptor that is not above these is an error code or a standard stream. */
const STANDARD_STREAMS = 2;

type TrailList = { [Key in keyof Trail]: Trail[Key] extends boolean ? never : Key }[keyof Trail];

/** Everything that holds on one path. A cell that was never written holds the `content` of its address. */
export class State {
  /** Set when the path turns out to be impossible, or ends the program. */
  isDead = false;
  observed = NOTHING_OBSERVED;

  constructor(
    readonly frame: Frame,
    public journal: Journal,
    readonly cells = new Table<Value>(frame.meter),
    readonly objects = new Table<ObjectState>(frame.meter),
    readonly facts = new Table<Range>(frame.meter),
    public trail = EMPTY_TRAIL,
    /**
     * On a witness path, the object that a callee may have invalidated. Such a path exists only to see whether that
     * object is used again, and may be dropped at any time: another path stands for all of the callee's cases.
     */
    public witnessOf: Value | undefined = undefined,
  ) {}

  clone(): State {
    const { frame, journal, cells, objects, facts, trail, witnessOf } = this;
    const copy = new State(frame, journal, cells.clone(), objects.clone(), facts.clone(), trail, witnessOf);
    copy.observed = this.observed;
    return copy;
  }

  note(changes: Partial<Trail>): void {
    this.trail = { ...this.trail, ...changes };
  }

  add<Key extends TrailList>(list: Key, item: Trail[Key][number]): void {
    const items: readonly unknown[] = this.trail[list];
    this.frame.meter.work += items.length;
    if (!items.includes(item)) this.note({ [list]: [...items, item] });
  }

  /** Code that was not followed may have written what `pointer` leads to. */
  noteHavoc(pointer: Value): void {
    const havocked = withHavocked(this.trail.havocked, pointer);
    if (havocked !== this.trail.havocked) this.note({ havocked });
  }

  /** Notes the locals' copies of cells that may now hold something else. */
  noteOutdated(mayBeWritten: (copy: Value) => boolean): void {
    this.cells.forEachAbout("copy", (copy, { kind }) => {
      if (kind === "variable" && copy.kind === "content" && mayBeWritten(copy)) this.add("outdated", copy);
    });
  }

  noteWritten(names: readonly string[]): void {
    if (names.length > 0) this.noteOutdated(({ placeName }) => names[0] === ANY_FIELD || names.includes(placeName));
    const writtenFields = withWritten(this.trail.writtenFields, names);
    if (writtenFields !== this.trail.writtenFields) this.note({ writtenFields });
  }

  /** From here on, the path does not know how many references it holds to `object`. */
  loseCount(object: Value): void {
    const references = without(this.trail.references, object);
    if (references !== this.trail.references) this.note({ references });
  }

  /** Only a caller that has something at stake inside its argument needs to hear what is kept of that. */
  noteRetained(value: Value): void {
    const isWanted = this.frame.isRoot ? value.base?.name === OWNED_SLOT : this.frame.levelOf(value) === Level.contents;
    if (isWanted && !this.trail.havocked.some((pointer) => value.base?.liesAt(pointer) && pointer.depth > 0))
      this.add("retained", value);
  }

  /** A value for a new object. Paths through the same site get the same one, so that they can merge later. */
  allocate(site: object): Value {
    const made = this.frame.madeAt(site);
    const isInUse = (candidate: Value): boolean =>
      isOwed(this.objects.get(candidate)) ||
      this.cells.someAbout(candidate, (value, address) => value.origin === candidate || address.origin === candidate);
    const reusable = made.find((candidate) => !isInUse(candidate));
    if (!reusable) return made[made.push(fresh()) - 1] as Value;
    this.forget(reusable);
    return reusable;
  }

  /** A new object that this function must release. */
  acquire(acquisition: Acquisition, isUncertain = false): Value {
    const value = this.allocate(acquisition);
    this.objects.set(value, owed(acquisition, isUncertain));
    return value;
  }

  /** Whether `value` is null on this path, or is reached through a null pointer. */
  isAbsent(value: Value | undefined): boolean {
    return (
      value !== undefined &&
      (this.facts.get(value)?.max === 0 ? this.truth(value) === false : this.isAbsent(value.base))
    );
  }

  peek(address: Value): Value {
    return this.cells.get(address) ?? address.content;
  }

  /** The written cells that are direct parts of `object`. */
  cellsIn(object: Value): Value[] {
    const found: Value[] = [];
    this.cells.forEachAbout(object, (_, address) => address.base === object && found.push(address));
    return found;
  }

  /** Drops what is known of `gone`, and of all that is reached from it. */
  forget(gone: Value): void {
    const { objects, facts } = this;
    this.loseCount(gone);
    objects.forEachAbout(gone, (_, value) => value.isUnder(gone) && objects.delete(value));
    facts.forEachAbout(gone, (_, value) => value.isUnder(gone) && facts.delete(value));
  }

  rangeOf(value: Value): Range {
    const { kind, base, other } = value;
    if (kind === "not" && base) return ofTruth(negate(this.truth(base)));
    const known = this.facts.get(value);
    if (known) return known;
    if (kind === "field" || kind === "inside") return POSITIVE;
    if (kind === "offset" || kind === "element") return value.name === MAY_BE_NULL ? ANY : POSITIVE;
    if (kind !== "binary" || !base || !other) return value.range;
    if (value.name === "==") return ofTruth(this.areEqual(base, other));
    const left = this.rangeOf(base);
    const right = this.rangeOf(other);
    if (value.name === "<")
      return ofTruth(left.max < right.min ? true : base === other || left.min >= right.max ? false : undefined);
    if (value.name === "&" && (truthOf(left) === false || truthOf(right) === false)) return NULL;
    if (value.name === "|" && (truthOf(left) || truthOf(right))) return NONZERO;
    if (value.name === "+") return between(left.min + right.min, left.max + right.max);
    if (value.name === "-" && base.name === "0")
      return between(
        0 - right.max,
        0 - right.min,
        right.holes.map((hole) => 0 - hole),
      );
    return value.name === "*" && left.min > 0 && right.min > 0 ? POSITIVE : ANY;
  }

  truth(value: Value): boolean | undefined {
    return truthOf(this.rangeOf(value));
  }

  /** Whether `value` is known to lie in `range`. */
  implies(value: Value, range: Range): boolean {
    const known = this.rangeOf(value);
    const common = intersect(known, range);
    return common !== undefined && sameRange(common, known);
  }

  /** False if the path cannot go on. */
  assume(value: Value, truth: boolean): boolean {
    const { kind, base, other } = value;
    if (kind === "not" && base) return this.assume(base, !truth);
    const known = this.truth(value);
    if (known !== undefined) return known === truth;
    if (kind === "binary" && base && other) {
      const left = this.rangeOf(base);
      const right = this.rangeOf(other);
      if (value.name === "==" && !this.assumeEquality(base, other, truth)) return false;
      if (value.name === "|" && !truth && !(this.assume(base, false) && this.assume(other, false))) return false;
      if (value.name === "&" && truth && !this.constrain(base, NONZERO)) return false;
      if (value.name === "<") {
        const bounds = truth
          ? [between(-Infinity, right.max - 1), between(left.min + 1, Infinity)]
          : [between(right.min, Infinity), between(-Infinity, left.max)];
        if (!this.constrain(base, bounds[0] as Range) || !this.constrain(other, bounds[1] as Range)) return false;
      }
      if (this.truth(value) !== undefined) return true;
    }
    return this.narrow(value, truth ? NONZERO : NULL);
  }

  /** False if the path cannot go on. */
  constrain(value: Value, range: Range): boolean {
    if (value.kind !== "not" && value.name !== "==" && value.name !== "<") return this.narrow(value, range);
    const possible = intersect(range, BOOLEAN);
    return possible !== undefined && (possible.min !== possible.max || this.assume(value, possible.min === 1));
  }

  private narrow(value: Value, range: Range): boolean {
    const before = this.rangeOf(value);
    const after = intersect(before, range);
    if (!after) return false;
    if (before.min === before.max || (after.min === -Infinity && after.max === Infinity && after.holes.length === 0))
      return true;
    this.facts.set(value, after);
    const object = this.objects.get(value);
    if (object?.obligation !== "owed") return true;
    const isAbsent =
      after.min === after.max || after.max <= (object.acquisition?.family === "descriptor" ? STANDARD_STREAMS : 0);
    if (isAbsent) this.objects.delete(value);
    else if (object.isUncertain && truthOf(after)) this.objects.set(value, amended(object, { isUncertain: false }));
    return true;
  }

  private assumeEquality(a: Value, b: Value, truth: boolean): boolean {
    const left = this.rangeOf(a);
    const right = this.rangeOf(b);
    if (truth) {
      // A handle that equals a named constant is that library's invalid handle.
      if (b.kind === "symbol") this.objects.delete(a);
      if (a.kind === "symbol") this.objects.delete(b);
      // A released pointer that equals a live one, or null, is how the author checks that it is still good.
      const [stale, other] = [a, b].filter((value) => this.objects.get(value)?.invalidation?.cause === "release");
      if (stale && !other && this.frame.isRoot) this.objects.delete(stale);
      return this.constrain(a, right) && this.constrain(b, left);
    }
    if (right.min === right.max) return this.constrain(a, allBut(right.min));
    return left.min !== left.max || this.constrain(b, allBut(left.min));
  }

  private isLess(a: Value, b: Value): boolean {
    const known =
      a.kind === "constant" || b.kind === "constant" ? undefined : this.facts.get(a.derive("binary", "<", b));
    return known !== undefined && truthOf(known) === true;
  }

  private areEqual(a: Value, b: Value): boolean | undefined {
    if (a === b) return true;
    const left = this.rangeOf(a);
    const right = this.rangeOf(b);
    if (!intersect(left, right)) return false;
    if (left.min === left.max && right.min === right.max) return true;
    if (this.isLess(a, b) || this.isLess(b, a)) return false;
    if (a.root === b.root || a.kind === "constant" || b.kind === "constant") return undefined;
    if (a.kind === "symbol" || b.kind === "symbol") return undefined;
    const isPrivate = (value: Value, other: Value): boolean =>
      isOwed(this.objects.get(value.root)) || (value.root.kind === "variable" && other.kind === "parameter");
    return isPrivate(a, b) || isPrivate(b, a) ? false : undefined;
  }
}

function negate(truth: boolean | undefined): boolean | undefined {
  return truth === undefined ? undefined : !truth;
}

function ofTruth(truth: boolean | undefined): Range {
  return truth === undefined ? BOOLEAN : truth ? TRUE : NULL;
}
