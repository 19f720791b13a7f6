/**
 * Reports a use of memory after its release on the same path, also through an alias or a callee.
 * Misses the drop of a reference that may not be the last, and releases made through a function pointer.
 */
import type { Incident } from "../../analysis/facts.js";
import { describeOutlived } from "../../faults/loans.js";
import { acquisitionStep, code, onLine, optional, releaseStep, written } from "../../faults/wording.js";
import type { Description, Rule } from "../rule.js";
import { droppedUnlink, usesOfTypes } from "./of-types.js";

export const useAfterFree = {
  id: "use-after-free",
  kind: "use-after-free",
  level: "error",
  summary: "Memory is used after its release",
  describe,
  inspect: usesOfTypes,
  comparisons: [droppedUnlink],
  fix: () => import("./fix.js"),
} as const satisfies Rule;

function describe(incident: Incident): Description | undefined {
  if (incident.kind === "outlived" && incident.invalidation.cause === "release") return describeOutlived(incident);
  if (incident.kind !== "stale-use" || incident.invalidation.cause !== "release") return undefined;
  const { acquisition, invalidation, use, manner, inCallee } = incident;
  const subject = invalidation.subject ? written(invalidation.subject) : "";
  const what = manner === "returned" ? "The returned pointer leads to memory" : `${code(written(use))} uses memory`;
  return {
    at: use.span,
    origin: invalidation.span,
    subject,
    message: `${what} that ${code(invalidation.span.macro ?? invalidation.by)} ${invalidation.isUndecided ? "may have released" : invalidation.isPresumed ? "seems, by its name, to have released" : "released"} ${onLine(invalidation.span)}.`,
    trace: [
      ...optional(acquisition, acquisitionStep),
      releaseStep(invalidation),
      { span: use.span, note: `It is ${manner} here` },
      ...optional(inCallee, (step) => step),
    ],
    evidence: invalidation.evidence,
  };
}
