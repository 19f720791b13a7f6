/** Analyses one definition, with its lambdas, in every configuration that its lines need. */
import { LimitExceeded, MAX_CONFIGURATIONS } from "../core/limits.js";
import { lineOf, textOf } from "../core/source.js";
import type { Definition } from "../index/definition.js";
import { callsOf, type FunctionIR } from "../ir/ir.js";
import type { Callee } from "../sema/callees.js";
import type { FunctionSyntax } from "../syntax/ast.js";
import { spell } from "../syntax/walk.js";
import { MAX_CALL_DEPTH, type Analyzer } from "./analyzer.js";
import { isIdleCheck } from "./idle-checks.js";
import type { Incident, Lost } from "./incidents.js";
import { interpret } from "./interpreter.js";
import {
  presumeOwners,
  provenanceOf,
  releaseHints,
  variableIn,
  type ReleaseHint,
  type ReleaseHints,
} from "./release-hints.js";
import { Run, type Watcher } from "./run.js";
import type { Exit } from "./summary.js";

/** The interpretation of the function itself or of one of its lambdas, in one configuration. */
export interface Pass {
  syntax: FunctionSyntax;
  run: Run;
  exits: Exit[];
  incidents: Incident[];
}

export interface Analysis {
  definition: Definition;
  passes: Pass[];
  precedent: Precedent;
  /** Why it was not analysed in full. */
  shortfall: string | undefined;
}

/** What the base's version of a function shows about ownership. */
export interface Precedent {
  /** The releases that the change removed. */
  hints: ReleaseHints;
  /** The callees of the base. Whatever it gave them, it went on to release. */
  borrowers: ReadonlySet<string>;
  /** The doubtful losses that the base had already. */
  doubts: ReadonlySet<string>;
}

/** A return that ends this near the closing brace is the function's last. */
const LAST_STATEMENT_BYTES = 16;
const NO_PRECEDENT: Precedent = { hints: new Map(), borrowers: new Set(), doubts: new Set() };

export function analyze(
  analyzer: Analyzer,
  definition: Definition,
  precedent = NO_PRECEDENT,
  watch?: Watcher,
): Analysis {
  const { frontEnd } = analyzer.program;
  const analysis: Analysis = { definition, passes: [], precedent, shortfall: undefined };
  const pass = (syntax: FunctionSyntax, ir: FunctionIR, isUnusual: boolean): void => {
    const presumptions = presumeOwners(ir, precedent.hints);
    const run = new Run(analyzer, ir, {
      isRoot: true,
      interest: 0,
      depth: MAX_CALL_DEPTH,
      presumptions,
      removed: precedent.hints,
      isUnusual,
      watch,
    });
    const { exits } = interpret(run);
    analysis.passes.push({
      syntax,
      run,
      exits,
      incidents: [...run.incidents, ...settledDoubts(run, precedent), ...releasedSlots(run)].filter(
        (incident) => incident.kind !== "lost" || !isIdleCheck(analyzer, ir, incident.jump ?? incident.at),
      ),
    });
    analysis.shortfall ??= run.incomplete;
    for (const lambda of ir.lambdas) pass(syntax, lambda(), isUnusual);
  };
  try {
    const { configurations, isComplete } = frontEnd.configurations(definition);
    if (!isComplete) analysis.shortfall = `its lines need more than ${MAX_CONFIGURATIONS} #if configurations`;
    for (const configuration of configurations) {
      const syntax = frontEnd.syntax(definition, configuration);
      if (syntax && !syntax.damage) pass(syntax, analyzer.lower(definition, syntax), !configuration.isUsual);
      else analysis.shortfall ??= `could not parse the code at line ${lineOf(syntax?.damage ?? definition.span)}`;
    }
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    analysis.shortfall = error.message;
  }
  return analysis;
}

function holderOf({ acquisition: { holder, argument } }: Lost): string {
  const place = argument ?? holder;
  return place ? spell(place).replace(/^&/, "") : "";
}

function doubtKey(lost: Lost): string {
  return `${holderOf(lost)} ${lost.how} ${textOf(lost.jump ?? lost.at)}`;
}

/** `isRemoved` picks the releases that the head no longer has, and `isUnchanged` the callees that still mean the same. */
export function precedentOf(
  { passes }: Analysis,
  isRemoved: (name: string, hint: ReleaseHint) => boolean,
  isUnchanged: (callee: Callee) => boolean,
): Precedent {
  const fillersOf = (name: string): Set<string> =>
    new Set(
      passes.flatMap(({ run }) =>
        [...run.options.presumptions].flatMap(([call, { variable }]) =>
          variable.name === name ? [provenanceOf(run.ir, call)] : [],
        ),
      ),
    );
  const calls = passes.flatMap(({ run }) => callsOf(run.ir));
  const callees = calls.map(({ callee }) => callee);
  const borrowersOf = (name: string, { span }: ReleaseHint): Set<string> =>
    new Set(
      calls
        .filter(
          ({ source, receiver, args, callee }) =>
            source.span.start < span.start &&
            [receiver, ...args].some((given) => variableIn(given?.value)?.name === name) &&
            isUnchanged(callee),
        )
        .map(({ callee }) => callee.name),
    );
  return {
    hints: new Map(
      passes
        .flatMap(({ run }) => releaseHints(run.ir))
        .filter(([name, hint]) => isRemoved(name, hint))
        .map(([name, hint]) => [
          name,
          {
            ...hint,
            fillers: hint.isStruct ? new Set(callees.map((callee) => callee.name)) : fillersOf(name),
            borrowers: borrowersOf(name, hint),
          },
        ]),
    ),
    borrowers: new Set(callees.filter(isUnchanged).map(({ name }) => name)),
    doubts: new Set(passes.flatMap(({ run }) => run.doubtful.map(({ lost }) => doubtKey(lost)))),
  };
}

/** A doubtful loss counts where the base or another path settles the doubt, or where no path disposes of the object. */
function settledDoubts(run: Run, precedent: Precedent): Incident[] {
  const isSettled = ({ lost, lentTo, isEarlyExit }: Run["doubtful"][number]): boolean => {
    const { acquisition } = lost;
    const wasReleased = precedent.hints.has(holderOf(lost)) && !precedent.doubts.has(doubtKey(lost));
    if (wasReleased && lentTo.every(({ callee }) => precedent.borrowers.has(callee.name))) return true;
    if (lentTo.length > 0) return isEarlyExit && lentTo.every((call) => run.provenBorrowers.has(call));
    // What the callee puts there is released after its other calls, and this one's status said that it succeeded.
    const isFilledLikewise =
      acquisition.argument !== undefined &&
      run.releases.some(({ acquisition: other }) => other?.by === acquisition.by && other.presumedReleaser);
    if (lost.how === "overwrite" && isFilledLikewise && run.checked.has(acquisition)) return true;
    const isDisposed =
      run.escapes.has(acquisition) ||
      [...run.releases, ...run.disposals].some(
        ({ release }) => spell(release.pointer).replace(/^&/, "") === holderOf(lost),
      );
    // A release that no path with the object reaches shows that the callee's status was read the wrong way round.
    const isMisread =
      run.checked.has(acquisition) &&
      [...run.options.presumptions].some(
        ([{ source }, { hint }]) => source === acquisition.source && hint?.isRemoved === false,
      );
    return (
      !isDisposed &&
      !isMisread &&
      !run.decidedByResult.has(acquisition) &&
      (lost.how === "scope" ||
        (lost.how === "return" && (!isEarlyExit || lost.at.end > run.ir.definition.span.end - LAST_STATEMENT_BYTES)))
    );
  };
  return run.doubtful.filter(isSettled).map(({ lost, lentTo }) => {
    if (lentTo.length === 0) return lost;
    const wasBorrowed =
      lentTo.every(({ callee }) => precedent.borrowers.has(callee.name)) && precedent.hints.has(holderOf(lost));
    return { ...lost, borrowing: wasBorrowed ? "base" : "other-path" };
  });
}

/** A parameter that the function stores its result through is the caller's slot, and no heap block. */
function releasedSlots(run: Run): Incident[] {
  return run.releases.flatMap(({ release, value }) => {
    const origin = run.slots.get(value);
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
