/** Work that goes on after its call returns has a loan on what it was given. Ending the lender during the loan is the fault. */
import type { Basis } from "../../base/core/basis.js";
import type { Span } from "../../base/core/source.js";
import type { CallInstruction } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Evidence } from "./events.js";
import type { Value } from "./value.js";

/** A callee goes on using `value` after it returns. For a function object, it uses what that has captured. */
export interface Deferral {
  value: Value;
  /** The calls that wait for the work or cancel it. Empty for work that is simply kept for later. */
  until: readonly string[];
  /** It defers only for memory of this family, and copies any other at once. */
  family?: string | undefined;
  /** What keeps the work, and withdraws it when it ends. */
  holders?: readonly Value[] | undefined;
  basis: Basis;
  evidence: readonly Evidence[];
}

/** A deferral on one path. Its `value` is the address that was lent. */
export interface OpenLoan extends Deferral {
  call: CallInstruction;
  /** The argument that lent it, or the lambda that captured it. */
  source: Expression;
  /**
   * "stored" work waits to be called, and "running" work has started. A "continuation" runs when its future is ready, and
   * a "coroutine" when it is resumed. Tasks are "abandoned" when an exception from one ends the wait for the others.
   */
  manner: "stored" | "running" | "continuation" | "coroutine" | "abandoned";
  /** The next use of the local that holds a coroutine. */
  resumedAt?: Span | undefined;
  /** Some of the paths that were joined into this one do not have it. */
  isJoined: boolean;
}

export function joinLoans(a: readonly OpenLoan[], b: readonly OpenLoan[]): readonly OpenLoan[] {
  if (a === b) return a;
  const twinIn = (others: readonly OpenLoan[], { call, value }: OpenLoan): OpenLoan | undefined =>
    others.find((other) => other.call === call && other.value === value);
  return [
    ...a.map((loan) => (loan.isJoined || twinIn(b, loan)?.isJoined === false ? loan : { ...loan, isJoined: true })),
    ...b.flatMap((loan) => (twinIn(a, loan) ? [] : [{ ...loan, isJoined: true }])),
  ];
}
