/** Decides which losses count, once all the paths of a function have been followed. */
import { ANY_FAMILY } from "../base/core/model.js";
import { contains, type Span } from "../base/core/source.js";
import type { Definition } from "../frontend/index/definition.js";
import { codeAt, codeIn } from "../frontend/syntax/code.js";
import { spell } from "../frontend/syntax/walk.js";
import type { Interpretation } from "./analyzer.js";
import type { ReleaseHints } from "./contracts/release-hints.js";
import { isHandOver, type Acquisition } from "./domain/events.js";
import type { Incident, Lost, PathLoss } from "./domain/incident.js";

/** What the base's version of a function shows about ownership. */
export interface Precedent {
  /** The releases that the change removed. */
  hints: ReleaseHints;
  /** The callees of the base. Whatever it gave them, it went on to release. */
  borrowers: ReadonlySet<string>;
  /** The doubtful losses that the base had already. */
  doubts: ReadonlySet<string>;
}

function holderOf({ acquisition: { holder, argument } }: Lost): string {
  const place = argument ?? holder;
  return place ? spell(place).replace(/^&/, "") : "";
}

export function doubtKey(lost: Lost): string {
  return `${holderOf(lost)} ${lost.how} ${codeAt(lost.jump ?? lost.at)}`;
}

/** A doubtful loss counts where the base or another path settles the doubt, or where no path disposes of the object. */
export function settledLosses(interpretation: Interpretation, precedent: Precedent): Lost[] {
  const { losses, provenBorrowers, expectsRefills } = interpretation.journal;
  const settle = (loss: PathLoss): Lost[] => {
    const { lost, doubt, lentTo, isEarlyExit } = loss;
    if (doubt === "earlier-turn") return expectsRefills && lentTo.length === 0 ? [lost] : [];
    const wasReleased = precedent.hints.has(holderOf(lost)) && !precedent.doubts.has(doubtKey(lost));
    if (doubt === "uncertain") return wasReleased || isNeverDisposed(interpretation, loss) ? [lost] : [];
    // As in `list = merge(list, more)`, where the callee gives the object back or releases it.
    if (lost.how === "overwrite" && lentTo.some(({ source }) => contains(lost.at, source.span))) return [];
    if (wasReleased && lentTo.every(({ callee }) => precedent.borrowers.has(callee.name)))
      return [{ ...lost, borrowing: "base" }];
    // A callee that borrows its other arguments may well take the one that its caller has let go of.
    if (lost.how === "statement" && lentTo.length > 0) return [];
    return isEarlyExit && lentTo.every((call) => provenBorrowers.has(call))
      ? [{ ...lost, borrowing: "other-path" }]
      : [];
  };
  const distinct = [...new Set(losses)];
  return [
    ...distinct.filter(({ doubt }) => !doubt).map(({ lost }) => lost),
    ...distinct.filter(({ doubt }) => doubt).flatMap(settle),
  ];
}

function isNeverDisposed({ run, journal }: Interpretation, { lost, isEarlyExit }: PathLoss): boolean {
  const { acquisition, how, at } = lost;
  const { releases, disposals, waivers } = journal;
  // What the callee puts there is released after its other calls, and this one's status said that it succeeded.
  const isFilledLikewise =
    acquisition.argument !== undefined &&
    releases.some(({ acquisition: other }) => other?.by === acquisition.by && other.presumedReleaser);
  if (how === "overwrite" && isFilledLikewise && acquisition.followsStatus) return true;
  const isDisposed =
    waivers.some((waiver) => waiver.acquisition === acquisition && isHandOver(waiver)) ||
    [...releases, ...disposals].some(({ release }) => spell(release.pointer).replace(/^&/, "") === holderOf(lost));
  // A release that no path with the object reaches shows that the callee's status was read the wrong way round.
  const isMisread =
    acquisition.followsStatus &&
    [...run.contracts.presumptions].some(
      ([{ source }, { hint }]) => source === acquisition.source && hint?.isRemoved === false,
    );
  const isLastExit = how === "return" && (!isEarlyExit || endsBody(run.ir.definition, at));
  return !isDisposed && !isMisread && (how === "scope" || isLastExit);
}

/** A reference that the function drops further on is not one that an earlier exit meant to keep, unless only failures drop it. */
export function keptReferences({ journal: { exitsAfterTaking } }: Interpretation): Lost[] {
  const drops = exitsAfterTaking.filter(({ isHeld, last }) => !isHeld && last.kind === "drops");
  return exitsAfterTaking.flatMap(({ taken, isHeld, at, outcome }) => {
    const drop = drops.find(
      (other) =>
        other.taken.source === taken.source &&
        other.last.source.span.start > at.start &&
        (other.outcome !== "failure" || outcome === "failure"),
    );
    if (!isHeld || !drop) return [];
    const { by, source } = drop.last;
    const acquisition: Acquisition = {
      source: taken.source,
      by: taken.by,
      family: ANY_FAMILY,
      basis: "other-path",
      evidence: [{ span: source.span, note: `this function drops the reference elsewhere, with \`${by}\`` }],
      holder: taken.pointer,
      isCounted: true,
      isTaken: true,
    };
    return [{ kind: "lost", acquisition, how: "return", at, jump: undefined } as const];
  });
}

/** A parameter that the function stores its result through is the caller's slot, and no heap block. */
export function releasedSlots({ run, journal }: Interpretation): Incident[] {
  return journal.releases.flatMap(({ release, value }) => {
    const origin = journal.slots.get(value);
    const type = run.ir.parameters[Number(value.name)]?.type;
    const isSlot =
      origin &&
      type &&
      !type.reference &&
      (type.pointers > 1 || type.base === "unknown") &&
      release.releaser.evidence.length === 0 &&
      release.releaser.name !== "delete[]";
    return isSlot ? [{ kind: "not-heap", what: "slot", acquisition: undefined, origin, release } as const] : [];
  });
}

function endsBody(definition: Definition, at: Span): boolean {
  return /^[;}]*$/.test(codeIn(definition, { start: at.end, end: Infinity }));
}
