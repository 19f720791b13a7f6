/** What a `unique_ptr` does with what it holds, and what `delete` needs of a class. */
import type { Program } from "../../frontend/sema/program.js";
import type { Type } from "../../frontend/sema/type.js";
import type { Acquisition, Invalidation, Release } from "../domain/events.js";
import { forgetCells, havoc } from "../domain/heap.js";
import { reportIfKept } from "../domain/loans.js";
import { invalidated } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";

/** The `unique_ptr` whose pointer lies at `slot` deletes `value`. */
export function deleteOwned(state: State, slot: Value, value: Value | undefined, invalidation: Invalidation): void {
  if (!value || value !== value.root || state.truth(value) === false) return;
  state.cells.set(slot, state.frame.values.zero);
  const object = state.objects.get(value);
  const { acquisition, secondOwner, invalidation: earlier } = object ?? {};
  if (secondOwner)
    state.journal.report({ kind: "second-owner", acquisition, owner: secondOwner, manner: "smart-pointer" });
  else if (earlier?.cause === "release" && earlier.subject) {
    const release = {
      releaser: { name: invalidation.by, family: "new", basis: earlier.basis, evidence: [] },
      source: { ...earlier.subject, span: invalidation.span },
      pointer: earlier.subject,
    };
    state.journal.report({ kind: "second-release", acquisition, invalidation: earlier, release });
  }
  if (earlier || (!object && value.kind !== "parameter" && invalidation.cause !== "release")) return;
  havoc(state, value);
  forgetCells(state, value);
  state.objects.set(value, invalidated(invalidation, object));
  state.cells.forEach((held, holder) => held.root === value && reportIfKept(state, holder, invalidation));
}

/** Deleting a derived object through a base whose destructor is not virtual. */
export function checkDestructor(
  { types, frontEnd }: Program,
  state: State,
  acquisition: Acquisition | undefined,
  base: Type,
  release: Release,
): void {
  const made = acquisition?.type?.record;
  if (!acquisition || !made || !base.record || made === base.record || acquisition.type?.pointers) return;
  if (!types.bases(made).some(({ record }) => record === base.record)) return;
  const mayBeVirtual = [base, ...types.bases(base.record)].some(
    ({ record }) =>
      !record ||
      record.usesMacros ||
      record
        .methods(`~${record.name}`)
        .some((method) => ["virtual", "override"].some((word) => frontEnd.signature(method).specifiers.has(word))),
  );
  if (!mayBeVirtual) state.journal.report({ kind: "sliced-delete", acquisition, release, base });
}
