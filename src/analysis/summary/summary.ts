/** What a function does to its caller's objects, as a short list of cases. Its values are parameters, globals, and what they lead to. */
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import type { Deferral } from "../domain/deferrals.js";
import type { Acquisition, Releaser } from "../domain/events.js";
import { ANY, isNull, sameRange, type Range } from "../domain/range.js";
import type { ReferenceChange } from "../domain/references.js";
import type { Condition, Outgrown, Precondition } from "../domain/trail.js";
import type { Value } from "../domain/value.js";

export interface Owner {
  kind: "owner";
  acquisition: Acquisition;
  range: Range;
  /** The owners in its fields. */
  parts: ReadonlyMap<string, Acquisition>;
  /** Some paths leave the old value in place. */
  isOptional: boolean;
  isUncertain: boolean;
}

/** A value that a function returns or leaves behind, in terms that its caller can follow. */
export type Result =
  | Owner
  | { kind: "input"; value: Value; range: Range }
  /** Somewhere inside what the cell at `address` holds after the call, as room at the end of a buffer is. */
  | { kind: "into"; address: Value; range: Range }
  /** A counted object that comes without a reference. It lives as long as `lender` does, if that is known. */
  | { kind: "borrowed"; lender: Value | undefined; range: Range }
  /** A new object that the cell does not answer for, as when the function leaves it in several of its caller's cells. */
  | { kind: "shared"; range: Range }
  /** With "answer", the same arguments give the same result. With "stack", it lies in the caller's frame. */
  | { kind: "unknown" | "answer" | "stack"; range: Range };

export interface Case {
  /** The `return`, unless several were merged. */
  at?: Span;
  condition: Condition;
  /** What must be valid. */
  requires: readonly Precondition[];
  invalidates: ReadonlyMap<Value, Releaser>;
  /** What the function, or something else, may keep. */
  retains: ReadonlySet<Value>;
  /** What is seen to be put into another object, rather than only lost sight of. */
  stores: readonly Value[];
  /** What it goes on using after it returns. */
  defers: readonly Deferral[];
  /** Pointers to memory that may have been written in ways that `writes` does not list. */
  havocs: readonly Value[];
  writes: ReadonlyMap<Value, Result>;
  /** The names of all the fields and globals that it writes, in whichever object. */
  writtenFields: readonly string[];
  havocsGlobals: boolean;
  result: Result;
  /** What it returns is seen to be kept elsewhere too. */
  sharesResult: boolean;
  /** It lowers or tests what may be a reference count. */
  counts: boolean;
  /** The blocks that it may move, whether or not `invalidates` has them. */
  outgrows: readonly Outgrown[];
  /** The fields of its arguments that it lowers by one. */
  lowered: readonly Value[];
  /** What it does to the references that its caller holds. A row's drop may instead be a counted release. */
  references: ReadonlyMap<Value, ReferenceChange>;
  /** Another case stands for this one too, and says only that what this invalidates may be kept. */
  isWitness: boolean;
}

export interface Summary {
  /** Undefined where the cases come from a row, or from no knowledge at all. */
  definition: Definition | undefined;
  parameterNames: string[];
  /** Empty for a function that never returns. */
  cases: Case[];
  alwaysThrows: boolean;
  /** It has no way out but `cases`: no loop was cut short. */
  isExhaustive: boolean;
}

/** Why a callee's body was not followed, in the words that `explain` shows. */
export const REFUSALS = {
  "out-of-reach": "it has no body in reach",
  "no-stake": "nothing that it may do matters here",
  recursive: "it is recursive",
  "too-deep": "it lies too many calls deep",
  "too-long": "it is too long",
  damaged: "it could not be parsed",
  "too-many-paths": "it has too many paths",
  "over-budget": "the calls before it used up the budget",
  "other-configuration": "it differs between #if configurations",
} as const;

export type Refusal = keyof typeof REFUSALS;

export const UNKNOWN_RESULT: Result = { kind: "unknown", range: ANY };

/** A case that does nothing, to be amended. */
export const INERT: Case = {
  condition: new Map(),
  requires: [],
  invalidates: new Map(),
  retains: new Set(),
  stores: [],
  defers: [],
  havocs: [],
  writes: new Map(),
  writtenFields: [],
  havocsGlobals: false,
  result: UNKNOWN_RESULT,
  sharesResult: false,
  counts: false,
  outgrows: [],
  lowered: [],
  references: new Map(),
  isWitness: false,
};

export function summaryOfCases(cases: Case[]): Summary {
  return { definition: undefined, parameterNames: [], cases, alwaysThrows: false, isExhaustive: true };
}

/** Whether `value` is null in this case, or is reached through a null pointer: then nothing needs doing about it. */
export function isAbsent({ condition }: Pick<Case, "condition">, value: Value | undefined): boolean {
  if (!value) return false;
  const range = condition.get(value);
  return (range !== undefined && (isNull(range) || range.max < 0)) || isAbsent({ condition }, value.base);
}

/** Whether some way out is taken because `value` is null. */
export function hasNullCase({ cases }: Summary, value: Value): boolean {
  return cases.some(({ condition }) => isNull(condition.get(value) ?? ANY));
}

/** Whether some case reads or writes through `value`. */
export function isRequired({ cases }: Summary, value: Value): boolean {
  return cases.some(({ requires }) => requires.some((precondition) => precondition.value === value));
}

export function sameResult(a: Result | undefined, b: Result | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.kind === "owner")
    return (
      b.kind === "owner" &&
      a.acquisition.family === b.acquisition.family &&
      a.isOptional === b.isOptional &&
      a.parts.size === b.parts.size
    );
  if (a.kind === "input") return b.kind === "input" && a.value === b.value;
  if (a.kind === "into") return b.kind === "into" && a.address === b.address;
  const isFixed = ({ range }: Result): boolean => range.min === range.max;
  return a.kind === b.kind && isFixed(a) === isFixed(b) && (!isFixed(a) || sameRange(a.range, b.range));
}

export function sameEffects(a: Case, b: Case): boolean {
  const retainsAlike = (one: Case, other: Case): boolean =>
    [...one.retains].every((value) => value.depth > 0 || other.retains.has(value));
  return (
    a.isWitness === b.isWitness &&
    a.invalidates.size === b.invalidates.size &&
    a.writes.size === b.writes.size &&
    a.outgrows.length > 0 === b.outgrows.length > 0 &&
    a.references.size === b.references.size &&
    [...a.references].every(([object, { kind }]) => b.references.get(object)?.kind === kind) &&
    [...a.invalidates.keys()].every((value) => b.invalidates.has(value)) &&
    retainsAlike(a, b) &&
    retainsAlike(b, a) &&
    [...a.writes].every(([address, result]) => sameResult(result, b.writes.get(address)))
  );
}
