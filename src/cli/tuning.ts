/** V8 is tuned for programs that run for minutes, and a review is over in a second or so. */
import { setFlagsFromString } from "node:v8";

/** Node's own modules load slowly once a flag has changed, so call this after the command's imports. */
export function tuneForStart(): void {
  // Each expression is compiled once rather than twice, and the young heap takes its full size in one step.
  setFlagsFromString("--no-regexp-tier-up --semi-space-growth-factor=16");
  // By default the old heap grows to four times what is live.
  setFlagsFromString("--heap-growing-percent=100");
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=120");
}

/** Unlike the index, the analysis spreads over a thousand functions, and few of them repay much optimisation. */
export function tuneForAnalysis(): void {
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=40");
  // Later versions have a quicker compiler for such functions, and lack this flag.
  if (process.versions.v8.startsWith("11.")) setFlagsFromString("--interrupt-budget=200000");
}
