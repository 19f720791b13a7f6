/** Finds a proven fix for each group of faults, such that all of them can be applied together. */
import { cached } from "../../base/core/collections.js";
import type { Edit, Fix } from "../../base/core/report.js";
import { contains, displayText, type SourceFile } from "../../base/core/source.js";
import type { Fault, FaultGroup } from "../../faults/fault.js";
import type { Candidate } from "../../fixes/candidate.js";
import { Body } from "../../fixes/reading/body.js";
import { observedIn, type Observed } from "../../fixes/reading/observed.js";
import { Style, type ReadFile } from "../../fixes/reading/style.js";
import { lineEdits, unifiedDiff } from "../../fixes/writing/line-edits.js";
import { isInclude, Patch, type Splice } from "../../fixes/writing/patch.js";
import { rewrap } from "../../fixes/writing/rewrap.js";
import { render } from "../../fixes/writing/rewrite.js";
import type { Definition } from "../../frontend/index/definition.js";
import { mentions } from "../../frontend/sema/mentions.js";
import type { Revision } from "../revision.js";
import { candidatesFor, type FixMakers } from "./candidates.js";
import type { ComparableHistory } from "./history.js";
import { concernedBy, prove, type Proposal } from "./prove.js";

export interface Surroundings {
  head: Revision;
  /** Reads a file that is no source, such as `.clang-format`. */
  readFile: ReadFile;
  mayEdit(path: string): boolean;
  /** Absent when whole files are checked. */
  history?: ComparableHistory;
}

export interface ProvenFix {
  fix: Fix;
  /** The same fix, byte for byte. */
  splices: Splice[];
}

/** The candidates of some groups, as one fix. */
interface Draft extends Proposal {
  candidates: Candidate[];
  edits: Edit[];
  oneClick: boolean;
  functions: Definition[];
}

/** Each try analyses a function again. */
const MAX_TRIES_PER_GROUP = 10;
/** Once this many tries have failed in one review, each group gets only one. */
const MAX_FAILED_TRIES = 40;
const MAX_FIXED_GROUPS = 200;
const MAX_JOINED_TITLES = 2;

export function fixFaults(
  groups: FaultGroup[],
  makers: FixMakers,
  surroundings: Surroundings,
  onProgress?: (done: number, total: number) => void,
): Map<FaultGroup, ProvenFix> {
  const fixer = new Fixer(makers, surroundings);
  inMendingOrder(groups.slice(0, MAX_FIXED_GROUPS)).forEach((faults, done, all) => {
    onProgress?.(done, all.length);
    fixer.mend(faults);
  });
  return new Map(
    [...fixer.accepted.keys()].flatMap((draft) => {
      const proven = deliver(draft);
      // Two buttons on the same lines could not be applied together.
      const shown = { ...proven, fix: { ...proven.fix, oneClick: false } };
      return groups
        .filter(([fault]) => draft.faults.includes(fault))
        .map((faults, at) => [faults, at === 0 ? proven : shown] as const);
    }),
  );
}

/**
 * A callee's fix may cure its caller too, and the release of the wrong thing is mostly why the right one leaks.
 * Otherwise, what a function acquired last is released first.
 */
function inMendingOrder(groups: FaultGroup[]): FaultGroup[] {
  const functions = [...new Set(groups.map(([{ definition }]) => definition))];
  const callees = new Set(
    functions.filter((one) => functions.some((other) => other !== one && mentions(other, one.name))),
  );
  const turnOf = ([{ definition }]: FaultGroup): number => Number(!callees.has(definition));
  const isMisdirected = ([{ cause }]: FaultGroup): number => Number(cause.kind === "not-heap");
  return groups.toSorted(
    (a, b) => turnOf(a) - turnOf(b) || isMisdirected(b) - isMisdirected(a) || b[0].origin.start - a[0].origin.start,
  );
}

function deliver({ candidates, patch, edits, oneClick, onlyUndoes: undoesEdit }: Draft): ProvenFix {
  const titles = [...new Set(candidates.map((candidate) => candidate.title))];
  const title = displayText(
    titles.length > MAX_JOINED_TITLES ? `Mend ${titles.length} faults that need the same lines.` : titles.join(" "),
  );
  return {
    fix: { title, oneClick, edits, patch: unifiedDiff(patch), undoesEdit },
    splices: patch.splices,
  };
}

/** Whether two fixes replace the same line, or write at the same spot. */
function collide(a: Draft, b: Draft): boolean {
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
function batchOf(drafts: Draft[]): Proposal {
  return {
    patch: new Patch(drafts.flatMap(({ patch }) => patch.splices)),
    faults: drafts.flatMap(({ faults }) => faults),
    releases: drafts.flatMap(({ releases }) => releases),
    onlyUndoes: false,
  };
}

function interact(a: Draft, b: Draft): boolean {
  return a.functions.some((one) =>
    b.functions.some((other) => one === other || mentions(one, other.name) || mentions(other, one.name)),
  );
}

class Fixer {
  /** Each fix so far, with all the faults that it mends. */
  readonly accepted = new Map<Draft, Set<Fault>>();
  private readonly styles = new Map<SourceFile, Style>();

  private failures = 0;

  constructor(
    private readonly makers: FixMakers,
    private readonly surroundings: Surroundings,
  ) {}

  mend(faults: FaultGroup): void {
    const [{ pass }] = faults;
    const cure = this.cureFor(faults);
    if (cure) return void cure.faults.push(...faults);
    if (!pass) return;
    const bench = { body: this.bodyOf(observedIn(pass)), history: this.surroundings.history };
    const drafts = candidatesFor(faults, bench, this.makers)
      .flatMap((candidate) => this.draft([candidate], faults) ?? [])
      .sort((a, b) => rankOf(a) - rankOf(b) || Number(b.oneClick) - Number(a.oneClick));
    for (const draft of drafts.slice(0, MAX_TRIES_PER_GROUP))
      if (this.accept(draft) || ++this.failures > MAX_FAILED_TRIES) return;
  }

  /** An earlier fix that also mends these faults: in the same function, or in a callee that they rest on. */
  private cureFor(faults: FaultGroup): Draft | undefined {
    const { head, history } = this.surroundings;
    const restsOn = ({ span }: Definition): boolean =>
      faults[0].evidence.some((evidence) => contains(span, evidence.span));
    const isCure = ([draft, mended]: [Draft, Set<Fault>]): boolean =>
      draft.functions.includes(faults[0].definition)
        ? faults.every((fault) => mended.has(fault))
        : draft.functions.some(restsOn) &&
          prove({ ...draft, faults: [...draft.faults, ...faults] }, head, history?.compare) !== undefined;
    return [...this.accepted].find(isCure)?.[0];
  }

  /** A fix that shares a line with earlier ones becomes one fix with them. */
  private accept(own: Draft): boolean {
    const { head, history } = this.surroundings;
    const others = [...this.accepted.keys()];
    const absorbed = others.filter((other) => collide(own, other));
    const draft = this.join([...absorbed, own]);
    const rest = others.filter((other) => !absorbed.includes(other));
    if (!draft || rest.some((other) => collide(draft, other))) return false;
    const mended = prove(draft, head, history?.compare);
    if (!mended) return false;
    const related = rest.filter((other) => interact(draft, other));
    if (related.length > 0 && !prove(batchOf([...related, draft]), head, history?.compare)) return false;
    for (const other of absorbed) this.accepted.delete(other);
    this.accepted.set(draft, mended);
    return true;
  }

  private join(drafts: Draft[]): Draft | undefined {
    return this.draft(
      drafts.flatMap(({ candidates }) => candidates),
      drafts.flatMap(({ faults }) => faults),
    );
  }

  private draft(candidates: Candidate[], faults: Fault[]): Draft | undefined {
    const { head, history } = this.surroundings;
    const splices = render(candidates.flatMap(({ rewrites }) => rewrites));
    const patch = new Patch(rewrap(splices ?? [], (file) => this.styles.get(file)));
    if (!splices?.length || !patch.isConsistent || !splices.every(({ file }) => this.surroundings.mayEdit(file.path)))
      return undefined;
    const releases = candidates.flatMap((candidate) => candidate.releases ?? []);
    const proposal = {
      patch,
      faults: [...faults],
      releases,
      onlyUndoes: candidates.every(({ undoesEdit }) => undoesEdit),
    };
    const lines = lineEdits(patch, (path, range) => history?.changeOf(path)?.acceptsSuggestion(range) ?? false);
    return { ...proposal, ...lines, candidates, functions: concernedBy(proposal, head) };
  }

  private bodyOf(observed: Observed): Body {
    const { definition, isCpp } = observed.ir;
    const { source } = definition.file;
    const style = cached(this.styles, source, () => new Style(source, isCpp, this.surroundings.readFile));
    const neighbours = [...this.accepted.keys()].filter(({ functions }) => functions.includes(definition));
    return new Body(
      observed,
      style,
      neighbours.flatMap(({ candidates }) => candidates.flatMap(({ names }) => names ?? [])),
    );
  }
}

function rankOf({ candidates }: Draft): number {
  return candidates[0]?.rank ?? 0;
}
