/** Runs a function's blocks in source order, carrying every path that is worth telling apart. */
import { flatMap } from "../core/collections.js";
import type { Span } from "../core/source.js";
import {
  variablesBetween,
  type Block,
  type Instruction,
  type LoopInfo,
  type Subject,
  type Terminator,
  type Unwinding,
} from "../ir/ir.js";
import { isObject } from "../sema/type.js";
import { isAssertion } from "../syntax/known-macros.js";
import { noteFilledFields, runCall } from "./calls.js";
import { evaluate, touch } from "./evaluate.js";
import { checkFieldsLeftSet } from "./left-set.js";
import { endVariables } from "./lifetimes.js";
import { mergeStates } from "./merge.js";
import { collectLost, confirmLosses, escape, outcomeOf } from "./ownership.js";
import { amended } from "./resource.js";
import type { Run } from "./run.js";
import { doubtUntested } from "./side-tests.js";
import { State } from "./state.js";
import { step } from "./step.js";
import { exitOf, type Exit } from "./summary.js";
import { excuseOccasionalEnds, forgetCounters, goRound } from "./turns.js";
import { type Value } from "./values.js";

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
  exits: Exit[];
  throws: boolean;
  /** Some path was cut off by the limit on a loop's turns. */
  wasCutShort: boolean;
}

export function interpret(run: Run): Ends {
  return new Interpreter(run).all();
}

function spanOf(instruction: Instruction): Span | undefined {
  switch (instruction.kind) {
    case "assign":
    case "end":
    case "escape":
    case "doubt":
      return instruction.span;
    case "enter-loop":
      return undefined;
    default:
      return instruction.source.span;
  }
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
  objects.forEach((resource, value) => {
    if (resource.status === "owned") objects.set(value, amended(resource, changes));
  });
}

class Interpreter {
  private readonly pending: (State[] | undefined)[];
  private readonly turns = new Map<LoopInfo | Terminator, number>();
  private readonly retested = new Map<Value, number>();
  private readonly ends: Ends = { exits: [], throws: false, wasCutShort: false };
  /** The block that sent each block its pending states. */
  private readonly senders: (number | undefined)[];
  private current = 0;
  private next = 0;
  private steps: number;
  private waitingCells = 0;

  constructor(private readonly run: Run) {
    this.pending = run.ir.blocks.map(() => undefined);
    this.senders = run.ir.blocks.map(() => undefined);
    const size = run.ir.blocks.reduce((sum, block) => sum + block.instructions.length + 1, 0);
    this.steps = run.options.isRoot ? Math.min(MAX_STEPS, MIN_STEPS + STEPS_PER_INSTRUCTION * size) : MIN_STEPS;
  }

  all(): Ends {
    const { run, pending } = this;
    const { blocks, parameters } = run.ir;
    const entry = new State();
    parameters.forEach((variable, position) => {
      if (!isObject(variable.type) || variable.type.reference)
        entry.cells.set(run.addressOf(variable), run.values.parameter(position));
    });
    pending[0] = [entry];
    while (this.next < blocks.length) {
      const index = this.next++;
      const states = pending[index];
      pending[index] = undefined;
      this.current = index;
      if (states) run.analyzer.onBusy?.();
      states?.forEach((state) => (this.waitingCells -= sizeOf(state)));
      // Paths that have not met any others since the last merge are as few as they can be.
      const isJoin = states && (this.senders[index] === SEVERAL || states.length > MAX_UNMERGED / 2);
      this.senders[index] = undefined;
      if (states) this.runBlock(blocks[index] as Block, isJoin ? this.merge(states, index) : states);
      if (this.waitingCells > MAX_WAITING_CELLS) this.steps = -1;
      if (this.steps < 0) run.incomplete = "too many paths";
      if (this.steps < 0 || (run.incomplete && !run.options.isRoot)) break;
    }
    return this.ends;
  }

  private merge(states: State[], block: number): State[] {
    if (states.length > 1) for (const state of states) this.steps -= sizeOf(state) / CELLS_PER_STEP;
    return mergeStates(this.run, states, block, this.retested);
  }

  private runBlock(block: Block, entering: State[]): void {
    const { run } = this;
    let states = block.turnOf ? this.startTurn(block.turnOf, entering) : entering;
    const { instructions } = block;
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at] as Instruction;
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
      return states.forEach((state) => confirmLosses(run, state));
    for (let at = 0; at < states.length; at++) this.leave(states[at] as State, block);
  }

  private runInstruction(instruction: Instruction, before: State[]): State[] {
    const { run } = this;
    let states = before;
    this.steps -= states.length;
    run.at = spanOf(instruction) ?? run.at;
    if (run.options.watch) for (const state of states) run.options.watch(run, state, instruction);
    if (instruction.kind === "enter-loop") this.turns.set(instruction.loop, 0);
    else if (instruction.kind === "call") states = flatMap(states, (state) => this.call(state, instruction));
    else for (let at = 0; at < states.length; at++) step(run, states[at] as State, instruction);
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
    for (const state of states) confirmLosses(run, state);
    const limit = loop.depth < MAX_DEPTH_FOR_TWO_TURNS ? TURNS : 1;
    if (!this.mayRepeat(loop, limit)) return [];
    if (this.turns.get(loop) !== limit) return states;
    excuseOccasionalEnds(states);
    forgetCounters(run, states, loop);
    return states;
  }

  private call(state: State, call: Extract<Instruction, { kind: "call" }>): State[] {
    const { run } = this;
    const mayThrow = call.unwinding.handler && call.form !== "standard" && !call.callee.model;
    const before = mayThrow ? state.clone() : undefined;
    const after = runCall(run, state, call);
    if (after === "throws") {
      if (!isAssertion(call.source.span.macro ?? call.callee.name, "throw"))
        this.unwind(state, call.unwinding, call.source.span);
      return [];
    }
    if (before) this.throwUnseen(before, call);
    if (run.options.isRoot) after.forEach((next) => noteFilledFields(run, next, call));
    return after;
  }

  /** No throw is in sight, so the handlers are analysed, but what the way there loses is not held against the code. */
  private throwUnseen(state: State, call: Extract<Instruction, { kind: "call" }>): void {
    const { run } = this;
    const { scope, handler } = call.unwinding;
    const ending = new Set(variablesBetween(scope, handler?.scope));
    const given = call.args.map(({ value }) => evaluate(run, state, value));
    const heldOutside = new Set<Value>();
    state.cells.forEach((value, { variable }) => variable && !ending.has(variable) && heldOutside.add(value));
    state.objects.forEach(({ status }, value) => {
      if (status === "owned" && (!heldOutside.has(value) || given.includes(value))) escape(run, state, value, true);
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
    if (definition.name !== definition.owner || isLambda) return confirmLosses(run, state);
    // No destructor runs for an object whose constructor throws.
    const self = run.values.parameter(0);
    for (const address of state.cells.keys()) if (address.base === self) state.cells.delete(address);
    collectLost(run, state, "throw", span);
    confirmLosses(run, state);
  }

  private send(state: State, block: Block): void {
    if (block.index < 0 || state.isDead) return;
    (this.pending[block.index] ??= []).push(state);
    this.senders[block.index] = (this.senders[block.index] ?? this.current) === this.current ? this.current : SEVERAL;
    if (block.index <= this.current) {
      this.next = Math.min(this.next, block.index);
      confirmLosses(this.run, state);
      goRound(state);
    }
    this.waitingCells += sizeOf(state);
  }

  private leave(state: State, { terminator, index }: Block): void {
    const { run } = this;
    switch (terminator.kind) {
      case "jump":
        if (terminator.via) noteJump(state, terminator.via);
        return this.send(state, terminator.target);
      case "branch": {
        const condition = evaluate(run, state, terminator.condition);
        const last = terminator.subjects.reduce(laterRetest, -1);
        if (last > index) this.retest(condition, last);
        const truth = state.truth(condition);
        if (truth !== undefined || state.isDead)
          return this.send(state, truth ? terminator.whenTrue : terminator.whenFalse);
        const other = state.clone();
        const loop = terminator.whenTrue.turnOf ?? terminator.whenFalse.turnOf;
        if (loop && this.turns.get(loop) === 0) this.skip(loop, terminator.whenTrue.turnOf ? other : state);
        if (this.take(state, condition, true, terminator.span)) this.send(state, terminator.whenTrue);
        if (this.take(other, condition, false, terminator.span)) this.send(other, terminator.whenFalse);
        return;
      }
      case "return": {
        // `return p != NULL` is two ways out, which differ in what they own.
        const test = state.cells.get(run.addressOf(run.ir.result));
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
  private take(path: State, condition: Value, holds: boolean, span: Span): boolean {
    if (!path.assume(condition, holds)) return false;
    if (this.run.options.isRoot) doubtUntested(path, condition, span);
    return true;
  }

  /** An author who hands an object on inside a loop knows that the loop runs. */
  private skip({ handedOn }: LoopInfo, state: State): void {
    for (const variable of handedOn) {
      const value = state.peek(this.run.addressOf(variable));
      if (state.objects.get(value)?.status === "owned") escape(this.run, state, value);
    }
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
    const result = run.addressOf(run.ir.result);
    const use = { kind: "unknown", span } as const;
    state.cells.forEach((value, address) => {
      const ending = state.objects.get(value.root)?.ending;
      if (!ending || ending.cause === "move") return;
      const outlives = ending.cause !== "release" && ending.cause !== "invalidation";
      const isHandedBack = address.kind === "parameter" || (address.isInput && ending.borrowedAt?.kind === "lambda");
      if (address.root === result && (outlives || run.ir.result.type.pointers > 0))
        touch(run, state, value, use, "returned");
      else if (isHandedBack && outlives && outcomeOf(run, state) !== "failure")
        touch(run, state, value, { ...use, span: run.slots.get(address) ?? span }, "stored");
    });
    confirmLosses(run, state);
    if (run.options.isRoot) checkFieldsLeftSet(run, state);
    const outcome = outcomeOf(run, state);
    for (const call of state.borrowers)
      if (outcome === "success" || (outcome === undefined && (call.isIgnored || state.cells.has(result))))
        run.provenBorrowers.add(call);
    this.ends.exits.push(exitOf(run, state, span));
  }
}
