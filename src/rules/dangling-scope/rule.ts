/**
 * Reports a pointer, reference, view or lambda that is used, returned or left for later work after the local that it
 * refers to has ended. Misses work that any later call, which is not followed, might wait for.
 */
import type { Incident } from "../../analysis/facts.js";
import { describeOutlived } from "../../faults/loans.js";
import { code, optional, written } from "../../faults/wording.js";
import type { Description, Rule } from "../rule.js";
import { droppedKeepAlive } from "./keep-alive.js";

export const danglingScope = {
  id: "dangling-scope",
  kind: "dangling",
  level: "error",
  summary: "A pointer, view or capture outlives a local",
  describe,
  comparisons: [droppedKeepAlive],
  fix: () => import("./fix.js"),
} as const satisfies Rule;

function describe(incident: Incident): Description | undefined {
  if (incident.kind === "outlived" && incident.invalidation.cause === "scope") return describeOutlived(incident);
  if (incident.kind !== "stale-use" || incident.invalidation.cause !== "scope") return undefined;
  const { invalidation, use, manner } = incident;
  const { owner, borrowedAt, by } = invalidation;
  const isCapture = borrowedAt?.kind === "lambda";
  const at = isCapture ? borrowedAt.span : manner === "stored" ? (borrowedAt ?? use).span : use.span;
  const holder =
    manner === "used" || manner === "kept"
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
}
