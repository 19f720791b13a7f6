/** Notes where a pointer may become null, and where a path reads through one. */
import { cached } from "../../base/core/collections.js";
import { type Span } from "../../base/core/source.js";
import {
  OWNED_SLOT,
  SHARED_SLOT,
  type Argument,
  type Block,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
} from "../../frontend/ir/ir.js";
import { categoryOf, isObject, isSmartPointer, type Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { codeAt, codeIn } from "../../frontend/syntax/code.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Holder, Origin, Reliance, Suspicion } from "../domain/observed.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { look } from "../exec/evaluate.js";
import {
  isAuthored,
  partsOf,
  pointerUnder,
  sidesOf,
  simpleTestOf,
  type Branch,
  type Load,
  type Touch,
} from "../hazards/operands.js";
import type { Suspicions } from "../hazards/suspicions.js";
import { keyOf, outlineOf, type PointerOutline } from "./outline.js";

type Of<Kind> = Extract<Instruction, { kind: Kind }>;

/** A test for null, and the use of the same pointer that lies on the way to it. */
export interface LateTest {
  test: Expression;
  subject: Expression;
  reliance: Reliance | undefined;
  /** Some path gets there without that use. */
  isAvoidable: boolean;
}

export interface NullNotes {
  lateTests: LateTest[];
  /** The uses that some path makes without knowing whether the pointer is null. */
  blindUses: Reliance[];
}

const NULL_LITERAL = /^(\([\w\s*]+\)\s*)?(NULL|nullptr|0)$/;

function isOfNull({ origin }: Suspicion): boolean {
  return origin.flaw === "null";
}

function mayBePointer(type: Type): boolean {
  return categoryOf(type) !== "scalar" ? type.reference === "" || type.pointers > 0 : type.builtin === undefined;
}

export class NullWatch {
  private readonly outline: PointerOutline;
  private readonly lateTests = new Map<Branch, LateTest>();
  /** How many paths took each `goto` or skipped each arm, and how many of them each origin there was raised on. */
  private readonly passages = new Map<Block, { paths: number; origins: Map<Origin, number> }>();
  private readonly blindUses = new Map<Expression, Reliance>();
  /** The branches whose arm some path has entered. */
  private readonly entered = new Set<Block>();
  private lastRead: Of<"read"> | undefined;

  constructor(
    private readonly ir: FunctionIR,
    private readonly suspicions: Suspicions,
    private readonly supposedNull: number | undefined,
  ) {
    this.outline = outlineOf(ir);
  }

  finish(): NullNotes {
    // A path that gets there with the pointer set suggests that the others cannot get there.
    for (const [block, { paths, origins }] of this.passages)
      for (const [origin, raised] of origins) {
        // An arm that no path enters is switched off in this configuration.
        const isLive = origin.kind === "jump" || this.entered.has(block);
        this.suspicions.leadOf(origin).sent += isLive ? paths - raised : Infinity;
      }
    const lateTests = [...this.lateTests.values()].filter(({ reliance, isAvoidable }) => reliance && !isAvoidable);
    return { lateTests, blindUses: [...this.blindUses.values()] };
  }

  start(state: State): void {
    const variable = this.supposedNull === undefined ? undefined : this.ir.parameters[this.supposedNull];
    if (!variable) return;
    const cell = state.frame.addressOf(variable);
    const origin: Origin = { flaw: "null", kind: "parameter", span: variable.span };
    this.suspicions.raise(state, origin, [{ cell, value: state.peek(cell) }], false);
  }

  touch(state: State, { address, source }: Touch): void {
    const pointer = pointerUnder(address);
    // A class out of reach may be false, and still take a subscript.
    const indexed = source.kind === "index" ? this.ir.layout.subscripts.get(source)?.of : undefined;
    if (pointer && (!indexed || categoryOf(indexed) !== "unknown" || !this.ir.isCpp))
      this.rely(state, pointer, { subject: pointer.source, at: source });
  }

  read(instruction: Of<"read">): void {
    this.lastRead = instruction;
  }

  /** `strchr(s, ':') + 1` is no longer null when the search fails, so no later test can tell. */
  compute(state: State, operand: Operand): void {
    if (operand.kind !== "offset" || operand.base.kind !== "load" || operand.base.source.kind !== "call") return;
    const { source } = operand.base;
    if (operand.by.kind === "constant") this.rely(state, operand.base, { subject: source, at: source });
  }

  /** The IR does not tell `dynamic_cast` from other casts. */
  isCheckedCast({ span }: Of<"assign">): boolean {
    return this.outline.hasCheckedCasts && /^([\w.>-]+\s*=\s*)?dynamic_cast\b/.test(codeAt(span));
  }

  assign(state: State, instruction: Of<"assign">, cell: Value): void {
    const { target, value, span, source } = instruction;
    const isNull = value.kind === "constant" && value.value === 0;
    if (isNull ? !this.isFollowed(target) : !this.isCheckedCast(instruction)) return;
    // A macro that stands for null is a feature that is switched off, as are the conditions that go with it.
    const isWritten = NULL_LITERAL.test(codeAt(span).replace(/^.*=\s*/s, "")) || source?.span.argumentOf !== undefined;
    if (isNull && !isWritten) return;
    const kind = isNull ? "assignment" : "result";
    const origin = this.suspicions.originAt(instruction, kind, () => ({ flaw: "null", kind, span }));
    this.suspicions.raise(state, origin, [{ cell, value: look(state, value) }], isNull);
  }

  call(state: State, call: CallInstruction): void {
    const { callee, receiver, args, source } = call;
    const { lastRead } = this;
    if (source.kind === "call" && lastRead?.source === source.callee) {
      const { value } = lastRead;
      const target: Operand = value.kind === "field" ? { kind: "load", address: value, source: source.callee } : value;
      if (target.kind === "load") this.rely(state, target, { subject: source.callee, at: source });
    }
    // A project's own smart pointer is tested and dereferenced through its operators.
    if (receiver && callee.name === "operator->") {
      const cell = look(state, receiver.value).field("#value");
      this.suspicions.rely(state, cell, "null", { subject: receiver.source, at: source }, isOfNull);
    }
    for (const [position, argument] of args.entries()) this.pass(state, call, argument, position);
  }

  returned(state: State, call: CallInstruction): void {
    const { callee, result, receiver, args, isIgnored, source } = call;
    if (this.supposedNull !== undefined) return;
    for (const owner of call.form === "function" && args.length === 0 ? [] : [receiver, ...args])
      if (owner && isSmartPointer(owner.type) && (owner === receiver || owner.isMoved))
        this.noteEmptied(state, call, owner);
    if (!result || isIgnored || call.form !== "function") return;
    const { returns, model } = callee;
    const isValue = !isObject(returns);
    const isPointer = model
      ? model.returnsNull && model.returnsNull !== "never"
      : returns.reference === "" && mayBePointer(returns);
    if (!isPointer || (!isValue && !isSmartPointer(returns))) return;
    const cell = isValue ? look(state, result) : slotOf(look(state, result), returns);
    const value = state.peek(cell);
    // What was given back is as null as it was before.
    if (state.truth(value) === true || value.kind === "parameter") return;
    const origin = this.suspicions.originAt(call, "result", () => ({
      flaw: "null",
      kind: "result",
      span: source.span,
      call,
    }));
    this.suspicions.raise(state, origin, [{ cell, value }], false);
  }

  /** An error path takes the variables that are still null to its clean-up. */
  jump(state: State, block: Block, via: Span): void {
    const { terminator } = block;
    if (terminator.kind === "jump" && terminator.target.index > block.index)
      this.renew(state, block, "jump", via, () => true);
  }

  test(state: State, branch: Branch): void {
    const test = simpleTestOf(branch.condition);
    if (!test?.isOfZero || !branch.source || test.subject.address.kind !== "variable") return;
    const { subject } = test;
    if (!this.outline.used.has(keyOf(subject.address))) return;
    const late = cached(this.lateTests, branch, () => ({
      test: branch.source as Expression,
      subject: subject.source,
      reliance: undefined,
      isAvoidable: false,
    }));
    const value = look(state, subject);
    const earlier = state.observed.uses.find((use) => use.value === value)?.reliance;
    late.isAvoidable ||= !earlier || spell(earlier.subject) !== spell(subject.source);
    late.reliance ??= earlier;
  }

  take(state: State, block: Block, branch: Branch, holds: boolean): void {
    const { source } = branch;
    const [taken, other] = sidesOf(branch, holds);
    const test = simpleTestOf(branch.condition);
    if (test?.isOfZero) this.takeNullTest(state, branch, test.subject, test.holdsFor(0) === holds, other);
    if (other.index > taken.index) this.entered.add(block);
    if (!source || other.index > taken.index || other.index <= block.index) return;
    const isSkipped = (cell: Value): boolean =>
      this.outline.settings.get(cell.variable)?.some((index) => other.index <= index && index < taken.index) ?? false;
    // Two arms that each set the pointer, under tests of their own, mostly cover all cases between them.
    const twice = state.observed.suspicions
      .filter(({ origin }) => origin.kind === "skip")
      .flatMap(({ holders }) => holders);
    if (twice.length > 0)
      this.suspicions.forget(state, (cell) => isSkipped(cell) && twice.some((one) => one.cell === cell));
    if (isAuthored(source)) this.renew(state, block, "skip", source.span, isSkipped);
  }

  private takeNullTest(state: State, branch: Branch, subject: Load, isNull: boolean, other: Block): void {
    const { source } = branch;
    if (!this.isFollowed(subject.address)) return;
    const cell = look(state, subject.address);
    const earlier = this.suspicions.about(state, cell).filter(isOfNull);
    if (!isNull) {
      // With assertions switched off, the callee goes on to the use.
      const isAsserted = this.supposedNull !== undefined && other.terminator.kind === "stop";
      return isAsserted ? undefined : this.suspicions.drop(state, earlier);
    }
    if (this.supposedNull !== undefined) return;
    for (const { origin } of earlier) {
      const lead = this.suspicions.leadOf(origin);
      const isLate = origin.kind === "result" && lead.arrivals.length > 0 && other.terminator.kind !== "stop";
      if (isLate && source && isAuthored(source)) lead.lateTest ??= source.span;
    }
    // A result that is tested at all is judged by what follows the test.
    this.suspicions.drop(
      state,
      earlier.filter(({ origin }) => origin.kind === "result"),
    );
    if (!source || !isAuthored(source) || (source.kind !== "name" && /^[^=]*dynamic_cast/.test(codeAt(source.span))))
      return;
    const value = state.peek(cell);
    if (state.observed.uses.some((use) => use.value === value && !use.reliance.passed)) return;
    const holders: Holder[] = [{ cell, value }];
    if (value.kind !== "constant" && !this.outline.hasCheckedCasts)
      state.cells.forEach((held, alias) => {
        if (held === value && alias !== cell && alias.variable && alias.variable.role !== "temporary")
          holders.push({ cell: alias, value });
      });
    const origin = this.suspicions.originAt(branch, "null", () => ({ flaw: "null", kind: "test", span: source.span }));
    this.suspicions.raise(state, origin, holders, true);
  }

  /** Starts anew from here, for each variable that was set to null and still is. */
  private renew(
    state: State,
    block: Block,
    kind: "jump" | "skip",
    span: Span,
    isWanted: (cell: Value) => boolean,
  ): void {
    const passage = cached(this.passages, block, () => ({ paths: 0, origins: new Map<Origin, number>() }));
    passage.paths++;
    for (const { origin: first, isCertain, holders } of state.observed.suspicions) {
      const [holder] = holders;
      if (!isCertain || first.kind !== "assignment" || first.flaw !== "null" || !holder) continue;
      const { cell, value } = holder;
      if (cell.variable?.role !== "local" || state.peek(cell) !== value || !isWanted(cell)) continue;
      const origin = this.suspicions.originAt(block, cell, () => ({ flaw: "null", kind, span }));
      passage.origins.set(origin, (passage.origins.get(origin) ?? 0) + 1);
      this.suspicions.raise(state, origin, [holder], true);
    }
  }

  private pass(state: State, call: CallInstruction, argument: Argument, position: number): void {
    const { value, type } = argument;
    const { model, bodies } = call.callee;
    if (isObject(type) && !type.isArray) return;
    this.compute(state, value);
    const pointer = pointerUnder(value);
    // A callee that is told whether the pointer is null may be an assertion.
    if (!pointer) return model ? undefined : this.dropTestedIn(state, value);
    const reliance = { subject: pointer.source, at: call.source, passed: { call, argument } };
    if (!model) {
      if (bodies.length > 0 && mayBePointer(type)) return this.rely(state, pointer, reliance);
      return this.dropTestedIn(state, pointer);
    }
    if (model.dereferences?.includes(position)) return this.rely(state, pointer, reliance);
    const access = [...(model.writes ?? []), ...(model.reads ?? [])].find((one) => one.argument === position);
    const size = access?.size === undefined ? undefined : call.args[access.size];
    if (!size) return;
    // Null comes with a length of zero, unless it comes from a failure.
    const isFailure = this.suspicions
      .about(state, look(state, pointer.address))
      .some(({ origin }) => origin.kind === "result");
    const factors = [size, ...(access?.times === undefined ? [] : call.args.slice(access.times, access.times + 1))];
    const amounts = factors.map((factor) => state.rangeOf(look(state, factor.value)));
    if (amounts.every(({ min, max }) => min > 0 || (isFailure && max > 0))) this.rely(state, pointer, reliance);
  }

  private dropTestedIn(state: State, operand: Operand): void {
    if (state.observed.suspicions.length === 0) return;
    if (operand.kind === "load")
      this.suspicions.drop(state, this.suspicions.about(state, look(state, operand.address)).filter(isOfNull));
    else for (const part of partsOf(operand)) this.dropTestedIn(state, part);
  }

  private rely(state: State, pointer: Load, reliance: Reliance): void {
    const { address } = pointer;
    if (address.kind === "variable" && address.variable.name === "this") return;
    const cell = look(state, address);
    const value = state.peek(cell);
    const truth = state.truth(value);
    if (truth === true && this.supposedNull === undefined)
      this.suspicions.drop(state, this.suspicions.about(state, cell).filter(isOfNull));
    this.suspicions.rely(state, cell, "null", reliance, isOfNull);
    if (truth !== true && !this.blindUses.has(reliance.subject)) this.blindUses.set(reliance.subject, reliance);
    if (truth !== undefined || !this.outline.tested.has(keyOf(address))) return;
    const { uses } = state.observed;
    const known = uses.find((use) => use.value === value);
    if (!known || (known.reliance.passed && !reliance.passed))
      state.observed = { ...state.observed, uses: [...uses.filter((use) => use !== known), { value, reliance }] };
  }

  /** After `reset()`, `release()` or a move. What is moved out of a local is left to the rule for moves, and what
   * `reset(find())` may leave to that for results. */
  private noteEmptied(state: State, call: CallInstruction, owner: Argument): void {
    const address = look(state, owner.value);
    const cell = slotOf(address, owner.type);
    const value = state.peek(cell);
    // What is constant is copied, also through `std::move`.
    const isConstant =
      owner.type.isConst ||
      /\)\s*const\b/.test(codeIn(this.ir.definition, { start: 0, end: this.ir.definition.bodyStart }));
    const isEmptying =
      owner === call.receiver
        ? call.callee.name !== "get" && call.args.every(({ value }) => value.kind === "constant")
        : address.kind !== "variable" && !isConstant;
    if (value !== state.frame.values.zero || !isEmptying || call.source.span.macro) return;
    const origin = this.suspicions.originAt(call, owner, () => ({
      flaw: "null",
      kind: "assignment",
      span: call.source.span,
    }));
    this.suspicions.raise(state, origin, [{ cell, value }], true);
  }

  private isFollowed(address: Operand): boolean {
    if (address.kind === "variable" && address.variable.role === "temporary") return true;
    if (address.kind === "variable") return mayBePointer(address.variable.type) && address.variable.role !== "result";
    return this.outline.used.has(keyOf(address));
  }
}

function slotOf(address: Value, type: Type): Value {
  return address.field(categoryOf(type) === "unique" ? OWNED_SLOT : SHARED_SLOT);
}
