import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { JobQueue } from "./queue.js";

export interface Metrics {
  registry: Registry;
  findings: Counter<"rule" | "event">;
  checks: Counter<"conclusion">;
  reviewSeconds: Histogram;
  apiRequests: Counter;
  jobErrors: Counter;
}

export function createMetrics(queue: JobQueue): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: "tenure_queue_depth",
    help: "Jobs that are waiting, delayed or running. NaN while Redis is away.",
    registers,
    async collect(): Promise<void> {
      this.set(await queue.depth().catch(() => NaN));
    },
  });
  return {
    registry,
    findings: new Counter({
      name: "tenure_findings_total",
      help: "Comments by rule and event: posted, mended, dismissed, suppressed, revived or reworded.",
      labelNames: ["rule", "event"],
      registers,
    }),
    checks: new Counter({
      name: "tenure_checks_total",
      help: "Finished reviews by conclusion.",
      labelNames: ["conclusion"],
      registers,
    }),
    reviewSeconds: new Histogram({
      name: "tenure_review_seconds",
      help: "Time from queueing a job to finishing its check.",
      buckets: [1, 2, 5, 10, 20, 40, 80, 160, 320, 640],
      registers,
    }),
    apiRequests: new Counter({ name: "tenure_api_requests_total", help: "Requests to GitHub's API.", registers }),
    jobErrors: new Counter({ name: "tenure_job_errors_total", help: "Runs of a job that ended in error.", registers }),
  };
}
