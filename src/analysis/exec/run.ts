import type { CallInstruction, FunctionIR, Instruction } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import type { Contracts } from "../contracts/contract-for.js";
import type { Demand } from "../domain/demand.js";
import type { Frame } from "../domain/frame.js";
import type { State } from "../domain/state.js";
import type { Footprints } from "../summary/footprint.js";
import type { Refusal, Summary } from "../summary/summary.js";
import type { Observer } from "./observer.js";

/** Sees each path just before each instruction, and must not change it. */
export type Watcher = (state: State, instruction: Instruction) => void;

/** One interpretation of one function. It holds no fact of any path. */
export interface Run {
  program: Program;
  ir: FunctionIR;
  frame: Frame;
  contracts: Contracts;
  footprints: Footprints;
  /** Sums up one of the function's own lambdas. */
  summarize: (lambda: FunctionIR, demand: Demand) => Summary | Refusal;
  watch: Watcher | undefined;
  observer: Observer | undefined;
  /** Further paths after a call, beside those that its contract gives. It must not change `state`. */
  suppose?: ((run: Run, state: State, call: CallInstruction) => State[]) | undefined;
}
