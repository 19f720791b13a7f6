import { analyze, Analyzer, modelsFor, type Analysis, type Precedent } from "../analysis/facts.js";
import { cached } from "../base/core/collections.js";
import { LimitExceeded } from "../base/core/limits.js";
import { withScanBudget } from "../base/core/scanning.js";
import type { Fault } from "../faults/fault.js";
import type { CodeIndex } from "../frontend/index/code-index.js";
import type { Definition } from "../frontend/index/definition.js";
import { Program } from "../frontend/sema/program.js";
import { query } from "../queries/query.js";
import type { Store } from "../queries/store.js";
import { findFaults } from "../rules/find-faults.js";

export interface Verdict {
  /** For a function that is known to be sound, it is made only when asked for. */
  readonly analysis: Analysis;
  faults: Fault[];
  shortfall: Analysis["shortfall"];
}

/** Faults refer to their revision and cannot be shared. That there are none can, and it is so for nearly every function. */
const soundnessOf = query(
  "soundness",
  (_: Program, _definition: Definition, judge: () => Verdict) => {
    const { faults, shortfall } = judge();
    return { isSound: faults.length === 0, shortfall };
  },
  { key: () => "" },
);

/** Each token stays in memory with its syntax, IR and paths. Higher costs memory; lower parses callees again sooner. */
const MAX_HELD_TOKENS = 200_000;

/** One version of the code: the base, the head, or the head with a fix applied. */
export class Revision {
  readonly program: Program;
  readonly analyzer: Analyzer;
  private readonly verdicts = new Map<Definition, Verdict>();
  private readonly precedents = new Map<Definition, Precedent | undefined>();
  /** The store's count of sheddings when the verdicts were last thinned out. */
  private sheddings = 0;

  /** Revisions with one store share the results that hold in both, as far as their indexes share files. */
  constructor(
    readonly index: CodeIndex,
    readonly store: Store,
    onBusy?: () => void,
  ) {
    this.program = new Program(index, store, modelsFor(store.settings), onBusy);
    this.analyzer = new Analyzer(this.program);
  }

  /** This revision with some files rewritten or, where they have no bytes, removed. */
  withFiles(contents: ReadonlyMap<string, Buffer | undefined>): Revision {
    this.lighten();
    return new Revision(this.index.withFiles(contents), this.store, this.program.onBusy);
  }

  /** The first call for a definition decides the precedent. */
  examine(definition: Definition, precedent?: Precedent): Verdict {
    return cached(this.verdicts, definition, () => {
      this.lighten();
      const first = cached(this.precedents, definition, () => precedent);
      let known: Verdict | undefined;
      const judge = (): Verdict => (known ??= verdictOn(analyze(this.analyzer, definition, first)));
      const shared = first ? undefined : soundnessOf(this.program, definition, judge);
      return known ?? (shared?.isSound ? this.soundVerdict(definition, shared.shortfall) : judge());
    });
  }

  /** The paths alone, which is all that a precedent or a comparison needs of the base. */
  analyze(definition: Definition): Analysis {
    this.lighten();
    return analyze(this.analyzer, definition);
  }

  hasPrecedent(definition: Definition): boolean {
    return this.precedents.get(definition) !== undefined;
  }

  private soundVerdict(definition: Definition, shortfall: Verdict["shortfall"]): Verdict {
    const { analyzer } = this;
    let analysis: Analysis | undefined;
    return {
      faults: [],
      shortfall,
      get analysis() {
        return (analysis ??= { ...analyze(analyzer, definition), shortfall });
      },
    };
  }

  /** Keeps memory from growing with the change. A verdict with faults stays, as fixes know a fault by its identity. */
  private lighten(): void {
    const { store } = this;
    if (store.weight >= MAX_HELD_TOKENS) store.shed();
    if (this.sheddings === store.sheddings) return;
    this.sheddings = store.sheddings;
    for (const [definition, { faults }] of this.verdicts) if (faults.length === 0) this.verdicts.delete(definition);
  }
}

function verdictOn(analysis: Analysis): Verdict {
  let faults: Fault[] = [];
  let { shortfall } = analysis;
  try {
    faults = withScanBudget(() => findFaults(analysis));
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    shortfall ??= error.message;
  }
  // A rule that follows the paths again may be the one to pass the budget.
  shortfall ??= analysis.meter.shortfall;
  return { analysis: { ...analysis, shortfall }, faults, shortfall };
}
