/** The things that happen to an object: it is acquired, released or invalidated, or the duty to release it is waived. */
import type { Basis } from "../../base/core/basis.js";
import type { Span } from "../../base/core/source.js";
import type { CallInstruction, Variable } from "../../frontend/ir/ir.js";
import type { Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Value } from "./value.js";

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
  /** The first such place that is no macro's own. */
  writtenHolder?: Expression | undefined;
  /** The argument that received it, when it is not the call's result. */
  argument?: Expression | undefined;
  /** The field of `holder` or `argument` that holds it, when it is part of a struct. */
  part?: string | undefined;
  /** The pointer is not the start of the block. */
  isInterior?: boolean | undefined;
  /** The releaser that habit suggests, where no body shows the ownership. */
  presumedReleaser?: string | undefined;
  /** It is presumed to exist only where the call's status meant success. */
  followsStatus?: boolean | undefined;
  /** The callee sometimes releases this part again instead, as a buffer does that empties itself on failure. */
  isEmptiedOnFailure?: boolean | undefined;
  /** It is one reference to a counted object, which goes when the function drops its last. */
  isCounted?: boolean | undefined;
  /** The object was there already, and the function only took a reference to it. */
  isTaken?: boolean | undefined;
  /** Something else holds a reference too. */
  isShared?: boolean | undefined;
  /** The first call that sinks it takes the reference over. */
  isFloating?: boolean | undefined;
}

export interface Releaser {
  name: string;
  family: string;
  basis: Basis;
  evidence: Evidence[];
  /** For a change of a container, the key whose element it erases. */
  key?: Value | undefined;
  /** It only drops a reference. */
  isCounted?: boolean | undefined;
  /** The field that holds the count, where a body shows it. */
  counter?: string | undefined;
  /** It steps back to the start of the block itself. */
  takesInterior?: boolean | undefined;
  /** Code that was not followed ran first, and may have put something else in the field. */
  followsHavoc?: boolean | undefined;
  /** Whether the callee releases it depends on a reference count, or on which of several bodies runs. */
  isDoubtful?: boolean | undefined;
  isUndecided?: boolean | undefined;
  /** The pointer is not itself released. It points into the block that is. */
  isCursor?: boolean | undefined;
}

/** A release as the author wrote it. */
export interface Release {
  releaser: Releaser;
  /** The call or `delete`. */
  source: Expression;
  pointer: Expression;
  /** Set when what is released is this field of `pointer`. */
  part?: string | undefined;
}

/** Why an object may no longer be used. */
export interface Invalidation {
  cause: "release" | "temporary" | "scope" | "container-change" | "move";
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
  /** The key whose element was erased. */
  key?: Value | undefined;
  followsHavoc?: boolean | undefined;
  isDoubtful?: boolean | undefined;
  /** The callee does it in some of its cases only, and the caller's path does not say whether this is one. */
  isUndecided?: boolean | undefined;
  /** Only the callee's name says so. It counts against a read of the object, and not against passing it on. */
  isPresumed?: boolean | undefined;
  /** An unmapped range. Its address may still be returned or recorded, so only an access is a fault. */
  isRange?: boolean | undefined;
  /** The function dropped a reference, and no other was held. */
  isLastReference?: boolean | undefined;
  /** It was released under another name, which a test showed to be the same pointer. */
  isAlias?: boolean | undefined;
  isCursor?: boolean | undefined;
  /** The result of a callee that releases on some outcomes only. */
  status?: Value | undefined;
  /** Code out of reach that ends the releasing branch. It may never return, so what follows proves nothing. */
  presumedExit?: CallInstruction | undefined;
}

/** Every reason why a function is excused from releasing an object, in the words that `explain` shows. */
export const WAIVER_REASONS = {
  stored: "it goes into memory that is not followed",
  kept: "a callee keeps it",
  "unknown-code": "it is given to code that may keep it",
  converted: "it becomes part of a value that is not followed",
  captured: "a lambda captures it",
  "smart-pointer": "a shared pointer or a deleter answers for it",
  "maybe-released": "a callee releases it on some of its paths",
  "paths-joined": "paths that keep it in different places are joined",
  blurred: "a path that owes it is joined with one that does not",
  "handed-on": "every case that the author provides for hands it on",
  "last-turn": "the last turn of a loop hands it on",
  "with-holder": "what holds it is given to code that may keep it",
  "in-container": "a member container holds it",
  counted: "a reference to it is dropped",
  replaced: "a callee puts something else in its place",
  exception: "a call in a `try` may throw",
  retested: "it was acquired under a test that now seems to come out the other way",
  "positive-failure": "the path needs a failure to be positive, which the clean-up rules out",
  empty: "a test of its size says that there is none",
} as const;

export type WaiverReason = keyof typeof WAIVER_REASONS;

export interface Waiver {
  acquisition: Acquisition;
  reason: WaiverReason;
  at: Span;
}

const INDIRECT: readonly WaiverReason[] = [
  "blurred",
  "with-holder",
  "in-container",
  "counted",
  "replaced",
  "exception",
  "retested",
  "positive-failure",
  "empty",
];

/** Whether the function gave the object itself away, rather than losing sight of it. */
export function isHandOver({ reason }: Waiver): boolean {
  return !INDIRECT.includes(reason);
}
