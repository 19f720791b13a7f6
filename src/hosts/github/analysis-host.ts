/** The inside of an analysis process. */
import { Worker } from "node:worker_threads";
import workerpool from "workerpool";
import { UsageError } from "../../base/core/errors.js";
import type { FollowUpOptions, Outcome } from "../../review/options.js";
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

export function hostReviewer(review: (options: FollowUpOptions) => Promise<Result>): void {
  const workerData = { maxBytes: Number(process.argv[2]), parent: process.ppid };
  new Worker(WATCHDOG, { eval: true, workerData, execArgv: [] }).unref();
  giveWay(process.pid);
  workerpool.worker({
    async review(options: FollowUpOptions): Promise<Reply> {
      try {
        const { report, settings, fates } = await review(options);
        return { kind: "done", result: { report, settings, fates } };
      } catch (error) {
        if (error instanceof UsageError) return { kind: "refused", reason: error.message };
        const { name, code, message, stack } = error as NodeJS.ErrnoException;
        return { kind: "threw", name: code ?? name, stack: stack?.replace(message, "") };
      }
    },
  });
}
