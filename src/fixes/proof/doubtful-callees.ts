/** A second opinion on the analysis: calls that look as if they take an object over, whatever their bodies seem to do. */
import { cached, groupBy } from "../../core/collections.js";
import type { Acquisition } from "../../engine/resource.js";
import { callsOf, type Block, type CallInstruction, type FunctionIR, type Instruction } from "../../ir/ir.js";
import { suggestsEnding, suggestsKeeping } from "../../sema/naming.js";
import type { Program } from "../../sema/program.js";
import { spell } from "../../syntax/walk.js";

/** A call whose result is tested may fail and leave the object with the caller, so only the analysis can judge it. */
export function seemsToTake({ callees }: Program, call: CallInstruction, pointer: string): boolean {
  const { callee, args, isIgnored } = call;
  const position = args.findIndex(({ source }) => spell(source) === pointer);
  const given = args[position]?.type;
  const wanted = callees.parameterType(callee, position);
  // Text and bytes are mostly copied, even by a callee that is named as keeping them.
  const isBytes = given?.base === "scalar" && (given.pointers === 0 || /char|void|8_t|unsigned/.test(given.name));
  if (!given || callee.model || isBytes || pointer.startsWith("&") || wanted?.isConst) return false;
  const isOverridable = ["virtual", "override"].some((word) => callee.signature?.specifiers.has(word));
  if (isOverridable && (suggestsEnding(callee.name) || /unlock/i.test(callee.name))) return true;
  return isIgnored && (wanted?.name === "void" || suggestsKeeping(callee.name));
}

function successorsOf({ terminator }: Block): Block[] {
  if (terminator.kind === "branch") return [terminator.whenTrue, terminator.whenFalse];
  return terminator.kind === "jump" ? [terminator.target] : [];
}

const knownCalls = new WeakMap<FunctionIR, Map<string, { call: CallInstruction }[]>>();

function callsGiven(ir: FunctionIR, pointer: string): CallInstruction[] {
  const byPointer = cached(knownCalls, ir, () =>
    groupBy(
      callsOf(ir).flatMap((call) => call.args.map(({ source }) => ({ call, source }))),
      ({ source }) => spell(source),
    ),
  );
  return byPointer.get(pointer)?.map(({ call }) => call) ?? [];
}

/** Whether `release` can run after such a call, without the object being acquired anew in between. */
export function mayFollowTaker(
  program: Program,
  ir: FunctionIR,
  release: Instruction,
  pointer: string,
  { source }: Acquisition,
): boolean {
  const takers = new Set<Instruction>(
    callsGiven(ir, pointer).filter((call) => call !== release && seemsToTake(program, call, pointer)),
  );
  if (takers.size === 0) return false;
  const tainted = new Set<Block>();
  const pending = ir.blocks.map((block) => ({ block, isTaken: false }));
  for (let next = pending.pop(); next; next = pending.pop()) {
    let { isTaken } = next;
    for (const step of next.block.instructions) {
      if (step === release && isTaken) return true;
      if ("source" in step && step.source === source) isTaken = false;
      else isTaken ||= takers.has(step);
    }
    for (const block of isTaken ? successorsOf(next.block) : [])
      if (!tainted.has(block)) pending.push({ block, isTaken });
    if (isTaken) for (const block of successorsOf(next.block)) tainted.add(block);
  }
  return false;
}
