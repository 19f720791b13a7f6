import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import workerpool from "workerpool";
import type { BugFix } from "./bug-fixes.js";
import type { Compared, Comparison } from "./comparison.js";
import type { PastBug } from "./result.js";

// Beside this module in the bundle; see scripts/build.js.
const WORKER = fileURLToPath(new URL("./backtest-worker.js", import.meta.url));

// One commit that imports a whole library must not hold up the rest.
const TIME_LIMIT_MINUTES = 5;

export interface Reviewers {
  compare(comparison: Comparison): Promise<Compared | { failure: string }>;
  traceBug(repo: string, fix: BugFix): Promise<PastBug | { failure: string }>;
  close(): Promise<void>;
}

/** Processes rather than threads, so that a review that exhausts the memory costs one commit. */
export function startReviewers(jobs = availableParallelism()): Reviewers {
  const pool = workerpool.pool(WORKER, { workerType: "process", maxWorkers: jobs });
  async function run<T>(method: string, ...args: unknown[]): Promise<T | { failure: string }> {
    try {
      return (await pool.exec(method, args).timeout(TIME_LIMIT_MINUTES * 60_000)) as T;
    } catch (error) {
      const { name, message } = error as Error;
      if (name === "TimeoutError") return { failure: `the review took over ${TIME_LIMIT_MINUTES} minutes` };
      return { failure: message.split("\n")[0] ?? name };
    }
  }
  return {
    compare: (comparison) => run("compare", comparison),
    traceBug: (repo, fix) => run("traceBug", repo, fix),
    async close() {
      await pool.terminate(true);
    },
  };
}
