/** Interprets the functions of one revision, for their faults or for their summaries. */
import { LimitExceeded } from "../base/core/limits.js";
import { memoize } from "../base/core/memoize.js";
import type { Definition } from "../frontend/index/definition.js";
import { irOf } from "../frontend/ir/ir-of.js";
import type { FunctionIR } from "../frontend/ir/ir.js";
import type { Callee } from "../frontend/sema/callees.js";
import type { Program } from "../frontend/sema/program.js";
import { hasConditionals, tokenCountOf } from "../frontend/syntax/code.js";
import type { Configuration } from "../frontend/syntax/conditions.js";
import { query } from "../queries/query.js";
import type { Store } from "../queries/store.js";
import { Contracts, type Bodies } from "./contracts/contract-for.js";
import { presumeOwners, type ReleaseHints } from "./contracts/release-hints.js";
import { NO_DEMAND, type Demand } from "./domain/demand.js";
import { Frame } from "./domain/frame.js";
import { Journal } from "./domain/journal.js";
import type { Meter } from "./domain/meter.js";
import { ValueTable } from "./domain/value.js";
import { interpret, type Ends } from "./exec/interpreter.js";
import type { Observer } from "./exec/observer.js";
import type { Run, Watcher } from "./exec/run.js";
import { Footprints } from "./summary/footprint.js";
import { withSizesReturned } from "./summary/growth.js";
import { withoutSwitchedOff } from "./summary/hinges.js";
import { condense } from "./summary/merge-cases.js";
import { withDrops } from "./summary/reference-changes.js";
import type { Refusal, Summary } from "./summary/summary.js";

/** Calls between a reviewed function and the deepest body that is read for it. Wrappers stack this high. */
const USUAL_CALL_DEPTH = 6;
/** What grows a buffer lies under the wrappers of the buffer, and over those of the allocator. */
const MAX_CALL_DEPTH = 8;
const WRAPPER_DEPTH = 3;
const MAX_WRAPPER_TOKENS = 110;
const MAX_SUMMARIZED_TOKENS = 2400;
/** Once a summary has cost this many tokens of callees, the rest of its calls go unfollowed. */
const MAX_SUMMARY_COST = 4300;

const MAX_VERSIONS = 3;

type Version = [body: Definition, configuration?: Configuration];

interface Known {
  summary: Summary | Refusal;
  /** The longest chain of summaries that it used; Infinity when the limit on depth cut one short. */
  height: number;
  /** The depth that it was allowed. */
  depth: number;
  /** Tokens of source that it takes to compute, as if nothing were cached. */
  cost: number;
}

interface Review {
  /** The releases that the change removed. */
  removed: ReleaseHints;
  /** Callees are summarized in the usual `#if` configuration, which is not the one of this run. */
  isUnusual: boolean;
  watch: Watcher | undefined;
  /** Shared by a function's configurations and lambdas. */
  meter?: Meter;
  observer?: Observer;
  suppose?: Run["suppose"];
}

export interface Interpretation extends Ends {
  run: Run;
  journal: Journal;
}

/** Summaries pass between the revisions of a store, so these all need the same values. */
const valuesOf = memoize((_: Store) => new ValueTable());

export class Analyzer {
  /** A summary that the limit on depth did not affect serves every caller with room for it, so order never matters. */
  private static readonly summarize = query(
    "summary",
    (program: Program, definition: Definition, demand: Demand, depth: number, configuration?: Configuration): Known =>
      new Analyzer(program).compute(definition, demand, depth, configuration),
    {
      key: (_, { levels, places }, _depth, configuration) => `${levels} ${places.join()} ${configuration?.key}`,
      serves: (known, _definition, _demand, depth) => known.height <= depth || known.depth === depth,
    },
  );

  readonly values: ValueTable;
  readonly footprints: Footprints;

  constructor(readonly program: Program) {
    this.values = valuesOf(program.reader.store);
    this.footprints = new Footprints(program);
  }

  /** The IR of a callee, in the usual configuration unless another is given. */
  lowerCallee(definition: Definition, configuration?: Configuration): FunctionIR | Refusal {
    if (tokenCountOf(definition) > MAX_SUMMARIZED_TOKENS) return "too-long";
    try {
      return irOf(this.program, definition, configuration).ir ?? "damaged";
    } catch (error) {
      if (error instanceof LimitExceeded) return "too-long";
      throw error;
    }
  }

  /** Follows a function for its own faults. */
  review(ir: FunctionIR, review: Review): Interpretation {
    const reader = new BodyReader(this, ir.definition, MAX_CALL_DEPTH, Infinity, review.isUnusual);
    return this.interpret(ir, undefined, reader, review);
  }

  /** Follows a function for an observer alone, and reads no callee. */
  observe(ir: FunctionIR, observer: Observer): Ends {
    return this.interpret(ir, NO_DEMAND, { summaryOf: () => "no-stake" }, undefined, observer);
  }

  /** The cases of some bodies, any of which a call may run. It leaves out the witnesses, which only a path can use. */
  summaryOf(bodies: Definition[], demand: Demand): Summary | undefined {
    const summary = new BodyReader(this, undefined, MAX_CALL_DEPTH + 1, Infinity, false).summaryOf(
      { bodies, hasVariants: false },
      demand,
    );
    return typeof summary === "string"
      ? undefined
      : { ...summary, cases: summary.cases.filter(({ isWitness }) => !isWitness) };
  }

  summarize(definition: Definition, demand: Demand, depth: number, configuration?: Configuration): Known {
    return depth < 0
      ? { summary: "too-deep", height: Infinity, depth, cost: 0 }
      : Analyzer.summarize(this.program, definition, demand, depth, configuration);
  }

  private compute(definition: Definition, demand: Demand, depth: number, configuration?: Configuration): Known {
    const ir = this.lowerCallee(definition, configuration);
    return typeof ir === "string" ? { summary: ir, height: 0, depth, cost: 0 } : this.follow(ir, demand, depth);
  }

  private follow(ir: FunctionIR, demand: Demand, depth: number): Known {
    const { definition } = ir;
    const reader = new BodyReader(this, definition, depth, MAX_SUMMARY_COST, false);
    const { cases, throws, wasCutShort, shortfall } = this.interpret(ir, demand, reader, undefined);
    const returns = cases.some(({ isWitness }) => !isWitness);
    const summary: Summary = {
      definition,
      parameterNames: ir.parameters.map(({ name }) => name),
      cases: returns ? condense(withDrops(withSizesReturned(withoutSwitchedOff(cases)), definition.name)) : [],
      alwaysThrows: throws && !returns,
      isExhaustive: !wasCutShort,
    };
    return {
      summary: shortfall !== undefined || (!returns && wasCutShort) ? "too-many-paths" : summary,
      height: reader.height,
      depth,
      cost: reader.cost + tokenCountOf(definition),
    };
  }

  private interpret(
    ir: FunctionIR,
    demand: Demand | undefined,
    bodies: Bodies,
    review: Review | undefined,
    observer = review?.observer,
  ): Interpretation {
    const { program, values, footprints } = this;
    const removed = review?.removed ?? new Map<never, never>();
    const presumptions = review ? presumeOwners(ir, removed) : new Map<never, never>();
    const contracts = new Contracts({ program, values, ir, removed }, bodies, presumptions);
    const run: Run = {
      program,
      ir,
      frame: new Frame(ir, values, demand, review?.meter),
      contracts,
      footprints,
      summarize: (lambda, wanted) => this.follow(lambda, wanted, MAX_CALL_DEPTH - 1).summary,
      watch: review?.watch,
      observer,
      suppose: review?.suppose,
    };
    const journal = new Journal();
    return { ...interpret(run, journal), run, journal };
  }
}

/** Reads callees for one function, and keeps count of what that would have cost without a cache. */
class BodyReader implements Bodies {
  height = 0;
  cost = 0;
  private readonly charged = new Set<Definition>();
  private readonly unions = new Map<Summary, { members: Summary[]; summary: Summary }>();

  constructor(
    private readonly analyzer: Analyzer,
    private readonly caller: Definition | undefined,
    private readonly depth: number,
    private readonly budget: number,
    private readonly isUnusual: boolean,
  ) {}

  summaryOf({ bodies, hasVariants }: Pick<Callee, "bodies" | "hasVariants">, demand: Demand): Summary | Refusal {
    if (this.caller && bodies.includes(this.caller)) return "recursive";
    // It may release other things there. An allocator allocates in any configuration.
    const varies = this.isUnusual && (hasVariants || bodies.some(hasConditionals));
    const needsAll = varies && demand.levels !== 0 && !bodies.some((body) => this.analyzer.footprints.allocates(body));
    const versions = needsAll ? !hasVariants && this.versionsOf(bodies) : bodies.map((body): Version => [body]);
    if (!versions) return "other-configuration";
    const members: Summary[] = [];
    for (const [body, configuration] of versions) {
      const isPaidFor = this.charged.has(body);
      const isOverBudget = !isPaidFor && this.cost > this.budget;
      if (isOverBudget && !this.isHeapWrapper(body)) return "over-budget";
      const reach = isOverBudget ? WRAPPER_DEPTH : demand.places.length > 0 ? MAX_CALL_DEPTH : USUAL_CALL_DEPTH;
      const { summary, height, cost } = this.analyzer.summarize(
        body,
        demand,
        Math.min(reach, this.depth) - 1,
        configuration,
      );
      if (!isPaidFor) this.cost += cost;
      this.charged.add(body);
      this.height = Math.max(this.height, height + 1);
      if (typeof summary === "string") return summary;
      members.push(summary);
    }
    const [first, second] = members;
    return first && second ? this.unite(first, members) : (first ?? "out-of-reach");
  }

  /** Each body in each of its configurations, if those are few. */
  private versionsOf(bodies: Definition[]): Version[] | undefined {
    const versions: Version[] = [];
    for (const body of bodies) {
      const { configurations, isComplete } = this.analyzer.program.frontEnd.configurations(body);
      if (!isComplete) return undefined;
      versions.push(...configurations.map((configuration): Version => [body, configuration]));
    }
    return versions.length <= MAX_VERSIONS ? versions : undefined;
  }

  /** One costly call must not hide the allocation that follows it. */
  private isHeapWrapper(body: Definition): boolean {
    const { footprints } = this.analyzer;
    return (
      tokenCountOf(body) < MAX_WRAPPER_TOKENS &&
      (footprints.allocates(body) || footprints.frees(body).parameters.size > 0)
    );
  }

  /** Which of several bodies runs is not known, so only what all of them use or invalidate counts against a caller. */
  private unite(first: Summary, members: Summary[]): Summary {
    const known = this.unions.get(first);
    if (known?.members.length === members.length && known.members.every((member, at) => member === members[at]))
      return known.summary;
    const inAll = (test: (one: Summary["cases"][number]) => boolean): boolean =>
      members.every(({ cases }) => cases.some(test));
    const cases = members
      .flatMap((member) => member.cases)
      .filter(({ isWitness }) => !isWitness)
      .map((one) => ({
        ...one,
        outgrows: one.outgrows.filter(({ block }) =>
          inAll(({ outgrows }) => outgrows.some((other) => other.block === block)),
        ),
        requires: one.requires.filter(({ value }) =>
          inAll(({ requires }) => requires.some((other) => other.value === value)),
        ),
        invalidates: new Map(
          [...one.invalidates].map(([value, releaser]) => [
            value,
            inAll(({ invalidates }) => invalidates.has(value)) ? releaser : { ...releaser, isDoubtful: true },
          ]),
        ),
      }));
    const summary = {
      ...first,
      cases,
      alwaysThrows: false,
      isExhaustive: members.every(({ isExhaustive }) => isExhaustive),
    };
    this.unions.set(first, { members, summary });
    return summary;
  }
}
