/**
 * What the callers do after a function has left a field dangling. Each is interpreted on the supposition that the call
 * took that way out, since most callers of a failed `init` free the struct and never look at the field again.
 */
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, type CallInstruction, type FunctionIR } from "../../frontend/ir/ir.js";
import { callersOf } from "../../frontend/sema/mentions.js";
import type { Analyzer } from "../analyzer.js";
import type { Evidence, Invalidation } from "../domain/events.js";
import { Journal } from "../domain/journal.js";
import { invalidated } from "../domain/object-state.js";
import { between, intersect, NULL, POSITIVE } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { bindInputs } from "../exec/arguments.js";
import { evaluate } from "../exec/evaluate.js";
import type { Run } from "../exec/run.js";
import { applySummary } from "../summary/apply.js";
import { caseOf } from "../summary/build.js";
import { summaryOfCases, type Case } from "../summary/summary.js";
import { translate } from "../summary/translate.js";
import { danglingIn, type Exit } from "./exits.js";

const MAX_CALLER_FILES = 8;
const MAX_CALLERS = 3;
const MAX_DEPTH = 3;
/** Callers that are interpreted for one reviewed function. */
const MAX_RUNS = 8;
const NEGATIVE = between(-Infinity, -1);

export type Aftermath =
  /** `steps` lead from the call to the second release or the use. */
  | { kind: "misused"; reader: string; steps: Evidence[]; releases: boolean }
  /** It is still there when a function returns that nothing calls by name. `chain` starts with that one. */
  | { kind: "exported"; chain: Definition[] }
  /** It is still there where the search ends. */
  | { kind: "passed-on" }
  /** Each caller overwrites the field, ends its holder, or gives that to code that may. */
  | { kind: "settled" };

export interface Departure {
  exit: Exit;
  address: Value;
}

export class Callers {
  private runs = 0;

  constructor(private readonly analyzer: Analyzer) {}

  follow(departure: Departure, depth = 0): Aftermath {
    const { definition, isLambda } = departure.exit.state.frame.ir;
    if (depth === MAX_DEPTH || this.runs >= MAX_RUNS || departure.exit.isThrow || isLambda)
      return { kind: "passed-on" };
    const callers = this.callersOf(definition);
    if (!callers) return { kind: "settled" };
    if (callers.length === 0) return { kind: "exported", chain: [definition] };
    const results = callers.map((caller) => this.suppose(caller, departure));
    const misuse = results.find(({ misuse }) => misuse)?.misuse;
    if (misuse) return misuse;
    let outcome: Aftermath = { kind: "settled" };
    for (const { onward, call } of results) {
      const next = onward && this.follow(onward, depth + 1);
      if (next?.kind === "misused") return { ...next, steps: [...(call ? [call] : []), ...next.steps] };
      if (next && next.kind !== "settled" && outcome.kind !== "exported") outcome = next;
    }
    return outcome.kind === "exported" ? { ...outcome, chain: [...outcome.chain, definition] } : outcome;
  }

  /** Undefined if the only ones cannot be read. */
  private callersOf(callee: Definition): FunctionIR[] | undefined {
    const isNear = ({ file }: Definition): number => Number(file === callee.file);
    const named = callersOf(this.analyzer.program, callee.name, MAX_CALLER_FILES).sort((a, b) => isNear(b) - isNear(a));
    const found: FunctionIR[] = [];
    let isUnread = named.length > 2 * MAX_CALLERS;
    for (const caller of named.slice(0, 2 * MAX_CALLERS)) {
      const ir = this.analyzer.lowerCallee(caller);
      if (typeof ir === "string") isUnread = true;
      else if (callsOf(ir).some((call) => call.callee.bodies.includes(callee))) found.push(ir);
      else isUnread ||= callsOf(ir).some((call) => call.callee.name === callee.name && call.callee.bodies.length === 0);
      if (found.length === MAX_CALLERS) break;
    }
    return found.length === 0 && isUnread ? undefined : found;
  }

  private suppose(ir: FunctionIR, departure: Departure): { misuse?: Aftermath; onward?: Departure; call?: Evidence } {
    this.runs++;
    const supposition = new Supposition(departure);
    const suppose = (run: Run, state: State, call: CallInstruction): State[] =>
      supposition.pathsAfter(run, state, call);
    const { journal, exits } = this.analyzer.review(ir, {
      removed: new Map(),
      isUnusual: false,
      watch: undefined,
      suppose,
    });
    const callStep = ({ span, by }: Invalidation): Evidence => ({
      span,
      note: `\`${ir.definition.name}\` calls \`${by}\``,
    });
    for (const incident of journal.incidents) {
      if (!("invalidation" in incident) || !supposition.made.has(incident.invalidation)) continue;
      const step = callStep(incident.invalidation);
      const misuse = (span: Span, releases: boolean, inner: Evidence | undefined): { misuse: Aftermath } => {
        const last = { span, note: releases ? "It is released again" : "It is used" };
        return {
          misuse: {
            kind: "misused",
            reader: ir.definition.name,
            releases,
            steps: [step, last, ...(inner ? [inner] : [])],
          },
        };
      };
      if (incident.kind === "stale-use") return misuse(incident.use.span, false, incident.inCallee);
      if (incident.kind === "second-release" && !incident.release.releaser.isUndecided)
        return misuse(incident.release.source.span, true, incident.release.releaser.evidence[0]);
    }
    for (const exit of exits) {
      const left = danglingIn(exit.state).find(({ invalidation }) => supposition.made.has(invalidation));
      if (left) return { onward: { exit, address: left.address }, call: callStep(left.invalidation) };
    }
    return {};
  }
}

class Supposition {
  readonly made = new Set<Invalidation>();
  private readonly taken: Case;

  constructor(private readonly departure: Departure) {
    const { exit, address } = departure;
    const state = exit.state.clone();
    state.journal = new Journal();
    const whole = caseOf(state, exit.at);
    const invalidates = new Map([...whole.invalidates].filter(([value]) => value !== address.content));
    const isFailure = state.cells.has(address) && whole.result.kind !== "owner";
    const { type } = state.frame.ir.result;
    // A function that gives up what it has just stored is failing, though its result may not show that here.
    const failure = type.pointers > 0 || /^_?g?bool/i.test(type.name) ? NULL : NEGATIVE;
    const range = isFailure ? intersect(whole.result.range, failure) : undefined;
    this.taken = { ...whole, invalidates, requires: [], result: range ? { kind: "unknown", range } : whole.result };
  }

  pathsAfter(run: Run, before: State, call: CallInstruction): State[] {
    const { exit, address } = this.departure;
    const { definition } = exit.state.frame.ir;
    if (!call.callee.bodies.includes(definition) || before.witnessOf) return [];
    if (before.objects.some(({ invalidation }) => invalidation !== undefined && this.made.has(invalidation))) return [];
    const state = before.clone();
    const inputs = bindInputs(run.program, state, call);
    const target = translate(state, inputs, address);
    const isEmpty = !exit.state.cells.has(address) && state.truth(state.peek(target)) === false;
    if (isEmpty || target.root.kind === "constant") return [];
    const { source, callee } = call;
    const result = call.result && evaluate(state, call.result);
    const invocation = { name: callee.name, source, inputs, result, split: "none", instruction: call } as const;
    const paths = applySummary(state, { ...summaryOfCases([this.taken]), definition }, invocation);
    const invalidation: Invalidation = {
      cause: "release",
      span: source.span,
      by: callee.name,
      basis: "body",
      evidence: [],
    };
    this.made.add(invalidation);
    for (const path of paths) {
      const value = path.allocate(this);
      path.cells.set(target, value);
      path.facts.set(value, POSITIVE);
      path.objects.set(value, invalidated(invalidation));
    }
    return paths.filter(({ isDead }) => !isDead);
  }
}
