import type { Basis } from "../core/basis.js";
import type { Span } from "../core/source.js";
import type { CallInstruction, Variable } from "../ir/ir.js";
import type { Type } from "../sema/type.js";
import type { Expression } from "../syntax/ast.js";

/** A reason to believe an ownership, at the code that shows it. */
export interface Evidence {
  span: Span;
  note: string;
}

/** How an object came to be owned. One of these stands for a place in the code, on all paths. */
export interface Acquisition {
  /** The call or `new`. */
  source: Expression;
  /** The function that the author called, or `new`. */
  by: string;
  family: string;
  basis: Basis;
  evidence: Evidence[];
  /** What `new` made. */
  type?: Type | undefined;
  /** The first place that the author stored it in. */
  holder?: Expression | undefined;
  /** The argument that received it, when it is not the call's result. */
  argument?: Expression | undefined;
  /** The field of `holder` or `argument` that holds it, when it is part of a struct. */
  part?: string | undefined;
  /** The pointer is not the start of the block. */
  isInterior?: boolean | undefined;
  /** The releaser that habit suggests, where no body shows the ownership. */
  presumedReleaser?: string | undefined;
}

/** How an object's life ended. */
export interface Ending {
  cause: "release" | "temporary" | "scope" | "invalidation" | "move";
  span: Span;
  /** The releasing function, the invalidating method, or the variable or temporary that ended. */
  by: string;
  basis: Basis;
  evidence: Evidence[];
  /** The released pointer, the changed container or the moved variable. */
  subject?: Expression | undefined;
  /** The variable or temporary that ended. */
  owner?: Variable | undefined;
  /** Where the pointer that now dangles was taken, or the lambda that captured it. */
  borrowedAt?: Expression | undefined;
  family?: string | undefined;
  /** Code out of reach that ends the releasing branch. It may never return, so what follows proves nothing. */
  presumedExit?: CallInstruction | undefined;
}

/** An object's state on one path. Never changed in place: paths share these. */
export interface Resource {
  status: "owned" | "escaped" | "ended";
  acquisition: Acquisition | undefined;
  ending: Ending | undefined;
  /** The callee makes it only sometimes, and this path has not yet shown that it did. */
  isUncertain: boolean;
  /** The last `goto` of each path that was merged into this one; undefined for a path without one. */
  jumps: readonly (Span | undefined)[];
  /** Unknown callees that were given it, and may have kept it. */
  lentTo: readonly CallInstruction[];
  /** An earlier turn of a loop put it into a field or an out-parameter, or was one of the few to release it. */
  isCarried: boolean;
  /** Where a second smart pointer was made from it. */
  secondOwner: Expression | undefined;
}

export const ESCAPED: Resource = {
  status: "escaped",
  acquisition: undefined,
  ending: undefined,
  isUncertain: false,
  jumps: [undefined],
  lentTo: [],
  isCarried: false,
  secondOwner: undefined,
};

/** A copy with some changes. A spread would give V8 another shape at each place, and slow every reader down. */
export function amended(resource: Resource, changes: Partial<Resource>): Resource {
  const { status, acquisition, ending, isUncertain, jumps, lentTo, isCarried, secondOwner } = resource;
  return Object.assign({ status, acquisition, ending, isUncertain, jumps, lentTo, isCarried, secondOwner }, changes);
}

export function owned(acquisition: Acquisition, isUncertain = false): Resource {
  return amended(ESCAPED, { status: "owned", acquisition, isUncertain });
}

export function ended(ending: Ending, before: Resource = ESCAPED): Resource {
  return amended(before, { status: "ended", ending });
}
