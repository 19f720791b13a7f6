/** Elapsed time is what a user waits for. Processor time, which needs Linux, is what a busy machine can still measure. */
import { descendantsOf, usageOf } from "./process-tree.cjs";

export const CLOCKS = ["elapsed", "cpu"] as const;

/** The measured processes inherit the choice. */
export function chooseClock(clock: (typeof CLOCKS)[number]): void {
  process.env.BENCH_CLOCK = clock;
}

/** In milliseconds. Processor time is that of all the processes that this one has started, with all their threads. */
export function readClock(): number {
  if (process.env.BENCH_CLOCK !== "cpu") return performance.now();
  return descendantsOf(process.pid).reduce((sum, { own, reaped }) => sum + own + reaped, usageOf(process.pid).reaped);
}
