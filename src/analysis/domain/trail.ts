import { union } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import type { Argument, CallInstruction } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { joinLoans, type OpenLoan } from "./deferrals.js";
import type { Releaser } from "./events.js";
import type { PathLoss } from "./incident.js";
import type { Range } from "./range.js";
import { commonReferences, type References } from "./references.js";
import { newMark, type Value } from "./value.js";

/** What is true of the caller's values. */
export type Condition = ReadonlyMap<Value, Range>;

/** A use of one of the caller's objects, which must therefore be valid. */
export interface Precondition {
  value: Value;
  at: Span;
  /** What held when the use was made. */
  condition: Condition;
  /** The caller's objects that the function had invalidated by then. None of them may be this one. */
  after: readonly Value[];
}

/** One of the caller's blocks that may have moved, or a cursor into it. */
export interface Outgrown {
  block: Value;
  releaser: Releaser;
}

/** What a path has done so far. The lists are never changed in place, and a join takes their union. */
export interface Trail {
  /** Addresses of variables that a lambda or a stored pointer may change at any call. */
  exposed: readonly Value[];
  /** Containers whose capacity the function manages. */
  reserved: readonly Value[];
  /** Callees that were given a buffer and a size, and may have made room in it. */
  reservers: readonly Definition[];
  /** The same calls, with those that hand the room out, and their arguments. */
  ensured: readonly { call: CallInstruction; args: readonly Value[] }[];
  /** What locals had copied from a global or a field by the time that other code may have written there. */
  outdated: readonly Value[];
  /** How its tests of fields came out, for those that the function makes again. */
  fieldTests: readonly { test: string; holds: boolean; at: number }[];
  /** Where pointers into containers were taken, latest last. */
  loans: readonly { value: Value; source: Expression }[];
  /** What is lent to work that has not been waited for. */
  deferred: readonly OpenLoan[];
  /** Arguments that code out of reach seems to take by reference. */
  filled: readonly Argument[];
  /** Unknown callees that were given an object which this path went on to release. */
  borrowers: readonly CallInstruction[];
  losses: readonly PathLoss[];
  preconditions: readonly Precondition[];
  /** What the caller's objects held, and something else may now keep. */
  retained: readonly Value[];
  /** Objects that were seen to be put into another object or a container. */
  stored: readonly Value[];
  /** Pointers, other than to locals, whose memory code that was not followed may have written. */
  havocked: readonly Value[];
  writtenFields: readonly string[];
  /** Code that was not followed has run, and may have written any global. */
  hasHavockedGlobals: boolean;
  /** It has lowered or tested something that may be a reference count. */
  hasCounted: boolean;
  outgrown: readonly Outgrown[];
  /** The fields of its arguments that it has lowered by one. */
  lowered: readonly Value[];
  /** A join keeps only those that both paths have. */
  references: readonly References[];
}

export const EMPTY_TRAIL: Trail = {
  exposed: [],
  reserved: [],
  reservers: [],
  ensured: [],
  outdated: [],
  fieldTests: [],
  loans: [],
  deferred: [],
  filled: [],
  borrowers: [],
  losses: [],
  preconditions: [],
  retained: [],
  stored: [],
  havocked: [],
  writtenFields: [],
  hasHavockedGlobals: false,
  hasCounted: false,
  outgrown: [],
  lowered: [],
  references: [],
};

/** Longer lists cost more at each join than they tell. */
const MAX_HAVOCKED = 12;
const MAX_WRITTEN_FIELDS = 24;
/** Stands for any field, once too many are written. */
export const ANY_FIELD = "*";

/** Havoc takes in all that lies under a pointer, so the list needs only the outermost. */
export function withHavocked(list: readonly Value[], pointer: Value): readonly Value[] {
  if (list.some((known) => pointer.liesAt(known))) return list;
  const others = list.filter((known) => !known.liesAt(pointer));
  const isCrowded =
    pointer.isOutside && others.filter(({ origin }) => origin === pointer.origin).length >= MAX_HAVOCKED;
  return isCrowded ? withHavocked(others, pointer.origin) : [...others, pointer];
}

/** The two lists mostly hold the same pointers, and only the others need a search. */
function joinHavocked(a: readonly Value[], b: readonly Value[]): readonly Value[] {
  if (a === b) return a;
  const shared = newMark();
  for (const pointer of a) pointer.mark = shared;
  return b.reduce((list, pointer) => (pointer.mark === shared ? list : withHavocked(list, pointer)), a);
}

export function withWritten(list: readonly string[], names: readonly string[]): readonly string[] {
  const all = list[0] === ANY_FIELD ? list : union(list, names);
  return all === list || (all.length <= MAX_WRITTEN_FIELDS && names[0] !== ANY_FIELD) ? all : [ANY_FIELD];
}

/** The entries that joining two trails looks at. */
export function workOfJoining(a: Trail, b: Trail): number {
  if (a === b) return 0;
  return lengthOf(a) + lengthOf(b) + a.deferred.length * b.deferred.length + a.references.length * b.references.length;
}

/** Of the lists that grow with a function. */
function lengthOf({ losses, stored, retained, exposed, filled, borrowers, loans, outdated }: Trail): number {
  return (
    losses.length +
    stored.length +
    retained.length +
    exposed.length +
    filled.length +
    borrowers.length +
    loans.length +
    outdated.length
  );
}

export function joinTrails(a: Trail, b: Trail): Trail {
  if (a === b) return a;
  return {
    exposed: union(a.exposed, b.exposed),
    reserved: union(a.reserved, b.reserved),
    reservers: union(a.reservers, b.reservers),
    ensured: union(a.ensured, b.ensured),
    outdated: union(a.outdated, b.outdated),
    fieldTests:
      a.fieldTests === b.fieldTests ? a.fieldTests : a.fieldTests.filter((test) => b.fieldTests.includes(test)),
    loans: union(a.loans, b.loans),
    deferred: joinLoans(a.deferred, b.deferred),
    filled: union(a.filled, b.filled),
    borrowers: union(a.borrowers, b.borrowers),
    losses: union(a.losses, b.losses),
    preconditions: union(a.preconditions, b.preconditions),
    retained: union(a.retained, b.retained),
    stored: union(a.stored, b.stored),
    havocked: joinHavocked(a.havocked, b.havocked),
    writtenFields: withWritten(a.writtenFields, b.writtenFields),
    hasHavockedGlobals: a.hasHavockedGlobals || b.hasHavockedGlobals,
    hasCounted: a.hasCounted || b.hasCounted,
    outgrown: union(a.outgrown, b.outgrown),
    lowered: union(a.lowered, b.lowered),
    references: commonReferences(a.references, b.references),
  };
}
