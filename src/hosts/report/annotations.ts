/** The report as GitHub Actions workflow commands, which also work where the token cannot write. */
import type { Location } from "../../base/core/report.js";
import type { Finding, Report } from "../../review/report.js";
import { caveats, place, printable, tally } from "./wording.js";

const COMMANDS = { error: "error", warning: "warning", note: "notice" } as const;

export function formatAnnotations(report: Report): string {
  const passedOver = caveats(report);
  const lines = [
    ...report.findings.map(findingCommand),
    ...report.configurationProblems.map((problem) => command("warning", "configuration", problem, [problem.note])),
    ...(passedOver.length > 0 ? [command("notice", "not reported", undefined, passedOver)] : []),
    tally(report),
  ];
  return `${lines.join("\n")}\n`;
}

function findingCommand(finding: Finding): string {
  // Only an annotation on a line of the diff shows beside the change.
  return command(COMMANDS[finding.level], finding.rule, finding.anchor ?? finding, [
    finding.message,
    ...finding.trace.map((step, index) => `${index + 1}. ${place(step)}: ${step.note}`),
    ...finding.evidence.map((step) => `Why: ${place(step)}: ${step.note}`),
    ...(finding.fix ? [`Fix: ${finding.fix.title}`] : []),
  ]);
}

function command(name: string, title: string, at: Location | undefined, lines: string[]): string {
  const position = at ? `file=${escapeProperty(at.path)},line=${at.line},` : "";
  const message = lines.map((line) => printable(line).replaceAll("%", "%25")).join("%0A");
  return `::${name} ${position}title=${escapeProperty(`Tenure: ${title}`)}::${message}`;
}

function escapeProperty(text: string): string {
  return printable(text.replace(/[%\r\n:,]/g, encodeURIComponent));
}
