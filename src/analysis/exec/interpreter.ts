/** Runs a function's blocks in source order, carrying every path that is worth telling apart. */
import type { Span } from "../../base/core/source.js";
import {
  spanOf,
  variablesBetween,
  type Block,
  type Instruction,
  type LoopInfo,
  type Subject,
  type Terminator,
  type Unwinding,
} from "../../frontend/ir/ir.js";
import { isObject } from "../../frontend/sema/type.js";
import { isAssertion } from "../../frontend/syntax/known-macros.js";
import { waive } from "../domain/heap.js";
import { join } from "../domain/join.js";
import type { Journal } from "../domain/journal.js";
import { collectLost, confirmLosses, outcomeOf } from "../domain/losses.js";
import { MAX_OWNERSHIP_PATHS, mergeStates } from "../domain/merge.js";
import { amended } from "../domain/object-state.js";
import { Pruner } from "../domain/prune.js";
import { State } from "../domain/state.js";
import { doubtStatus } from "../domain/status.js";
import { use } from "../domain/validity.js";
import type { Value } from "../domain/value.js";
import { exitsOf, type Exit } from "../records/exits.js";
import { caseOf } from "../summary/build.js";
import { noteGrowth } from "../summary/growth.js";
import type { Case } from "../summary/summary.js";
import { noteFilledFields, runCall } from "./calls.js";
import { loweredFields, returnsCount, testsCount } from "./counts.js";
import { evaluate } from "./evaluate.js";
import { excusePositiveFailure, finishLoop, noteRepeatedTest, skipLoop } from "./idioms.js";
import { endVariables } from "./lifetimes.js";
import { noteCountStep, noteHeldReferences } from "./references.js";
import { forgetMoves } from "./moves.js";
import type { Run } from "./run.js";
import { doubtUntested } from "./side-tests.js";
import { step } from "./step.js";
import { excuseOccasionalEnds, forgetCounters, goRound } from "./turns.js";

/** A second turn shows what one turn leaves for the next. Deep inside other loops, one must do. */
const TURNS = 2;
const MAX_DEPTH_FOR_TWO_TURNS = 3;
const MAX_BACKWARD_GOTOS = 1;
/** Instructions run over all paths, for each instruction of the function. A summary gets only the minimum. */
const STEPS_PER_INSTRUCTION = 250;
const MIN_STEPS = 8000;
const MAX_STEPS = 400_000;
/** Merging costs by the size of the states, and counts against the same budget. */
const CELLS_PER_STEP = 20;
/** Paths that wait with more cells than this could not be merged within any budget, and would only fill the memory. */
const MAX_WAITING_CELLS = MAX_STEPS * CELLS_PER_STEP;
/** States inside one block before they are merged. */
const MAX_UNMERGED = 32;
const SEVERAL = -1;

export interface Ends {
  cases: Case[];
  /** Of a reviewed function, the paths that leave something behind in a field or global. */
  exits: Exit[];
  throws: boolean;
  /** Some path was cut off by the limit on a loop's turns. */
  wasCutShort: boolean;
  /** Why not every path was followed, if that is so. */
  shortfall: string | undefined;
}

export function interpret(run: Run, journal: Journal): Ends {
  return new Interpreter(run).all(journal);
}

function laterRetest(last: number, { lastBlock, tests }: Subject): number {
  return tests > 1 ? Math.max(last, lastBlock) : last;
}

function isDead(state: State): boolean {
  return state.isDead;
}

function sizeOf({ cells, facts }: State): number {
  return cells.size + facts.size;
}

function noteJump({ objects }: State, via: Span): void {
  const changes = { jumps: [via] };
  objects.forEach((object, value) => {
    if (object.obligation === "owed") objects.set(value, amended(object, changes));
  });
}

class Interpreter {
  private readonly pending: (State[] | undefined)[];
  private readonly turns = new Map<LoopInfo | Terminator, number>();
  private readonly retested = new Map<Value, number>();
  private readonly ends: Ends = { cases: [], exits: [], throws: false, wasCutShort: false, shortfall: undefined };
  /** The block that sent each block its pending states. */
  private readonly senders: (number | undefined)[];
  private readonly pruner = new Pruner();
  private current = 0;
  private next = 0;
  private readonly lowered: ReadonlySet<string>;
  private readonly budget: number;
  private steps: number;
  private waitingCells = 0;

  constructor(private readonly run: Run) {
    this.pending = run.ir.blocks.map(() => undefined);
    this.senders = run.ir.blocks.map(() => undefined);
    const size = run.ir.blocks.reduce((sum, block) => sum + block.instructions.length + 1, 0);
    this.lowered = run.frame.isRoot ? new Set() : loweredFields(run.ir);
    this.steps = this.budget = run.frame.isRoot
      ? Math.min(MAX_STEPS, MIN_STEPS + STEPS_PER_INSTRUCTION * size)
      : MIN_STEPS;
  }

  all(journal: Journal): Ends {
    const { run, pending } = this;
    const { blocks, parameters } = run.ir;
    const entry = new State(run.frame, journal);
    if (returnsCount(run.ir, this.lowered)) entry.note({ hasCounted: true });
    parameters.forEach((variable, position) => {
      if (!isObject(variable.type) || variable.type.reference)
        entry.cells.set(run.frame.addressOf(variable), run.frame.values.parameter(position));
    });
    run.observer?.start(entry);
    pending[0] = [entry];
    while (this.next < blocks.length) {
      const index = this.next++;
      const states = pending[index];
      pending[index] = undefined;
      this.current = run.frame.block = index;
      if (states) run.program.onBusy?.();
      states?.forEach((state) => (this.waitingCells -= sizeOf(state)));
      states?.forEach((state) => this.pruner.visit(state, index));
      // Paths that have not met any others since the last merge are as few as they can be.
      const isJoin = states && (this.senders[index] === SEVERAL || states.length > MAX_UNMERGED / 2);
      this.senders[index] = undefined;
      if (states) this.runBlock(blocks[index] as Block, isJoin ? this.merge(states, index) : states);
      if (this.waitingCells > MAX_WAITING_CELLS) this.steps = -1;
      if (this.steps < 0) this.ends.shortfall = "too many paths";
      else if (run.frame.meter.isSpent) this.ends.shortfall = run.frame.meter.shortfall;
      if (this.steps < 0 || run.frame.meter.isSpent || (this.ends.shortfall && !run.frame.isRoot)) break;
    }
    return this.ends;
  }

  private merge(states: State[], block: number): State[] {
    if (states.length > 1) for (const state of states) this.steps -= sizeOf(state) / CELLS_PER_STEP;
    // Witness paths are a luxury, and must not cost a function its analysis.
    const affordable = this.steps > this.budget / 2 ? states : states.filter(({ witnessOf }) => !witnessOf);
    const merged = mergeStates(affordable, block, this.retested);
    const ordinary = merged.filter(({ witnessOf }) => !witnessOf);
    if (ordinary.length <= MAX_OWNERSHIP_PATHS) return merged;
    this.ends.shortfall = `more than ${MAX_OWNERSHIP_PATHS} paths differ in what they own`;
    return [ordinary.reduce(join)];
  }

  private runBlock(block: Block, entering: State[]): void {
    let states = block.turnOf ? this.startTurn(block.turnOf, entering) : entering;
    const { instructions } = block;
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at] as Instruction;
      if (this.run.frame.meter.isSpent) return;
      this.run.frame.meter.addSteps(states.length);
      states = this.runInstruction(instruction, states);
      if (states.length > MAX_UNMERGED && instruction.kind === "end") states = this.merge(states, block.index);
    }
    this.steps -= states.length;
    const { terminator } = block;
    if (
      terminator.kind === "jump" &&
      terminator.via &&
      terminator.target.index <= block.index &&
      !this.mayRepeat(terminator, MAX_BACKWARD_GOTOS)
    )
      return states.forEach(confirmLosses);
    for (let at = 0; at < states.length; at++) this.leave(states[at] as State, block);
  }

  private runInstruction(instruction: Instruction, before: State[]): State[] {
    const { run } = this;
    let states = before;
    this.steps -= states.length;
    run.frame.at = spanOf(instruction) ?? run.frame.at;
    if (run.watch) for (const state of states) if (!state.witnessOf) run.watch(state, instruction);
    if (run.observer && instruction.kind !== "call") for (const state of states) run.observer.step(state, instruction);
    if (instruction.kind === "enter-loop") this.turns.set(instruction.loop, 0);
    else if (instruction.kind === "call") states = states.flatMap((state) => this.call(state, instruction));
    else for (let at = 0; at < states.length; at++) step(run, states[at] as State, instruction);
    if (instruction.kind === "assign") for (const state of states) noteCountStep(state, instruction);
    if (instruction.kind === "assign" || instruction.kind === "call") states.forEach(noteGrowth);
    return states.some(isDead) ? states.filter((state) => !state.isDead) : states;
  }

  private mayRepeat(loop: LoopInfo | Terminator, limit: number): boolean {
    const done = this.turns.get(loop) ?? 0;
    this.turns.set(loop, done + 1);
    this.ends.wasCutShort ||= done >= limit;
    return done < limit;
  }

  private startTurn(loop: LoopInfo, states: State[]): State[] {
    const { run } = this;
    for (const state of states) confirmLosses(state);
    const limit = loop.depth < MAX_DEPTH_FOR_TWO_TURNS ? TURNS : 1;
    if (!this.mayRepeat(loop, limit)) {
      run.observer?.turn(states, loop, true);
      return [];
    }
    if (this.turns.get(loop) !== limit) return states;
    excuseOccasionalEnds(states);
    forgetCounters(run.frame, states, loop);
    run.observer?.turn(states, loop, false);
    return states;
  }

  private call(state: State, call: Extract<Instruction, { kind: "call" }>): State[] {
    const { run } = this;
    const mayThrow = call.unwinding.handler && call.form !== "standard" && !call.callee.model;
    const resume = run.observer?.call(state, call);
    const before = mayThrow ? state.clone() : undefined;
    const supposed = run.suppose?.(run, state, call);
    const after = runCall(run, state, call);
    if (after === "throws") {
      if (!isAssertion(call.source.span.macro ?? call.callee.name, "throw"))
        this.unwind(state, call.unwinding, call.source.span);
      return [];
    }
    resume?.(after);
    if (before) this.throwUnseen(before, call);
    if (state.frame.isRoot) after.forEach((next) => noteFilledFields(next, call));
    return supposed ? [...supposed, ...after] : after;
  }

  /** No throw is in sight, so the handlers are analysed, but what the way there loses is not held against the code. */
  private throwUnseen(state: State, call: Extract<Instruction, { kind: "call" }>): void {
    const { scope, handler } = call.unwinding;
    const invalidation = new Set(variablesBetween(scope, handler?.scope));
    const given = call.args.map(({ value }) => evaluate(state, value));
    forgetMoves(state, handler);
    const heldOutside = new Set<Value>();
    state.cells.forEach((value, { variable }) => variable && !invalidation.has(variable) && heldOutside.add(value));
    state.objects.forEach(({ obligation }, value) => {
      if (obligation === "owed" && (!heldOutside.has(value) || given.includes(value))) waive(state, value, "exception");
    });
    this.unwind(state, call.unwinding, call.source.span);
  }

  private unwind(state: State, { scope, handler }: Unwinding, span: Span): void {
    const { run } = this;
    const { definition, isLambda } = run.ir;
    endVariables(run, state, variablesBetween(scope, handler?.scope), "throw", span);
    for (const block of handler?.blocks ?? []) this.send(state.clone(), block);
    if (handler) return;
    this.ends.throws = true;
    if (definition.name !== definition.owner || isLambda) {
      this.ends.exits.push(...exitsOf(state, span, true));
      return confirmLosses(state);
    }
    // No destructor runs for an object whose constructor throws.
    const self = state.frame.values.parameter(0);
    for (const address of state.cells.keys()) if (address.base === self) state.cells.delete(address);
    collectLost(state, "throw", span);
    confirmLosses(state);
  }

  private send(state: State, block: Block): void {
    if (block.index < 0 || state.isDead) return;
    (this.pending[block.index] ??= []).push(state);
    this.senders[block.index] = (this.senders[block.index] ?? this.current) === this.current ? this.current : SEVERAL;
    if (block.index <= this.current) {
      this.next = Math.min(this.next, block.index);
      confirmLosses(state);
      goRound(state);
    }
    this.waitingCells += sizeOf(state);
  }

  private leave(state: State, block: Block): void {
    const { run } = this;
    const { terminator, index } = block;
    run.observer?.leave(state, block);
    switch (terminator.kind) {
      case "jump":
        if (terminator.via) noteJump(state, terminator.via);
        return this.send(state, terminator.target);
      case "branch": {
        const condition = evaluate(state, terminator.condition);
        if (!state.frame.isRoot && testsCount(run.ir, terminator.condition, this.lowered))
          state.note({ hasCounted: true });
        const last = terminator.subjects.reduce(laterRetest, -1);
        if (last > index) this.retest(condition, last);
        const truth = state.truth(condition);
        if (truth !== undefined) run.observer?.take(state, block, truth, false);
        if (truth === false && state.frame.isRoot) excusePositiveFailure(state, condition);
        const ended = terminator.whenFalse.endOf;
        if (ended && truth === false) finishLoop(state, ended);
        if (truth !== undefined || state.isDead)
          return this.send(state, truth ? terminator.whenTrue : terminator.whenFalse);
        doubtStatus(state, condition);
        const other = state.clone();
        const loop = terminator.whenTrue.turnOf ?? terminator.whenFalse.turnOf;
        if (loop && this.turns.get(loop) === 0) skipLoop(terminator.whenTrue.turnOf ? other : state, loop);
        if (ended) finishLoop(other, ended);
        if (this.take(state, condition, true, block)) this.send(state, terminator.whenTrue);
        if (this.take(other, condition, false, block)) this.send(other, terminator.whenFalse);
        return;
      }
      case "return": {
        // `return p != NULL` is two ways out, which differ in what they own.
        const test = state.cells.get(state.frame.addressOf(run.ir.result));
        const other =
          test && (test.kind === "not" || test.name === "==") && state.truth(test) === undefined
            ? state.clone()
            : undefined;
        if (test && other?.assume(test, false)) this.finish(other, terminator.span);
        if (!test || !other || state.assume(test, true)) this.finish(state, terminator.span);
        return;
      }
      case "throw":
        return this.unwind(state, terminator.unwinding, terminator.span);
      case "stop":
        return;
    }
  }

  /** False if the path cannot take this side of the test. */
  private take(path: State, condition: Value, holds: boolean, block: Block): boolean {
    if (!path.assume(condition, holds)) return false;
    if (path.frame.isRoot) {
      doubtUntested(path, condition, block);
      noteRepeatedTest(path, block, holds);
      excusePositiveFailure(path, condition);
    }
    this.run.observer?.take(path, block, holds, true);
    return true;
  }

  private retest(value: Value | undefined, last: number): void {
    if (!value || value.kind === "constant") return;
    this.retested.set(value, Math.max(last, this.retested.get(value) ?? 0));
    if (value.kind !== "not" && value.name !== "==" && value.name !== "<") return;
    this.retest(value.base, last);
    this.retest(value.other, last);
  }

  private finish(state: State, span: Span): void {
    const { run } = this;
    const result = state.frame.addressOf(run.ir.result);
    const source = { kind: "unknown", span } as const;
    state.cells.forEach((value, address) => {
      const invalidation = state.objects.get(value.root)?.invalidation;
      if (!invalidation || invalidation.cause === "move") return;
      const outlives = invalidation.cause !== "release" && invalidation.cause !== "container-change";
      const isHandedBack =
        address.kind === "parameter" || (address.isInput && invalidation.borrowedAt?.kind === "lambda");
      if (address.root === result && (outlives || run.ir.result.type.pointers > 0))
        use(state, value, source, { manner: "returned" });
      else if (isHandedBack && outlives && outcomeOf(state) !== "failure")
        use(state, value, { ...source, span: state.journal.slots.get(address) ?? span }, { manner: "stored" });
    });
    confirmLosses(state);
    this.ends.exits.push(...exitsOf(state, span));
    if (state.frame.isRoot) noteHeldReferences(state, span);
    const outcome = outcomeOf(state);
    for (const call of state.trail.borrowers)
      if (outcome === "success" || (outcome === undefined && (call.isIgnored || state.cells.has(result))))
        state.journal.provenBorrowers.add(call);
    if (!state.witnessOf || !state.frame.isRoot) this.ends.cases.push(caseOf(state, span));
  }
}
