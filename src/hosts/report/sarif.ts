/** The report as SARIF 2.1.0. */
import type * as Sarif from "sarif";
import { groupBy } from "../../base/core/collections.js";
import type { Edit, Fix, Location, Skip, Step } from "../../base/core/report.js";
import type { Finding, Report } from "../../review/report.js";
import { RULE_IDS, RULES } from "../../rules/list.js";
import { rulePage } from "./rule-page.js";
import { VERSION } from "./version.js";
import { weaknessOf } from "./weaknesses.js";
import { unneededEntries, unreviewedWork } from "./wording.js";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

export function formatSarif(report: Report, sources: Map<string, Buffer>): string {
  const run: Sarif.Run = {
    tool: { driver: { name: "Tenure", semanticVersion: VERSION, rules: RULE_IDS.map(descriptor) } },
    invocations: [
      {
        executionSuccessful: true,
        toolConfigurationNotifications: report.configurationProblems.map((step) => notification("warning", step)),
        toolExecutionNotifications: [
          ...unreviewedWork(report).map((text) => ({ level: "warning" as const, message: message(text) })),
          ...unneededEntries(report).map((text) => ({ level: "note" as const, message: message(text) })),
          ...report.coverage.skipped.map(skipNotification),
        ],
      },
    ],
    results: report.findings.map((finding) => result(finding, sources)),
  };
  const log: Sarif.Log = { $schema: SCHEMA, version: "2.1.0", runs: [run] };
  return `${JSON.stringify(log, null, 2)}\n`;
}

function descriptor(id: Finding["rule"]): Sarif.ReportingDescriptor {
  const { summary, level, kind } = RULES[id];
  const { cwes, severity } = weaknessOf(kind);
  const page = rulePage(id);
  return {
    id,
    shortDescription: { text: summary },
    fullDescription: { text: `${summary}.` },
    help: { text: page.replace(/^(## |```.*\n)/gm, ""), markdown: page },
    defaultConfiguration: { level },
    properties: {
      // Code scanning reads the severity only from a rule that has the tag `security`.
      tags: ["memory-safety", kind, "security", ...cwes.map((cwe) => `external/cwe/cwe-${cwe}`)],
      "security-severity": severity,
    },
  };
}

function result(finding: Finding, sources: Map<string, Buffer>): Sarif.Result {
  const { anchor = finding, trace, fix } = finding;
  const isApart = anchor.path !== finding.path || anchor.line !== finding.line;
  const related = [...(isApart ? [{ ...finding, note: "The fault is here." }] : []), ...finding.evidence];
  return {
    ruleId: finding.rule,
    ruleIndex: RULE_IDS.indexOf(finding.rule),
    level: finding.level,
    message: message(finding.message),
    // Code scanning shows an alert on a pull request only when its line is in the diff.
    locations: [{ ...location(anchor), logicalLocations: [{ name: finding.function, kind: "function" }] }],
    relatedLocations: related.map((step, index) => ({ id: index + 1, ...stepLocation(step) })),
    codeFlows:
      trace.length > 0
        ? [{ threadFlows: [{ locations: trace.map((step) => ({ location: stepLocation(step) })) }] }]
        : [],
    fixes: fix ? [sarifFix(fix, sources)] : [],
    partialFingerprints: { "tenure/v1": finding.fingerprint },
  };
}

function sarifFix({ title, edits }: Fix, sources: Map<string, Buffer>): Sarif.Fix {
  return {
    description: message(title),
    artifactChanges: [...groupBy(edits, ({ path }) => path)].map(([path, inFile]) => {
      const lineEnd = sources.get(path)?.includes("\r\n") ? "\r\n" : "\n";
      return { artifactLocation: artifact(path), replacements: inFile.map((edit) => replacement(edit, lineEnd)) };
    }),
  };
}

/** A region of whole lines stops before the last line's end, so a deletion must reach into the next line. */
function replacement({ startLine, endLine, text }: Edit, lineEnd: string): Sarif.Replacement {
  if (text === "") return { deletedRegion: { startLine, startColumn: 1, endLine: endLine + 1, endColumn: 1 } };
  const lines = text.split("\n").map((line) => line.replace(/\r$/, ""));
  return { deletedRegion: { startLine, endLine }, insertedContent: { text: lines.join(lineEnd) } };
}

function notification(level: Sarif.Notification.level, step: Step): Sarif.Notification {
  return { level, message: message(step.note), locations: [location(step)] };
}

function skipNotification({ path, line, endLine, reason }: Skip): Sarif.Notification {
  const physicalLocation = { artifactLocation: artifact(path), region: { startLine: line, endLine } };
  return { level: "note", message: message(`Skipped: ${reason}`), locations: [{ physicalLocation }] };
}

function stepLocation(step: Step): Sarif.Location {
  return { ...location(step), message: message(step.note) };
}

function location({ path, line }: Location): Sarif.Location {
  return { physicalLocation: { artifactLocation: artifact(path), region: { startLine: line } } };
}

function artifact(path: string): Sarif.ArtifactLocation {
  return { uri: path.split("/").map(encodeURIComponent).join("/"), uriBaseId: "%SRCROOT%" };
}

/** In a SARIF message braces mark placeholders and brackets mark links. */
function message(text: string): Sarif.Message {
  return { text: text.replace(/[{}]/g, "$&$&").replace(/[\\[\]]/g, "\\$&") };
}
