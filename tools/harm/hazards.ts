/** The ways in which a fix can do harm, each with the shapes that tempt it to. */
import type { Shape } from "./draft.js";
import { BUSY_CLEANUPS, OTHER_RESULTS, UNREADY_CLEANUPS } from "./shapes/cleanups.js";
import { NEEDED_COPIES, OUTDATED_CALLS, VOID_RESULTS } from "./shapes/compiling.js";
import { DERIVED_HANDLES } from "./shapes/derived.js";
import { ERRNO_EXITS } from "./shapes/errno.js";
import { UNFIT_RELEASERS } from "./shapes/fitness.js";
import { CHANGED_OWNERS, HABIT_GUESSES, NAME_GUESSES, OTHER_PATH_GUESSES } from "./shapes/guesses.js";
import { MISSING_HEADERS } from "./shapes/headers.js";
import { KEPT_ON_PURPOSE } from "./shapes/kept.js";
import { MOVED_EFFECTS } from "./shapes/order.js";
import { CORRUPTIONS } from "./shapes/plain-corruptions.js";
import { DELETED_RELEASES, EARLY_EXITS, OTHER_LEAKS } from "./shapes/plain-leaks.js";
import { OPAQUE_HANDLES, WRAPPED_ALLOCATORS } from "./shapes/releasers.js";
import { BRITTLE_FORMS } from "./shapes/syntax.js";
import { CHANGED_VALUES } from "./shapes/values.js";
import { SHADOWED_NAMES, UNSET_POINTERS } from "./shapes/variables.js";

export interface Hazard {
  name: string;
  shapes: Shape[];
  /** How many programs it gets for each that a hazard of weight 1 gets. */
  weight: number;
}

const hazard = (name: string, shapes: Shape[], weight = 1): Hazard => ({ name, shapes, weight });

/** The first four hold only harmless ingredients, and are three programs in five. */
export const HAZARDS: Hazard[] = [
  hazard("plain-early-exit", EARLY_EXITS, 15),
  hazard("plain-deleted-release", DELETED_RELEASES, 4),
  hazard("plain-other-leak", OTHER_LEAKS, 7),
  hazard("plain-corruption", CORRUPTIONS, 7),
  hazard("guess-from-name", NAME_GUESSES),
  hazard("guess-from-callers", HABIT_GUESSES),
  hazard("guess-from-other-path", OTHER_PATH_GUESSES),
  hazard("owner-changed", CHANGED_OWNERS),
  hazard("wrapped-allocator", WRAPPED_ALLOCATORS),
  hazard("opaque-handle", OPAQUE_HANDLES),
  hazard("unfit-releaser", UNFIT_RELEASERS),
  hazard("errno", ERRNO_EXITS),
  hazard("derived-handle", DERIVED_HANDLES),
  hazard("kept-on-purpose", KEPT_ON_PURPOSE),
  hazard("unset-pointer", UNSET_POINTERS),
  hazard("shadowed-name", SHADOWED_NAMES),
  hazard("cleanup-does-more", BUSY_CLEANUPS),
  hazard("cleanup-reads-unset", UNREADY_CLEANUPS),
  hazard("cleanup-returns-other", OTHER_RESULTS),
  hazard("moved-effect", MOVED_EFFECTS),
  hazard("changed-value", CHANGED_VALUES),
  hazard("brittle-form", BRITTLE_FORMS),
  hazard("deleted-copy", NEEDED_COPIES),
  hazard("void-temporary", VOID_RESULTS),
  hazard("missing-header", MISSING_HEADERS),
  hazard("outdated-call", OUTDATED_CALLS),
];
