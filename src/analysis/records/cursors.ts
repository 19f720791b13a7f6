/** A field that points into another field's container or buffer, and stays as it is when that is emptied or replaced. */
import { isSelfContained } from "../../base/core/model.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, instructionsOf, type FunctionIR, type Operand } from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, isContainer } from "../../frontend/sema/type.js";
import type { Pass } from "../analyze.js";
import type { Analyzer } from "../analyzer.js";
import { contractOf } from "../contracts/contract-of.js";
import { flowsIn } from "../contracts/field-flow.js";
import { variableIn } from "../contracts/release-hints.js";
import type { Evidence } from "../domain/events.js";
import type { Pair } from "./pair.js";
import { fieldsIn, fieldsOf, operandsOf, typeOfField, usersNear } from "./places.js";
import { mayReach, names, takesRecord } from "./reach.js";

const MAX_CALLER_FILES = 8;
/** Functions that are read for one field. */
const MAX_USERS = 12;

interface Emptying {
  record: ClassInfo;
  name: string;
  span: Span;
}

export function cursorsLeftBehind(pass: Pass): Pair[] {
  const { analyzer, program, ir } = pass;
  const { definition } = ir;
  if (definition.name.startsWith("~") || definition.name === definition.owner) return [];
  return emptyingsIn(pass).flatMap((emptying) => {
    const { record, name, span } = emptying;
    return record.fields.flatMap(({ name: cursor }): Pair[] => {
      const type = typeOfField(program, { name: cursor, record });
      if (!type || !["pointer", "iterator"].includes(categoryOf(type)) || names(analyzer, definition, cursor))
        return [];
      const users = usersNear(program, { name: cursor, record }, definition);
      const loan =
        users.length <= MAX_USERS
          ? bodiesOf(
              analyzer,
              users.filter((user) => mentions(user, name)),
            ).flatMap((body) => loansIn(body, emptying, cursor))[0]
          : undefined;
      const use = loan && bodiesOf(analyzer, users).flatMap((body) => trustingUse(body, record, cursor, pass))[0];
      if (!loan || !use || mayBeReset(pass, record, cursor)) return [];
      const steps = [loan, { span, note: `\`${name}\` gives up what it held, and \`${cursor}\` stays as it is` }, use];
      return [{ at: span, subject: cursor, other: name, steps }];
    });
  });
}

function bodiesOf(analyzer: Analyzer, users: Definition[]): FunctionIR[] {
  return users.map((user) => analyzer.lowerCallee(user)).filter((body) => typeof body !== "string");
}

/** A parameter's container that is cleared or assigned, or its buffer that is released and replaced. */
function emptyingsIn({ ir, releases }: Pass): Emptying[] {
  const fieldOf = (address: Operand | undefined, span: Span): Emptying[] =>
    address?.kind === "field" &&
    address.record &&
    address.base.kind === "load" &&
    variableIn(address.base)?.role === "parameter"
      ? [{ record: address.record, name: address.name, span }]
      : [];
  return instructionsOf(ir).flatMap((step) => {
    if (
      step.kind === "call" &&
      step.receiver &&
      isContainer(step.receiver.type) &&
      categoryOf(step.receiver.type) !== "string"
    )
      return METHOD_ROLES.get(step.callee.name) === "refill" ? fieldOf(step.receiver.value, step.source.span) : [];
    if (step.kind !== "assign" || step.target.kind !== "field" || step.value.kind === "constant") return [];
    const { name } = step.target;
    const release = releases.find(
      ({ value, release: { part } }) => !part && value.isInput && value.base?.name === name,
    )?.release;
    return release ? fieldOf(step.target, release.source.span) : [];
  });
}

/** As in `last_ = items_.begin()`, `last_ = &items_[i]` and `s->pos = s->buf + n`. */
function loansIn(ir: FunctionIR, { record, name }: Emptying, cursor: string): Evidence[] {
  const steps = instructionsOf(ir);
  const ends = callsOf(ir).filter(({ callee }) => /^c?end$/.test(callee.name));
  const flowsOf = flowsIn(steps.filter((step) => step.kind !== "call" || !ends.includes(step)));
  return steps.flatMap((step) =>
    step.kind === "assign" &&
    step.target.kind === "field" &&
    step.target.name === cursor &&
    step.target.record === record &&
    flowsOf(step.value).some(({ field, level }) => field.name === name && field.record === record && level === "value")
      ? [{ span: step.span, note: `\`${cursor}\` points into \`${name}\`` }]
      : [],
  );
}

/**
 * A use through the cursor after a test of the cursor alone. The test shows that the function may come upon a cursor
 * that another call left, and that its author relies on a reset.
 */
function trustingUse(ir: FunctionIR, record: ClassInfo, cursor: string, { ir: writer }: Pass): Evidence[] {
  const isCursor = (operand: Operand): boolean =>
    operand.kind === "load" &&
    operand.address.kind === "field" &&
    operand.address.name === cursor &&
    operand.address.record === record;
  const passesThrough = (operand: Operand): boolean => {
    if (operand.kind === "load") return isCursor(operand.address) || passesThrough(operand.address);
    if (operand.kind === "binary") return passesThrough(operand.left) || passesThrough(operand.right);
    if (operand.kind === "not") return passesThrough(operand.operand);
    return "base" in operand && ((operand.kind !== "offset" && isCursor(operand.base)) || passesThrough(operand.base));
  };
  const changed = new Set(fieldsIn(writer).map(({ name }) => name));
  let isTested = false;
  for (const { instructions, terminator } of ir.blocks) {
    for (const step of instructions) {
      const span = "source" in step ? step.source?.span : undefined;
      if (operandsOf(step).some(passesThrough)) return isTested ? [useAt(ir, span ?? ir.definition.nameSpan)] : [];
      const isWrite = step.kind === "assign" && fieldsOf(step.target)[0]?.name === cursor;
      if (
        isWrite ||
        (step.kind === "call" &&
          !isSelfContained(step.callee.model) &&
          !/^c?end$/.test(step.callee.name) &&
          takesRecord(step))
      )
        return [];
    }
    if (terminator.kind !== "branch") continue;
    const tested = fieldsOf(terminator.condition).map(({ name }) => name);
    if (passesThrough(terminator.condition)) return isTested ? [useAt(ir, terminator.span)] : [];
    // The writer may have set a flag or a count that keeps this function away.
    if (tested.some((name) => changed.has(name))) return [];
    isTested ||= tested.length === 1 && tested[0] === cursor;
  }
  return [];
}

function useAt({ definition }: FunctionIR, span: Span): Evidence {
  return { span, note: `\`${definition.name}\` then uses it` };
}

/** A callee or a caller may set the cursor, and the destructor's helper need not. */
function mayBeReset({ analyzer, program, ir }: Pass, record: ClassInfo, cursor: string): boolean {
  const callers = callersOf(program, ir.definition.name, MAX_CALLER_FILES).filter(
    (caller) => !ir.hasReceiver || caller.owner === record.name,
  );
  const sets = (body: Definition): boolean => names(analyzer, body, cursor);
  const isTidy = (caller: Definition): boolean =>
    caller === contractOf(analyzer, record).destructor || mayReach(analyzer, [caller], sets, takesRecord);
  return mayReach(analyzer, [ir.definition], sets, takesRecord) || (callers.length > 0 && callers.every(isTidy));
}
