/**
 * Reports a pointer, reference or view that is kept from a temporary owner.
 * Misses pointers from a temporary `shared_ptr`, which may have other owners.
 */
import type { Incident } from "../../analysis/facts.js";
import { describeOutlived } from "../../faults/loans.js";
import { code, written } from "../../faults/wording.js";
import type { Description, Rule } from "../rule.js";

export const danglingTemporary = {
  id: "dangling-temporary",
  kind: "dangling",
  level: "error",
  summary: "A pointer or view outlives a temporary owner",
  describe,
  fix: () => import("./fix.js"),
} as const satisfies Rule;

function describe(incident: Incident): Description | undefined {
  if (incident.kind === "outlived" && incident.invalidation.cause === "temporary") return describeOutlived(incident);
  if (incident.kind !== "stale-use" || incident.invalidation.cause !== "temporary") return undefined;
  const { acquisition, invalidation, use, manner } = incident;
  const temporary = invalidation.owner?.source ?? use;
  const subject = written(temporary);
  const kept = manner === "used" ? "taken from it dangles when it is used" : `that is ${manner} dangles`;
  return {
    at: temporary.span,
    origin: temporary.span,
    subject,
    message: `${code(subject)} is a temporary that releases its memory at the end of the statement, so the pointer ${kept}.`,
    trace: [
      { span: temporary.span, note: "The temporary owner is made, and destroyed at the end of the statement" },
      ...(use === temporary ? [] : [{ span: use.span, note: `The pointer into it is ${manner}` }]),
    ],
    evidence: acquisition?.evidence ?? [],
  };
}
