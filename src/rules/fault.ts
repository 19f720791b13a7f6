import type { Basis } from "../core/basis.js";
import type { RuleId } from "../core/rules.js";
import type { Span } from "../core/source.js";
import type { Analysis, Evidence, Incident, Pass } from "../analysis/facts.js";
import type { Definition } from "../index/definition.js";

/** What a fix needs to know about a fault that no single path shows. */
export type Detail =
  /** `before` is the base's release, if the change removed one. */
  | { kind: "unreleased-field"; before?: Span }
  /** `before` is the base's statement whose loss is the fault. */
  | { kind: "dropped-release"; before: Span }
  /** `before` is the base's code with the test, and `after` what stands in its place; empty for a pure deletion. */
  | { kind: "lost-test"; before: Span; after: Span };

/** What a rule says. Text is as the source has it, one character for each byte. */
export interface Claim {
  /** Where the object is lost or misused. */
  at: Span;
  /** Where its story starts, mostly its acquisition. */
  origin: Span;
  /** The object in the author's words. */
  subject: string;
  message: string;
  trace: Evidence[];
  evidence: Evidence[];
}

export interface Fault extends Claim {
  rule: RuleId;
  definition: Definition;
  /** The interpretation that showed it, with the function's syntax and the releases on its other paths. */
  pass: Pass | undefined;
  cause: Incident | Detail;
  /** Everything that must be so for the fault to be real. */
  restsOn: Basis[];
}

/** A rule over one path: it words the incidents that are its own. */
export interface PathRule {
  id: RuleId;
  describe: (incident: Incident, pass: Pass) => Claim | undefined;
}

/** A rule that compares the base's and the head's version of a function. */
export interface ComparingRule {
  id: RuleId;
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
  /** The lines that the whole change adds outside this function. */
  addedElsewhere: () => string[];
}
