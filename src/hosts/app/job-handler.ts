/** Runs a job, and decides what a failure means: wait for a rate limit, try again, or give up. */
import { CheckRuns } from "../github/check-runs.js";
import { isOutOfReach, RateLimited } from "../github/client.js";
import type { Analyst } from "./analyst.js";
import type { JobContext } from "./context.js";
import { type Job, keyOf, newJob } from "./job.js";
import { type JobHandler, type Lease, LeaseLost } from "./queue.js";
import { rerun } from "./rerun.js";
import { reviewMergeGroup } from "./review-merge-group.js";
import { reviewPull } from "./review-pull.js";
import type { Service } from "./service.js";
import { MAX_ATTEMPTS } from "./under-check.js";

// Leaves runs in which to finish the check as failed. After the last one, the sweep takes over.
const MAX_FAILURES = MAX_ATTEMPTS + 3;
// A suspended or removed installation, or a deleted repository, will not come back within seconds.
const MAX_REFUSALS = 2;
// In units of the first retry's wait, which is a second by default.
const RETRY_WAITS = [2, 5, 30, 120];

export function createJobHandler(service: Service, analyst: Analyst): JobHandler {
  return async (job, lease) => {
    const context = createContext(service, analyst, job, lease);
    const pausedForMs = context.repository.pausedForMs();
    if (pausedForMs > 0) return { againInMs: pausedForMs };
    try {
      await runTask(context);
      return undefined;
    } catch (error) {
      service.metrics.jobErrors.inc();
      context.log.warn({ err: error, failures: job.failures }, "job failed");
      if (error instanceof RateLimited) return { againInMs: error.waitMs };
      if (error instanceof LeaseLost) {
        // An emptied Redis has lost the job as well. Where it has not, this one is dropped as a duplicate.
        await context.enqueue(context.job.task).catch(() => undefined);
        return undefined;
      }
      if (job.failures >= (isOutOfReach(error) ? MAX_REFUSALS : MAX_FAILURES)) return undefined;
      await lease.save({ ...context.job, failures: job.failures + 1 }).catch(() => undefined);
      const wait = RETRY_WAITS[job.failures] ?? Math.max(...RETRY_WAITS);
      return { againInMs: wait * service.config.retryMs };
    }
  };
}

function runTask(context: JobContext): Promise<void> {
  const { task } = context.job;
  switch (task.kind) {
    case "pull":
      return reviewPull(context, task);
    case "merge-group":
      return reviewMergeGroup(context, task);
    case "rerun":
      return rerun(context, task);
  }
}

function createContext(service: Service, analyst: Analyst, job: Job, lease: Lease): JobContext {
  const { installations, queue, metrics } = service;
  const repository = installations.repository(job);
  const log = service.log.child({ job: keyOf(job), repository: `${job.repository.owner}/${job.repository.repo}` });
  const context: JobContext = {
    job,
    repository,
    log,
    metrics,
    checks: new CheckRuns(repository, installations.appId),
    conversation: async (number) => ({ repository, number, login: await installations.login() }),
    analyse: (change) => analyst.analyse(job, repository, change, log),
    confirmLease: () => lease.confirm(),
    saveTask: (task) => lease.save((context.job = { ...job, task })),
    enqueue: (task) => queue.add(newJob(job, task)),
  };
  return context;
}
