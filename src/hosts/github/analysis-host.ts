/** The inside of an analysis process. */
import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import workerpool from "workerpool";
import { UsageError } from "../../base/core/errors.js";
import { Memories } from "../../review/memory.js";
import type { FollowUpOptions, Outcome } from "../../review/options.js";
import { BYTES_PER_THREAD } from "../../review/threads.js";
import { giveWay } from "./priority.js";

export type Result = Pick<Outcome, "report" | "settings" | "fates">;

export type Reply =
  | { kind: "done"; result: Result }
  | { kind: "refused"; reason: string }
  /** The message stays behind, since it may quote source. */
  | { kind: "threw"; name: string; stack?: string };

// The analysis never yields and the parser's memory is not on the heap, so only another thread can keep watch.
const WATCHDOG = `
  const { maxBytes, parent } = require("node:worker_threads").workerData;
  setInterval(() => {
    if (process.memoryUsage.rss() > maxBytes || process.ppid !== parent) process.kill(process.pid, "SIGKILL");
  }, 100);
`;

/** Of the limit, this much is left to the process itself. */
const RESERVED_BYTES = 256 * 2 ** 20;
/** The share of the rest that holds earlier results. A heap grows to a multiple of what is alive before it is collected. */
const REMEMBERED_SHARE = 0.2;
const FORGET_EVERY_MS = 60_000;

/** A repository's folder belongs to one installation, and what is remembered of it goes when the folder does. */
function startRemembering(maxBytes: number): Memories {
  const memories = new Memories(Math.max(0, maxBytes - RESERVED_BYTES) * REMEMBERED_SHARE);
  const forgetRemoved = (): void => {
    for (const folder of memories.folders) if (!existsSync(folder)) memories.forget(folder);
  };
  setInterval(forgetRemoved, FORGET_EVERY_MS).unref();
  return memories;
}

export function hostReviewer(review: (options: FollowUpOptions, memories: Memories) => Promise<Result>): void {
  const workerData = { maxBytes: Number(process.argv[2]), parent: process.ppid };
  const memories = startRemembering(workerData.maxBytes);
  const threads = Math.min(availableParallelism(), Math.floor(workerData.maxBytes / BYTES_PER_THREAD)) || 1;
  new Worker(WATCHDOG, { eval: true, workerData, execArgv: [] }).unref();
  giveWay(process.pid);
  workerpool.worker({
    async review(options: FollowUpOptions): Promise<Reply> {
      try {
        const { report, settings, fates } = await review({ ...options, threads }, memories);
        return { kind: "done", result: { report, settings, fates } };
      } catch (error) {
        if (error instanceof UsageError) return { kind: "refused", reason: error.message };
        const { name, code, message, stack } = error as NodeJS.ErrnoException;
        return { kind: "threw", name: code ?? name, stack: stack?.replace(message, "") };
      }
    },
  });
}
