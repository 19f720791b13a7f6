/** Members are destroyed last to first, so one whose destructor uses another must be declared after it. */
import { callsOf, type Argument, type CallInstruction, type FunctionIR, type Operand } from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { categoryOf, isObject, pointee, type Type } from "../../frontend/sema/type.js";
import type { Pass } from "../analyze.js";
import type { Analyzer } from "../analyzer.js";
import { contractOf } from "../contracts/contract-of.js";
import { variableIn } from "../contracts/release-hints.js";
import { demandAt, demandOf, Level } from "../domain/demand.js";
import type { Evidence } from "../domain/events.js";
import type { Pair } from "./pair.js";
import { ownRecord, typeOfField } from "./places.js";
import { mayReach, names } from "./reach.js";
import { bodiesOf } from "./shortcuts.js";

export function membersOutOfOrder(pass: Pass): Pair[] {
  const { analyzer, program, ir } = pass;
  const record = ownRecord(ir);
  if (!record) return [];
  const calls = callsOf(ir);
  const placeOf = (name: string): number => record.fields.findIndex((field) => field.name === name);
  return calls.flatMap((call) =>
    call.args.flatMap((argument, position): Pair[] => {
      const used =
        call.form === "construct" || call.callee.name === "make_unique" ? lentMember(ir, calls, argument) : undefined;
      const user = used && holderOf(ir, calls, call);
      if (!used || !user || placeOf(user) < 0 || placeOf(user) >= placeOf(used)) return [];
      const [userType, usedType] = [user, used].map((name) => typeOfField(program, { name, record }));
      const made = userType && (categoryOf(userType) === "unique" ? pointee(userType) : userType);
      if (!made?.record || made.pointers > 0 || !usedType || !isDestroyed(analyzer, usedType)) return [];
      const argumentTypes = call.args.map(({ type }) => type);
      const constructor = program.callees.special(made, { name: made.record.name, argumentTypes, typeArguments: [] });
      const use = constructor && useByDestructor(analyzer, made.record, constructor, position);
      if (!use || isEndedEarly(analyzer, record, user) || isEverReset(analyzer, record, user)) return [];
      const at = call.source.span;
      const declared = record.fields[placeOf(used)]?.nameSpan ?? at;
      const steps = [
        { span: at, note: `\`${user}\` keeps a pointer to \`${used}\`` },
        { span: declared, note: `\`${used}\` is declared later, and so is destroyed first` },
        use,
      ];
      return [{ at, subject: user, other: used, steps }];
    }),
  );
}

function ownMember(ir: FunctionIR, address: Operand | undefined): string | undefined {
  return address?.kind === "field" && address.base.kind === "load" && variableIn(address.base) === ir.parameters[0]
    ? address.name
    : undefined;
}

/** The member that an argument points to, or that owns what it points to. */
function lentMember(ir: FunctionIR, calls: CallInstruction[], { value }: Argument): string | undefined {
  const given = variableIn(value);
  const getter = calls.find(({ result, callee }) => given && variableIn(result) === given && callee.name === "get");
  return ownMember(ir, getter ? getter.receiver?.value : value);
}

/** The member that the new object is, or goes into. */
function holderOf(ir: FunctionIR, calls: CallInstruction[], { receiver, result }: CallInstruction): string | undefined {
  const made = variableIn(receiver ? receiver.value : result);
  const taker = calls.find(({ args: [first] }) => made && variableIn(first?.value) === made);
  return ownMember(ir, (taker?.receiver ?? receiver)?.value);
}

/** An object without a destructor, its own or a member's, stays as it was until its holder's memory goes. */
function isDestroyed(analyzer: Analyzer, type: Type, depth = 0): boolean {
  const { record } = type;
  if (!isObject(type) || type.reference || type.isArray || depth > 2) return false;
  if (type.base !== "record") return type.base !== "shared";
  if (!record) return false;
  const fields = record.fields.flatMap(({ name }) => typeOfField(analyzer.program, { name, record }) ?? []);
  return (
    record.methods(`~${record.name}`).length > 0 || fields.some((field) => isDestroyed(analyzer, field, depth + 1))
  );
}

function useByDestructor(
  analyzer: Analyzer,
  record: ClassInfo,
  { bodies }: Callee,
  position: number,
): Evidence | undefined {
  const { destructor } = contractOf(analyzer, record);
  if (destructor?.kind !== "function" || bodies.length !== 1) return undefined;
  const given = analyzer.values.parameter(position + 1);
  const levels = [Level.contents, ...Array<number>(position + 1).fill(Level.fate)];
  const kept = (analyzer.summaryOf(bodies, demandOf(levels))?.cases ?? [])
    .flatMap(({ writes }) => [...writes])
    .flatMap(([address, result]) => (result.kind === "input" && result.value === given ? [address.content] : []));
  // A use that depends on the object's state may be one that an earlier `Stop` rules out.
  const use = (analyzer.summaryOf([destructor], demandAt(0, Level.contents))?.cases ?? [])
    .flatMap(({ requires }) => requires)
    .find(
      ({ value, condition }) =>
        kept.includes(value) && [...condition.keys()].every((subject) => value.isUnder(subject)),
    );
  return use && { span: use.at, note: `\`${destructor.name}\` then uses it` };
}

/** The holder's destructor may reset the member itself, before any other goes. */
function isEndedEarly(analyzer: Analyzer, record: ClassInfo, member: string): boolean {
  const { destructor } = contractOf(analyzer, record);
  if (destructor?.kind === "prototype")
    return !analyzer.program.frontEnd.signature(destructor).specifiers.has("default");
  return destructor !== undefined && mayReach(analyzer, [destructor], (body) => names(analyzer, body, member));
}

/** A method such as `Stop` or `TearDown` that resets the member is meant to run first. */
function isEverReset(analyzer: Analyzer, record: ClassInfo, member: string): boolean {
  const isReset = (ir: FunctionIR, { receiver, callee, args }: CallInstruction): boolean =>
    ownMember(ir, receiver?.value) === member &&
    ["reset", "operator="].includes(callee.name) &&
    args.every(({ value }) => value.kind === "constant");
  const users = contractOf(analyzer, record).usersOf(member);
  return (
    !users ||
    bodiesOf(analyzer, users).some((ir) => ownRecord(ir) === record && callsOf(ir).some((call) => isReset(ir, call)))
  );
}
