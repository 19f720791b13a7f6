/** The queue that any number of processes share, on BullMQ. */
import { randomUUID } from "node:crypto";
import { type Job as BullJob, DelayedError, Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { type Job, jobSchema, keyOf } from "./job.js";
import type { Logger } from "./log.js";
import { type JobHandler, type JobQueue, type Lease, LeaseLost, settleWithin } from "./queue.js";

const NAME = "tenure-v1";
// Well inside the 10 s that GitHub waits for a webhook's answer.
const COMMAND_TIMEOUT_MS = 3000;
const BACKLOG_EXPIRY_SECONDS = 3600;
// The check run counts attempts and gives up first. This only ends a job that never gets as far as opening one.
const MAX_STALLS = 10;

export class RedisQueue implements JobQueue {
  private readonly redis: Redis;
  private readonly queue: Queue<Job>;
  private readonly inHand = new Map<BullJob<Job>, Promise<unknown>>();
  private worker?: Worker<Job>;

  constructor(
    private readonly url: string,
    private readonly leaseMs: number,
    private readonly log: Logger,
  ) {
    this.redis = new Redis(url, { commandTimeout: COMMAND_TIMEOUT_MS, maxRetriesPerRequest: null });
    this.queue = new Queue<Job>(NAME, { connection: this.redis, skipVersionCheck: true }).on("error", this.warn);
  }

  async add(job: Job): Promise<void> {
    // BullMQ's groups are not in its free edition. A job ranked by its repository's backlog takes turns as they would.
    const backlog = backlogOf(job);
    const [, , priority] = await Promise.all([
      this.redis.sadd(backlog, keyOf(job)),
      this.redis.expire(backlog, BACKLOG_EXPIRY_SECONDS),
      this.redis.scard(backlog),
    ]);
    await this.queue.add(job.task.kind, job, {
      // BullMQ's own ids start again from 1 in an emptied Redis, where a running job could be taken for a new one.
      jobId: randomUUID(),
      priority: Math.max(priority, 1),
      deduplication: { id: keyOf(job), keepLastIfActive: true },
      removeOnComplete: true,
      removeOnFail: true,
    });
  }

  consume(handler: JobHandler, concurrency: number): void {
    const process = (entry: BullJob<Job>): Promise<void> => {
      const run = this.run(entry, handler).finally(() => this.inHand.delete(entry));
      this.inHand.set(entry, run);
      return run;
    };
    this.worker = new Worker<Job>(NAME, process, {
      connection: { url: this.url, retryStrategy: (tries) => Math.min(tries * 100, 2000) },
      concurrency,
      lockDuration: this.leaseMs,
      stalledInterval: this.leaseMs,
      runRetryDelay: this.leaseMs / 2,
      maxStalledCount: MAX_STALLS,
    });
    this.worker.on("error", this.warn).on("failed", (_, error) => this.warn(error));
  }

  async depth(): Promise<number> {
    // BullMQ waits for its first connection without a limit, and this does not.
    await this.redis.ping();
    return this.queue.getJobCountByTypes("waiting", "prioritized", "delayed", "active");
  }

  async close(graceMs: number): Promise<void> {
    if (this.worker) {
      await settleWithin([this.worker.close()], graceMs);
      const returns = [...this.inHand.keys()].map((entry) => entry.moveToWait(entry.token));
      await settleWithin(returns, COMMAND_TIMEOUT_MS);
    }
    await settleWithin([this.queue.close()], COMMAND_TIMEOUT_MS);
    this.redis.disconnect();
  }

  private async run(entry: BullJob<Job>, handler: JobHandler): Promise<void> {
    const job = jobSchema.parse(entry.data);
    const lease: Lease = {
      confirm: async () => {
        const isHeld = await entry.extendLock(entry.token ?? "", this.leaseMs);
        if (!isHeld) throw new LeaseLost("the job's lock is gone from Redis");
      },
      save: async (saved) => {
        await lease.confirm();
        await entry.updateData(saved);
      },
    };
    await this.redis.srem(backlogOf(job), keyOf(job)).catch(this.warn);
    const outcome = await handler(job, lease);
    if (!outcome) return;
    await entry.moveToDelayed(Date.now() + outcome.againInMs, entry.token);
    throw new DelayedError();
  }

  private readonly warn = (err: unknown): void => this.log.warn({ err }, "queue error");
}

function backlogOf({ repository }: Job): string {
  return `${NAME}:backlog:${repository.id}`;
}
