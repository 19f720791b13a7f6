/** Interprets the functions of one revision, for their faults or for their summaries. */
import { cached } from "../core/collections.js";
import { LimitExceeded } from "../core/limits.js";
import type { Definition } from "../index/definition.js";
import type { FunctionIR } from "../ir/ir.js";
import { lowerFunction } from "../ir/lower-function.js";
import type { Callee } from "../sema/callees.js";
import { suggestsRelease } from "../sema/naming.js";
import type { Program } from "../sema/program.js";
import type { FunctionSyntax } from "../syntax/ast.js";
import { interpret } from "./interpreter.js";
import { mergeExits } from "./outcomes.js";
import { sameRange } from "./range.js";
import { Run } from "./run.js";
import { sameEffects, sameResult, type Exit, type Summary } from "./summary.js";
import { ValueTable } from "./values.js";

/** Calls between a reviewed function and the deepest body that is read for it. Wrappers stack this high. */
export const MAX_CALL_DEPTH = 6;
const MAX_SUMMARIZED_BYTES = 10_000;
/** Once a summary has cost this many bytes of callees, the rest of its calls go unfollowed. */
const MAX_SUMMARY_COST = 20_000;
const MAX_EXITS = 40;

interface Known {
  summary: Summary | undefined;
  height: number;
  /** Bytes of source that it takes to compute, as if nothing were cached. */
  cost: number;
}

export class Analyzer {
  readonly values = new ValueTable();
  private readonly lowered = new WeakMap<FunctionSyntax, FunctionIR>();
  private readonly summaries = new Map<Definition, Map<number | string, Known>>();
  private readonly unions = new Map<Summary, Map<string, Summary>>();

  constructor(
    readonly program: Program,
    readonly onBusy?: () => void,
  ) {}

  lower(definition: Definition, syntax: FunctionSyntax): FunctionIR {
    return cached(this.lowered, syntax, () => lowerFunction(this.program, definition, syntax));
  }

  /** What all the callee's bodies agree on. Undefined if any of them is out of reach. */
  summaryOf(caller: Run, { bodies, name, hasVariants }: Callee, interest: number): Summary | undefined {
    if (bodies.length === 0 || bodies.includes(caller.ir.definition)) return undefined;
    // A releaser may release other things there. An allocator allocates in any configuration.
    if (
      caller.options.isUnusual &&
      suggestsRelease(name) &&
      (hasVariants || bodies.some(({ text }) => text.includes("#if")))
    )
      return undefined;
    const summaries: Summary[] = [];
    for (const body of bodies) {
      const isPaidFor = caller.charged.has(body);
      if (!caller.options.isRoot && !isPaidFor && caller.cost > MAX_SUMMARY_COST) return undefined;
      const { summary, height, cost } = this.summarize(body, interest, caller.options.depth - 1);
      if (!isPaidFor) caller.cost += cost;
      caller.charged.add(body);
      caller.height = Math.max(caller.height, height + 1);
      if (!summary) return undefined;
      summaries.push(summary);
    }
    const first = summaries[0] as Summary;
    if (summaries.length === 1) return first;
    const key = `${name} ${bodies.map(({ file, row }) => file.path + row).join()}`;
    return cached(
      cached(this.unions, first, () => new Map<string, Summary>()),
      key,
      () => unite(first, summaries),
    );
  }

  /** A summary that the depth budget did not affect serves every caller with room for it, so order never matters. */
  summarize(definition: Definition, interest: number, depth = MAX_CALL_DEPTH): Known {
    if (depth < 0) return { summary: undefined, height: Infinity, cost: 0 };
    const known = cached(this.summaries, definition, () => new Map<number | string, Known>());
    const whole = known.get(interest);
    if (whole && whole.height <= depth) return whole;
    return cached(known, `${interest} ${depth}`, () => {
      const computed = this.compute(definition, interest, depth);
      if (computed.height <= depth) known.set(interest, computed);
      return computed;
    });
  }

  private compute(definition: Definition, interest: number, depth: number): Known {
    const ir = this.lowerIfReadable(definition);
    if (!ir) return { summary: undefined, height: 0, cost: 0 };
    const run = new Run(this, ir, { isRoot: false, interest, depth, presumptions: new Map(), removed: new Map() });
    const { exits, throws, wasCutShort } = interpret(run);
    const isUnknown = run.incomplete !== undefined || (exits.length === 0 && wasCutShort);
    const summary: Summary = {
      definition,
      parameterNames: ir.parameters.map(({ name }) => name),
      exits: condense(exits),
      alwaysThrows: throws && exits.length === 0,
      isExhaustive: !wasCutShort,
      escaped: run.escapedInputs,
      stored: run.storedInputs,
      clobbered: run.clobberedInputs,
      used: run.usedInputs,
      writtenFields: run.writtenFields,
      registersResult: run.registersResult,
    };
    return {
      summary: isUnknown ? undefined : summary,
      height: run.height,
      cost: run.cost + definition.span.end - definition.span.start,
    };
  }

  /** Undefined for a body that is too long to follow, or damaged. */
  lowerIfReadable(definition: Definition): FunctionIR | undefined {
    if (definition.span.end - definition.span.start > MAX_SUMMARIZED_BYTES) return undefined;
    try {
      const syntax = this.program.frontEnd.syntax(definition);
      return syntax && !syntax.damage ? this.lower(definition, syntax) : undefined;
    } catch (error) {
      if (error instanceof LimitExceeded) return undefined;
      throw error;
    }
  }
}

/** Joins the exits that no caller could tell apart. */
function condense(exits: Exit[]): Exit[] {
  const distinct: Exit[] = [];
  for (const exit of exits) {
    const twin = distinct.findIndex(
      (other) =>
        sameRange(other.result.range, exit.result.range) &&
        ((sameResult(other.result, exit.result) && sameEffects(other, exit) && sameNulls(other, exit)) ||
          distinct.length >= MAX_EXITS),
    );
    if (twin < 0) distinct.push(exit);
    else distinct[twin] = mergeExits([distinct[twin] as Exit, exit]);
  }
  return distinct;
}

/** An exit on which a pointer is null excuses it from being released there. */
function sameNulls(a: Exit, b: Exit): boolean {
  const nulls = ({ facts }: Exit): string =>
    [...facts]
      .flatMap(([value, { min, max }]) =>
        min === 0 && max === 0 && value.depth <= 1 && value.isInput ? [value.id] : [],
      )
      .sort()
      .join();
  return nulls(a) === nulls(b);
}

function unite(first: Summary, summaries: Summary[]): Summary {
  const all = <T>(pick: (summary: Summary) => ReadonlySet<T>): Set<T> =>
    new Set(summaries.flatMap((summary) => [...pick(summary)]));
  return {
    ...first,
    exits: summaries.flatMap(({ exits }) => exits),
    alwaysThrows: false,
    isExhaustive: summaries.every(({ isExhaustive }) => isExhaustive),
    escaped: all(({ escaped }) => escaped),
    stored: all(({ stored }) => stored),
    clobbered: all(({ clobbered }) => clobbered),
    used: new Set([...first.used].filter((value) => summaries.every(({ used }) => used.has(value)))),
    writtenFields: all(({ writtenFields }) => writtenFields),
    registersResult: summaries.some(({ registersResult }) => registersResult),
  };
}
