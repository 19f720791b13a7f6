/** What `serve` and `worker` have in common. */
import { AnalysisPool } from "../github/analysis-pool.js";
import { Analyst } from "./analyst.js";
import { SourceCache } from "./cache.js";
import type { Config, Credentials } from "./config.js";
import { Installations } from "./installations.js";
import { createJobHandler } from "./job-handler.js";
import type { Logger } from "./log.js";
import { MemoryQueue } from "./memory-queue.js";
import { createMetrics, type Metrics } from "./metrics.js";
import type { JobQueue } from "./queue.js";

// Most of a job's time goes on waiting for GitHub, so there are more jobs in hand than processes.
const JOBS_PER_PROCESS = 4;
const CACHE_TRIM_MS = 3_600_000;

export interface Service {
  config: Config;
  log: Logger;
  queue: JobQueue;
  metrics: Metrics;
  installations: Installations;
}

export async function createService(config: Config, credentials: Credentials, log: Logger): Promise<Service> {
  const queue = config.redisUrl
    ? new (await import("./redis-queue.js")).RedisQueue(config.redisUrl, config.leaseMs, log)
    : new MemoryQueue();
  const metrics = createMetrics(queue);
  const installations = new Installations(config, credentials, () => metrics.apiRequests.inc());
  return { config, log, queue, metrics, installations };
}

/** Starts taking jobs from the queue. */
export async function startReviewing(service: Service, analysisScript: string): Promise<AnalysisPool> {
  const { config, queue, log } = service;
  const cache = await SourceCache.open(config.cacheDir, config.cacheBytes);
  const trim = (): Promise<void> => cache.trim().catch((err: unknown) => log.warn({ err }, "cannot trim the cache"));
  setInterval(() => void trim(), CACHE_TRIM_MS).unref();
  const pool = new AnalysisPool(analysisScript, config.processes, config.limits);
  queue.consume(createJobHandler(service, new Analyst(cache, pool)), config.processes * JOBS_PER_PROCESS);
  return pool;
}

/** On SIGTERM or SIGINT: stops taking work, finishes or hands back the jobs in hand, and exits. */
export function stopOnSignal({ config, queue, log }: Service, stopIntake: () => void, pool?: AnalysisPool): void {
  const stop = async (signal: string): Promise<never> => {
    log.info({ signal }, "stopping");
    stopIntake();
    await queue.close(config.shutdownMs);
    await pool?.close();
    // A job that was handed back may still be waiting for GitHub.
    process.exit(0);
  };
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => void stop(signal));
}
