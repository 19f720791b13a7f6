/** What `rules/<id>/rule.ts` provides. */
import type { Analysis, Incident, Pass } from "../analysis/facts.js";
import type { RuleInfo } from "../base/core/rule-info.js";
import type { Span } from "../base/core/source.js";
import type { Fault } from "../faults/fault.js";
import type { FixMaker } from "../fixes/candidate.js";
import type { Definition } from "../frontend/index/definition.js";

/** A rule has at least one of `describe`, `inspect` and `comparisons`. */
export interface Rule extends RuleInfo {
  /** Also the name of its folder, its fixtures' folder and its page. */
  id: string;
  /** Words an incident that the engine met on one path. Undefined for an incident that is not this rule's. */
  describe?: (incident: Incident, pass: Pass) => Description | undefined;
  /** Finds the faults of a function that no single path shows. */
  inspect?: (analysis: Analysis) => Fault[];
  /** Each finds faults that only the base's version of a function shows. */
  comparisons?: readonly Comparison[];
  /** Most reviews find nothing, and never load the code that writes fixes. */
  fix?: () => Promise<FixMaker>;
}

/** The part of a fault that its rule puts into words. */
export type Description = Pick<Fault, "at" | "origin" | "subject" | "message" | "trace" | "evidence">;

/** A check that sets the head's version of a function against the base's. */
export interface Comparison {
  /** Whether the function is worth analysing on the base too, given the text that the change removed and added. */
  isConcerned(change: { head: Analysis; removed: string; added: string; losesRelease: boolean }): boolean;
  compare(change: FunctionChange): Fault[];
}

export interface FunctionChange {
  base: Analysis;
  head: Analysis;
  /** The head's place for some code of the base: where it went, or the gap that it left. */
  successorOf: (span: Span) => Span;
  /** Whether the change removed or rewrote this code of the base. */
  isRemoved: (span: Span) => boolean;
  /** Whether the change wrote this code of the head. */
  isAdded: (span: Span) => boolean;
  /** The other functions in which the change removed lines from the base, or wrote lines in the head. */
  others: (side: "base" | "head") => Definition[];
}
