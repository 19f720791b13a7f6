/**
 * Reports a read of a local string, container or smart pointer that has been moved from.
 * Misses fields, the project's own classes, and moves into a `T&&` parameter, which need not take anything.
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
  const { invalidation, use } = incident;
  return {
    at: use.span,
    origin: invalidation.span,
    subject: invalidation.by,
    message: `${code(invalidation.by)} is read after it was moved from ${onLine(invalidation.span)}.`,
    trace: [
      { span: invalidation.span, note: `${code(invalidation.by)} is moved from` },
      { span: use.span, note: "It is read" },
    ],
    evidence: [],
  };
}
