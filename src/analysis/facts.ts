/** All of the analysis that rules, fixes and the review may import. */
export { analyze, isHandedOver, type Analysis, type Pass } from "./analyze.js";
export { Analyzer } from "./analyzer.js";
export { contractOf, usesOf } from "./contracts/contract-of.js";
export type { Field } from "./contracts/field-flow.js";
export { mayFree, usesIn, type FieldFill, type FieldRelease, type FieldUse } from "./contracts/field-uses.js";
export { suggestsEnding, suggestsKeeping, suggestsLink, suggestsRelease, wordsOf } from "./contracts/naming.js";
export { variableIn, type ReleaseHint } from "./contracts/release-hints.js";
export { demandAt, demandOf, Level } from "./domain/demand.js";
export { WAIVER_REASONS, type Acquisition, type Evidence, type Invalidation, type Release } from "./domain/events.js";
export type { Incident, Lost } from "./domain/incident.js";
export type { FieldStore } from "./domain/journal.js";
export { showRange } from "./domain/range.js";
export { familiesDiffer } from "./domain/release.js";
export type { State } from "./domain/state.js";
export { showValue, type Value } from "./domain/value.js";
export { evaluate } from "./exec/evaluate.js";
export type { Watcher } from "./exec/run.js";
export { modelsFor } from "./models/catalog.js";
export { precedentOf } from "./precedent.js";
export { releasedWhileCached } from "./records/cached.js";
export { localsNeverClosed } from "./records/never-closed.js";
export { ownersCopied } from "./records/copies.js";
export { cursorsLeftBehind } from "./records/cursors.js";
export { droppedUnlinks, releasesNode } from "./records/dropped-unlinks.js";
export { elementsLeftBehind } from "./records/elements.js";
export { membersOutOfOrder } from "./records/member-order.js";
export type { Pair } from "./records/pair.js";
export { registrationsIn, registrationsLeft } from "./records/registrations.js";
export { literalsOwned, secondOwners } from "./records/second-owners.js";
export { releasedWhileLinked } from "./records/still-linked.js";
export { fieldsLeftSet, mayBeReadStale, type LeftSet } from "./records/left-set.js";
export { ownersOverwritten } from "./records/overwrites.js";
export { fieldsIn, usersNear } from "./records/places.js";
export type { Precedent } from "./settle.js";
export {
  hasNullCase,
  isAbsent,
  isRequired,
  REFUSALS,
  type Case,
  type Result,
  type Summary,
} from "./summary/summary.js";
export * from "./hazards/facts.js";
