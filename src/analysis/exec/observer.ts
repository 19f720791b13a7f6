import type { Block, CallInstruction, Instruction, LoopInfo } from "../../frontend/ir/ir.js";
import type { State } from "../domain/state.js";

/**
 * Follows the paths of one interpretation, for the faults that have nothing to do with lifetimes. It keeps what it knows
 * of a path in `State.observed`, and has no say in which paths are kept apart.
 */
export interface Observer {
  start(state: State): void;
  /** Before each instruction but a call. */
  step(state: State, instruction: Exclude<Instruction, CallInstruction>): void;
  /** Before a call. What it returns is given the paths after the call. */
  call(state: State, call: CallInstruction): (paths: State[]) => void;
  /** Before a block's terminator. */
  leave(state: State, block: Block): void;
  /** The path has taken one side of the branch that ends `block`. With `isChoice`, another path takes the other. */
  take(state: State, block: Block, holds: boolean, isChoice: boolean): void;
  /** The paths begin the turn that stands for all later ones, or with `isCut` one that is not followed. */
  turn(states: State[], loop: LoopInfo, isCut: boolean): void;
}
