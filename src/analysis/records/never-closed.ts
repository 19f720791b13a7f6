/** A local struct without a destructor, which code out of reach fills, and which that code's other callers go on to close. */
import type { Definition } from "../../frontend/index/definition.js";
import {
  callsOf,
  instructionsOf,
  operandsOf,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
  type Variable,
} from "../../frontend/ir/ir.js";
import { callersOf } from "../../frontend/sema/mentions.js";
import type { Pass } from "../analyze.js";
import { mayFree } from "../contracts/field-uses.js";
import type { Pair } from "./pair.js";
import { bodiesOf } from "./shortcuts.js";

const MAX_CALLER_FILES = 4;
const MAX_CALLERS = 4;

export function localsNeverClosed(pass: Pass): Pair[] {
  const { analyzer, program, ir } = pass;
  const steps = instructionsOf(ir);
  return callsOf(ir).flatMap((call): Pair[] => {
    const local = filledBy(call);
    const later = local ? steps.slice(steps.indexOf(call) + 1) : [];
    const read =
      local && later.flatMap((step) => operandsOf(step).flatMap((operand) => readThrough(operand, local)))[0];
    if (!local || !read || later.some((step) => mayTake(step, local, read.field))) return [];
    const others = callersOf(program, call.callee.name, MAX_CALLER_FILES).filter(
      (other: Definition) => other !== ir.definition,
    );
    const closers = bodiesOf(analyzer, others.slice(0, MAX_CALLERS)).flatMap((body) =>
      closersIn(pass, body, call, local, read.field),
    );
    const [closer] = closers;
    if (!closer || closers.includes(undefined)) return [];
    const { name } = closer.callee;
    const trace = [
      { span: call.source.span, note: `\`${call.callee.name}\` fills \`${local.name}\`` },
      { span: read.source.span, note: `Its \`${read.field}\` is in use` },
      { span: closer.source.span, note: `Another caller releases that with \`${name}\`` },
    ];
    return [{ at: call.source.span, subject: local.name, other: name, steps: trace }];
  });
}

function filledBy({ callee, args, form }: CallInstruction): Variable | undefined {
  if (form !== "function" || callee.model || callee.bodies.length > 0 || callee.name === "") return undefined;
  const [local] = args.flatMap(({ value }, at) =>
    value.kind === "variable" && !callee.signature?.parameters[at]?.type.isConst ? [value.variable] : [],
  );
  const { record, pointers } = local?.type ?? {};
  return local?.role === "local" && record && pointers === 0 && record.methods(`~${record.name}`).length === 0
    ? local
    : undefined;
}

function fieldOf(operand: Operand, local: Variable): string | undefined {
  const address = operand.kind === "load" ? operand.address : undefined;
  return address?.kind === "field" && address.base.kind === "variable" && address.base.variable === local
    ? address.name
    : undefined;
}

/** A load through a pointer field of the local. */
function readThrough(operand: Operand, local: Variable): (Extract<Operand, { kind: "load" }> & { field: string })[] {
  if (operand.kind === "binary") return [operand.left, operand.right].flatMap((side) => readThrough(side, local));
  if (operand.kind !== "load") return [];
  const field = fieldOf("base" in operand.address ? operand.address.base : operand.address, local);
  return field ? [{ ...operand, field }] : [];
}

/** Whether the struct or the pointer in it goes anywhere. */
function mayTake(step: Instruction, local: Variable, field: string): boolean {
  const isWhole = (operand: Operand): boolean => {
    const address = operand.kind === "load" ? operand.address : operand;
    return address.kind === "variable" && address.variable === local;
  };
  return (
    step.kind === "closure" || operandsOf(step).some((operand) => isWhole(operand) || fieldOf(operand, local) === field)
  );
}

/** For each like call in `ir`, the later call that releases the field, or undefined if there is none. */
function closersIn(
  { analyzer }: Pass,
  ir: FunctionIR,
  like: CallInstruction,
  { type }: Variable,
  field: string,
): (CallInstruction | undefined)[] {
  const calls = callsOf(ir);
  return calls.flatMap((call, at) => {
    const local = call.callee.name === like.callee.name ? filledBy(call) : undefined;
    if (!local || local.type.record !== type.record) return [];
    return [
      calls
        .slice(at + 1)
        .find(
          (later) => mayTake(later, local, "") && later.callee.bodies.length > 0 && mayFree(analyzer, later, field),
        ),
    ];
  });
}
