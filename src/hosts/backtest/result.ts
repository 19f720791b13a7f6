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

export interface PastFinding extends Finding {
  code: Excerpt[];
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

export interface Backtest {
  version: 1;
  repository: string;
  totals: Totals;
  /** Oldest first. */
  commits: ReviewedCommit[];
  /** Reviews that could not run. One with the stage `mending` may hide that a finding was mended. */
  failures: (Commit & { stage: "review" | "mending"; reason: string })[];
}
