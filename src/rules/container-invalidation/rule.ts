/**
 * Reports an iterator, reference or view that is used after its container grew, erased or was reassigned, and a field
 * that is left pointing into a sibling. Misses an erasure whose key the function cannot tell from another.
 */
import type { Incident, Pass } from "../../analysis/facts.js";
import { code, onLine, optional, written } from "../../faults/wording.js";
import type { Description, Rule } from "../rule.js";

export const containerInvalidation = {
  id: "container-invalidation",
  kind: "dangling",
  level: "warning",
  summary: "An iterator, reference or view is used after its container changed",
  describe,
  fix: () => import("./fix.js"),
} as const satisfies Rule;

function describe(incident: Incident, pass: Pass): Description | undefined {
  if (incident.kind === "stranded") return describeStranded(incident);
  if (incident.kind !== "stale-use" || incident.invalidation.cause !== "container-change") return undefined;
  const { invalidation, use } = incident;
  const container = invalidation.subject ? written(invalidation.subject) : "the container";
  const change = code(invalidation.by.replace("operator", ""));
  // A library's static storage goes by the name of a function that fills it.
  const isStatic =
    invalidation.basis === "model" && pass.program.models.find(container)?.overwrites?.name === container;
  const user =
    written(use) === container
      ? `The loop over ${code(container)} goes on`
      : `${code(written(use))} reaches into ${code(container)}`;
  return {
    at: use.span,
    origin: invalidation.span,
    subject: container,
    message: isStatic
      ? `${code(written(use))} points into static storage, which ${change} overwrites ${onLine(invalidation.span)}.`
      : `${user} after ${change} ${onLine(invalidation.span)} may have moved or destroyed its elements.`,
    trace: [
      ...optional(invalidation.borrowedAt, ({ span }) => ({
        span,
        note: `A reference into ${code(container)} is taken`,
      })),
      { span: invalidation.span, note: `${change} invalidates it` },
      { span: use.span, note: "It is used" },
    ],
    evidence: invalidation.evidence,
  };
}

function describeStranded({ field, lender, at, evidence }: Extract<Incident, { kind: "stranded" }>): Description {
  const [name, container] = [code(field), code(lender)];
  return {
    at,
    origin: at,
    subject: field,
    message: `${name} is copied as it is, so it still points into the other object's ${container}.`,
    trace: [{ span: at, note: `${name} is copied` }],
    evidence,
  };
}
