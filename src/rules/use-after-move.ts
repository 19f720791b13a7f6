/**
 * Reports a read of a local string, container or smart pointer that has been moved from.
 * Misses fields, the project's own classes, and moves into a `T&&` parameter, which need not take anything.
 */
import type { PathRule } from "./fault.js";
import { code, onLine } from "./wording.js";

export const useAfterMove: PathRule = {
  id: "use-after-move",
  describe(incident) {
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
  },
};
