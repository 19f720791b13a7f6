import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import workerpool from "workerpool";
import type { Compared, Comparison } from "./comparison.js";

// Beside this module in the bundle; see scripts/build.js.
const WORKER = fileURLToPath(new URL("./backtest-worker.js", import.meta.url));

// One commit that imports a whole library must not hold up the rest.
const TIME_LIMIT_MINUTES = 5;

export interface Reviewers {
  compare(comparison: Comparison): Promise<Compared | { failure: string }>;
  close(): Promise<void>;
}

/** Processes rather than threads, so that a review that exhausts the memory costs one commit. */
export function startReviewers(jobs = availableParallelism()): Reviewers {
  const pool = workerpool.pool(WORKER, { workerType: "process", maxWorkers: jobs });
  return {
    async compare(comparison) {
      try {
        return (await pool.exec("compare", [comparison]).timeout(TIME_LIMIT_MINUTES * 60_000)) as Compared;
      } catch (error) {
        const { name, message } = error as Error;
        if (name === "TimeoutError") return { failure: `the review took over ${TIME_LIMIT_MINUTES} minutes` };
        return { failure: message.split("\n")[0] ?? name };
      }
    },
    async close() {
      await pool.terminate(true);
    },
  };
}
