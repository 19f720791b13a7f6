/** One of the App's analysis processes, as the App runs it. */
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { AnalysisPool } from "../../src/hosts/github/analysis-pool.js";
import type { Report } from "../../src/review/report.js";
import { readClock } from "./clock.js";
import { descendantsOf } from "./process-tree.cjs";
import type { Revisions } from "./processes.js";

const SCRIPT = fileURLToPath(new URL("../../dist/analysis.js", import.meta.url));
const DEFAULT_MEGABYTES = 2048;

export class WarmWorker {
  private readonly pool: AnalysisPool;

  private constructor(readonly megabytes: number) {
    this.pool = new AnalysisPool(SCRIPT, 1, { seconds: 3600, megabytes });
  }

  static async use<T>(work: (worker: WarmWorker) => Promise<T>, megabytes = DEFAULT_MEGABYTES): Promise<T> {
    const worker = new WarmWorker(megabytes);
    try {
      return await work(worker);
    } finally {
      await worker.pool.close();
    }
  }

  async review(change: Revisions, cacheDir: string): Promise<{ milliseconds: number; report: Report }> {
    const start = readClock();
    const { report } = await this.pool.review({ ...change, cacheDir });
    return { milliseconds: readClock() - start, report };
  }

  /** Resident megabytes, now and at the highest. */
  memory(): { now: number; peak: number } {
    const read = (pid: number, file: string): string => readFileSync(`/proc/${pid}/${file}`, "latin1");
    const child = descendantsOf(process.pid).find(
      ({ pid, parent }) => parent === process.pid && read(pid, "cmdline").includes(SCRIPT),
    );
    if (!child) throw new Error("The worker is not running.");
    const field = (name: string): number =>
      Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(read(child.pid, "status"))?.[1]) / 1024;
    return { now: field("VmRSS"), peak: field("VmHWM") };
  }
}
