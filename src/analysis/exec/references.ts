/** Where a function's own code changes a reference count, and the references that it still holds as it returns. */
import type { Span } from "../../base/core/source.js";
import { instructionsOf, type CallInstruction, type Instruction } from "../../frontend/ir/ir.js";
import { isRow, type Contract } from "../contracts/contract.js";
import { suggestsCount, suggestsKeeping, wordsOf } from "../contracts/naming.js";
import { shareReference, takeReference } from "../domain/counting.js";
import { waiveObligation } from "../domain/heap.js";
import { outcomeOf } from "../domain/losses.js";
import { WAIVED } from "../domain/object-state.js";
import { referencesTo } from "../domain/references.js";
import type { State } from "../domain/state.js";
import { access } from "../domain/validity.js";
import { fresh, type Value } from "../domain/value.js";
import type { Bound } from "./arguments.js";
import { evaluate } from "./evaluate.js";
import type { Run } from "./run.js";

/** A function this short that raises a field does nothing else, whatever the field is called. */
const MAX_STEPS_OF_TAKER = 6;
const UNLINKS = /^(remove|unlink|unhash|unlist|unregister|del|erase|detach)$/;
const RAISES = /^(inc|incr|increment|add|get|ref|acquire|retain|hold)$/;
const LOWERS = /^(dec|decr|decrement|sub|put|unref|release)$/;

/** After `object->users++` and `--object->users`. */
export function noteCountStep(state: State, step: Extract<Instruction, { kind: "assign" }>): void {
  const { target, value, source } = step;
  if (target.kind !== "field" || !source) return;
  const amount = value.kind === "binary" && value.right.kind === "constant" ? value.right.value : 0;
  const by = value.kind !== "binary" ? 0 : value.operator === "+" ? amount : value.operator === "-" ? -amount : 0;
  if (by !== 1 && by !== -1) {
    // `refs &= ~DOOMED` clears a flag that shares the count's word.
    const isSeveral = value.kind === "binary" ? value.operator !== "&" : value.kind === "constant" && value.value > 1;
    if (isSeveral && suggestsCount(target.name)) waiveObligation(state, evaluate(state, target).root, "counted");
    return;
  }
  const counter = evaluate(state, target);
  if (by < 0) return noteLowered(state, counter);
  const { ir, isRoot } = state.frame;
  if (suggestsCount(counter.name) || (!isRoot && instructionsOf(ir).length <= MAX_STEPS_OF_TAKER))
    takeReference(state, counter.root, source, { kind: "takes", counter: counter.name, by: "++", source });
}

function noteLowered(state: State, counter: Value): void {
  // The count that it lowers by itself is not one that a callee is seen to free by.
  state.loseCount(counter.root);
  if (!state.frame.isRoot && counter.root.kind === "parameter") state.add("lowered", counter);
}

/** Runs a call that only changes an atomic count, as `atomic_fetch_add(&object->users, 1)` does. False for any other. */
export function runCountCall({ footprints }: Run, state: State, call: CallInstruction, inputs: Bound[]): boolean {
  const { callee, source, result } = call;
  const [first] = inputs;
  if (first?.value.kind !== "field" || !suggestsCount(first.value.name)) return false;
  const counter = first.value;
  const words = wordsOf(callee.name);
  const lowers = words.some((word) => LOWERS.test(word));
  // `atomic_get` only reads, where `kref_get` counts.
  const raises = words.some((word) => RAISES.test(word)) && !(words.includes("atomic") && words.includes("get"));
  const mayFree =
    callee.model?.releases !== undefined ||
    callee.bodies.some((body) => footprints.frees(body).parameters.size > 0) ||
    inputs.some(({ value }) => value.kind === "symbol" && value.range.min > 0);
  if (!(lowers || raises) || mayFree || callee.returns.pointers > 0) return false;
  access(state, counter, first.source);
  state.cells.set(counter, fresh());
  if (result) state.cells.set(evaluate(state, result), fresh());
  if (!lowers)
    takeReference(state, counter.root, source, { kind: "takes", counter: counter.name, by: callee.name, source });
  else {
    noteLowered(state, counter);
    if (!state.frame.isRoot) state.note({ hasCounted: true });
  }
  return true;
}

/** A callee that is given a counted object, and somewhere to put it, may take a reference that no contract shows. */
export function noteSharing(state: State, call: CallInstruction, contract: Contract, inputs: Bound[]): void {
  const mayHold = ({ value, argument }: Bound): boolean =>
    (argument.type.pointers > 0 || argument.type.name === "") &&
    !["variable", "constant", "literal"].includes(value.root.kind);
  const isDrop = contract.summary.cases.some(({ references }) => references.size > 0);
  for (const input of inputs) {
    const { value, parameter, handling } = input;
    // After `list_remove(list, object)`, the function may also have the list's reference to drop.
    if (
      value.kind === "fresh" &&
      !state.objects.has(value) &&
      wordsOf(call.callee.name).some((word) => UNLINKS.test(word))
    )
      state.objects.set(value, WAIVED);
    if (!isDrop && (referencesTo(state.trail.references, value)?.held ?? 1) <= 0 && !isRow(contract))
      state.loseCount(value);
    if (!state.objects.get(value)?.acquisition?.isCounted || (parameter?.isConst && parameter.pointers === 1)) continue;
    const mayShare = isRow(contract)
      ? handling?.access === "library" &&
        (suggestsKeeping(call.callee.name) || inputs.some((other) => other !== input && mayHold(other)))
      : true;
    if (mayShare) shareReference(state, value, call.source);
  }
}

/** Called at each way out of a reviewed function. Whether a reference was meant to be kept, the other exits show. */
export function noteHeldReferences(state: State, at: Span): void {
  const { references } = state.trail;
  if (references.length === 0) return;
  const result = state.cells.get(state.frame.addressOf(state.frame.ir.result));
  // `return 1` may well say that the reference was taken.
  if (result?.kind === "constant" && result.range.min > 0) return;
  // So may a flag that is raised on the way out.
  const isFlagged = state.cells.some((flag, cell) => cell.isOutside && flag.kind === "constant" && flag.name === "1");
  if (isFlagged && outcomeOf(state) !== "failure" && references.some(({ held }) => held > 0)) return;
  for (const { object, held, taken, last } of references)
    if (taken && held >= 0 && result?.root !== object && !state.isAbsent(object) && last.kind !== "steals")
      state.journal.exitsAfterTaking.push({ taken, isHeld: held > 0, last, at, outcome: outcomeOf(state) });
}
