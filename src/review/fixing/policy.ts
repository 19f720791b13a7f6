import { isGuess } from "../../base/core/basis.js";
import type { FaultGroup } from "../../faults/fault.js";

/**
 * Which fixes some faults may get, by what they rest on. A second analysis would share a wrong guess with the first, so no
 * proof can make up for one. The base vouches for its own lines and for nothing else.
 */
export function allowedFixes(faults: FaultGroup): "none" | "restoring" | "any" {
  // The comparing rules ask a question, and their suggestion is the author's own test.
  if (faults[0].cause.kind === "lost-test") return "restoring";
  // The capture needs its declaration and its base class back as well, which lie elsewhere.
  if (faults[0].cause.kind === "lost-capture") return "none";
  // A callee that releases only sometimes does other work too, and no call of it may be moved or dropped.
  if (faults.some(({ cause }) => "invalidation" in cause && cause.invalidation.isUndecided)) return "none";
  const bases = faults.flatMap(({ restsOn }) => restsOn);
  return bases.some(isGuess) ? "none" : bases.includes("base") ? "restoring" : "any";
}
