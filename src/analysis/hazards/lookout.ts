/** The observer that looks for null dereferences and overruns. It only takes notes, which are judged afterwards. */
import type { Block, CallInstruction, FunctionIR, Instruction, LoopInfo, Variable } from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { look } from "../exec/evaluate.js";
import type { Observer } from "../exec/observer.js";
import { keepsLength } from "../extents/containers.js";
import type { SupposedBuffer } from "../extents/handovers.js";
import { ExtentWatch, type ExtentNotes } from "../extents/watch.js";
import { NullWatch, type NullNotes } from "../nullness/watch.js";
import { clobberedByCall, clobberedByStore, isPrivate } from "./clobbers.js";
import { simpleTestOf, touchesOf, type Branch } from "./operands.js";
import { Suspicions, type Lead } from "./suspicions.js";

export interface Hazards extends NullNotes, ExtentNotes {
  leads: Lead[];
}

/** What a caller wants to know of a callee: what it does with a null pointer, or with a buffer of some size. */
interface Supposition {
  nullParameter?: number;
  buffer?: SupposedBuffer;
}

/** A local object of a class, whose destructor may write whatever it was given. */
function isGuard({ role, type }: Variable): boolean {
  return (
    role === "local" &&
    !type.reference &&
    categoryOf(type) === "record" &&
    type.record?.methods(`~${type.name}`).length === 1
  );
}

export class Lookout implements Observer {
  private readonly suspicions = new Suspicions();
  private readonly nulls: NullWatch;
  private readonly extents: ExtentWatch;

  constructor(
    ir: FunctionIR,
    private readonly supposition: Supposition = {},
  ) {
    this.nulls = new NullWatch(ir, this.suspicions, supposition.nullParameter);
    this.extents = new ExtentWatch(ir, this.suspicions);
  }

  get hazards(): Hazards {
    return { ...this.nulls.finish(), ...this.extents.finish(), leads: this.suspicions.fruitful };
  }

  start(state: State): void {
    this.nulls.start(state);
    if (this.supposition.buffer) this.extents.suppose(state, this.supposition.buffer);
  }

  step(state: State, instruction: Exclude<Instruction, CallInstruction>): void {
    if (state.witnessOf) return;
    if (instruction.kind === "end") {
      const runsDestructor = state.observed.suspicions.length > 0 && instruction.variables.some(isGuard);
      return runsDestructor ? this.suspicions.forget(state, (cell) => !isPrivate(state, cell)) : undefined;
    }
    this.touch(state, instruction);
    if (instruction.kind === "assign") this.assign(state, instruction);
    else if (instruction.kind === "read") this.nulls.read(instruction);
    else if (instruction.kind === "escape" && instruction.contents) {
      const pointer = look(state, instruction.value);
      this.suspicions.forget(state, (cell) => cell.liesAt(pointer));
      this.extents.escape(state, pointer);
    }
  }

  call(state: State, call: CallInstruction): (paths: State[]) => void {
    if (state.witnessOf) return () => {};
    const { suspicions, nulls } = this;
    this.touch(state, call);
    nulls.call(state, call);
    const measure = this.extents.call(state, call);
    const isAtStake = state.observed.suspicions.length > 0;
    if (isAtStake && !keepsLength(call)) suspicions.forget(state, clobberedByCall(state, call));
    const lent = isAtStake
      ? [...call.args, ...(call.receiver ? [call.receiver] : [])].flatMap(({ value }) =>
          value.kind === "variable" ? [look(state, value)] : [],
        )
      : [];
    const resume = suspicions.acrossCall(state, call);
    return (all) => {
      const paths = all.filter(({ witnessOf }) => !witnessOf);
      resume(paths);
      for (const path of paths) {
        // Only a result that tells the callee's outcomes apart shows on which of them it leaves a variable alone.
        if (lent.length > 0 && paths.length === 1) suspicions.forget(path, (cell) => lent.includes(cell));
        nulls.returned(path, call);
        measure(path);
      }
    };
  }

  leave(state: State, block: Block): void {
    const { terminator } = block;
    if (state.witnessOf) return;
    if (terminator.kind === "jump" && terminator.via) this.nulls.jump(state, block, terminator.via);
    if (terminator.kind !== "branch") return;
    this.touch(state, terminator);
    this.nulls.test(state, terminator);
    this.extents.test(state, terminator);
  }

  take(state: State, block: Block, holds: boolean, isChoice: boolean): void {
    const { terminator: branch } = block;
    if (state.witnessOf || branch.kind !== "branch") return;
    if (isChoice && state.observed.suspicions.length > 0) {
      const test = simpleTestOf(branch.condition);
      const tested = test ? this.suspicions.about(state, look(state, test.subject.address)) : [];
      this.suspicions.fork(state, (one) => tested.includes(one));
    }
    this.nulls.take(state, block, branch, holds);
    this.extents.take(state, branch, holds);
  }

  turn(states: State[], loop: LoopInfo, isCut: boolean): void {
    for (const state of states) {
      if (isCut) this.suspicions.cut(state, loop);
      else {
        this.suspicions.recount(state, loop);
        this.extents.turn(state, loop);
      }
    }
  }

  private touch(state: State, step: Instruction | Branch): void {
    this.extents.meet(state, step);
    for (const touch of touchesOf(step)) {
      this.nulls.touch(state, touch);
      this.extents.touch(state, touch);
    }
  }

  private assign(state: State, instruction: Extract<Instruction, { kind: "assign" }>): void {
    const { suspicions, nulls } = this;
    const { target, value } = instruction;
    const cell = look(state, target);
    if (state.observed.suspicions.length > 0) {
      nulls.compute(state, value);
      const isSum = value.kind === "binary" && value.operator === "+";
      const sources = (isSum ? [value.left, value.right] : nulls.isCheckedCast(instruction) ? [] : [value]).flatMap(
        (operand): Value[] => (operand.kind === "load" ? [look(state, operand.address)] : []),
      );
      // A source may be what the store overwrites, as in `p = p->next`. It then ceases to hold its value by itself.
      const isClobbered = clobberedByStore(state, cell);
      suspicions.forget(state, (other) => !sources.includes(other) && isClobbered(other));
      for (const source of sources)
        suspicions.copy(state, source, cell, look(state, value), isSum ? "unbounded" : undefined);
    }
    nulls.assign(state, instruction, cell);
    this.extents.assign(state, instruction, cell);
  }
}
