/**
 * A callee that releases on some outcomes only says so in its result. A caller that asks that result a question which the
 * path cannot answer, as `status == -EAGAIN` or `is_error(status)` is, may well have ruled the release out.
 */
import { amended } from "./object-state.js";
import type { State } from "./state.js";
import { retire } from "./validity.js";
import type { Value } from "./value.js";

export function noteStatus({ objects }: State, released: Value, status: Value): void {
  const object = objects.get(released);
  if (object?.invalidation)
    objects.set(released, amended(object, { invalidation: { ...object.invalidation, status } }));
}

/** Gives up the releases whose status `question` is about. */
export function doubtStatus(state: State, question: Value): void {
  state.objects.forEachAbout("invalid", ({ invalidation }, value) => {
    if (invalidation?.status && mentions(question, invalidation.status)) retire(state, value);
  });
}

function mentions(value: Value | undefined, status: Value): boolean {
  if (!value || value === status) return value === status;
  const isComputed = value.kind === "binary" || value.kind === "not" || value.kind === "answer";
  return isComputed && (mentions(value.base, status) || mentions(value.other, status));
}
