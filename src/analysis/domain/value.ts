/** Symbolic values. Derived ones are interned, so the same place or the same test is always the same object. */
import { OWNED_SLOT, type CapturedVariable, type Variable } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { ANY, between, type Range } from "./range.js";

export type ValueKind =
  | "constant"
  | "symbol"
  | "literal"
  /** The address of a variable. */
  | "variable"
  | "global"
  /** What the caller passed. */
  | "parameter"
  /** A new object, or a result that nothing is known about. */
  | "fresh"
  /** What lay at the address `base` before this function wrote there. */
  | "content"
  /** These four point into what `base` points to. */
  | "field"
  | "element"
  | "offset"
  | "inside"
  /** What a query says of `other`. */
  | "answer"
  | "not"
  | "binary";

/** The name of an offset that may also be a null pointer, as the result of a search is. */
export const MAY_BE_NULL = "?";

export interface Closure {
  captures: CapturedVariable[];
  source: Expression;
  /** The addresses that its body uses, and those of them that it hands on to continuations of its own. */
  lent: Value[];
  continued: Value[];
}

let serial = 0;
let marks = 0;

export function newMark(): number {
  return ++marks;
}

export class Value {
  readonly id = serial++;
  /** The whole object that this points into. */
  readonly root: Value;
  /** Like `root`, but also through `unique_ptr` fields: the object whose end ends this one. */
  readonly keeper: Value;
  /** Where the chain of loads that gives this starts, and how many loads there are. */
  readonly origin: Value;
  readonly depth: number;
  variable: Variable | undefined = undefined;
  closure: Closure | undefined = undefined;
  /** What holds of it on every path. */
  range: Range = ANY;
  /** The last walk over a state that picked it out, by its `newMark`. This is much quicker than a set. */
  mark = 0;
  /** Where a `Table` last had it as a key, or -1 if none ever had. */
  lastPlace = -1;
  private fields: Map<string, Value> | undefined = undefined;
  /** What was derived from this and an older value, by that value's id. A long-lived value then keeps no other alive. */
  private pairs: Map<number, Value> | undefined = undefined;
  /** Another value that was derived from the same two. */
  private sibling: Value | undefined = undefined;
  private negation: Value | undefined = undefined;
  private loaded: Value | undefined = undefined;

  constructor(
    readonly kind: ValueKind,
    readonly name = "",
    readonly base: Value | undefined = undefined,
    readonly other: Value | undefined = undefined,
  ) {
    const isPart =
      base !== undefined && (kind === "field" || kind === "element" || kind === "offset" || kind === "inside");
    const isOwned = kind === "content" && base?.name === OWNED_SLOT;
    this.root = isPart ? base.root : this;
    this.keeper = base && (isPart || isOwned) ? base.keeper : this;
    this.origin = base && (isPart || kind === "content") ? base.origin : this;
    this.depth = (base?.depth ?? 0) + Number(kind === "content");
  }

  get isInput(): boolean {
    return this.origin.kind === "parameter";
  }

  /** It was there before the function was called: a parameter or a global leads to it. */
  get isOutside(): boolean {
    return this.origin.kind === "parameter" || this.origin.kind === "global";
  }

  /** The field or global that it was loaded from, or "". For an element, that of its array or container. */
  get placeName(): string {
    let place = this.kind === "content" ? this.base : this.kind === "inside" ? this : undefined;
    while (place && place.kind !== "global" && !(place.kind === "field" && /^\w/.test(place.name))) place = place.base;
    return place?.name ?? "";
  }

  get content(): Value {
    return (this.loaded ??= new Value("content", "", this));
  }

  field(name: string): Value {
    let value = this.fields?.get(name);
    if (!value) (this.fields ??= new Map()).set(name, (value = new Value("field", name, this)));
    return value;
  }

  derive(kind: ValueKind, name: string, other?: Value): Value {
    if (kind === "field") return this.field(name);
    if (kind === "not") return (this.negation ??= new Value(kind, name, this, other));
    const younger = other && other.id > this.id ? other : this;
    const older = (younger === this ? other?.id : this.id) ?? -1;
    const first = younger.pairs?.get(older);
    for (let known = first; known; known = known.sibling)
      if (known.base === this && known.kind === kind && known.name === name) return known;
    const value = new Value(kind, name, this, other);
    value.sibling = first;
    (younger.pairs ??= new Map()).set(older, value);
    return value;
  }

  /** Like `isUnder`, for an address rather than a test, and quicker to say no. */
  liesAt(other: Value): boolean {
    return this.origin === other.origin && this.isUnder(other);
  }

  /** Whether this is `other`, or is reached from it through any parts and loads. */
  isUnder(other: Value): boolean {
    return this === other || (this.base !== undefined && this.depth >= other.depth && this.base.isUnder(other));
  }

  /** Whether this points into `other`, or into something that `other` owns. */
  isWithin(other: Value): boolean {
    return this.keeper === other.keeper && this.isUnder(other);
  }

  /** Whether a part of this kind lies between this and its origin. */
  passesThrough(kind: ValueKind): boolean {
    return this.kind === kind || (this.base?.passesThrough(kind) ?? false);
  }
}

export function fresh(range: Range = ANY): Value {
  const value = new Value("fresh");
  value.range = range;
  return value;
}

const SIMPLEST_FIRST: ValueKind[] = ["constant", "symbol", "literal", "global", "parameter"];

/** An order by structure. Age decides only between values of one run: that of shared ones depends on what ran before. */
export function compareValues(a: Value | undefined, b: Value | undefined): number {
  if (a === b) return 0;
  if (!a || !b) return a ? 1 : -1;
  const rank = ({ kind }: Value): number =>
    SIMPLEST_FIRST.includes(kind) ? SIMPLEST_FIRST.indexOf(kind) : SIMPLEST_FIRST.length;
  const byText = (x: string, y: string): number => Number(x > y) - Number(x < y);
  return (
    rank(a) - rank(b) ||
    byText(a.kind, b.kind) ||
    byText(a.name, b.name) ||
    compareValues(a.base, b.base) ||
    compareValues(a.other, b.other) ||
    Number(a.range === ANY) - Number(b.range === ANY) ||
    a.id - b.id
  );
}

/** The values that stand alone. One table serves all functions of all revisions, so that summaries agree on what a parameter is. */
export class ValueTable {
  private readonly constants = new Map<number, Value>();
  private readonly parameters: Value[] = [];
  private readonly named = {
    symbol: new Map<string, Value>(),
    literal: new Map<string, Value>(),
    global: new Map<string, Value>(),
  };

  readonly zero = this.constant(0);

  constant(number: number): Value {
    let value = this.constants.get(number);
    if (!value) this.constants.set(number, (value = new Value("constant", String(number))));
    if (value.range === ANY) value.range = between(number, number);
    return value;
  }

  ofRange(range: Range): Value {
    return range.min === range.max ? this.constant(range.min) : fresh(range);
  }

  parameter(position: number): Value {
    return (this.parameters[position] ??= new Value("parameter", String(position)));
  }

  make(kind: "symbol" | "literal" | "global", name: string, range: Range): Value {
    const named = this.named[kind];
    // One name may be a function in one file, and a constant out of reach in another.
    const key = range === ANY ? ` ${name}` : name;
    let value = named.get(key);
    if (!value) {
      named.set(key, (value = new Value(kind, name)));
      value.range = range;
    }
    return value;
  }
}

/** Loads between a parameter and the values that a summary still speaks of. */
const MAX_SUMMARY_DEPTH = 3;

/** Whether a caller can work `value` out from its arguments and the globals. */
export function isExpressible(value: Value): boolean {
  const { kind, base, other, name } = value;
  if (kind === "constant" || kind === "parameter" || kind === "symbol") return true;
  if (kind === "global") return !name.startsWith("?");
  if (kind === "answer") return comparesText(value);
  if (!base || value.depth > MAX_SUMMARY_DEPTH || kind === "offset") return false;
  // An element at a loop's counter, or at one of a container's own positions, is no particular one to the caller.
  if (kind === "element" && (name !== "" || !other?.isInput)) return false;
  return isExpressible(base) && (!other || isExpressible(other));
}

/** As `strcmp(command, "quit")` does. Other answers may change between the callee's question and the caller's. */
function comparesText({ base, other }: Value): boolean {
  const kinds = [base?.other?.kind, other?.kind];
  return base?.base?.name.endsWith("cmp()") === true && kinds.includes("parameter") && kinds.includes("literal");
}

/** The nearest value that a caller can work out, and from which `value` is reached. */
export function expressiblePrefix(value: Value): Value {
  return value.base && !isExpressible(value) ? expressiblePrefix(value.base) : value;
}

/** In the words of the source, given the names of the parameters. */
export function showValue(value: Value, parameters: string[]): string {
  const place = (address: Value): string => {
    if (address.kind !== "field" || !address.base)
      return address.kind === "variable" || address.kind === "global"
        ? address.name
        : `*${showValue(address, parameters)}`;
    return address.base.kind === "field"
      ? `${place(address.base)}.${address.name}`
      : `${showValue(address.base, parameters)}->${address.name}`;
  };
  if (value.kind === "parameter") return parameters[Number(value.name)] || `argument ${value.name}`;
  if (value.kind === "content" && value.base) return place(value.base);
  if (value.kind === "field") return `&${place(value)}`;
  if (value.kind === "binary" || value.kind === "not") return "a test";
  return value.base ? `part of ${showValue(value.base, parameters)}` : value.name || "unknown";
}
