/** What taking, dropping and handing over a reference do to a path. */
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Release } from "./events.js";
import { havoc, waive, waiveObligation } from "./heap.js";
import { invalidated, isOwed } from "./object-state.js";
import { referencesTo, without, type References } from "./references.js";
import type { State } from "./state.js";
import type { Value } from "./value.js";

type Event = References["last"];

function put(state: State, entry: References): void {
  state.note({ references: [...without(state.trail.references, entry.object), entry] });
}

/** Undefined once the path has lost count. */
function heldOf(state: State, object: Value, last: Event): References | undefined {
  const known = referencesTo(state.trail.references, object);
  if (known) return known.last.counter === last.counter || known.last.kind === "gives" ? known : undefined;
  const { obligation, acquisition, lentTo } = state.objects.get(object) ?? {};
  const common = { object, lender: undefined, last, taken: undefined };
  if (obligation === "owed")
    return { ...common, held: 1, mayHoldMore: false, isShared: acquisition?.isShared === true || lentTo?.length !== 0 };
  const isObject = object.kind === "parameter" || object.kind === "content" || object.kind === "fresh";
  return isObject && !obligation ? { ...common, held: 0, mayHoldMore: true, isShared: true } : undefined;
}

/** `object` is what a call has returned without a reference. */
export function borrowReference(state: State, object: Value, lender: Value | undefined, last: Event): void {
  put(state, { object, held: 0, mayHoldMore: false, isShared: true, lender, last, taken: undefined });
}

export function takeReference(state: State, object: Value, pointer: Expression, last: Event): void {
  const entry = heldOf(state, object, last);
  if (!entry) return waiveObligation(state, object, "counted");
  const isFirst = entry.held === 0 && entry.last.kind !== "steals";
  const taken = isFirst ? { by: last.by, source: last.source, pointer } : entry.taken;
  put(state, { ...entry, held: entry.held + 1, last, taken });
}

/** A callee may have taken a reference of its own, so the caller's last need not be the last of all. */
export function shareReference(state: State, object: Value, source: Expression): void {
  const entry =
    referencesTo(state.trail.references, object) ??
    heldOf(state, object, { kind: "gives", counter: "", by: "", source });
  if (entry && !entry.isShared) put(state, { ...entry, isShared: true });
}

export function stealReference(state: State, object: Value, last: Event): void {
  const entry = heldOf(state, object, last);
  if (!entry) return waive(state, object, "kept");
  lower(state, { ...entry, isShared: true, last }, "kept");
}

/** Whether that was the last reference of all, so that the object is now to be released. */
export function dropReference(state: State, object: Value, release: Release, counter: string): boolean {
  const { name: by, isDoubtful: mayKeep } = release.releaser;
  const last = { kind: "drops", counter, by, source: release.source, mayKeep } as const;
  const entry = heldOf(state, object, last);
  const { acquisition, lentTo = [] } = state.objects.get(object) ?? {};
  // A project's maker may start the count at zero, and leave the first reference to its caller.
  const isCountKnown = counter === "" ? acquisition?.isCounted !== undefined || !acquisition : (entry?.held ?? 0) <= 1;
  if (!entry || (acquisition && !isCountKnown)) {
    waive(state, object, "counted");
    return false;
  }
  // A call gives its caller one reference at most.
  const isSpent = entry.mayHoldMore
    ? entry.held < 0 && object.kind === "fresh" && entry.last.kind === "drops"
    : entry.held <= 0;
  if (isSpent && lentTo.length === 0) {
    if (!state.witnessOf) state.journal.report({ kind: "unheld-reference", acquisition, release, before: entry.last });
    waive(state, object, "counted");
    return false;
  }
  const isLast =
    entry.held === 1 && !entry.isShared && !mayKeep && lentTo.length === 0 && isOwed(state.objects.get(object));
  if (isLast) state.loseCount(object);
  else lower(state, { ...entry, last }, "counted");
  return isLast;
}

function lower(state: State, entry: References, reason: "kept" | "counted"): void {
  const { object, held } = entry;
  if (held <= 1 && isOwed(state.objects.get(object))) waive(state, object, reason);
  else if (held <= 0) havoc(state, object);
  put(state, { ...entry, held: held - 1 });
}

/** What was borrowed from a released object goes with it, unless the function has taken a reference of its own. */
export function endBorrowedReferences(state: State, lender: Value): void {
  const invalidation = state.objects.get(lender)?.invalidation;
  for (const { object, held, lender: from } of state.trail.references) {
    if (from !== lender || held !== 0 || !invalidation) continue;
    state.loseCount(object);
    state.objects.set(object, invalidated({ ...invalidation, isCursor: true }));
  }
}
