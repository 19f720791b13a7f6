/** A method that releases a field and leaves it set has the destructor release it again. */
import { mentions } from "../../frontend/sema/mentions.js";
import { demandAt, Level } from "../domain/demand.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { mergeCases } from "../summary/merge-cases.js";
import { mayHold } from "../summary/translate.js";
import type { Run } from "./run.js";

/** Called at each way out of a reviewed function. */
export function checkFieldsLeftSet(run: Run, state: State): void {
  const self = state.frame.values.parameter(0);
  if (!run.ir.hasReceiver || state.objects.get(self)?.invalidation) return;
  const untouched = state.objects.keys().flatMap(({ kind, base }) => (kind === "content" && base ? [base] : []));
  const stale = [...new Set([...untouched, ...state.cells.keys()])].filter(
    (address) => address.base === self && state.objects.get(state.peek(address))?.invalidation?.cause === "release",
  );
  if (stale.length > 0) checkDestructor(run, state, self, stale);
}

function checkDestructor(run: Run, state: State, self: Value, fields: Value[]): void {
  const { definition, parameters } = run.ir;
  const { record } = parameters[0]?.type ?? {};
  // The callers of a private helper may fill the field again, and are checked themselves.
  if (!record || definition.name.startsWith("~") || record.methods(definition.name).some(({ isHidden }) => isHidden))
    return;
  const destructor = run.program.callees.destructorOf(record);
  const isLastStep =
    definition.name !== record.name && destructor?.bodies.some((body) => mentions(body, definition.name));
  const summary =
    destructor && !isLastStep ? run.contracts.summaryOf(destructor, demandAt(0, Level.contents)) : undefined;
  const inputs = [{ value: self, source: { kind: "this", span: state.frame.at } as const }];
  const cases =
    summary?.cases.filter(({ condition, isWitness }) => !isWitness && mayHold(state, inputs, condition)) ?? [];
  if (cases.length === 0) return;
  const { invalidates } = mergeCases(cases);
  for (const field of fields) {
    const { acquisition, invalidation } = state.objects.get(state.peek(field)) ?? {};
    const again = invalidates.get(field.content)?.evidence[0];
    if (invalidation && again)
      state.journal.report({ kind: "left-set", acquisition, invalidation, field: field.name, again });
  }
}
