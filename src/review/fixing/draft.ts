/** Fixes that are written out but not yet delivered, and how they bear on each other. */
import type { Edit } from "../../base/core/report.js";
import type { Candidate } from "../../fixes/candidate.js";
import { isWritten } from "../../fixes/reading/tree.js";
import { isInclude, Patch, type Splice } from "../../fixes/writing/patch.js";
import type { Rewrite } from "../../fixes/writing/rewrite.js";
import type { Definition } from "../../frontend/index/definition.js";
import { mentions } from "../../frontend/sema/mentions.js";
import type { Proposal } from "./prove.js";

/** The candidates of some groups, as one fix. */
export interface Draft extends Proposal {
  candidates: Candidate[];
  edits: Edit[];
  oneClick: boolean;
  functions: Definition[];
}

/** Whether two fixes replace the same line, or write at the same spot. */
export function collide(a: Draft, b: Draft): boolean {
  const sharesLine = (one: Edit, other: Edit): boolean =>
    one.path === other.path &&
    one.startLine <= other.endLine &&
    other.startLine <= one.endLine &&
    !(isInclude(one) && one.text === other.text);
  const sharesSpot = (one: Splice, other: Splice): boolean =>
    one.file === other.file &&
    one.start <= other.end &&
    other.start <= one.end &&
    !(isInclude(one) && one.text === other.text);
  return (
    a.edits.some((one) => b.edits.some((other) => sharesLine(one, other))) ||
    a.patch.splices.some((one) => b.patch.splices.some((other) => sharesSpot(one, other)))
  );
}

/** What applying each of some fixes, as it stands, would do. */
export function batchOf(drafts: Draft[]): Proposal {
  return {
    patch: new Patch(drafts.flatMap(({ patch }) => patch.splices)),
    faults: drafts.flatMap(({ faults }) => faults),
    releases: drafts.flatMap(({ releases }) => releases),
    onlyUndoes: false,
  };
}

export function interact(a: Draft, b: Draft): boolean {
  return a.functions.some((one) =>
    b.functions.some((other) => one === other || mentions(one, other.name) || mentions(other, one.name)),
  );
}

/**
 * Whether no path can run through the code of two of these fixes: each writes only at `return`s, and none at another's.
 * Every path of the function with all of them is then a path of the function with one, so one proof shows each to be safe.
 */
export function lieOnSeparatePaths(drafts: Draft[]): boolean {
  const writers = new Map<number, Draft>();
  return drafts.every((draft) =>
    rewritesOf(draft).every((rewrite) => {
      if (!isAtReturn(rewrite)) return false;
      if (!("place" in rewrite)) return true;
      const { start } = rewrite.place.span;
      return (writers.get(start) ?? writers.set(start, draft).get(start)) === draft;
    }),
  );
}

function rewritesOf({ candidates }: Draft): Rewrite[] {
  return candidates.flatMap(({ rewrites }) => rewrites);
}

/** An include is left out of account, as no path runs through it. */
function isAtReturn(rewrite: Rewrite): boolean {
  if (!("place" in rewrite)) return isInclude(rewrite);
  const { place, instead, after } = rewrite;
  const stillReturns = instead === undefined || /^return\b/.test(instead.at(-1) ?? "");
  return place.statement.kind === "return" && isWritten(place.statement) && stillReturns && !after?.length;
}
