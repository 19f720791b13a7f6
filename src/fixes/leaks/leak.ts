/** Candidates for a leak: a release on each path that loses the object, the function's own cleanup, or an owner. */
import { uniqueBy } from "../../core/collections.js";
import { wordsIn } from "../../core/source.js";
import type { Lost } from "../../engine/incidents.js";
import type { Acquisition } from "../../engine/resource.js";
import { code } from "../../rules/wording.js";
import { suggestsLookup, suggestsRelease, wordsOf } from "../../sema/naming.js";
import { allOf, type Candidate, type Workbench } from "../candidate.js";
import { removedFrom } from "../history.js";
import type { Body } from "../reading/body.js";
import { holdersOf, type Holder } from "../reading/holder.js";
import type { Rewrite } from "../writing/rewrite.js";
import { addedRelease } from "./added-release.js";
import { throughCleanup } from "./cleanup-jump.js";
import { spellOut } from "./hidden-exit.js";
import { onIdleBranches } from "./idle-branches.js";
import { withOwner } from "./owner.js";
import { isHidden, lastUseOf, MAX_REWRITES, releaseFor, releasesFor, type Placing } from "./place-release.js";
import { keepOldBlock } from "./realloc.js";
import { quoted, releasersFor, type Releaser } from "./releasers.js";
import { releaseWhole } from "./release-whole.js";
import { withoutHolder } from "./unnamed-leak.js";

export type Losses = [Lost, ...Lost[]];

const MAX_RELEASERS = 3;

export function leakCandidates(losses: Losses, bench: Workbench): Candidate[] {
  const { body, history } = bench;
  const [{ acquisition, at, how }] = losses;
  if (mayBeLookedUp(body, acquisition)) return [];
  const holders = holdersOf(body, acquisition).filter(({ isContainer }) => !isContainer || how !== "parent-released");
  if (holders.length === 0) return withoutHolder(losses, bench);
  if (holders.some((holder) => wasReleasedOnRefusal(bench, holder))) return [];
  const releasers = holders.flatMap((holder) => releasersFor(body, holder, { body, acquisition }, at, history));
  const [usual] = releasers;
  const candidates = releasers.slice(0, MAX_RELEASERS).map((releaser) => withReleaser(body, losses, releaser));
  if (usual) candidates.push(withContents(bench, losses, usual));
  return [
    ...releaseWhole(body, losses),
    ...candidates.flatMap((own, position) => own.map((one) => ({ ...one, rank: position * 3 + (one.rank ?? 0) }))),
  ];
}

/** The base released it only when a callee had refused it, so on the other paths that callee keeps it. */
function wasReleasedOnRefusal({ body, history }: Workbench, { root }: Holder): boolean {
  const offer = new RegExp(`\\bif ?\\(.*\\w\\((?:[^()]*, *)?${root} *[,)]`);
  return removedFrom(body.definition, history).some(
    ({ text }) => offer.test(text) && wordsIn(text).some(suggestsRelease),
  );
}

/** Only habit says that this getter's result is owned. Releasing what is borrowed is far worse than a leak. */
function mayBeLookedUp({ pass }: Body, acquisition: Acquisition): boolean {
  const { by, argument, presumedReleaser } = acquisition;
  return (
    presumedReleaser !== undefined &&
    !argument &&
    (suggestsLookup(by) || wordsOf(by).includes("get")) &&
    pass.run.releases.every((event) => event.acquisition !== acquisition)
  );
}

/** A struct that is lost together with what the function has already put into its fields. */
function withContents({ body, history }: Workbench, losses: Losses, whole: Releaser): Candidate[] {
  const [{ at }] = losses;
  const parts = body.pass.run
    .acquired()
    .filter(({ source }) => losses.every((lost) => source.span.start < (lost.jump ?? lost.at).start))
    .sort((a, b) => b.source.span.start - a.source.span.start)
    .flatMap((acquisition) =>
      holdersOf(body, acquisition)
        .filter(({ spelling }) => spelling.startsWith(`${whole.holder.spelling}->`))
        .flatMap((holder) => releasersFor(body, holder, { body, acquisition }, at, history).slice(0, 1))
        .map((releaser) => ({ releaser, release: addedRelease(body, releaser.holder, acquisition) })),
    );
  const statement = [...parts.map(({ releaser }) => releaser), whole].map((releaser) => releaser.statement).join("\n");
  const placing = { body, holder: whole.holder, statement, names: [] };
  const rewrites = parts.length > 0 ? allOf(losses.map((lost) => releaseFor(placing, lost, lost.jump))) : undefined;
  if (!rewrites) return [];
  const releases = [addedRelease(body, whole.holder, losses[0].acquisition), ...parts.map(({ release }) => release)];
  const title = `Release ${code(whole.holder.text)} and what it holds.`;
  return [{ title, rewrites: [...rewrites, ...whole.includes], names: placing.names, releases }];
}

function withReleaser(body: Body, losses: Losses, releaser: Releaser): Candidate[] {
  const { holder, statement, includes } = releaser;
  const [first] = losses;
  const releases = [addedRelease(body, holder, first.acquisition)];
  const grown = keepOldBlock(body, losses, releaser);
  if (grown.length > 0) return grown;

  const mayNeedGuard = !holder.text.startsWith("&") && first.acquisition.family !== "descriptor";
  const guarded = mayNeedGuard ? [body.style.when(body.style.isSet(holder.text), [statement])] : [];
  const direct = [statement, ...guarded].flatMap((written) =>
    PLANS.flatMap((plan): Candidate[] => {
      const placing = { body, holder, statement: written, names: [] };
      const rewrites = plan(placing, losses);
      if (!rewrites || rewrites.length > MAX_REWRITES) return [];
      const title = `Release ${code(holder.text.replace(/^&/, ""))} with ${quoted(releaser)}.`;
      return [{ title, rewrites: [...rewrites, ...includes], names: placing.names, releases }];
    }),
  );
  const distinct = uniqueBy(direct, ({ rewrites }) => fingerprintOf(rewrites));
  const owner = withOwner(body, first.acquisition, releaser, releases);
  const prefersOwner = losses.length > 2 || losses.some(({ how, at }) => how === "throw" || isHidden(body, at));
  const names: string[] = [];
  const spelledOut = losses.some(({ at }) => isHidden(body, at))
    ? allOf(
        losses.map((lost) =>
          (isHidden(body, lost.at) ? spellOut : releaseFor)({ body, holder, statement, names }, lost),
        ),
      )
    : undefined;
  return [
    ...throughCleanup(body, losses, releaser, releases),
    ...(prefersOwner ? [...owner, ...distinct] : [...distinct, ...owner.map((one) => ({ ...one, rank: 1 }))]),
    ...(spelledOut
      ? [
          {
            title: `Write the check out, and release ${code(holder.text)} when it fails.`,
            rewrites: [...spelledOut, ...includes],
            names,
            releases,
            rank: 1,
          },
        ]
      : []),
  ];
}

const PLANS: ((placing: Placing, losses: Losses) => Rewrite[] | undefined)[] = [
  (placing, losses) => (new Set(losses.map(({ at }) => at.start)).size > 1 ? afterLastUse(placing, losses) : undefined),
  (placing, losses) =>
    releasesFor(
      placing,
      uniqueBy(losses, ({ at }) => at.start).map((lost) => ({ ...lost, jump: undefined })),
    ),
  releasesFor,
  afterLastUse,
  onIdleBranches,
];

/** One release serves all the exits that come after the object's last use. */
function afterLastUse(placing: Placing, losses: Losses): Rewrite[] | undefined {
  const { span: acquired } = losses[0].acquisition.source;
  const place = lastUseOf(placing, acquired);
  // What lies above the acquisition is reached only in a later turn of a loop.
  const earlier = losses.filter(
    ({ at, jump }) => (jump ?? at).start > acquired.start && (jump ?? at).start < (place?.span.end ?? 0),
  );
  if (!place || earlier.length === losses.length) return undefined;
  return allOf([releasesFor(placing, earlier), [{ place, after: [placing.statement] }]]);
}

function fingerprintOf(rewrites: Rewrite[]): string {
  return JSON.stringify(rewrites.map((one) => ("place" in one ? { ...one, place: one.place.span.start } : one.text)));
}
