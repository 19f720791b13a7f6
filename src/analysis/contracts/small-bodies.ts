import { LimitExceeded } from "../../base/core/limits.js";
import type { Definition } from "../../frontend/index/definition.js";
import { irOf } from "../../frontend/ir/ir-of.js";
import type { FunctionIR } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { tokenCountOf } from "../../frontend/syntax/code.js";

/** Accessors, setters and the functions that queue work are no longer than this. */
const MAX_TOKENS = 550;

/** The IR of a body that is short enough to be read for its shape alone. */
export function smallBodyOf(program: Program, body: Definition): FunctionIR | undefined {
  if (tokenCountOf(body) > MAX_TOKENS) return undefined;
  try {
    return irOf(program, body).ir;
  } catch (error) {
    if (error instanceof LimitExceeded) return undefined;
    throw error;
  }
}
