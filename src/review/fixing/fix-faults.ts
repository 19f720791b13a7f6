/** Finds a proven fix for each group of faults, such that all of them can be applied together. */
import type { Pass } from "../../analysis/facts.js";
import { cached, groupBy } from "../../base/core/collections.js";
import type { Fix } from "../../base/core/report.js";
import { contains, displayText, type SourceFile } from "../../base/core/source.js";
import type { Fault, FaultGroup } from "../../faults/fault.js";
import type { Candidate } from "../../fixes/candidate.js";
import { Body } from "../../fixes/reading/body.js";
import { observedIn } from "../../fixes/reading/observed.js";
import { Style, type ReadFile } from "../../fixes/reading/style.js";
import { lineEdits, unifiedDiff } from "../../fixes/writing/line-edits.js";
import { Patch, type Splice } from "../../fixes/writing/patch.js";
import { rewrap } from "../../fixes/writing/rewrap.js";
import { render } from "../../fixes/writing/rewrite.js";
import type { Definition } from "../../frontend/index/definition.js";
import { mentions } from "../../frontend/sema/mentions.js";
import type { Revision } from "../revision.js";
import { Allowance } from "./allowance.js";
import { candidatesFor, type FixMakers } from "./candidates.js";
import { batchOf, collide, interact, lieOnSeparatePaths, type Draft } from "./draft.js";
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

export interface Fixes {
  proven: Map<FaultGroup, ProvenFix>;
  /** The functions in which the search for fixes passed its budget. */
  exhausted: Definition[];
}

/** Each try analyses a function again. */
const MAX_TRIES_PER_GROUP = 10;
/** Once this many tries have failed in one review, each group gets only one. */
const MAX_FAILED_TRIES = 40;
const MAX_FIXED_GROUPS = 200;
/** With fewer leaks than this in a function, a joint proof that fails wastes about what one that succeeds saves. */
const MIN_PROVED_TOGETHER = 4;
const MAX_JOINED_TITLES = 2;

export function fixFaults(
  groups: FaultGroup[],
  makers: FixMakers,
  surroundings: Surroundings,
  onProgress?: (done: number, total: number) => void,
): Fixes {
  const fixer = new Fixer(makers, surroundings);
  inRuns(inMendingOrder(groups.slice(0, MAX_FIXED_GROUPS))).forEach((run, done, all) => {
    onProgress?.(done, all.length);
    fixer.mendAll(run);
  });
  const proven = new Map(
    [...fixer.accepted.keys()].flatMap((draft) => {
      const proven = deliver(draft);
      // Two buttons on the same lines could not be applied together.
      const shown = { ...proven, fix: { ...proven.fix, oneClick: false } };
      return groups
        .filter(([fault]) => draft.faults.includes(fault))
        .map((faults, at) => [faults, at === 0 ? proven : shown] as const);
    }),
  );
  return { proven, exhausted: [...fixer.allowance.exhausted] };
}

/** The leaks of one function that follow each other form a run. Any other group is a run of its own. */
function inRuns(groups: FaultGroup[]): FaultGroup[][] {
  const leaksOf = (faults: FaultGroup | undefined): Definition | undefined =>
    faults?.every(({ cause }) => cause.kind === "lost") ? faults[0].definition : undefined;
  let runs = 0;
  const numbers = groups.map((faults, at) =>
    leaksOf(faults) && leaksOf(faults) === leaksOf(groups[at - 1]) ? runs : ++runs,
  );
  return [...groupBy(groups.keys(), (at) => numbers[at]).values()].map((run) =>
    run.map((at) => groups[at] as FaultGroup),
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

class Fixer {
  /** Each fix so far, with all the faults that it mends. */
  readonly accepted = new Map<Draft, Set<Fault>>();
  readonly allowance: Allowance;
  private readonly styles = new Map<SourceFile, Style>();
  private lastBody: { pass: Pass; reserved: string; body: Body } | undefined;
  private failures = 0;

  constructor(
    private readonly makers: FixMakers,
    private readonly surroundings: Surroundings,
  ) {
    this.allowance = new Allowance(surroundings.head);
  }

  /** Where a joint proof fails, halving the run finds the fix that needs a proof of its own. */
  mendAll(run: FaultGroup[]): void {
    const drafts = run.length >= MIN_PROVED_TOGETHER ? this.firstChoices(run) : undefined;
    if (!drafts) return run.forEach((faults) => this.mend(faults));
    if (this.acceptTogether(drafts)) return;
    this.mendAll(run.slice(0, run.length >> 1));
    this.mendAll(run.slice(run.length >> 1));
  }

  private mend(faults: FaultGroup): void {
    const cure = this.cureFor(faults);
    if (cure) return void cure.faults.push(...faults);
    for (const draft of this.draftsFor(faults, [...this.accepted.keys()]).slice(0, MAX_TRIES_PER_GROUP))
      if (this.accept(draft) || ++this.failures > MAX_FAILED_TRIES) return;
  }

  /** The best first. `neighbours` may have taken names. */
  private draftsFor(faults: FaultGroup, neighbours: Draft[]): Draft[] {
    const [{ pass, definition }] = faults;
    const { history } = this.surroundings;
    const candidates =
      pass &&
      this.allowance.draft(definition, () =>
        candidatesFor(faults, { body: this.bodyOf(pass, neighbours), history }, this.makers),
      );
    return (candidates ?? [])
      .flatMap((candidate) => this.draft([candidate], faults) ?? [])
      .sort((a, b) => rankOf(a) - rankOf(b) || Number(b.oneClick) - Number(a.oneClick));
  }

  /** The fixes that `mend` would accept if each first try passed. Undefined unless one proof can serve them all. */
  private firstChoices(run: FaultGroup[]): Draft[] | undefined {
    const earlier = [...this.accepted.keys()];
    let drafts: Draft[] = [];
    for (const faults of run) {
      if (this.cureFor(faults)) return undefined;
      const [own] = this.draftsFor(faults, [...earlier, ...drafts]);
      if (!own || !lieOnSeparatePaths([own])) return undefined;
      const absorbed = drafts.filter((other) => collide(own, other));
      const draft = absorbed.length > 0 ? this.join([...absorbed, own]) : own;
      drafts = drafts.filter((other) => !absorbed.includes(other));
      if (!draft || [...earlier, ...drafts].some((other) => collide(draft, other))) return undefined;
      drafts.push(draft);
    }
    return lieOnSeparatePaths(drafts) ? drafts : undefined;
  }

  private acceptTogether(drafts: Draft[]): boolean {
    const batch = batchOf(drafts);
    // If it mends other faults too, nothing says which of the fixes does.
    if (this.prove(batch)?.size !== batch.faults.length) return false;
    const related = [...this.accepted.keys()].filter((other) => interact(drafts[0] as Draft, other));
    if (related.length > 0 && !this.prove(batchOf([...related, ...drafts]))) return false;
    for (const draft of drafts) this.accepted.set(draft, new Set(draft.faults));
    return true;
  }

  /** An earlier fix that also mends these faults: in the same function, or in a callee that they rest on. */
  private cureFor(faults: FaultGroup): Draft | undefined {
    const restsOn = ({ span }: Definition): boolean =>
      faults[0].evidence.some((evidence) => contains(span, evidence.span));
    const isCure = ([draft, mended]: [Draft, Set<Fault>]): boolean =>
      draft.functions.includes(faults[0].definition)
        ? faults.every((fault) => mended.has(fault))
        : draft.functions.some(restsOn) && this.prove({ ...draft, faults: [...draft.faults, ...faults] }) !== undefined;
    return [...this.accepted].find(isCure)?.[0];
  }

  /** A fix that shares a line with earlier ones becomes one fix with them. */
  private accept(own: Draft): boolean {
    const others = [...this.accepted.keys()];
    const absorbed = others.filter((other) => collide(own, other));
    const draft = this.join([...absorbed, own]);
    const rest = others.filter((other) => !absorbed.includes(other));
    if (!draft || rest.some((other) => collide(draft, other))) return false;
    const mended = this.prove(draft);
    if (!mended) return false;
    const related = rest.filter((other) => interact(draft, other));
    if (related.length > 0 && !this.prove(batchOf([...related, draft]))) return false;
    for (const other of absorbed) this.accepted.delete(other);
    this.accepted.set(draft, mended);
    return true;
  }

  private prove(proposal: Proposal): Set<Fault> | undefined {
    const { head, history } = this.surroundings;
    return this.allowance.prove(concernedBy(proposal, head), () => prove(proposal, head, history?.compare));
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

  private bodyOf(pass: Pass, neighbours: Draft[]): Body {
    const { definition, isCpp } = pass.ir;
    const { source } = definition.file;
    const names = neighbours
      .filter(({ functions }) => functions.includes(definition))
      .flatMap(({ candidates }) => candidates.flatMap(({ names }) => names ?? []));
    const reserved = names.join();
    if (this.lastBody?.pass !== pass || this.lastBody.reserved !== reserved) {
      const style = cached(this.styles, source, () => new Style(source, isCpp, this.surroundings.readFile));
      this.lastBody = { pass, reserved, body: new Body(observedIn(pass), style, names) };
    }
    return this.lastBody.body;
  }
}

function rankOf({ candidates }: Draft): number {
  return candidates[0]?.rank ?? 0;
}
