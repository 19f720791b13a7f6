/** A pointer into a local that is left in a field or a global, where only later code can want it. */
import { instructionsOf, LENT_SLOT, type Instruction, type Variable } from "../../frontend/ir/ir.js";
import { walk } from "../../frontend/syntax/walk.js";
import { instructionsAfter, isIdle, maySpin } from "../contracts/waiting.js";
import type { Invalidation } from "../domain/events.js";
import { isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import type { Run } from "./run.js";

/** `variable` is about to end. */
export function checkKeptInFields(run: Run, state: State, variable: Variable, end: Invalidation): void {
  const { ir } = run;
  if (variable.role === "temporary" || ir.isCoroutine || ir.definition.name === "main") return;
  const address = state.frame.addressOf(variable);
  state.cells.forEachAbout(address, (value, cell) => {
    const place = cell.name === LENT_SLOT ? cell.base : cell;
    if (value.keeper !== address || !place || !outlivesCall(state, place)) return;
    const stores = instructionsOf(ir).filter((step) => placeFilledBy(step) === place.name);
    const store = stores.find((step) =>
      instructionsAfter(ir, step).some((later) => later.kind === "end" && later.span === end.span),
    );
    const source =
      store?.kind === "call" ? store.receiver?.source : store?.kind === "assign" ? store.source : undefined;
    if (!store || !source || !stores.every((step) => isLeftForLater(run, step, place.name, variable))) return;
    const invalidation = { ...end, borrowedAt: source };
    state.journal.report({ kind: "stale-use", acquisition: undefined, invalidation, use: source, manner: "kept" });
  });
}

function outlivesCall(state: State, place: Value): boolean {
  if (place.kind === "global") return !place.name.startsWith("?");
  const { root } = place;
  const isHandedOut = (): boolean =>
    state.cells.some((held, cell) => held === root && (cell.isOutside || cell.variable?.role === "result"));
  return place.kind === "field" && (place.isOutside || (isOwed(state.objects.get(root)) && isHandedOut()));
}

function placeFilledBy(step: Instruction): string | undefined {
  const isInsertion = step.kind === "call" && step.args.length > 0 && step.form !== "construct";
  const target = step.kind === "assign" ? step.target : isInsertion ? step.receiver?.value : undefined;
  return target && "name" in target ? target.name : undefined;
}

/** Nothing that follows the store, while the local lives, could make use of it. */
function isLeftForLater({ ir, program }: Run, store: Instruction, name: string, variable: Variable): boolean {
  const span = store.kind === "assign" ? store.span : store.kind === "call" ? store.source.span : undefined;
  let isNamedAgain = false;
  walk(ir.body, (node) => {
    const isIt = (node.kind === "name" || node.kind === "member") && node.name === name;
    isNamedAgain ||= isIt && span !== undefined && (node.span.start >= span.end || span.macro !== undefined);
  });
  const isQuiet = (step: Instruction): boolean => (step.kind === "call" ? isIdle(program, step) : !maySpin(step));
  return !isNamedAgain && instructionsAfter(ir, store, variable).every(isQuiet);
}
