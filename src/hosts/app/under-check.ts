/** Runs a review between the opening and the finishing of its check run, and caps its attempts. */
import { UsageError } from "../../base/core/errors.js";
import { AnalysisFailed } from "../github/analysis-pool.js";
import type { CheckRun, Subject } from "../github/check-runs.js";
import { RateLimited, statusOf } from "../github/client.js";
import { GitError } from "../github/git.js";
import { notReviewed, type Verdict } from "../github/verdict.js";
import { isDiskFull } from "./analyst.js";
import type { JobContext } from "./context.js";
import { LeaseLost } from "./queue.js";

// The count is kept in the check run, so it holds even if a pull request takes the whole process down.
export const MAX_ATTEMPTS = 5;

export async function underCheck(
  context: JobContext,
  subject: Subject,
  earlierRuns: CheckRun[],
  review: (run: CheckRun) => Promise<Verdict>,
): Promise<Verdict> {
  const { checks, log, metrics, job } = context;
  await context.confirmLease();
  const run = await checks.begin(subject, earlierRuns);
  const verdict =
    run.attempt > MAX_ATTEMPTS
      ? notReviewed(`it was interrupted ${MAX_ATTEMPTS} times.`)
      : await review(run).catch((error: unknown) => {
          const failure = verdictFor(error, run);
          log.error({ err: error }, "review failed");
          return failure;
        });
  await context.confirmLease();
  await checks.finish(run, verdict);

  const seconds = (Date.now() - job.queuedAt) / 1000;
  metrics.checks.inc({ conclusion: verdict.conclusion });
  if (verdict.conclusion !== "cancelled") metrics.reviewSeconds.observe(seconds);
  log.info({ head: subject.head, conclusion: verdict.conclusion, attempt: run.attempt, seconds }, "check finished");
  return verdict;
}

/** Throws the error on if another attempt may do better. */
function verdictFor(error: unknown, { attempt }: CheckRun): Verdict {
  if (error instanceof AnalysisFailed) return notReviewed(error.message, error.timedOut ? "timed_out" : "failure");
  if (error instanceof UsageError) return notReviewed(error.message);
  if (attempt < MAX_ATTEMPTS || error instanceof LeaseLost) throw error;
  return notReviewed(`${describeCause(error)} (${MAX_ATTEMPTS} attempts).`);
}

function describeCause(error: unknown): string {
  if (isDiskFull(error)) return "the server's disk is full";
  if (error instanceof GitError) return "the source could not be fetched";
  if (error instanceof RateLimited) return "GitHub's rate limit was reached";
  const status = statusOf(error);
  return status ? `GitHub's API answered ${status}` : "the server met an internal error";
}
