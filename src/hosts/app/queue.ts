/** What both queues promise. Neither needs to be durable: the sweep finds again whatever they lose. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "./job.js";

export interface JobQueue {
  /** A job whose key is waiting already is dropped. One whose key is running runs after it. */
  add(job: Job): Promise<void>;
  /** Starts running jobs. Repositories take turns. */
  consume(handler: JobHandler, concurrency: number): void;
  /** Rejects while the queue cannot be reached. */
  depth(): Promise<number>;
  /** Takes no more jobs, gives those in hand `graceMs` to finish, and hands back the rest. */
  close(graceMs: number): Promise<void>;
}

/** Never rejects. With `againInMs`, the job as last saved runs again after that time. */
export type JobHandler = (job: Job, lease: Lease) => Promise<{ againInMs: number } | undefined>;

/** The sole right to work on a job's key. */
export interface Lease {
  /** Throws `LeaseLost` if another process may have taken over. */
  confirm(): Promise<void>;
  save(job: Job): Promise<void>;
}

export class LeaseLost extends Error {
  override name = "LeaseLost";
}

/** Waits until all have settled, but no longer than `ms`. */
export async function settleWithin(promises: Promise<unknown>[], ms: number): Promise<void> {
  await Promise.race([Promise.allSettled(promises), sleep(ms, undefined, { ref: false })]);
}
