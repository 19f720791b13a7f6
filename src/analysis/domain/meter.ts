import { MAX_FUNCTION_WORK } from "../../base/core/limits.js";

/** An instruction on one path takes about as long as looking at this many entries of a state. */
const WORK_PER_STEP = 100;

/**
 * The work that following one function's paths has taken. A step may look at all that its path knows, so counting steps
 * alone would not bound it. The callees' work is left out: whether that was done before must not change a report.
 */
export class Meter {
  /** `work` is in entries of a state that were looked at or copied. */
  constructor(public work = 0) {}

  /** Why the paths were not followed to their ends, if this is why. */
  get shortfall(): string | undefined {
    return this.isSpent ? `its paths take more than ${MAX_FUNCTION_WORK} units of work` : undefined;
  }

  get isSpent(): boolean {
    return this.work > MAX_FUNCTION_WORK;
  }

  addSteps(count: number): void {
    this.work += count * WORK_PER_STEP;
  }
}
