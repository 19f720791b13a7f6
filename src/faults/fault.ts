import type { Evidence, Hazard, Incident, Pass, Release } from "../analysis/facts.js";
import type { Basis } from "../base/core/basis.js";
import type { Span } from "../base/core/source.js";
import type { Definition } from "../frontend/index/definition.js";

/** What a fix needs to know about a fault that no single path shows. */
export type Detail =
  /** Two functions, or two members, that do not agree about a field. The trace shows both. */
  | { kind: "broken-pair" }
  /** `before` is the base's release, if the change removed one. */
  | { kind: "unreleased-field"; before?: Span }
  /** `before` is the base's statement whose loss is the fault. */
  | { kind: "dropped-release"; before: Span }
  /** A jump leads to the release of a local that nothing has set. */
  | { kind: "unset"; variable: Span; release: Release }
  /** A lambda no longer captures what kept its object alive. */
  | { kind: "lost-capture" }
  /** `before` is the base's code with the test, and `after` what stands in its place; empty for a pure deletion. */
  | { kind: "lost-test"; before: Span; after: Span };

/** A rule's verdict. Text is as the source has it, one character for each byte. */
export interface Fault {
  /** The rule's id. */
  rule: string;
  definition: Definition;
  /** Where the object is lost or misused. */
  at: Span;
  /** Where its story starts, mostly its acquisition. */
  origin: Span;
  /** The object in the author's words. */
  subject: string;
  message: string;
  trace: Evidence[];
  evidence: Evidence[];
  /** The interpretation that showed it, with the function's syntax and the releases on its other paths. */
  pass: Pass | undefined;
  cause: Incident | Hazard | Detail;
  /** It only asks, and stays a note whatever the level of its rule. */
  isQuestion?: boolean;
  /** Everything that must be so for the fault to be real. */
  restsOn: Basis[];
}

/** The faults of one cause, which become one finding: for a leak, each way in which the object is lost. */
export type FaultGroup = [Fault, ...Fault[]];

export type Cause<Kind extends Fault["cause"]["kind"]> = Extract<Fault["cause"], { kind: Kind }>;

/** The statement that decides a fault: for a leak behind a `goto`, the jump rather than the shared return. */
export function eventOf(fault: Fault): Span {
  return (fault.cause.kind === "lost" && fault.cause.jump) || fault.at;
}

/** The cause of a group's first fault, and those of the others that are of its kind. */
export function causesLike<Alike extends Fault["cause"]>(first: Alike, [, ...others]: FaultGroup): [Alike, ...Alike[]] {
  return [first, ...others.flatMap((other) => (other.cause.kind === first.kind ? [other.cause as Alike] : []))];
}
