/** Carries one case of a callee over to a path of its caller. */
import { suggestsCount } from "../contracts/naming.js";
import type { Deferral } from "../domain/deferrals.js";
import type { WaiverReason } from "../domain/events.js";
import { havoc, havocGlobals, waive } from "../domain/heap.js";
import { collectLost } from "../domain/losses.js";
import { openLoans } from "../domain/open-loans.js";
import { expressiblePrefix, Value } from "../domain/value.js";
import { inputOf, own, type Application } from "./application.js";
import {
  forgetMovedCursors,
  invalidate,
  invalidationsOf,
  passOnGrowth,
  recount,
  tieToStatus,
  unlink,
} from "./apply-invalidations.js";
import { checkPrecondition } from "./apply-preconditions.js";
import { applyWrite, giveResult, valueOf, type Write } from "./apply-results.js";
import { mayKeep, mayWrite, sparesPart } from "./entrust.js";
import { asksForNothing } from "./room.js";

export function applyCase(application: Application): void {
  const { state, one, call } = application;
  for (const precondition of one.requires) checkPrecondition(application, precondition);
  one.condition.forEach((range, value) => (state.isDead ||= !state.constrain(own(application, value), range)));
  if (state.isDead) return;

  // Everything is read in the state before the call, and only then changed.
  const invalidated = invalidationsOf(application);
  // A buffer that the callee only regrows stays the caller's, wherever it now lies.
  const regrown = [...one.writes].flatMap(([address, result]) =>
    result.kind === "owner" && result.isOptional ? [address.content] : [],
  );
  const reach = (values: Iterable<Value>): [Value, Value][] =>
    [...values]
      .filter((value) => !regrown.includes(value))
      .map((value) => [value, own(application, expressiblePrefix(value))]);
  const counted = [...one.references].filter(([value]) => !one.invalidates.has(value));
  const recounted = counted.map(([value, change]) => ({ value, target: own(application, value), change }));
  const retained = reach(one.retains).filter(
    ([value]) => !one.invalidates.has(value) && (one.references.get(value)?.kind ?? "takes") === "takes",
  );
  const havocked = reach(one.havocs);
  const stored = one.stores.map((value) => own(application, value).root);
  const writes = [...one.writes].map(([address, result]): Write => {
    const target = own(application, address);
    return { address, target, before: state.peek(target), after: valueOf(application, result) };
  });
  const result = valueOf(application, one.result);
  if (!state.frame.isRoot && !asksForNothing(state, call))
    for (const { block, releaser } of one.outgrows) passOnGrowth(application, block, releaser);

  for (const deferral of one.defers) deferLoan(application, deferral);
  for (const root of stored) state.add("stored", root);
  state.noteWritten(one.writtenFields);
  if (one.counts && call.split !== "none") state.note({ hasCounted: true });
  for (const { value, target, releaser } of invalidated) {
    if (value.kind === "parameter") continue;
    if (one.havocs.some((pointer) => value.liesAt(pointer))) havoc(state, target);
    invalidate(application, value, target, releaser);
  }
  for (const { value, target, change } of recounted)
    if (change.kind === "takes") recount(application, value, target, change);
  for (const [value, target] of retained) retainValue(application, value, target);
  for (const [value, target] of havocked) mayWrite(state, target, inputOf(application, value), call.instruction);
  if (one.havocsGlobals)
    havocGlobals(
      state,
      invalidated.map(({ target }) => target),
    );
  for (const write of writes) applyWrite(application, write);
  for (const { value, target, releaser } of invalidated) {
    if (value.kind !== "parameter") continue;
    invalidate(application, value, target, releaser);
    unlink(application, value, target);
  }
  for (const { value, target, change } of recounted)
    if (change.kind !== "takes") recount(application, value, target, change);
  if (invalidated.length > 0) forgetMovedCursors(application, invalidated);
  if (call.result) giveResult(application, call.result, result);
  if (call.result && call.split === "sign")
    for (const { value, target } of invalidated) tieToStatus(application, value, target, call.result);
  const mayLose =
    invalidated.length + writes.length + retained.length + havocked.length + recounted.length > 0 ||
    one.result.kind === "owner";
  if (!state.isDead && call.instruction && mayLose)
    collectLost(state, invalidated.length > 0 ? "parent-released" : "overwrite", call.source.span);
}

function deferLoan(application: Application, deferral: Deferral): void {
  const { instruction: call } = application.call;
  const { source, closure } = inputOf(application, deferral.value);
  const value = closure ?? own(application, deferral.value);
  const holders = deferral.holders?.map((holder) => own(application, holder));
  if (call) openLoans(application.state, { manner: "stored", ...deferral, value, holders, call, source });
}

function retainValue(application: Application, value: Value, target: Value): void {
  const { state, call } = application;
  const input = inputOf(application, value);
  if (value.kind === "inside" || !value.isInput) return;
  const reason = reasonFor(application, value);
  if (reason !== "unknown-code") state.add("stored", target.root);
  if (value.kind === "parameter") return mayKeep(state, input, call.instruction, reason);
  const isExact = expressiblePrefix(value) === value;
  const cell = isExact && value.kind === "content" && value.base && own(application, value.base);
  // A callee that works on its count may have taken references.
  const isRecounted = [...application.one.writes.keys()].some(
    ({ base, name }) => base === value && suggestsCount(name),
  );
  if (cell && !isRecounted && state.peek(cell) === target && sparesPart(state, cell, input, call.instruction))
    return havoc(state, target);
  if (isExact) waive(state, target, "with-holder");
  else mayWrite(state, target, input, call.instruction);
}

function reasonFor(application: Application, value: Value): WaiverReason {
  const { cases, definition } = application.summary;
  if (cases.some(({ invalidates }) => invalidates.has(value))) return "maybe-released";
  return !definition || cases.some(({ stores }) => stores.includes(value)) ? "kept" : "unknown-code";
}
