/** What each instruction but a call does to a state. */
import { CLOSURE_SLOT, OWNED_SLOT, type Instruction } from "../../frontend/ir/ir.js";
import { pointee } from "../../frontend/sema/type.js";
import { havoc, store, waive } from "../domain/heap.js";
import { detachLoans } from "../domain/loans.js";
import { collectLost } from "../domain/losses.js";
import { POSITIVE } from "../domain/range.js";
import { release } from "../domain/release.js";
import type { State } from "../domain/state.js";
import { access, use } from "../domain/validity.js";
import { checkDestructor } from "../models/unique-owners.js";
import { capture } from "./closures.js";
import { evaluate } from "./evaluate.js";
import { skipArms } from "./idioms.js";
import { destroy, endVariables } from "./lifetimes.js";
import { isMovedFrom } from "./moves.js";
import type { Run } from "./run.js";
import { forgetSetGlobals } from "./set-globals.js";
import { convertToView } from "./views.js";

type Of<Kind> = Extract<Instruction, { kind: Kind }>;

export function step(run: Run, state: State, instruction: Exclude<Instruction, { kind: "call" | "enter-loop" }>): void {
  switch (instruction.kind) {
    case "assign":
      return assign(state, instruction);
    case "new":
      return allocate(state, instruction);
    case "delete":
      return remove(run, state, instruction);
    case "closure":
      return capture(state, instruction);
    case "view":
      return convertToView(run, state, instruction);
    case "read":
      return read(state, instruction);
    case "escape": {
      const value = evaluate(state, instruction.value);
      if (!instruction.contents) return waive(state, value, "converted");
      detachLoans(state, value);
      return havoc(state, value);
    }
    case "no-else":
      return skipArms(state, instruction);
    case "end":
      return endVariables(run, state, instruction.variables, instruction.departure, instruction.span);
  }
}

function read(state: State, { value: operand, source }: Of<"read">): void {
  const value = evaluate(state, operand);
  use(state, value, source);
  const closure = value.root.kind === "variable" ? state.cells.get(value.field(CLOSURE_SLOT)) : undefined;
  if (closure) use(state, closure, source);
}

function assign(state: State, { target, value: operand, span, source }: Of<"assign">): void {
  const value = evaluate(state, operand);
  const address = evaluate(state, target);
  // Whoever fills a struct in again knows that its disposal only emptied it.
  if (state.objects.get(address.root)?.invalidation?.isPresumed) state.objects.delete(address.root);
  if (address.kind !== "variable" && source) access(state, address, source);
  if (address.root.kind === "variable" && isMovedFrom(state, address.root)) state.objects.delete(address.root);
  const object = state.objects.get(value.root);
  const acquisition = object?.acquisition;
  if (object?.invalidation?.cause === "temporary" && address.root.kind !== "variable" && source)
    use(state, value, source, { manner: "stored" });
  if (object?.obligation === "owed" && acquisition && source) {
    // A regrown block goes by the name of the old one.
    const isRegrown =
      address.kind === "variable" &&
      state.objects.get(state.peek(address))?.invalidation?.span === acquisition.source.span;
    if (isRegrown || !acquisition.holder) acquisition.holder = source;
    if (isRegrown || (acquisition.holder?.span.macro && !source.span.macro && !acquisition.writtenHolder))
      acquisition.writtenHolder = source;
    const hasOwner = (): boolean =>
      state.cells.someAbout(value, (held, { name }) => held === value && name === OWNED_SLOT);
    if (target.kind === "field" && value === value.root && !hasOwner())
      state.journal.fieldStores.push({ target, acquisition, span });
  }
  if (address.kind === "parameter" && source?.kind === "unary" && value.kind !== "constant")
    state.journal.slots.set(address, span);
  const before = state.cells.get(address);
  store(state, address, value);
  const replaced = before && state.objects.get(before.root);
  // A loop mostly fills a field on one turn only, for reasons that lie in its data.
  const isOccasional = address.kind !== "variable" && replaced?.isCarried;
  if (replaced?.obligation === "owed") collectLost(state, "overwrite", span, isOccasional ? "earlier-turn" : undefined);
}

function allocate(state: State, { result, type, isArray, source }: Of<"new">): void {
  const family = isArray ? "new[]" : "new";
  const acquisition = state.frame.acquisition(source, "", () => ({
    source,
    by: family,
    family,
    basis: "model",
    evidence: [],
    type,
  }));
  const value = state.acquire(acquisition);
  state.facts.set(value, POSITIVE);
  state.cells.set(evaluate(state, result), value);
}

function remove(run: Run, state: State, { pointer, isArray, source }: Of<"delete">): void {
  const value = evaluate(state, pointer.value);
  if (state.truth(value) === false) return;
  const name = isArray ? "delete[]" : "delete";
  const event = {
    releaser: { name, family: isArray ? "new[]" : "new", basis: "model" as const, evidence: [] },
    source,
    pointer: pointer.source,
  };
  const object = state.objects.get(value);
  const type = pointee(pointer.type);
  if (!isArray) checkDestructor(run.program, state, object?.acquisition, type, event);
  const destructor = type.record && run.program.callees.destructorOf(type.record);
  if (destructor) forgetSetGlobals(state, destructor.bodies, [{ value, source: pointer.source }]);
  if (!object?.invalidation) {
    const made = object?.acquisition?.type;
    const isExact = made !== undefined || !type.record || run.program.index.subclasses(type.name).length === 0;
    if (isArray || !isExact || (!(made ?? type).record && (made ?? type).base !== "scalar")) havoc(state, value);
    else
      destroy(
        run,
        state,
        value,
        made ?? type,
        { cause: "release", span: source.span, by: name, basis: "model", evidence: [] },
        pointer.source,
      );
    // The destructor decides what becomes of the fields of the caller's object, and it was not followed.
    if (value.isInput && type.base !== "scalar") state.noteHavoc(value);
  }
  release(state, value, event);
  collectLost(state, "parent-released", source.span);
}
