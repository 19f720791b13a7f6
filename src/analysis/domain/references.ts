/**
 * The references that a path holds to counted objects. An owed object without an entry has one, which is the only one.
 * An entry lasts while every change to the count is seen, and goes when the object's obligation would be waived.
 */
import type { Basis } from "../../base/core/basis.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Evidence } from "./events.js";
import type { Value } from "./value.js";

/** What a call does to the references that its caller holds. */
export interface ReferenceChange {
  /** "drops" frees the object with its last reference. "steals" hands one to something that keeps the object alive. */
  kind: "takes" | "drops" | "steals";
  /** The field that holds the count, or "" where a library keeps it. */
  counter: string;
  basis: Basis;
  evidence: Evidence[];
  /** What runs out of references goes to code that is not followed, such as a pool's. */
  mayKeep?: boolean | undefined;
}

export interface References {
  object: Value;
  /** Below zero, the function has used up a reference of its caller's. */
  held: number;
  /** The function may have been given more than `held` says, as with a parameter or what a field holds. */
  mayHoldMore: boolean;
  /** Something else is known or likely to hold one too, so that the object outlives this function's last. */
  isShared: boolean;
  /** The object whose reference keeps a borrowed one alive. */
  lender: Value | undefined;
  /** The latest thing that happened to the count. */
  last: {
    kind: ReferenceChange["kind"] | "lends" | "gives";
    counter: string;
    by: string;
    source: Expression;
    mayKeep?: boolean | undefined;
  };
  /** The call that took a reference to an object which this function did not make. */
  taken: { by: string; source: Expression; pointer: Expression } | undefined;
}

export function referencesTo(list: readonly References[], object: Value): References | undefined {
  return list.length === 0 ? undefined : list.find((entry) => entry.object === object);
}

export function without(list: readonly References[], object: Value): readonly References[] {
  return referencesTo(list, object) ? list.filter((entry) => entry.object !== object) : list;
}

/** Whether two paths hold as many references to each object. */
export function holdAlike(a: readonly References[], b: readonly References[]): boolean {
  const heldIn = (list: readonly References[], { object }: References): number | undefined =>
    referencesTo(list, object)?.held;
  return a === b || [...a, ...b].every((entry) => heldIn(a, entry) === heldIn(b, entry));
}

/** The entries that two paths agree on. */
export function commonReferences(a: readonly References[], b: readonly References[]): readonly References[] {
  if (a === b) return a;
  return a.flatMap((mine) => {
    const theirs = referencesTo(b, mine.object);
    return theirs?.held === mine.held && theirs.mayHoldMore === mine.mayHoldMore ? [mine] : [];
  });
}
