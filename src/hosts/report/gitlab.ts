/** The report as a GitLab Code Quality artifact. */
import type { Report } from "../../review/report.js";
import { messageAtAnchor } from "./wording.js";

const SEVERITIES = { note: "info", warning: "major", error: "critical" } as const;

export function formatGitlab({ findings }: Report): string {
  const violations = findings.map((finding) => {
    const { path, line } = finding.anchor ?? finding;
    return {
      description: messageAtAnchor(finding),
      check_name: finding.rule,
      fingerprint: finding.fingerprint,
      severity: SEVERITIES[finding.level],
      location: { path, lines: { begin: line } },
    };
  });
  return `${JSON.stringify(violations, null, 2)}\n`;
}
