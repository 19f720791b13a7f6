import type { CheckRuns } from "../github/check-runs.js";
import type { Inquiry, Repository } from "../github/repository.js";
import type { Conversation } from "../github/threads.js";
import type { Analysis } from "../github/verdict.js";
import type { Job, Task } from "./job.js";
import type { Logger } from "./log.js";
import type { Metrics } from "./metrics.js";

/** All that one run of one job may use. */
export interface JobContext {
  job: Job;
  repository: Repository;
  checks: CheckRuns;
  log: Logger;
  metrics: Metrics;
  conversation: (number: number) => Promise<Conversation>;
  analyse: (change: Inquiry) => Promise<Analysis>;
  /** Throws if another process may have taken the job over. */
  confirmLease: () => Promise<void>;
  /** Replaces the task for this job's later runs. */
  saveTask: (task: Task) => Promise<void>;
  enqueue: (task: Task) => Promise<void>;
}
