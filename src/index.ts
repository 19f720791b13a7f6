/** The package's public interface. */
import { check as checkPaths } from "./review/check.js";
import type { CheckOptions, Outcome, ReviewOptions } from "./review/options.js";
import { review as reviewChange } from "./review/review.js";

export { UsageError } from "./base/core/errors.js";
export type { Coverage, Edit, Fix, Lines, Location, Skip, Step, Suppression } from "./base/core/report.js";
export type { Finding, Report } from "./review/report.js";
export type { Kind, Level } from "./base/core/rule-info.js";
export { type RuleId, RULES } from "./rules/list.js";
export type { CheckOptions, Progress, ReviewOptions } from "./review/options.js";

export type Result = Pick<Outcome, "report" | "root">;

/** Finds the lifetime faults that a change introduces. */
export async function review(options: ReviewOptions): Promise<Result> {
  const { report, root } = await reviewChange(options);
  return { report, root };
}

/** Finds every lifetime fault in whole files or folders. */
export async function check(options: CheckOptions): Promise<Result> {
  const { report, root } = await checkPaths(options);
  return { report, root };
}
