/** A checking macro around a call that always gives the same status never takes its exit, so nothing is lost there. */
import { contains, type Span } from "../base/core/source.js";
import type { Definition } from "../frontend/index/definition.js";
import { blocksOf, type Block, type CallInstruction, type FunctionIR } from "../frontend/ir/ir.js";
import { hasConditionals } from "../frontend/syntax/code.js";

type Lower = (body: Definition) => FunctionIR | undefined;

/** Callees that only pass on the status of other callees, one inside the other. */
const MAX_DEPTH = 2;

/** The call just before the macro's first test. */
function checkedCall(ir: FunctionIR, macro: Span): CallInstruction | undefined {
  const test = blocksOf(ir).find(({ terminator }) => terminator.kind === "branch" && contains(macro, terminator.span));
  const call = test?.instructions.findLast((step) => step.kind === "call");
  return call && !call.isIgnored && contains(macro, call.source.span) ? call : undefined;
}

function constantReturned({ result }: FunctionIR, { instructions }: Block): string | undefined {
  const assignment = instructions
    .filter((step) => step.kind === "assign")
    .find(({ target }) => target.kind === "variable" && target.variable === result);
  const value = assignment?.value;
  return value?.kind === "constant" ? String(value.value) : value?.kind === "symbol" ? value.name : undefined;
}

function cannotFail(lower: Lower, { callee }: CallInstruction, depth: number): boolean {
  const [body, other] = callee.bodies;
  // Another build, or an override, may be able to.
  if (!body || other || callee.hasVariants || callee.isMethod || hasConditionals(body)) return false;
  const ir = lower(body);
  if (!ir) return false;
  const statuses = new Set(
    blocksOf(ir).flatMap((block) => {
      const { terminator } = block;
      if (terminator.kind !== "return") return [];
      // The exit at the closing brace has no value, and only a broken function reaches it.
      const isWritten = terminator.span.start < body.span.end - 1;
      return isWritten && !isIdleCheck(lower, ir, terminator.span, depth + 1) ? [constantReturned(ir, block)] : [];
    }),
  );
  return statuses.size === 1 && !statuses.has(undefined);
}

/** `exit` is where a `return`, `goto` or `throw` is written. */
export function isIdleCheck(lower: Lower, ir: FunctionIR, exit: Span, depth = 0): boolean {
  const call = exit.macro !== undefined && depth <= MAX_DEPTH ? checkedCall(ir, exit) : undefined;
  return call !== undefined && cannotFail(lower, call, depth);
}
