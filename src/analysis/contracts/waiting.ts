/** Which calls may wait for deferred work, run it or cancel it. */
import type { Definition } from "../../frontend/index/definition.js";
import {
  blocksOf,
  callsOf,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { query } from "../../queries/query.js";
import { smallBodyOf } from "./small-bodies.js";
import { suggestsQuery, wordsOf } from "./naming.js";

const WAITS = /^(a?wait\w*|\w+wait|join\w*|sync\w*|drain|barrier)$/;
const MAY_RUN_WORK = /^(u?sleep|nanosleep|e?poll|select|yield|run|exec|loop|flush|cancel|dispatch|read|recv|acquire)$/;
/** What a queue does once it has put the work away, and what is safe to do beside it. */
const WAKES =
  /^(notify|signal|wake|wakeup|post|broadcast|unlock|start|restart|arm|detach|log|trace|debug|info|warn|dbgln|print|ready|move|forward|now|error|exception)$/;
const MAX_IDLE_DEPTH = 2;

/** It blocks until some work is done, as `join` does, or `get` on a future. */
export function isWaiter({ callee, form, args, receiver }: CallInstruction): boolean {
  const isGet = /^get0?$/.test(callee.name) && form === "function" && args.length === 0 && receiver !== undefined;
  return (isGet && callee.returns.pointers === 0) || wordsOf(callee.name).some((word) => WAITS.test(word));
}

/** It neither runs, awaits nor cancels work that was put away before it. */
export function isIdle(program: Program, call: CallInstruction, depth = MAX_IDLE_DEPTH): boolean {
  const { callee, form, receiver } = call;
  const words = wordsOf(callee.name);
  if (isWaiter(call) || words.some((word) => MAY_RUN_WORK.test(word)) || callee.name === "operator()") return false;
  if (callee.model) return callee.model.callsBack !== true || callee.model.retains !== undefined;
  if (callee.name === "operator->") return true;
  if (form === "standard") return !/^(clear|erase|pop\w*|reset|swap|operator=)$/.test(callee.name);
  const made = form === "construct" && receiver?.value.kind === "variable" ? receiver.value.variable : undefined;
  if (made && (callee.bodies.length === 0 || made.role === "result")) return true;
  if (words.some((word) => WAKES.test(word)) || (suggestsQuery(callee.name) && words.length <= 2)) return true;
  return depth > 0 && callee.bodies.length > 0 && callee.bodies.every((body) => isIdleBody(program, body, depth - 1));
}

const isIdleBody = query("idle body", (program: Program, body: Definition, depth: number): boolean => {
  const ir = smallBodyOf(program, body);
  const writes = (step: Instruction): boolean => step.kind === "assign" && step.target.kind !== "variable";
  return (
    ir !== undefined &&
    (body.name === body.owner || !blocksOf(ir).some(({ instructions }) => instructions.some(writes))) &&
    !blocksOf(ir).some(({ turnOf }) => turnOf) &&
    callsOf(ir).every((call) => isIdle(program, call, depth))
  );
});

/** The instructions that may run after `start`, until `variable` ends or else the function does. */
export function instructionsAfter(ir: FunctionIR, start: Instruction, variable?: Variable): Instruction[] {
  const first = blocksOf(ir).find(({ instructions }) => instructions.includes(start));
  const found: Instruction[] = [];
  const seen = new Set<object>();
  const waiting = first ? [{ block: first, from: first.instructions.indexOf(start) + 1 }] : [];
  for (const { block, from } of waiting) {
    const rest = block.instructions.slice(from);
    const end = rest.findIndex((step) => variable && step.kind === "end" && step.variables.includes(variable));
    found.push(...(end < 0 ? rest : rest.slice(0, end)));
    const { terminator: last } = block;
    const next = last.kind === "jump" ? [last.target] : last.kind === "branch" ? [last.whenTrue, last.whenFalse] : [];
    for (const target of end < 0 ? next : []) {
      if (!seen.has(target)) waiting.push({ block: target, from: 0 });
      seen.add(target);
    }
  }
  return found.filter((step) => step !== start);
}

/** A loop other than one over a range may spin until the work is done. */
export function maySpin(step: Instruction): boolean {
  return step.kind === "enter-loop" && step.loop.syntax.kind === "loop" && step.loop.counters.size === 0;
}
