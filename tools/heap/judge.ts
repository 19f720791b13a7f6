/** Sets what Tenure reports of each program against what running it shows. */
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { check, type Finding } from "../../src/index.js";
import { truthsOf, type Truth } from "./oracle.js";
import { fileOf, sourceOf, type HeapProgram } from "./program.js";

export interface Verdict {
  program: HeapProgram;
  truth: Truth;
  findings: Finding[];
  isFound: boolean;
  /** Some function of it was not analysed in full. */
  isSkipped: boolean;
}

export async function judge(programs: HeapProgram[], scratch: string): Promise<Verdict[]> {
  const truths = truthsOf(programs, scratch);
  const folder = mkdtempSync(join(scratch, "programs-"));
  for (const program of programs) writeFileSync(join(folder, fileOf(program)), sourceOf(program));
  const { report } = await check({ paths: [folder], cacheDir: join(scratch, "cache") });
  return programs.map((program, at) => {
    const truth = truths[at]!;
    const isOwn = ({ path }: { path: string }): boolean => path === fileOf(program);
    const findings = report.findings.filter(isOwn);
    // A second release is often a use first, so either rule finds either fault.
    const isFound = findings.some(({ rule }) => rule.endsWith("leak") === (truth === "leak"));
    return { program, truth, findings, isFound, isSkipped: report.coverage.skipped.some(isOwn) };
  });
}

export function isFalseAlarm({ truth, findings }: Verdict): boolean {
  return truth === "clean" && findings.length > 0;
}
