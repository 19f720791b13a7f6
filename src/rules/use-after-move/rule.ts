/**
 * Reports a read of a local that has been moved from, or that another argument of the same call moves from.
 * Misses fields, and moves into a `T&&` parameter whose callee need not take anything.
 */
import type { Incident } from "../../analysis/facts.js";
import { code, onLine } from "../../faults/wording.js";
import type { Description, Rule } from "../rule.js";

export const useAfterMove = {
  id: "use-after-move",
  kind: "use-after-move",
  level: "warning",
  summary: "A moved-from owner is read",
  describe,
} as const satisfies Rule;

function describe(incident: Incident): Description | undefined {
  if (incident.kind !== "stale-use" || incident.invalidation.cause !== "move") return undefined;
  const { invalidation, use, manner } = incident;
  const isEarlierTurn = use.span.start <= invalidation.span.start && !invalidation.span.macro;
  return {
    at: use.span,
    origin: invalidation.span,
    subject: invalidation.by,
    message:
      manner === "unordered"
        ? `${code(invalidation.by)} is read in one argument and moved from in another, and the move may come first.`
        : `${code(invalidation.by)} is read after it was moved from ${onLine(invalidation.span)}${isEarlierTurn ? ", on an earlier turn of the loop" : ""}.`,
    trace: [
      { span: invalidation.span, note: `${code(invalidation.by)} is moved from` },
      { span: use.span, note: "It is read" },
    ],
    evidence: [],
  };
}
