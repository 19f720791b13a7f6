/** What the check run, or the Action's job summary, says about a review. */
import type { Location } from "../../base/core/report.js";
import type { Settings } from "../../base/core/settings.js";
import type { Finding, Report } from "../../review/report.js";
import { extentOf, plural } from "../report/wording.js";
import type { Result } from "./analysis-host.js";
import { describeFinding } from "./comment.js";
import { code, joinWithin, link, prose } from "./markdown.js";
import type { Standing } from "./plan.js";
import { SETTINGS_PATH } from "./repository.js";
import type { Provenance } from "./source.js";

// GitHub takes 65,535 bytes each for `summary`, which has five lists, and `text`.
const MAX_LIST_BYTES = 12_000;
const MAX_TEXT_BYTES = 65_000;

export interface Verdict {
  conclusion: "success" | "neutral" | "failure" | "timed_out" | "cancelled";
  title: string;
  summary: string;
  text?: string;
}

export interface Analysis extends Result, Provenance {}

export function judge(analysis: Analysis, standing: Standing): Verdict {
  const { report, settings, files, baseFiles } = analysis;
  const { coverage, configurationProblems, suppressed } = report;
  const item = (location: Location, text: string): string => `${link(files, location)} ${text}`;
  const dismissed = new Set(standing.dismissed.map(({ fingerprint }) => fingerprint));
  const findings = report.findings.filter(({ fingerprint }) => !dismissed.has(fingerprint));
  const isComplete = coverage.skipped.length === 0 && configurationProblems.length === 0;

  const summary = [
    describeCounts(report, dismissed.size),
    ...section(
      "Findings",
      findings.map((finding) => item(finding, `**${finding.rule}**: ${prose(finding.message)}`)),
    ),
    ...section(
      `Mistakes in ${code(SETTINGS_PATH)}`,
      configurationProblems.map((step) => `${link(baseFiles, step)} ${prose(step.note)}`),
    ),
    ...section(
      "Suppressions that this change adds",
      suppressed.added.map((suppression) => item(suppression, code(suppression.marker))),
    ),
    ...section(
      "Skipped",
      coverage.skipped.map((skip) =>
        item(skip, `${skip.function ? `${code(skip.function)}: ` : ""}${prose(skip.reason)}${extentOf(skip)}`),
      ),
    ),
    ...section(
      "Submodules that were not read",
      analysis.unreadSubmodules.map(({ path, reason }) => `${code(path)}: ${reason}`),
    ),
  ];
  const details = standing.unsaid.map(
    (finding) => `### ${link(files, finding)}\n\n${describeFinding(finding, { files, suggest: false })}`,
  );
  const quiet = findings.length === 0 && isComplete ? "success" : "neutral";
  return {
    conclusion: findings.some((finding) => failsCheck(finding, settings)) ? "failure" : quiet,
    title: describeTitle(findings.length, report),
    summary: summary.join("\n\n"),
    ...(details.length > 0 && {
      text: `## Findings without an inline comment\n\n${joinWithin(details, "\n\n", MAX_TEXT_BYTES)}`,
    }),
  };
}

/** `neutral` would satisfy a required check, so a review that did not happen is a failure. */
export function notReviewed(reason: string, conclusion: Verdict["conclusion"] = "failure"): Verdict {
  const summary = `Tenure could not review this change: ${prose(reason)}\n\nThis says nothing about the code. Re-run the check to try again.`;
  return { conclusion, title: "Not reviewed", summary };
}

function failsCheck({ level, kind }: Finding, { failOn }: Settings): boolean {
  // The rules that compare base with head ask a question, whatever level they are given.
  if (failOn === "never" || kind === "weakened-check") return false;
  return level === "error" || level === failOn;
}

function describeTitle(findings: number, { coverage, configurationProblems }: Report): string {
  return [
    findings > 0 ? plural(findings, "finding") : "No findings",
    ...(coverage.skipped.length > 0 ? [`${coverage.skipped.length} skipped`] : []),
    ...(configurationProblems.length > 0 ? [plural(configurationProblems.length, "configuration mistake")] : []),
  ].join(", ");
}

function describeCounts({ coverage, suppressed }: Report, dismissed: number): string {
  return [
    coverage.functions > 0
      ? `Analysed ${coverage.analyzed} of ${plural(coverage.functions, "function")} that this change reaches.`
      : "No C, C++ or CUDA function was analysed.",
    ...(suppressed.count > 0 ? [`Markers in the source suppressed ${plural(suppressed.count, "finding")}.`] : []),
    ...(dismissed > 0 ? [`Maintainers dismissed ${plural(dismissed, "finding")}.`] : []),
  ].join(" ");
}

function section(heading: string, items: string[]): string[] {
  const bullets = items.map((text) => `- ${text}`);
  return items.length === 0 ? [] : [`### ${heading}`, joinWithin(bullets, "\n", MAX_LIST_BYTES)];
}
