/**
 * Reports a use of memory after its release on the same path, also through an alias or a callee.
 * Misses releases that depend on a reference count, and those made through a function pointer.
 */
import type { PathRule } from "./fault.js";
import { acquisitionStep, code, onLine, optional, releaseStep, written } from "./wording.js";

export const useAfterFree: PathRule = {
  id: "use-after-free",
  describe(incident) {
    if (incident.kind !== "stale-use" || incident.invalidation.cause !== "release") return undefined;
    const { acquisition, invalidation, use, manner, inCallee } = incident;
    const subject = invalidation.subject ? written(invalidation.subject) : "";
    const what = manner === "returned" ? "The returned pointer leads to memory" : `${code(written(use))} uses memory`;
    return {
      at: use.span,
      origin: invalidation.span,
      subject,
      message: `${what} that ${code(invalidation.span.macro ?? invalidation.by)} ${invalidation.isUndecided ? "may have released" : "released"} ${onLine(invalidation.span)}.`,
      trace: [
        ...optional(acquisition, acquisitionStep),
        releaseStep(invalidation),
        { span: use.span, note: `It is ${manner} here` },
        ...optional(inCallee, (step) => step),
      ],
      evidence: invalidation.evidence,
    };
  },
};
