/** The entry of a backtest's worker process. */
import workerpool from "workerpool";
import { Memories } from "../../review/memory.js";
import { review } from "../../review/review.js";
import { excerptsOf } from "../report/excerpts.js";
import type { BugFix } from "./bug-fixes.js";
import type { Compared, Comparison } from "./comparison.js";
import { traceBug } from "./trace-bug.js";

const CONTEXT_LINES = 2;
/** A backtest has a worker on every core. */
const REMEMBERED_BYTES = 200 * 2 ** 20;

const memories = new Memories(REMEMBERED_BYTES);

async function compare({ repo, base, head, isBackward }: Comparison): Promise<Compared> {
  const { report, sources } = await review({ repo, base, head }, memories);
  const findings = report.findings.map((finding) => ({
    ...finding,
    code: excerptsOf(finding, sources, CONTEXT_LINES),
  }));
  const compared = { findings, functions: report.coverage.functions, analyzed: report.coverage.analyzed };
  if (!isBackward || findings.length === 0) return compared;
  // A fault also seems to go when its function can no longer be read.
  const { fates } = await review({ repo, base: head, head: base, earlier: findings }, memories);
  return { ...compared, fates };
}

workerpool.worker({ compare, traceBug: (repo: string, fix: BugFix) => traceBug(repo, fix, memories) });
