import type { Span } from "../../base/core/source.js";
import type { CallInstruction } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Acquisition, Invalidation } from "./events.js";

/**
 * An object on one path. Validity and obligation are apart: unknown code waives the obligation, and never clears the
 * invalidation. Never changed in place, since paths share these.
 */
export interface ObjectState {
  /** Undefined while the object is valid. */
  invalidation: Invalidation | undefined;
  /** The duty to release it. Only leaks depend on this, and on the five fields below it. */
  obligation: "none" | "owed" | "waived";
  /** The callee makes it only sometimes, and this path has not yet shown that it did. */
  isUncertain: boolean;
  /** The last `goto` of each path that was merged into this one; undefined for a path without one. */
  jumps: readonly (Span | undefined)[];
  /** Unknown callees that were given it, and may have kept it. */
  lentTo: readonly CallInstruction[];
  /** It went to an unknown callee whose name alone says that it just borrows. */
  wasLentByName: boolean;
  /** An earlier turn of a loop put it into a field or an out-parameter, or was one of the few to release it. */
  isCarried: boolean;
  acquisition: Acquisition | undefined;
  /** Where a second smart pointer was made from it. */
  secondOwner: Expression | undefined;
}

export const WAIVED: ObjectState = {
  invalidation: undefined,
  obligation: "waived",
  isUncertain: false,
  jumps: [undefined],
  lentTo: [],
  wasLentByName: false,
  isCarried: false,
  acquisition: undefined,
  secondOwner: undefined,
};

export function amended(object: ObjectState, changes: Partial<ObjectState>): ObjectState {
  return { ...object, ...changes };
}

export function owed(acquisition: Acquisition, isUncertain = false): ObjectState {
  return amended(WAIVED, { obligation: "owed", acquisition, isUncertain });
}

export function invalidated(invalidation: Invalidation, before = WAIVED): ObjectState {
  return amended(before, { obligation: "none", invalidation });
}

export function isOwed(object: ObjectState | undefined): boolean {
  return object?.obligation === "owed";
}

/** Whether anything could still be reported of it. */
export function isAtStake(object: ObjectState | undefined): boolean {
  return object !== undefined && (object.obligation === "owed" || object.invalidation !== undefined);
}
