import { throughBody } from "../../base/core/basis.js";
import { ANY_FAMILY } from "../../base/core/model.js";
import type { Invalidation, Releaser } from "../domain/events.js";
import type { State } from "../domain/state.js";

/** How the function's callers see an invalidation that its path has made. */
export function releaserOf(state: State, invalidation: Invalidation): Releaser {
  const { cause, by, span, basis, family = ANY_FAMILY, followsHavoc, isDoubtful, isCursor } = invalidation;
  const { name } = state.frame.ir.definition;
  const note =
    cause === "container-change"
      ? `\`${name}\` changes the container with \`${by}\``
      : `\`${name}\` releases it with \`${cause === "release" ? by : "delete"}\``;
  return {
    name: by,
    family,
    key: invalidation.key,
    basis: throughBody(basis),
    evidence: [{ span, note }, ...invalidation.evidence],
    takesInterior: invalidation.family === ANY_FAMILY,
    followsHavoc,
    isDoubtful: isDoubtful === true || invalidation.presumedExit !== undefined,
    isCursor,
  };
}
