/** A method that releases a field and leaves it set has the destructor release it again. */
import { mentions } from "../sema/usage.js";
import { mayTake } from "./apply-summary.js";
import { mergeExits } from "./outcomes.js";
import { Interest, type Run } from "./run.js";
import type { State } from "./state.js";
import type { Value } from "./values.js";

/** Called at each way out of a reviewed function. */
export function checkFieldsLeftSet(run: Run, state: State): void {
  const self = run.values.parameter(0);
  if (!run.ir.hasReceiver || state.objects.get(self)?.ending) return;
  const untouched = state.objects.keys().flatMap(({ kind, base }) => (kind === "content" && base ? [base] : []));
  const stale = [...new Set([...untouched, ...state.cells.keys()])].filter(
    (address) => address.base === self && state.objects.get(state.peek(address))?.ending?.cause === "release",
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
  const summary = destructor && !isLastStep ? run.analyzer.summaryOf(run, destructor, Interest.contents) : undefined;
  const inputs = [{ value: self, source: { kind: "this", span: run.at } as const }];
  const exits = summary?.exits.filter((exit) => mayTake(run, state, exit, inputs)) ?? [];
  if (exits.length === 0) return;
  const { released } = mergeExits(exits);
  for (const field of fields) {
    const { acquisition, ending } = state.objects.get(state.peek(field)) ?? {};
    const again = released.get(field.content)?.evidence[0];
    if (ending && again) run.report({ kind: "left-set", acquisition, ending, field: field.name, again });
  }
}
