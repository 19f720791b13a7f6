/** Notes each access to an array, a block or a container, and what the path knows of where it ends. */
import { cached } from "../../base/core/collections.js";
import {
  operandsOf,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type LoopInfo,
  type Operand,
} from "../../frontend/ir/ir.js";
import { elementSizeOf, isUnsigned } from "../../frontend/sema/sizes.js";
import { categoryOf, pointee } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { constant, isZero, minus, ONE, plus, product, quotient, ratio, type Formula } from "../domain/formula.js";
import type { Reliance, Suspicion } from "../domain/observed.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { look } from "../exec/evaluate.js";
import { clobberedByCall } from "../hazards/clobbers.js";
import { type Branch, type Touch } from "../hazards/operands.js";
import type { Suspicions } from "../hazards/suspicions.js";
import { Accesses, type Access, type Tally } from "./accesses.js";
import { Containers, keepsLength } from "./containers.js";
import { Extents, isUnset, type Position } from "./extents.js";
import { Handovers, type Handover, type SupposedBuffer } from "./handovers.js";
import { Indexes, loadsIn, shifted } from "./indexes.js";
import { LibraryCalls } from "./library-calls.js";
import { LoopGuards } from "./loop-guards.js";
import { Relations } from "./relations.js";

const BYTE_VALUES = 256;

/** A comparison of an index with the extent, and the access with that index that lies on the way to it. */
export interface LateGuard {
  test: Expression;
  reliance: Reliance | undefined;
  isAvoidable: boolean;
}

export interface ExtentNotes {
  tallies: Tally[];
  lateGuards: LateGuard[];
  handovers: Handover[];
}

/** The subscript that `a[i].f` or `*p` reaches into. */
function subscriptUnder(source: Expression): Expression {
  return source.kind === "member" && !source.isArrow ? subscriptUnder(source.object) : source;
}

function isNarrowed(amount: Expression | undefined): boolean {
  return amount?.kind === "cast" && !/^(int|s?size_t|long)$/.test(amount.type.builtin ?? amount.type.name);
}

/** A table of 256 needs no guard for an index of eight bits. */
function takesAnyByte(position: Position | undefined, index: Operand, stride: Formula): boolean {
  const type = index.kind === "load" && index.address.kind === "variable" ? index.address.variable.type : undefined;
  const length =
    position && type && isUnsigned(type) && elementSizeOf(type) === 1 && quotient(position.extent.bytes, stride);
  return Boolean(length && length.terms.length === 0 && length.constant >= BYTE_VALUES);
}

export class ExtentWatch {
  private readonly relations = new Relations();
  private readonly accesses = new Accesses(this.relations);
  private readonly loopGuards = new LoopGuards(this.relations);
  private readonly extents: Extents;
  private readonly library: LibraryCalls;
  private readonly containers: Containers;
  private readonly indexes: Indexes;
  private readonly handovers: Handovers;
  private readonly lateGuards = new Map<Branch, LateGuard>();
  /** By how much each access that nothing guarded may pass the end. */
  private readonly unguarded = new Map<Reliance, Formula>();

  constructor(
    private readonly ir: FunctionIR,
    suspicions: Suspicions,
  ) {
    this.extents = new Extents(ir, this.relations);
    this.handovers = new Handovers(this.extents);
    this.library = new LibraryCalls(this.relations, this.extents, this.accesses);
    this.containers = new Containers(ir, this.relations, this.extents, suspicions);
    this.indexes = new Indexes(ir, suspicions);
  }

  finish(): ExtentNotes {
    const lateGuards = [...this.lateGuards.values()].filter(({ reliance, isAvoidable }) => reliance && !isAvoidable);
    const handovers = [...this.handovers.all.values()].filter(({ buffer }) => buffer);
    return { tallies: [...this.accesses.tallies.values()], lateGuards, handovers };
  }

  suppose(state: State, buffer: SupposedBuffer): void {
    this.handovers.suppose(state, this.ir, buffer);
  }

  /** Before anything else is done with an instruction or a branch. */
  meet(state: State, step: Instruction | Branch): void {
    if (step.kind === "enter-loop") this.loopGuards.enter(step.loop);
    if (this.ir.layout.arrays.size > 0) for (const operand of operandsOf(step)) this.extents.meet(state, operand);
  }

  touch(state: State, { source, stored }: Touch): void {
    const node = subscriptUnder(source);
    const subscript = this.ir.layout.subscripts.get(node);
    if (!subscript) return;
    const { of, base, index } = subscript;
    const isPlain = categoryOf(of) === "pointer" || of.isArray;
    const stride = isPlain
      ? (this.extents.sizeOf(state, pointee(of)) ?? (of.isArray ? this.extents.symbol(state, "sizeof(?)") : undefined))
      : undefined;
    const pointer = look(state, base);
    const found = stride && this.extents.positionOf(state, pointer, stride, true);
    const isClass = categoryOf(of) === "unknown" && base.kind === "load";
    const position = isClass
      ? this.containers.positionOf(state, { value: base.address, type: of, source: base.source })
      : found?.extent.isNested && !of.isArray
        ? undefined
        : found;
    if (!position && index.kind === "constant" && base.kind !== "load") return;
    const isTerminator = stored?.kind === "constant" && stored.value === 0 && stride?.constant === 1;
    const access = {
      source: node,
      amount: node.kind === "index" ? node.index : undefined,
      isWrite: stored !== undefined,
      isTerminator,
    };
    if (position || (index.kind !== "constant" && !isUnset(pointer)))
      this.subscript(state, access, position, index, stride ?? ONE, isPlain);
    if (base.kind === "load" && index.kind === "constant" && stride && node.kind === "unary")
      this.indexes.rely(state, base, { subject: base.source, at: node, isTerminator }, ({ origin, bound }) => {
        const end =
          origin.flaw === "high" && bound ? this.extents.positionOf(state, bound.value, stride, true) : undefined;
        return end !== undefined && isZero(minus(end.offset, end.extent.bytes));
      });
  }

  assign(state: State, instruction: Extract<Instruction, { kind: "assign" }>, cell: Value): void {
    const { source, value } = instruction;
    this.indexes.assign(state, instruction, cell);
    if (cell.kind === "variable" && !source) return;
    const subscript = source && this.ir.layout.subscripts.get(source);
    if (!subscript) return;
    const pointer = look(state, subscript.base);
    const filling = this.extents.measured(state, pointer, "filling");
    const index = this.relations.formulaOf(look(state, subscript.index));
    const isTerminator =
      (value.kind === "constant" && value.value === 0) ||
      instruction.span.file.text.startsWith("L'\\0'", instruction.span.end - 5);
    this.extents.forget(
      state,
      (one) => (one.of === "text" || one.of === "filling") && one.pointer.root === pointer.root,
    );
    if (isTerminator && (isZero(index) || (filling && this.relations.leastOf(state, minus(filling, index)) >= 0)))
      this.extents.measure(state, pointer, "text", index);
  }

  /** What it returns is to be run on each path after the call. */
  call(state: State, call: CallInstruction): (path: State) => void {
    const { receiver, args, callee, source } = call;
    const [first] = args;
    if (receiver && first && callee.name === "operator[]" && keepsLength(call) && source.kind === "index")
      this.subscript(
        state,
        { source, amount: source.index, isWrite: false },
        this.containers.positionOf(state, receiver),
        first.value,
        ONE,
        true,
      );
    if (callee.model && state.observed.suspicions.length > 0) this.relyOnAmounts(state, call);
    this.handovers.note(state, call);
    const afterLibrary = this.library.enter(state, call);
    const afterContainer = this.containers.enter(state, call);
    this.indexes.pass(state, call);
    if (!keepsLength(call) && state.observed.measures.some(({ of }) => of === "elements")) {
      const isClobbered = clobberedByCall(state, call);
      this.extents.forget(state, ({ of, pointer }) => of === "elements" && isClobbered(pointer.field("#length")));
    }
    return (path) => {
      afterLibrary?.(path);
      afterContainer?.(path);
      this.indexes.returned(path, call);
    };
  }

  /** Code that is not followed may have written what lies at `pointer`. */
  escape(state: State, pointer: Value): void {
    this.extents.forget(state, (one) => one.of !== "block" && one.pointer.liesAt(pointer));
  }

  test(state: State, branch: Branch): void {
    const { condition, source } = branch;
    if (!source) return;
    const test = look(state, condition);
    const compared = test.kind === "not" ? test.base : test;
    // After `isEnd = i == size`, a test of the flag rules that index out. A flag allows none, as its author may know more.
    const isFlag = condition.kind === "load";
    if (!isFlag || compared?.name === "==") this.relations.noteTest(test, source);
    if (isFlag) return;
    this.loopGuards.test(state, branch);
    // On a loop's first turn, the index is a number that needs no guard.
    if (compared?.name !== "<" || !compared.base || !compared.other || state.truth(compared) !== undefined) return;
    const late = cached(this.lateGuards, branch, () => ({ test: source, reliance: undefined, isAvoidable: false }));
    const inside = plus(minus(this.relations.formulaOf(compared.base), this.relations.formulaOf(compared.other)), ONE);
    const earlier = state.observed.uses.find(({ reliance }) => {
      const excess = this.unguarded.get(reliance);
      return excess && ratio(excess, inside) === 1 && excess.constant === inside.constant;
    });
    late.isAvoidable ||= !earlier;
    late.reliance ??= earlier?.reliance;
  }

  take(state: State, branch: Branch, holds: boolean): void {
    this.indexes.take(state, branch, holds);
    // The engine does not know the lengths that were measured here, and takes paths that they rule out.
    if (state.observed.measures.length > 0 && this.relations.truthOf(look(state, branch.condition)) === !holds)
      this.extents.forget(state, () => true);
    this.containers.take(state, branch, holds);
  }

  turn(state: State, loop: LoopInfo): void {
    for (const variable of loop.counters.keys())
      this.accesses.counters.add(state.peek(state.frame.addressOf(variable)));
    this.loopGuards.turn(state, loop);
  }

  private subscript(
    state: State,
    access: Access,
    position: Position | undefined,
    index: Operand,
    stride: Formula,
    isPlain: boolean,
  ): void {
    const { relations, accesses } = this;
    // The IR does not show that `(unsigned char)c` is another number than `c`.
    if (isNarrowed(access.amount) || takesAnyByte(position, index, stride)) return;
    const value = look(state, index);
    const steps = relations.formulaOf(value);
    const excess = accesses.check(
      state,
      accesses.visit(state, access, steps),
      position,
      product(steps, stride),
      stride,
      stride,
    );
    const { subject, plus: shift = 0 } = shifted(index) ?? {};
    if (!subject) return;
    const reliance = { subject: subject.source, at: access.source, isTerminator: access.isTerminator };
    const { uses } = state.observed;
    if (excess && !uses.some((use) => use.value === value)) {
      this.unguarded.set(reliance, excess);
      state.observed = { ...state.observed, uses: [...uses, { value, reliance }] };
    }
    this.indexes.rely(state, subject, reliance, ({ origin, bound }: Suspicion) => {
      const isByte = subject.address.kind === "variable" && elementSizeOf(subject.address.variable.type) === 1;
      if (origin.kind === "result" && isByte) return false;
      if (!bound) return isPlain && (position !== undefined || origin.call?.callee.model?.returnsLength !== undefined);
      const worst = plus(relations.formulaOf(bound.value), constant(bound.plus + shift));
      // A pointer into the middle of something may well have an element before it.
      const isStart = position ? isZero(position.offset) : isPlain && (shift < 0 || origin.kind === "result");
      if (origin.flaw === "low") return isStart && worst.terms.length === 0 && worst.constant < 0;
      const beyond = position && minus(plus(position.offset, product(worst, stride)), position.extent.bytes);
      return beyond !== undefined && relations.leastOf(state, beyond) >= 0;
    });
  }

  /** A length that is -1 or was never compared with anything, and an offset into the memory that a call writes. */
  private relyOnAmounts(state: State, { callee: { model }, args, source }: CallInstruction): void {
    for (const { argument, size } of [...(model?.writes ?? []), ...(model?.reads ?? [])]) {
      const [pointer, length] = [args[argument]?.value, size === undefined ? undefined : args[size]?.value];
      const offset = pointer?.kind === "offset" ? pointer.by : pointer?.kind === "element" ? pointer.index : undefined;
      for (const load of offset ? loadsIn(offset) : [])
        this.indexes.rely(
          state,
          load,
          { subject: load.source, at: source },
          ({ origin }) => origin.flaw === "unbounded" && origin.call?.callee.model?.returnsLength !== undefined,
        );
      if (length?.kind === "load")
        this.indexes.rely(
          state,
          length,
          { subject: length.source, at: source },
          ({ origin }) => origin.flaw === "low" && origin.call?.callee.model?.returnsLength !== undefined,
        );
    }
  }
}
