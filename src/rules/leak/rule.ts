/**
 * Reports an owner that some path loses: by an exit, an overwrite, an unused result or the release of its holder.
 * Misses objects that were handed to code out of reach, or stored in a container that outlives the function.
 */
import type { Incident, Lost, Pass } from "../../analysis/facts.js";
import { textOf } from "../../base/core/source.js";
import { acquisitionStep, capitalized, code, nameOf, objectPhrase, optional } from "../../faults/wording.js";
import type { Description, Rule } from "../rule.js";
import { unreleasedFields } from "../unreleased-fields.js";
import { brokenContract } from "./broken-contract.js";

export const leak = {
  id: "leak",
  kind: "leak",
  level: "warning",
  summary: "An owner is lost on some path",
  describe,
  inspect: (analysis) => unreleasedFields("leak", analysis),
  comparisons: [brokenContract],
  fix: () => import("./fix.js"),
} as const satisfies Rule;

function lossPhrase({ how, at, jump }: Lost): string {
  if (jump) return `on the path through ${code(jump.macro ?? textOf(jump).replace(/;$/, ""))}`;
  const hidden = at.macro && `when ${code(at.macro)} `;
  switch (how) {
    case "return":
      return hidden ? `${hidden}returns` : textOf(at) === "}" ? "before the function ends" : "before this return";
    case "throw":
      return hidden ? `${hidden}throws` : "when this throws";
    case "break":
    case "continue":
    case "goto":
      return hidden ? `${hidden}jumps` : `before this \`${how}\``;
    case "scope":
      return "before it goes out of scope";
    case "statement":
      return "or kept";
    case "overwrite":
      return "before it is overwritten";
    case "parent-released":
      return "with its holder";
  }
}

function describe(incident: Incident, pass: Pass): Description | undefined {
  if (incident.kind !== "lost") return undefined;
  const { acquisition, how, at, jump } = incident;
  // The process is about to end.
  if (pass.ir.definition.name === "main" && (how === "return" || how === "throw")) return undefined;
  const isFailedGrowth =
    how === "overwrite" &&
    pass.releases.some(
      ({ release }) =>
        /realloc/i.test(release.releaser.name) &&
        release.source.span.start >= at.start &&
        release.source.span.end <= at.end,
    );
  const object = objectPhrase(acquisition);
  const { part } = acquisition;
  return {
    at,
    origin: acquisition.source.span,
    subject: nameOf(acquisition) || acquisition.by,
    message:
      how === "parent-released"
        ? `This releases the object that holds ${object}, but not ${part ? "that field" : object} itself, so it leaks.`
        : isFailedGrowth
          ? `If this reallocation fails, ${object} is overwritten with null and the old block leaks.`
          : acquisition.isTaken
            ? `The reference to ${object} that ${code(acquisition.source.span.macro ?? acquisition.by)} takes is not dropped ${lossPhrase(incident)}, so it leaks.`
            : `${capitalized(object)} is not released ${lossPhrase(incident)}, so it leaks.`,
    trace: [
      acquisitionStep(acquisition),
      ...optional(jump, (span) => ({ span, note: "This jump is taken" })),
      { span: at, note: "The last pointer to it is lost" },
    ],
    evidence: acquisition.evidence,
  };
}
