/** A field that points into another field of its own object must follow that one when it is copied or moved. */
import type { Definition } from "../frontend/index/definition.js";
import { callsOf, instructionsOf, type FunctionIR, type Operand, type Variable } from "../frontend/ir/ir.js";
import type { ClassInfo } from "../frontend/sema/class-info.js";
import { mentions } from "../frontend/sema/mentions.js";
import type { Program } from "../frontend/sema/program.js";
import { METHOD_ROLES } from "../frontend/sema/standard-types.js";
import { categoryOf, isContainer } from "../frontend/sema/type.js";
import { query } from "../queries/query.js";
import { lendingOf } from "./contracts/lending.js";
import { smallBodyOf } from "./contracts/small-bodies.js";
import type { Evidence } from "./domain/events.js";
import type { Stranded } from "./domain/incident.js";

const MAX_METHODS = 120;
const MAX_HOPS = 6;

interface SelfLoan {
  lender: string;
  taken: Evidence;
}

export function strandedFields(program: Program, ir: FunctionIR): Stranded[] {
  const record = ir.hasReceiver && !ir.isLambda ? ir.parameters[0]?.type.record : undefined;
  return record ? copiedViews(program, ir, record) : [];
}

const bodiesOf = query("method bodies", ({ index }: Program, record: ClassInfo): Definition[] => {
  const methods = record.definition.children.filter(({ kind }) => kind === "function" || kind === "prototype");
  const names = new Set(methods.filter(({ kind }) => kind === "prototype").map(({ name }) => name));
  return methods.length > MAX_METHODS
    ? []
    : [...methods, ...[...names].flatMap((name) => index.qualified(record.name, name))].filter(
        ({ kind }) => kind === "function",
      );
});

/** The name of the field at `address`, if that is one of the object that `holder` points or refers to. */
function fieldOf(address: Operand, holder: Variable | undefined): string | undefined {
  const base = address.kind === "field" && address.base.kind === "load" ? address.base.address : undefined;
  return address.kind === "field" && base?.kind === "variable" && base.variable === holder ? address.name : undefined;
}

/** The receiver's field whose contents `pointer` points into. */
function lenderOf(program: Program, ir: FunctionIR, pointer: Operand, hops = MAX_HOPS): string | undefined {
  const self = ir.parameters[0];
  if (pointer.kind === "inside") return fieldOf(pointer.base, self);
  if ("base" in pointer) return lenderOf(program, ir, pointer.base, hops);
  if (pointer.kind !== "load" || pointer.address.kind !== "variable" || hops === 0) return undefined;
  const { variable } = pointer.address;
  const isIt = (address: Operand | undefined): boolean => address?.kind === "variable" && address.variable === variable;
  for (const step of instructionsOf(ir)) {
    const assigned =
      step.kind === "assign" && isIt(step.target) ? lenderOf(program, ir, step.value, hops - 1) : undefined;
    if (assigned) return assigned;
    if (step.kind !== "call" || !isIt(step.result) || !step.receiver) continue;
    const lends = isContainer(step.receiver.type)
      ? ["data", "iterator", "element"].includes(METHOD_ROLES.get(step.callee.name) ?? "") &&
        !step.callee.name.endsWith("end")
      : lendingOf(program, step.callee) === "own";
    if (lends) return fieldOf(step.receiver.value, self);
  }
  return undefined;
}

const selfLoanOf = query("self loan", (program: Program, record: ClassInfo, field: string): SelfLoan | undefined => {
  for (const body of bodiesOf(program, record)) {
    const ir = mentions(body, field) ? smallBodyOf(program, body) : undefined;
    for (const step of ir?.hasReceiver ? instructionsOf(ir) : []) {
      const isStore = ir && step.kind === "assign" && fieldOf(step.target, ir.parameters[0]) === field;
      const lender = isStore ? lenderOf(program, ir, step.value) : undefined;
      if (isStore && lender)
        return { lender, taken: { span: step.span, note: `\`${field}\` is pointed into \`${lender}\`` } };
    }
  }
  return undefined;
});

/** Whether one of the methods that `ir` calls on its own object may set the field. */
function leavesToHelper(ir: FunctionIR, field: string): boolean {
  return callsOf(ir).some(
    ({ receiver, callee: { bodies }, form }) =>
      form === "function" &&
      receiver?.source.kind === "this" &&
      (bodies.length === 0 || bodies.some((body) => mentions(body, field))),
  );
}

/** A copy or a move takes the view along as it is, though the text that it views gets a new place. */
function copiedViews(program: Program, ir: FunctionIR, record: ClassInfo): Stranded[] {
  const [self, other, third] = ir.parameters;
  const { name } = ir.definition;
  if ((name !== record.name && name !== "operator=") || other?.type.record !== record || !other.type.reference || third)
    return [];
  const stores = instructionsOf(ir).flatMap((step) => {
    const field = step.kind === "assign" ? fieldOf(step.target, self) : undefined;
    return step.kind === "assign" && field ? [{ field, step }] : [];
  });
  return stores.flatMap(({ field, step: { value, span } }): Stranded[] => {
    const isCopied = value.kind === "load" && fieldOf(value.address, other) === field;
    const isOnly = stores.filter((store) => store.field === field).length === 1;
    const loan = isCopied && isOnly && !leavesToHelper(ir, field) ? selfLoanOf(program, record, field) : undefined;
    const lender = loan && program.types.field(program.types.typeOfClass(record), loan.lender)?.type;
    // A move hands a heap block over, but a short string lies in the object itself.
    const isLeft = lender && (categoryOf(lender) === "string" || (isContainer(lender) && other.type.isConst));
    return loan && isLeft
      ? [{ kind: "stranded", acquisition: undefined, field, lender: loan.lender, at: span, evidence: [loan.taken] }]
      : [];
  });
}
