/**
 * Reports a release from the wrong family, and a delete through a base class that has no virtual destructor.
 * Misses objects whose allocation is out of sight, such as those that arrive in a parameter.
 */
import type { PathRule } from "./fault.js";
import { acquisitionStep, capitalized, code, nameOf, objectPhrase, written } from "./wording.js";

const OPERATORS: Record<string, string> = { new: "delete", "new[]": "delete[]" };

export const mismatchedFree: PathRule = {
  id: "mismatched-free",
  describe(incident, pass) {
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
  },
};
