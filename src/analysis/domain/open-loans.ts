/** Opens the loans of deferred work on a path, and reports those whose lender ends first. */
import type { OpenLoan } from "./deferrals.js";
import type { Invalidation } from "./events.js";
import type { State } from "./state.js";
import type { Value } from "./value.js";

/** More loans than this on one path go unrecorded, which loses faults and invents none. */
const MAX_OPEN_LOANS = 24;

export type LoanTerms = Omit<OpenLoan, "isJoined">;

/** `terms.value` is a pointer or a closure. */
export function openLoans(state: State, terms: LoanTerms): void {
  const { value: given, call } = terms;
  const { closure } = given;
  for (const value of closure?.lent ?? [given]) {
    const { deferred } = state.trail;
    const mayEnd = value.keeper.kind === "variable" || value.isInput || value.root.kind === "fresh";
    const isOpen = deferred.some((loan) => loan.call === call && loan.value === value);
    if (mayEnd && !isOpen && deferred.length < MAX_OPEN_LOANS)
      state.add("deferred", { ...terms, value, source: closure?.source ?? terms.source, isJoined: false });
  }
}

/** Gives the loans that it closed. */
export function closeLoans(state: State, isClosed: (loan: OpenLoan) => boolean): OpenLoan[] {
  const { deferred } = state.trail;
  const closed = deferred.filter(isClosed);
  if (closed.length > 0) state.note({ deferred: deferred.filter((loan) => !closed.includes(loan)) });
  return closed;
}

export function reportOutlived(state: State, loan: OpenLoan, invalidation: Invalidation): void {
  state.journal.report({ kind: "outlived", acquisition: undefined, invalidation, loan });
}

/** The heap object `root` is released. */
export function releaseLender(state: State, root: Value, invalidation: Invalidation): void {
  if (state.trail.deferred.length === 0) return;
  closeLoans(state, ({ holders = [] }) => holders.some((holder) => holder.isUnder(root)));
  const isCertain = !invalidation.isDoubtful && !invalidation.isUndecided;
  for (const loan of closeLoans(state, ({ value }) => value.root === root))
    if (
      isCertain &&
      (loan.family ?? invalidation.family) === invalidation.family &&
      !loan.isJoined &&
      loan.call.isIgnored
    )
      reportOutlived(state, loan, invalidation);
}
