/** What passes between a backtest and its worker processes. */
import type { Fates } from "../../review/options.js";
import type { PastFinding, ReviewedCommit } from "./result.js";

export interface Comparison {
  repo: string;
  base: string;
  head: string;
  /** The head is the parent of the base. */
  isBackward?: boolean;
}

export interface Compared extends Pick<ReviewedCommit, "functions" | "analyzed"> {
  findings: Omit<PastFinding, "ending">[];
  /** For a backward review: what the commit did to each of the findings. */
  fates?: Fates;
}
