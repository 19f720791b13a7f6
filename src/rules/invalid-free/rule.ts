/**
 * Reports the release of what no allocator returned: stack, static, interior or borrowed memory, or a caller's slot.
 * Also the drop of a reference that the function has only borrowed, or has given up already.
 * Misses a pointer that a callee has advanced.
 */
import { literalsOwned, type Incident } from "../../analysis/facts.js";
import { acquisitionStep, capitalized, code, onLine, optional, releasedPhrase, written } from "../../faults/wording.js";
import { faultsOfPairs } from "../pairs.js";
import type { Description, Rule } from "../rule.js";
import { releasedUnset } from "./unset.js";

export const invalidFree = {
  id: "invalid-free",
  kind: "bad-free",
  level: "error",
  summary: "What is released is not the start of a heap block",
  describe,
  inspect: (analysis) => [
    ...releasedUnset(analysis),
    ...faultsOfPairs("invalid-free", analysis, [
      literalsOwned,
      (field, finisher) => `${field} gets a string literal, which ${finisher} will release.`,
    ]),
  ],
  fix: () => import("./fix.js"),
} as const satisfies Rule;

const WHAT = {
  stack: "points to a local variable",
  static: "points to static storage",
  literal: "points to a string literal",
  interior: "no longer points to the start of its block",
  borrowed: "points into a container that owns the memory",
  slot: "is the caller's slot for the result, not the object stored in it",
} as const;

function describe(incident: Incident): Description | undefined {
  if (incident.kind === "unheld-reference") return describeUnheld(incident);
  if (incident.kind !== "not-heap") return undefined;
  const { what, acquisition, origin, release } = incident;
  const at = release.source.span;
  return {
    at,
    origin: acquisition?.source.span ?? origin ?? at,
    subject: written(release.pointer),
    message: `${capitalized(releasedPhrase(release))} ${WHAT[what]}, so ${code(release.releaser.name)} must not be given it.`,
    trace: [
      ...optional(acquisition, acquisitionStep),
      ...optional(origin, (span) => ({
        span,
        note: what === "slot" ? "The result is stored through it" : "The variable is declared",
      })),
      { span: at, note: `${code(release.releaser.name)} releases it` },
    ],
    evidence: release.releaser.evidence,
  };
}

function describeUnheld({
  acquisition,
  release,
  before,
}: Extract<Incident, { kind: "unheld-reference" }>): Description {
  const at = release.source.span;
  const { span } = before.source;
  const verb = before.kind === "lends" ? "only lent it" : before.kind === "steals" ? "took it over" : "dropped it";
  const deed = release.releaser.isCounted
    ? `drops a reference to ${releasedPhrase(release)} that this function does not hold`
    : `releases ${releasedPhrase(release)}, which this function does not own`;
  const earlier = `${code(span.macro ?? before.by)} ${verb}`;
  return {
    at,
    origin: span,
    subject: written(release.pointer),
    message: `${code(at.macro ?? release.releaser.name)} ${deed}: ${earlier} ${onLine(span)}.`,
    trace: [
      ...optional(acquisition, acquisitionStep),
      { span, note: earlier },
      { span: at, note: release.releaser.isCounted ? "A reference is dropped here" : "It is released here" },
    ],
    evidence: release.releaser.evidence,
  };
}
