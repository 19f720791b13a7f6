/** What a backtest found. This is its JSON: fields may be added, never changed. */
import type { Finding } from "../../review/report.js";
import type { Excerpt } from "../report/excerpts.js";

export interface Commit {
  id: string;
  /** When it was committed, in ISO 8601. */
  date: string;
  subject: string;
}

export interface Ending {
  /** `removed` when the function was deleted, which says nothing about whether the finding was right. */
  how: "mended" | "removed";
  commit: Commit;
  days: number;
}

export interface ShownFinding extends Finding {
  code: Excerpt[];
}

export interface PastFinding extends ShownFinding {
  /** Null when no later commit was seen to end it. */
  ending: Ending | null;
}

export interface ReviewedCommit extends Commit {
  functions: number;
  analyzed: number;
  findings: PastFinding[];
}

export interface Totals {
  commits: number;
  commitsWithFindings: number;
  findings: number;
  mended: number;
  removed: number;
  /** Over the mended findings; null when there are none. */
  medianDaysToMend: number | null;
  functions: number;
  analyzed: number;
}

/** What a fix's subject speaks of. `corruption` is a use of memory, or a release, outside its lifetime. */
export type Family = "leak" | "corruption" | "null" | "bounds";

/** A bug that the repository itself mended, going by a commit's subject. */
export interface PastBug {
  fix: Commit;
  family: Family;
  /** `untraced` when no commit that brought it in could be reviewed. That counts as neither of the others. */
  outcome: "caught" | "missed" | "untraced";
  /** The commit that brought it in, whether the fix's message or blame says so, and the days until the fix. */
  origin?: Commit & { by: "message" | "blame"; days: number };
  /** What the review of that commit says. */
  finding?: ShownFinding;
  /** Why it was missed, or not traced. */
  reasons?: string[];
}

export interface BugTotals extends Record<PastBug["outcome"], number> {
  /** Over the bugs that were caught; null when there are none. */
  medianDaysEarlier: number | null;
}

export interface Backtest {
  version: 1;
  repository: string;
  /** A commit's page on the host is this with its id appended. Null when the host is unknown. */
  commitUrl: string | null;
  totals: Totals;
  bugTotals: BugTotals;
  /** Newest fix first. */
  bugs: PastBug[];
  /** Oldest first. */
  commits: ReviewedCommit[];
  /** Reviews that could not run. One with the stage `mending` may hide that a finding was mended. */
  failures: (Commit & { stage: "review" | "mending"; reason: string })[];
}
