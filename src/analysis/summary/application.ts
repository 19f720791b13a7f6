/** A case of a callee, on the way to a path of its caller. */
import type { CallInstruction } from "../../frontend/ir/ir.js";
import { plainName, type Expression } from "../../frontend/syntax/ast.js";
import type { State } from "../domain/state.js";
import { Value } from "../domain/value.js";
import { type Input } from "./entrust.js";
import type { Split } from "./merge-cases.js";
import { type Case, type Summary } from "./summary.js";
import { translate } from "./translate.js";

export interface Invocation {
  name: string;
  source: Expression;
  inputs: readonly Input[];
  /** The address that takes the result. */
  result: Value | undefined;
  split: Split;
  /** Undefined for a destructor or clean-up function. What that loses is put down to whatever made it run. */
  instruction: CallInstruction | undefined;
}

export interface Application {
  state: State;
  summary: Summary;
  one: Case;
  call: Invocation;
}

export const MAX_EVIDENCE = 3;

/** The caller's value for one of the callee's. */
export function own(application: Application, value: Value): Value {
  return translate(application.state, application.call.inputs, value);
}

export function inputOf(application: Application, { origin }: Value): Input {
  const { inputs, source } = application.call;
  const named = origin.kind === "global" ? plainName({ name: origin.name, span: source.span }) : source;
  return (origin.kind === "parameter" ? inputs[Number(origin.name)] : undefined) ?? { value: origin, source: named };
}
