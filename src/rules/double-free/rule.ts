/**
 * Reports an object that is released twice on one path, or that gets two owners.
 * Also a released field or global that is left set for another function. Misses a second release on another thread.
 */
import type { Incident } from "../../analysis/facts.js";
import {
  acquisitionStep,
  capitalized,
  code,
  onLine,
  optional,
  releasedPhrase,
  releaseStep,
  written,
} from "../../faults/wording.js";
import type { Description, Rule } from "../rule.js";
import { droppedReset } from "./dropped-reset.js";
import { doubleFreesOfTypes } from "./of-types.js";

export const doubleFree = {
  id: "double-free",
  kind: "double-free",
  level: "error",
  summary: "Memory is released twice",
  describe,
  inspect: doubleFreesOfTypes,
  comparisons: [droppedReset],
  fix: () => import("./fix.js"),
} as const satisfies Rule;

function describe(incident: Incident): Description | undefined {
  if (incident.kind === "second-owner") {
    const { acquisition, owner, manner } = incident;
    const subject = written(owner);
    return {
      at: owner.span,
      origin: acquisition?.source.span ?? owner.span,
      subject,
      message:
        manner === "copy"
          ? `This copy of ${code(subject)} shares its pointer, and both destructors will release it.`
          : `${code(subject)} already has an owner, and both will delete it.`,
      trace: [...optional(acquisition, acquisitionStep), { span: owner.span, note: "It gets a second owner" }],
      evidence: acquisition?.evidence ?? [],
    };
  }
  if (
    incident.kind !== "second-release" ||
    incident.invalidation.cause === "move" ||
    incident.invalidation.cause === "container-change"
  )
    return undefined;
  const { acquisition, invalidation, release } = incident;
  return {
    at: release.source.span,
    origin: invalidation.span,
    subject: written(release.pointer),
    message: `${capitalized(releasedPhrase(release))} ${invalidation.isUndecided || release.releaser.isUndecided ? "may be" : "is"} released twice: it ${invalidation.isUndecided ? "may already have been" : "was already"} released ${onLine(invalidation.span)}.`,
    trace: [
      releaseStep(invalidation),
      { span: release.source.span, note: `${code(release.releaser.name)} releases it again` },
    ].toSpliced(0, 0, ...optional(acquisition, acquisitionStep)),
    evidence: [...invalidation.evidence, ...release.releaser.evidence],
  };
}
