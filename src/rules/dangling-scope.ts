/**
 * Reports a pointer, reference, view or lambda that is used, returned or handed back after the local that it refers to.
 * Misses a local's address left in a field or a global, which is mostly harmless.
 */
import type { PathRule } from "./fault.js";
import { code, optional, written } from "./wording.js";

export const danglingScope: PathRule = {
  id: "dangling-scope",
  describe(incident) {
    if (incident.kind !== "stale-use" || incident.invalidation.cause !== "scope") return undefined;
    const { invalidation, use, manner } = incident;
    const { owner, borrowedAt, by } = invalidation;
    const isCapture = borrowedAt?.kind === "lambda";
    const at = isCapture ? borrowedAt.span : manner === "stored" ? (borrowedAt ?? use).span : use.span;
    const holder =
      manner === "used"
        ? code(written(use))
        : manner === "returned"
          ? "The returned value"
          : "What the caller gets back";
    return {
      at,
      origin: borrowedAt?.span ?? owner?.span ?? at,
      subject: by,
      message: isCapture
        ? `This lambda captures ${code(by)} by reference, and outlives it.`
        : `${holder} points into the local ${code(by)}, which ${manner === "used" ? "has gone out of scope" : "ends with the function"}.`,
      trace: [
        ...optional(borrowedAt?.span ?? owner?.span, (span) => ({
          span,
          note: borrowedAt ? `A reference into ${code(by)} is taken` : `${code(by)} is declared`,
        })),
        { span: invalidation.span, note: `${code(by)} goes out of scope` },
        ...(manner === "used" ? [{ span: use.span, note: "The reference is used" }] : []),
      ],
      evidence: [],
    };
  },
};
