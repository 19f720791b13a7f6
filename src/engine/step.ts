/** What each instruction but a call does to a state. */
import { CLOSURE_SLOT, OWNED_SLOT, type Instruction } from "../ir/ir.js";
import { pointee } from "../sema/type.js";
import { plainName } from "../syntax/ast.js";
import { access, evaluate, touch } from "./evaluate.js";
import { destroy, detachBorrows, endVariables } from "./lifetimes.js";
import { clobber, collectLost, escape, store } from "./ownership.js";
import { POSITIVE } from "./range.js";
import { checkDestructor, release } from "./release.js";
import { amended, owned } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh } from "./values.js";

type Of<Kind> = Extract<Instruction, { kind: Kind }>;

export function step(run: Run, state: State, instruction: Exclude<Instruction, { kind: "call" | "enter-loop" }>): void {
  switch (instruction.kind) {
    case "assign":
      return assign(run, state, instruction);
    case "new":
      return allocate(run, state, instruction);
    case "delete":
      return remove(run, state, instruction);
    case "closure":
      return capture(run, state, instruction);
    case "read":
      return touch(run, state, evaluate(run, state, instruction.value), instruction.source);
    case "escape": {
      const value = evaluate(run, state, instruction.value);
      if (!instruction.contents) return escape(run, state, value);
      detachBorrows(state, value);
      return clobber(run, state, value);
    }
    case "doubt": {
      const value = evaluate(run, state, instruction.value);
      const parts = value.variable ? state.cellsIn(value).map((cell) => state.peek(cell)) : [];
      for (const held of [value, ...parts]) {
        const resource = state.objects.get(held);
        if (resource?.status === "owned" && resource.acquisition?.evidence.length)
          state.objects.set(held, amended(resource, { isUncertain: true }));
      }
      return;
    }
    case "end":
      return endVariables(run, state, instruction.variables, instruction.departure, instruction.span);
  }
}

function assign(run: Run, state: State, { target, value: operand, span, source }: Of<"assign">): void {
  const value = evaluate(run, state, operand);
  const address = evaluate(run, state, target);
  if (address.kind !== "variable" && source) access(run, state, address, source);
  const resource = state.objects.get(value.root);
  const acquisition = resource?.acquisition;
  if (resource?.ending?.cause === "temporary" && address.root.kind !== "variable" && source)
    touch(run, state, value, source, "stored");
  if (resource?.status === "owned" && acquisition && source) {
    // A regrown block goes by the name of the old one.
    const isRegrown =
      address.kind === "variable" && state.objects.get(state.peek(address))?.ending?.span === acquisition.source.span;
    if (isRegrown || !acquisition.holder) acquisition.holder = source;
    const hasOwner = (): boolean => state.cells.some((held, { name }) => held === value && name === OWNED_SLOT);
    if (target.kind === "field" && value === value.root && !hasOwner())
      run.fieldStores.push({ target, acquisition, span });
  }
  if (address.kind === "parameter" && source?.kind === "unary" && value.kind !== "constant")
    run.slots.set(address, span);
  const before = state.cells.get(address);
  store(run, state, address, value);
  // A loop mostly fills a place on one turn only, for reasons that lie in its data.
  const held = before && address.kind !== "variable" ? state.objects.get(before) : undefined;
  if (before && held?.isCarried && held.status === "owned" && !run.expectsRepeats) escape(run, state, before, true);
  if (before && state.objects.get(before.root)?.status === "owned") collectLost(run, state, "overwrite", span);
}

function allocate(run: Run, state: State, { result, type, isArray, source }: Of<"new">): void {
  const family = isArray ? "new[]" : "new";
  const acquisition = run.acquisition(source, "", () => ({
    source,
    by: family,
    family,
    basis: "model",
    evidence: [],
    type,
  }));
  const value = run.allocate(state, acquisition);
  state.objects.set(value, owned(acquisition));
  state.facts.set(value, POSITIVE);
  state.cells.set(evaluate(run, state, result), value);
}

function remove(run: Run, state: State, { pointer, isArray, source }: Of<"delete">): void {
  const value = evaluate(run, state, pointer.value);
  if (state.truth(value) === false) return;
  const name = isArray ? "delete[]" : "delete";
  const event = {
    releaser: { name, family: isArray ? "new[]" : "new", basis: "model" as const, evidence: [] },
    source,
    pointer: pointer.source,
  };
  const resource = state.objects.get(value);
  const type = pointee(pointer.type);
  if (!isArray) checkDestructor(run, resource?.acquisition, type, event);
  if (!resource?.ending) {
    const made = resource?.acquisition?.type;
    const isExact = made !== undefined || !type.record || run.program.index.subclasses(type.name).length === 0;
    if (isArray || !isExact || (!(made ?? type).record && (made ?? type).base !== "scalar")) clobber(run, state, value);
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
    if (value.isInput && type.base !== "scalar") run.clobberedInputs.add(value);
  }
  release(run, state, value, event);
  collectLost(run, state, "parent-released", source.span);
}

function capture(run: Run, state: State, { result, captures, source }: Of<"closure">): void {
  for (const { variable, byReference } of captures) {
    const address = run.addressOf(variable);
    const value = state.peek(address);
    const name = plainName({ name: variable.name, span: source.span });
    if (!byReference && state.objects.get(value.root)?.ending?.cause === "temporary") touch(run, state, value, name);
    if (byReference && !variable.type.reference) escape(run, state, address);
    else if (!value.passesThrough("inside")) escape(run, state, value);
    if (!byReference)
      state.cells.forEach((held, cell) => {
        if (cell.root === address && cell.name !== OWNED_SLOT && cell !== address) escape(run, state, held);
      });
  }
  const closure = fresh(POSITIVE);
  run.closures.set(closure, { captures, source });
  state.cells.set(evaluate(run, state, result).field(CLOSURE_SLOT), closure);
}
