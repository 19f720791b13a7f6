/** V8 is tuned for programs that run for minutes, and a review is over in a second or so. */
import { setFlagsFromString } from "node:v8";
import type { Progress } from "../review/options.js";

/** Outlining fewer files is over before the optimiser could help. */
const MIN_FILES_TO_OPTIMISE = 40;

/** Later versions have a quicker compiler for lukewarm functions, and lack some of these flags. */
const LACKS_MIDDLE_TIER = process.versions.v8.startsWith("11.");

/** Stored bytecode, Node's own too, is refused once a flag has changed, so call this after the command's imports. */
export function tuneForStart(): void {
  // Each expression is compiled once rather than twice.
  setFlagsFromString("--no-regexp-tier-up");
  // The young heap is not collected merely because git is being waited for.
  setFlagsFromString("--no-minor-gc-task");
  // By default the old heap grows to four times what is live.
  setFlagsFromString("--heap-growing-percent=100");
  // Functions leave the interpreter sooner.
  if (LACKS_MIDDLE_TIER)
    setFlagsFromString(
      "--interrupt-budget-for-feedback-allocation=1000 --interrupt-budget-factor-for-feedback-allocation=1 " +
        "--no-baseline-batch-compilation",
    );
  optimiseSparingly();
}

/** Follows the stages of a command. */
export function tuneForStage({ stage, done, total }: Progress): void {
  if (stage === "index" && done === 0 && total >= MIN_FILES_TO_OPTIMISE) optimiseEagerly();
  if (stage === "analysis" && done === 0) optimiseSparingly();
}

/** An index spends its time in a few loops. */
function optimiseEagerly(): void {
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=120 --wasm-tiering-budget=300000");
  if (LACKS_MIDDLE_TIER) setFlagsFromString("--interrupt-budget=67584 --use-osr");
}

/** The analysis spreads over a thousand functions, and few of them repay much optimisation. */
function optimiseSparingly(): void {
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=40");
  // The outliner is done with a few files before its optimised code would be ready.
  setFlagsFromString("--wasm-tiering-budget=100000000");
  if (LACKS_MIDDLE_TIER) setFlagsFromString("--interrupt-budget=400000 --no-use-osr");
}
