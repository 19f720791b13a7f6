import { cached } from "../core/collections.js";
import type { Settings } from "../core/settings.js";
import { analyze, Analyzer, type Analysis, type Precedent } from "../analysis/facts.js";
import type { CodeIndex } from "../index/code-index.js";
import type { Definition } from "../index/definition.js";
import { Program } from "../sema/program.js";
import type { Fault } from "./fault.js";
import { findFaults } from "./find-faults.js";

export interface Verdict {
  analysis: Analysis;
  faults: Fault[];
}

/** Each token stays in memory with its syntax, IR and paths. Higher costs memory; lower parses callees again sooner. */
const MAX_HELD_TOKENS = 150_000;

/** One version of the code: the base, the head, or the head with a fix applied. */
export class Revision {
  readonly program: Program;
  readonly analyzer: Analyzer;
  private readonly verdicts = new Map<Definition, Verdict>();
  private readonly precedents = new Map<Definition, Precedent | undefined>();

  constructor(
    readonly index: CodeIndex,
    settings: Settings,
    onBusy?: () => void,
  ) {
    this.program = new Program(index, settings);
    this.analyzer = new Analyzer(this.program, onBusy);
  }

  /** This revision with some files rewritten. */
  withFiles(contents: ReadonlyMap<string, Buffer>): Revision {
    return new Revision(this.index.withFiles(contents), this.program.settings, this.analyzer.onBusy);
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
    const { frontEnd } = this.program;
    if (frontEnd.parsedTokens < MAX_HELD_TOKENS) return;
    frontEnd.forgetSyntax();
    for (const [definition, { faults }] of this.verdicts) if (faults.length === 0) this.verdicts.delete(definition);
  }
}
