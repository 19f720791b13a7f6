/** Whether a function itself decides what a call's failure means. */
import { contains } from "../../base/core/source.js";
import { blocksOf, callsOf, instructionsOf, type CallInstruction, type FunctionIR } from "../../frontend/ir/ir.js";
import { variableIn } from "../contracts/release-hints.js";

/** In `check(pthread_create(...))` the helper may never return from a failure. */
export function testsStatusOf(ir: FunctionIR, call: CallInstruction): boolean {
  const result = variableIn(call.result);
  const [status = result] = instructionsOf(ir).flatMap((step) =>
    step.kind === "assign" && step.target.kind === "variable" && variableIn(step.value) === result
      ? [step.target.variable]
      : [],
  );
  const isInCondition = blocksOf(ir).some(
    ({ terminator }) =>
      terminator.kind === "branch" && contains((terminator.source ?? terminator).span, call.source.span),
  );
  if (isInCondition) return true;
  const goesToHelper = callsOf(ir).some(
    ({ callee, args }) => !callee.model && args.some(({ value }) => variableIn(value) === status),
  );
  return status?.role === "local" && status.isFlag && !goesToHelper;
}
