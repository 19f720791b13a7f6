/** Candidates for a leak: a release on each path that loses the object, or one after its last use. */
import type { Acquisition } from "../../analysis/facts.js";
import { uniqueBy } from "../../base/core/collections.js";
import { contains } from "../../base/core/source.js";
import { causesLike, type Cause, type FaultGroup } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import { allOf, type AddedRelease, type Candidate, type Workbench } from "../../fixes/candidate.js";
import type { Body } from "../../fixes/reading/body.js";
import { holdersOf, type Holder } from "../../fixes/reading/holder.js";
import { isTested, usesOf } from "../../fixes/reading/tree.js";
import { quoted, releasersFor, removedReleasers, type Releaser } from "../../fixes/releasers.js";
import type { Rewrite } from "../../fixes/writing/rewrite.js";
import { spell } from "../../frontend/syntax/walk.js";
import { keepOwner } from "./dropped-owner.js";
import { afterLastUse, releaseFor, type Placing } from "./place-release.js";

type Lost = Cause<"lost">;
type Losses = [Lost, ...Lost[]];

const MAX_RELEASERS = 2;
/** An author would not write one release more often than this. */
const MAX_COPIES = 5;

export function candidatesFor(faults: FaultGroup, bench: Workbench): Candidate[] {
  const [{ cause }] = faults;
  return cause.kind === "lost" ? leakCandidates(bench, causesLike(cause, faults), false) : [];
}

export function restorationsFor(faults: FaultGroup, bench: Workbench): Candidate[] {
  const [{ cause }] = faults;
  return cause.kind === "lost" ? leakCandidates(bench, causesLike(cause, faults), true) : [];
}

/** With `onlyRemoved`, the one release that may be written is the one that the change took out. */
function leakCandidates(bench: Workbench, losses: Losses, onlyRemoved: boolean): Candidate[] {
  const { body } = bench;
  const [{ acquisition, at, how }] = losses;
  const holders = holdersOf(body, acquisition).filter(({ isContainer }) => !isContainer || how !== "parent-released");
  if (holders.length === 0) return onlyRemoved ? [] : keepOwner(body, acquisition);
  return holders
    .flatMap((holder) => {
      const known = onlyRemoved ? [] : releasersFor(body, holder, acquisition, at);
      return known.length > 0 ? known : removedReleasers(bench, holder, acquisition);
    })
    .slice(0, MAX_RELEASERS)
    .flatMap((releaser, position) => withReleaser(body, losses, releaser).map((one) => ({ ...one, rank: position })));
}

function withReleaser(body: Body, losses: Losses, releaser: Releaser): Candidate[] {
  const { holder, statement, includes, by } = releaser;
  const [{ acquisition }] = losses;
  const borrowers = body.observed.borrowersOf(acquisition);
  const releases: AddedRelease[] = [
    {
      pointer: holder.spelling,
      by,
      origin: "new",
      borrowers,
      trustsUnknown: isNeverHandedOn(body, holder, acquisition),
    },
  ];
  const isValid = acquisition.family === "descriptor" ? `${holder.text} >= 0` : body.style.isSet(holder.text);
  const guarded = holder.text.startsWith("&") ? [] : [body.style.when(isValid, [statement])];
  const title = `Release ${code(holder.text.replace(/^&/, ""))} with ${quoted(releaser)}.`;
  const direct = [statement, ...guarded].flatMap((written) =>
    PLANS.flatMap((plan): Candidate[] => {
      const placing = { body, acquisition, releaser, statement: written, names: [] };
      const rewrites = plan(placing, losses);
      return rewrites ? [{ title, rewrites: [...rewrites, ...includes], names: placing.names, releases }] : [];
    }),
  );
  return uniqueBy(direct, ({ rewrites }) => fingerprintOf(rewrites));
}

/** A local that starts out null, is given only this object, and is only looked through, holds the object or null. */
function isNeverHandedOn(body: Body, { spelling }: Holder, { source, argument }: Acquisition): boolean {
  const local = body.local(spelling, source.span);
  const { initializer } = local?.declarator ?? {};
  if (!local || local.isStatic || argument || !initializer || spell(initializer) !== "0") return false;
  return usesOf(local.scope, spelling).every((use) => {
    const [parent, user] = use.ancestors.toReversed();
    const isFilled =
      parent?.kind === "assign" && parent.target === use.node && contains(parent.value.span, source.span);
    const isReceiver = user?.kind === "call" && user.callee === parent;
    return isFilled || isTested(use) || (parent?.kind === "member" && !isReceiver);
  });
}

const PLANS: ((placing: Placing, losses: Lost[]) => Rewrite[] | undefined)[] = [
  (placing, losses) => (new Set(losses.map(({ at }) => at.start)).size > 1 ? once(placing, losses) : undefined),
  (placing, losses) =>
    onEach(
      placing,
      losses.map((lost) => ({ ...lost, jump: undefined })),
    ),
  onEach,
  once,
];

function onEach(placing: Placing, losses: Lost[]): Rewrite[] | undefined {
  const distinct = uniqueBy(losses, ({ at, jump }) => (jump ?? at).start);
  return distinct.length > MAX_COPIES ? undefined : allOf(distinct.map((lost) => releaseFor(placing, lost)));
}

function once(placing: Placing, losses: Lost[]): Rewrite[] | undefined {
  const release = afterLastUse(placing);
  // What lies above the acquisition is reached only in a later turn of a loop.
  const earlier = losses.filter(({ at, jump }) => {
    const { start } = jump ?? at;
    return start > placing.acquisition.source.span.start && start < (release?.place.span.end ?? 0);
  });
  return release && earlier.length < losses.length ? allOf<Rewrite>([onEach(placing, earlier), [release]]) : undefined;
}

function fingerprintOf(rewrites: Rewrite[]): string {
  return JSON.stringify(rewrites.map((one) => ("place" in one ? { ...one, place: one.place.span.start } : one.text)));
}
