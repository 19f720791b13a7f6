import type { Finding, Report } from "../../src/review/report.js";

export function makeFinding(fields: Partial<Finding> = {}): Finding {
  return {
    rule: "leak",
    kind: "leak",
    level: "warning",
    fingerprint: "v1:0123456789abcdef",
    path: "src/io.c",
    line: 12,
    function: "load",
    message: "`buffer` is lost on this return.",
    anchor: { path: "src/io.c", line: 12 },
    trace: [],
    evidence: [],
    restsOn: ["model"],
    fix: null,
    ...fields,
  };
}

export function makeReport(findings: Finding[], fields: Partial<Report> = {}): Report {
  return {
    version: 1,
    findings,
    coverage: { functions: 1, analyzed: 1, skipped: [] },
    suppressed: { count: 0, added: [] },
    configurationProblems: [],
    ...fields,
  };
}
