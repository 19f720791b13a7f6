/** Analyses one definition, with its lambdas, in every configuration that its lines need. */
import { LimitExceeded, MAX_CONFIGURATIONS } from "../base/core/limits.js";
import { withScanBudget } from "../base/core/scanning.js";
import { lineOf } from "../base/core/source.js";
import type { Definition } from "../frontend/index/definition.js";
import { irOf } from "../frontend/ir/ir-of.js";
import type { CallInstruction, FunctionIR } from "../frontend/ir/ir.js";
import { lowerLambdaBody } from "../frontend/ir/lower-function.js";
import type { Program } from "../frontend/sema/program.js";
import type { FunctionSyntax } from "../frontend/syntax/ast.js";
import { query } from "../queries/query.js";
import { Analyzer, type Interpretation } from "./analyzer.js";
import type { Contract } from "./contracts/contract.js";
import type { Presumption } from "./contracts/release-hints.js";
import { isHandOver, type Acquisition } from "./domain/events.js";
import type { Incident } from "./domain/incident.js";
import type { Journal } from "./domain/journal.js";
import { Meter } from "./domain/meter.js";
import type { Watcher } from "./exec/run.js";
import { Lookout, type Hazards } from "./hazards/lookout.js";
import { strandedFields } from "./self-loans.js";
import { isIdleCheck } from "./idle-checks.js";
import { keptReferences, releasedSlots, settledLosses, type Precedent } from "./settle.js";
import type { Case } from "./summary/summary.js";

type Observed = Pick<
  Journal,
  "releases" | "disposals" | "waivers" | "fieldStores" | "losses" | "presumedExits" | "provenBorrowers"
>;

/** What the function itself, or one of its lambdas, does in one configuration. */
export interface Pass extends Observed {
  analyzer: Analyzer;
  program: Program;
  /** That of its analysis. */
  meter: Meter;
  syntax: FunctionSyntax;
  ir: FunctionIR;
  /** Every path was followed. */
  isComplete: boolean;
  incidents: Incident[];
  hazards: Hazards;
  /** Its ways out. */
  cases: Case[];
  exits: Interpretation["exits"];
  acquisitions: Acquisition[];
  /** What each call was taken to do. A call may have several, for paths with different things at stake. */
  contracts: [CallInstruction, Omit<Contract, "presumedOwner">][];
  presumptions: ReadonlyMap<CallInstruction, Presumption>;
}

export interface Analysis {
  definition: Definition;
  passes: Pass[];
  precedent: Precedent;
  /** Why it was not analysed in full. */
  shortfall: string | undefined;
  /** What following its paths has taken, here and wherever a rule follows them again. */
  meter: Meter;
}

const NO_PRECEDENT: Precedent = { hints: new Map(), borrowers: new Set(), doubts: new Set() };

/** An analysis without the revision, so that others can share it. */
type Detached = Omit<Analysis, "passes"> & { passes: Omit<Pass, "analyzer" | "program" | "meter">[] };

const analysisOf = query(
  "analysis",
  (program: Program, definition: Definition): Detached => followAll(new Analyzer(program), definition, NO_PRECEDENT),
  { weight: ({ passes }) => passes.length },
);

/** A precedent comes from another revision, and a watcher must see the paths, so neither is served from the store. */
export function analyze(analyzer: Analyzer, definition: Definition, precedent?: Precedent, watch?: Watcher): Analysis {
  const { program } = analyzer;
  const analysis =
    precedent || watch
      ? withScanBudget(() => followAll(analyzer, definition, precedent ?? NO_PRECEDENT, watch))
      : analysisOf(program, definition);
  // What is shared must not change.
  const meter = new Meter(analysis.meter.work);
  return { ...analysis, meter, passes: analysis.passes.map((pass) => ({ ...pass, analyzer, program, meter })) };
}

function followAll(analyzer: Analyzer, definition: Definition, precedent: Precedent, watch?: Watcher): Detached {
  const { program } = analyzer;
  const meter = new Meter();
  const analysis: Detached = { definition, passes: [], precedent, shortfall: undefined, meter };
  const lower = (body: Definition): FunctionIR | undefined => {
    const ir = analyzer.lowerCallee(body);
    return typeof ir === "string" ? undefined : ir;
  };
  const follow = (syntax: FunctionSyntax, ir: FunctionIR, isUnusual: boolean): void => {
    const observer = new Lookout(ir);
    const interpretation = analyzer.review(ir, { removed: precedent.hints, isUnusual, watch, observer, meter });
    const { run, journal, cases, shortfall } = interpretation;
    const { releases, disposals, waivers, fieldStores, losses, presumedExits, provenBorrowers } = journal;
    const lost = [...settledLosses(interpretation, precedent), ...keptReferences(interpretation)].filter(
      ({ jump, at }) => !isIdleCheck(lower, ir, jump ?? at),
    );
    analysis.passes.push({
      ...{
        syntax,
        ir,
        cases,
        releases,
        disposals,
        waivers,
        fieldStores,
        losses,
        presumedExits,
        provenBorrowers,
      },
      exits: interpretation.exits,
      isComplete: shortfall === undefined,
      hazards: observer.hazards,
      incidents: [...journal.incidents, ...lost, ...releasedSlots(interpretation), ...strandedFields(program, ir)],
      acquisitions: run.frame.acquisitions,
      contracts: run.contracts.all().map(([call, { presumedOwner, ...contract }]) => [call, contract]),
      presumptions: run.contracts.presumptions,
    });
    analysis.shortfall ??= shortfall;
    for (const lambda of ir.lambdas) follow(syntax, lowerLambdaBody(program, ir, lambda), isUnusual);
  };
  try {
    const { configurations, isComplete } = program.frontEnd.configurations(definition);
    if (!isComplete) analysis.shortfall = `its lines need more than ${MAX_CONFIGURATIONS} #if configurations`;
    for (const configuration of configurations) {
      const { syntax, ir } = irOf(program, definition, configuration);
      if (ir) follow(syntax, ir, !configuration.isUsual);
      else analysis.shortfall ??= `could not parse the code at line ${lineOf(syntax?.damage ?? definition.span)}`;
    }
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    analysis.shortfall = error.message;
  }
  return analysis;
}

/** Whether some path gives the object away, to a place or a callee that may keep it. */
export function isHandedOver({ waivers }: Pass, acquisition: Acquisition): boolean {
  return waivers.some((waiver) => waiver.acquisition === acquisition && isHandOver(waiver));
}
