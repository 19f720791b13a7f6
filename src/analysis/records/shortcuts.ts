/** A field that only borrows, as a cursor or a cache of the last hit does: who relies on it, and who may reset it. */
import { isSelfContained } from "../../base/core/model.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { blocksOf, operandsOf, type FunctionIR, type Operand } from "../../frontend/ir/ir.js";
import { callersOf } from "../../frontend/sema/mentions.js";
import type { Pass } from "../analyze.js";
import type { Analyzer } from "../analyzer.js";
import type { Field } from "../contracts/field-flow.js";
import type { Evidence } from "../domain/events.js";
import { fieldsIn, fieldsOf, placeOf, sameField } from "./places.js";
import { mayReach, names, soundsFinal, takesRecord } from "./reach.js";

const MAX_CALLER_FILES = 8;
/** Functions that are read for one field. */
export const MAX_USERS = 12;

export function bodiesOf(analyzer: Analyzer, users: Definition[]): FunctionIR[] {
  return users.map((user) => analyzer.lowerCallee(user)).filter((body) => typeof body !== "string");
}

/**
 * A use through the cursor after a test of the cursor alone. The test shows that the function may come upon a cursor
 * that another call left, and that its author relies on a reset.
 */
export function trustingUse(ir: FunctionIR, field: Field, writer: FunctionIR): Evidence[] {
  const cursor = field.name;
  const isCursor = (operand: Operand): boolean => {
    const place = operand.kind === "load" ? placeOf(operand.address) : undefined;
    return place !== undefined && sameField(place, field);
  };
  const passesThrough = (operand: Operand): boolean => {
    if (operand.kind === "load") return isCursor(operand.address) || passesThrough(operand.address);
    if (operand.kind === "binary") return passesThrough(operand.left) || passesThrough(operand.right);
    if (operand.kind === "not") return passesThrough(operand.operand);
    return "base" in operand && ((operand.kind !== "offset" && isCursor(operand.base)) || passesThrough(operand.base));
  };
  const changed = new Set(fieldsIn(writer).map(({ name }) => name));
  let isTested = false;
  for (const { instructions, terminator } of blocksOf(ir)) {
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
export function mayBeReset({ analyzer, program, ir }: Pass, { record, name: cursor }: Field): boolean {
  const callers = callersOf(program, ir.definition.name, MAX_CALLER_FILES).filter(
    (caller) => !ir.hasReceiver || caller.owner === ir.definition.owner,
  );
  const sets = (body: Definition): boolean => names(analyzer, body, cursor);
  const follows = record ? takesRecord : undefined;
  const isTidy = (caller: Definition): boolean =>
    soundsFinal(caller, true) || caller.name.startsWith("~") || mayReach(analyzer, [caller], sets, follows);
  return mayReach(analyzer, [ir.definition], sets, follows) || (callers.length > 0 && callers.every(isTidy));
}
