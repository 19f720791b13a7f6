/** Warm child processes that analyse under a time and a memory limit, and are given no secret. */
import { fileURLToPath } from "node:url";
import workerpool from "workerpool";
import { z } from "zod";
import type { FollowUpOptions } from "../../review/options.js";
import type { Reply, Result } from "./analysis-host.js";
import { Lanes } from "./analysis-lanes.js";

/** The environment keys that set the limits, for the App and the Action alike. */
export const LIMIT_KEYS = {
  TENURE_REVIEW_SECONDS: z.coerce.number().positive().default(300),
  TENURE_REVIEW_MB: z.coerce.number().int().positive().default(2048),
};

export interface AnalysisLimits {
  seconds: number;
  megabytes: number;
}

export class AnalysisFailed extends Error {
  override name = "AnalysisFailed";
  constructor(
    message: string,
    readonly timedOut = false,
  ) {
    super(message);
  }
}

/** The build puts `analysis-main.ts` there. */
export function builtAnalysisScript(): string {
  return fileURLToPath(new URL("./analysis.js", import.meta.url));
}

export class AnalysisPool {
  /** A pool chooses its process itself, so each process has a pool of its own, which replaces it when it dies. */
  private readonly lanes: Lanes<workerpool.Pool>;
  private isClosed = false;

  /** `script` is a module that calls `hostReviewer`. */
  constructor(
    script: string,
    processes: number,
    private readonly limits: AnalysisLimits,
  ) {
    const options: workerpool.WorkerPoolOptions = {
      workerType: "process",
      minWorkers: "max",
      maxWorkers: 1,
      workerTerminateTimeout: 100,
      // What a dying process prints is dropped, since it may quote source.
      emitStdStreams: true,
      forkArgs: [String(limits.megabytes * 2 ** 20)],
      forkOpts: { env: { PATH: process.env.PATH }, execArgv: [`--max-old-space-size=${limits.megabytes}`] },
    };
    this.lanes = new Lanes(Array.from({ length: processes }, () => workerpool.pool(script, options)));
  }

  async review(options: FollowUpOptions): Promise<Result> {
    let reply: Reply;
    try {
      reply = await this.lanes.run(options.repo, async (pool) => {
        // A job that was waiting would start a new process.
        if (this.isClosed) throw new Error("the pool is closed");
        const running = pool.exec("review", [options], { on: () => undefined });
        return (await running.timeout(this.limits.seconds * 1000)) as Reply;
      });
    } catch (error) {
      throw this.explain(error as Error);
    }
    if (reply.kind === "done") return reply.result;
    if (reply.kind === "refused") throw new AnalysisFailed(reply.reason);
    const failure = new AnalysisFailed(`the analysis met an internal error (${reply.name}).`);
    failure.stack = reply.stack;
    throw failure;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.lanes.all.map(async (pool) => pool.terminate(true)));
  }

  private explain({ name, message }: Error): AnalysisFailed {
    if (name === "TimeoutError") {
      return new AnalysisFailed(`the analysis ran past its limit of ${this.limits.seconds} s.`, true);
    }
    // The watchdog and the kernel both end a process that is too large with this signal.
    if (message.includes("SIGKILL")) {
      return new AnalysisFailed(`the analysis ran out of memory (its limit is ${this.limits.megabytes} MiB).`);
    }
    return new AnalysisFailed("the analysis process crashed.");
  }
}
