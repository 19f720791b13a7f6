import type { FaultGroup } from "../faults/fault.js";
import type { History } from "./history.js";
import type { Body } from "./reading/body.js";
import type { Rewrite } from "./writing/rewrite.js";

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

/** What a rule's `fix.ts` exports. Putting back removed lines is tried for every rule, and is not its concern. */
export interface FixMaker {
  /** Asked only where the faults rest on neither a guess nor the base. */
  candidatesFor(faults: FaultGroup, bench: Workbench): Candidate[];
  /** Asked instead where they rest on the base, which vouches for nothing but what the change removed. */
  restorationsFor?(faults: FaultGroup, bench: Workbench): Candidate[];
}

/** Every one of the results, or undefined if any is missing: half of a fix is none. */
export function allOf<T>(results: (T[] | undefined)[]): T[] | undefined {
  return results.every((result) => result !== undefined) ? results.flat() : undefined;
}
