import type { CallInstruction } from "../ir/ir.js";
import type { PathLoss } from "./incidents.js";
import { allBut, ANY, between, intersect, NONZERO, NULL, POSITIVE, truthOf, type Range } from "./range.js";
import { amended, type Resource } from "./resource.js";
import { Table } from "./table.js";
import { MAY_BE_NULL, type Value } from "./values.js";

const TRUE = between(1, 1);
const BOOLEAN = between(0, 1);
/** A descriptor that is not above these is an error code or a standard stream. */
const STANDARD_STREAMS = 2;

/** What holds on one path. A cell that was never written holds the `content` of its address. */
export class State {
  /** Set when the path turns out to be impossible, or ends the program. */
  isDead = false;

  constructor(
    readonly cells = new Table<Value>(),
    readonly objects = new Table<Resource>(),
    readonly facts = new Table<Range>(),
    /** Unknown callees that were given an object which this path went on to release. */
    public borrowers: readonly CallInstruction[] = [],
    public losses: readonly PathLoss[] = [],
  ) {}

  clone(): State {
    return new State(this.cells.clone(), this.objects.clone(), this.facts.clone(), this.borrowers, this.losses);
  }

  peek(address: Value): Value {
    return this.cells.get(address) ?? address.content;
  }

  /** The written cells that are direct parts of `object`. */
  cellsIn(object: Value): Value[] {
    const found: Value[] = [];
    this.cells.forEach((_, address) => address.base === object && found.push(address));
    return found;
  }

  /** Drops what is known of `gone`, and of all that is reached from it. */
  forget(gone: Value): void {
    const { objects, facts } = this;
    objects.forEach((_, value) => value.isUnder(gone) && objects.delete(value));
    facts.forEach((_, value) => value.isUnder(gone) && facts.delete(value));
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
    const resource = this.objects.get(value);
    if (resource?.status !== "owned") return true;
    const isAbsent =
      after.min === after.max || after.max <= (resource.acquisition?.family === "descriptor" ? STANDARD_STREAMS : 0);
    if (isAbsent) this.objects.delete(value);
    else if (resource.isUncertain && truthOf(after)) this.objects.set(value, amended(resource, { isUncertain: false }));
    return true;
  }

  private assumeEquality(a: Value, b: Value, truth: boolean): boolean {
    const left = this.rangeOf(a);
    const right = this.rangeOf(b);
    if (truth) {
      // A handle that equals a named constant is that library's invalid handle.
      if (b.kind === "symbol") this.objects.delete(a);
      if (a.kind === "symbol") this.objects.delete(b);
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
      this.objects.get(value.root)?.status === "owned" ||
      (value.root.kind === "variable" && other.kind === "parameter");
    return isPrivate(a, b) || isPrivate(b, a) ? false : undefined;
  }
}

function negate(truth: boolean | undefined): boolean | undefined {
  return truth === undefined ? undefined : !truth;
}

function ofTruth(truth: boolean | undefined): Range {
  return truth === undefined ? BOOLEAN : truth ? TRUE : NULL;
}
