import { analyze, Analyzer, modelsFor, type Analysis, type Precedent } from "../analysis/facts.js";
import { cached } from "../base/core/collections.js";
import type { Fault } from "../faults/fault.js";
import type { CodeIndex } from "../frontend/index/code-index.js";
import type { Definition } from "../frontend/index/definition.js";
import { Program } from "../frontend/sema/program.js";
import type { Store } from "../queries/store.js";
import { findFaults } from "../rules/find-faults.js";

export interface Verdict {
  analysis: Analysis;
  faults: Fault[];
}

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
      const analysis = analyze(
        this.analyzer,
        definition,
        cached(this.precedents, definition, () => precedent),
      );
      return { analysis, faults: findFaults(analysis) };
    });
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
