import type { Fault } from "../rules/fault.js";
import type { History } from "./history.js";
import type { Body } from "./reading/body.js";
import type { Rewrite } from "./writing/rewrite.js";

/** The faults of one cause. */
export type Case = [Fault, ...Fault[]];

export type Cause<Kind extends Fault["cause"]["kind"]> = Extract<Fault["cause"], { kind: Kind }>;

/** A release that a candidate writes, and what the proof must show of it. */
export interface AddedRelease {
  /** As `spell` gives it. */
  pointer: string;
  /** As `releaserName` gives it. Undefined for any call that is given the pointer. */
  by: string | undefined;
  /**
   * A new release must meet an owned object on every path, and leave nothing behind that is derived from it. The
   * author vouches for the first where it is moved, and for the second where it is replaced or restored.
   */
  origin: "new" | "moved" | "replaced" | "restored";
  /** Whether a value that the analysis knows nothing of is null or owned all the same. */
  trustsUnknown?: boolean;
  /** Unknown callees that are known not to keep the object. */
  borrowers?: ReadonlySet<string>;
}

/** A fix that has not been proven yet. */
export interface Candidate {
  title: string;
  rewrites: Rewrite[];
  /** Lower ranks are tried first, and within a rank those that one click applies. Defaults to 0. */
  rank?: number;
  /** The variables that it declares. */
  names?: string[];
  releases?: AddedRelease[];
  undoesEdit?: boolean;
}

/** What the makers of candidates are given. */
export interface Workbench {
  /** The function that holds the first fault. */
  body: Body;
  history: History | undefined;
}

/** Every one of the results, or undefined if any is missing: half of a fix is none. */
export function allOf<T>(results: (T[] | undefined)[]): T[] | undefined {
  return results.every((result) => result !== undefined) ? results.flat() : undefined;
}
