/** An object that a library has taken over, or only lends, is not the caller's to release. It ends with its parent. */
import { HELD_SLOT } from "../../frontend/ir/ir.js";
import type { Release } from "./events.js";
import { waive } from "./heap.js";
import { isOwed } from "./object-state.js";
import { referencesTo, without } from "./references.js";
import type { State } from "./state.js";
import type { Value } from "./value.js";

/** For a release that is not counted. */
export function reportIfHandedOver(state: State, object: Value, release: Release): boolean {
  const entry = referencesTo(state.trail.references, object);
  const isHandedOver = entry?.last.counter === "" && ["steals", "lends"].includes(entry.last.kind) && entry.held <= 0;
  if (!isHandedOver || release.releaser.isDoubtful || state.witnessOf) return false;
  const { acquisition } = state.objects.get(object) ?? {};
  state.journal.report({ kind: "unheld-reference", acquisition, release, before: entry.last });
  state.loseCount(object);
  return true;
}

/** Whether the path holds the only reference to `object`, or owns it outright. */
export function isHeldAlone(state: State, object: Value): boolean {
  const known = state.objects.get(object);
  const entry = referencesTo(state.trail.references, object);
  if (!isOwed(known) || known?.lentTo.length || known?.acquisition?.presumedReleaser) return false;
  return entry ? entry.held === 1 && !entry.isShared : known?.acquisition?.isShared !== true;
}

/** `child` has just been taken over. */
export function adopt(state: State, child: Value, parent: Value): void {
  const { references } = state.trail;
  const entry = referencesTo(references, child);
  if (entry?.last.kind === "steals" && entry.held === 0)
    state.note({ references: [...without(references, child), { ...entry, lender: parent }] });
}

/** What a library keeps in a struct goes wherever the struct does, as in `self->view = view`. */
export function waiveHeld(state: State, struct: Value): void {
  const held = state.cells.get(struct.field(HELD_SLOT));
  if (held) waive(state, held, "stored");
}
