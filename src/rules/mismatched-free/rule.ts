/**
 * Reports a release from the wrong family, and a delete through a base class that has no virtual destructor.
 * Misses objects whose allocation is out of sight, such as those that arrive in a parameter.
 */
import type { Incident, Pass } from "../../analysis/facts.js";
import { acquisitionStep, capitalized, code, nameOf, objectPhrase, written } from "../../faults/wording.js";
import type { Description, Rule } from "../rule.js";
import { mismatchedFields } from "./fields.js";

export const mismatchedFree = {
  id: "mismatched-free",
  kind: "bad-free",
  level: "error",
  summary: "The release does not match the allocation",
  describe,
  inspect: mismatchedFields,
  fix: () => import("./fix.js"),
} as const satisfies Rule;

const OPERATORS: Record<string, string> = { new: "delete", "new[]": "delete[]" };

function describe(incident: Incident, pass: Pass): Description | undefined {
  if (incident.kind !== "wrong-family" && incident.kind !== "sliced-delete") return undefined;
  const { acquisition, release } = incident;
  const { name, family, evidence } = release.releaser;
  const object = nameOf(acquisition) ? capitalized(objectPhrase(acquisition)) : "This object";
  const needed = OPERATORS[acquisition.family] ?? pass.program.models.releaserOf(acquisition.family)?.name;
  const actual =
    incident.kind === "wrong-family" && incident.owner
      ? `this ${code(name)} releases it with ${code(OPERATORS[family] ?? "delete")}`
      : `is released with ${code(name)}`;
  return {
    at: release.source.span,
    origin: acquisition.source.span,
    subject: written(release.pointer),
    message:
      incident.kind === "sliced-delete"
        ? `${object} is a ${code(acquisition.type?.name ?? "")}, but is deleted as a ${code(incident.base.name)}, whose destructor is not virtual.`
        : `${object} comes from ${code(acquisition.by)}${needed ? ` and needs ${code(needed)}` : ""}, but ${actual}.`,
    trace: [acquisitionStep(acquisition), { span: release.source.span, note: `It goes to ${code(name)}` }],
    evidence: [...acquisition.evidence, ...evidence],
  };
}
