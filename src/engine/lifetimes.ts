/** The end of variables and objects, and what it does to the pointers into them. */
import type { Span } from "../core/source.js";
import { ELEMENT_SLOT, OWNED_SLOT, type Departure, type Variable } from "../ir/ir.js";
import { categoryOf, isContainer, isObject, type Type } from "../sema/type.js";
import { plainName, type Expression } from "../syntax/ast.js";
import { runImplicitCall } from "./calls.js";
import { clobber, collectLost, escape, forgetCells, holdsTracked } from "./ownership.js";
import { ended, type Ending } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, type Value } from "./values.js";

export function endVariables(run: Run, state: State, variables: Variable[], departure: Departure, span: Span): void {
  let mayHaveLost = false;
  for (let at = 0; at < variables.length; at++)
    if (endVariable(run, state, variables[at] as Variable, span)) mayHaveLost = true;
  if (mayHaveLost) collectLost(run, state, departure, span);
}

/** Whether that may have lost an object. */
function endVariable(run: Run, state: State, variable: Variable, span: Span): boolean {
  const address = run.addressOf(variable);
  const isPlain = !isObject(variable.type) || variable.type.reference !== "";
  const isSimple =
    isPlain &&
    !variable.cleanup &&
    !variable.isAddressTaken &&
    !run.exposed.has(address) &&
    (categoryOf(variable.type) !== "unknown" || variable.type.reference !== "");
  if (!isSimple) return endObject(run, state, variable, isPlain, span);
  const value = state.cells.get(address);
  state.cells.delete(address);
  return value !== undefined && (value.kind === "binary" || state.objects.has(value.root));
}

/** Like `endVariable`, for one that has parts or a destructor, or that something may point into. */
function endObject(run: Run, state: State, variable: Variable, isPlain: boolean, span: Span): boolean {
  const address = run.addressOf(variable);
  if (run.exposed.has(address)) escapeContents(run, state, address);
  const misplaced = isPlain || variable.type.isArray ? undefined : state.cells.get(address);
  // A template has stored a pointer as if the object were one.
  if (misplaced) escape(run, state, misplaced);
  let mayHaveLost = variable.cleanup !== undefined || (!isPlain && variable.type.record !== undefined);
  if (variable.cleanup) runImplicitCall(run, state, variable.cleanup, address, expressionFor(variable));
  if (!isPlain || variable.role !== "temporary") {
    const cause = variable.role === "temporary" ? "temporary" : "scope";
    const ending: Ending = { cause, span, by: variable.name, basis: "model", evidence: [], owner: variable };
    if (!isPlain) destroy(run, state, address, variable.type, ending, expressionFor(variable));
    dangle(
      run,
      state,
      (value) => value.keeper === address || capturesByReference(run, value, variable),
      ending,
      address,
    );
  }
  state.cells.forEach((value, cell) => {
    if (cell.keeper !== address) return;
    mayHaveLost ||= value.kind !== "constant";
    state.cells.delete(cell);
  });
  if (!isPlain) state.forget(address);
  return mayHaveLost;
}

function expressionFor(variable: Variable): Expression {
  return variable.source ?? plainName(variable);
}

function escapeContents(run: Run, state: State, address: Value): void {
  state.cells.forEach((value, cell) => {
    if (cell.keeper === address && cell.name !== OWNED_SLOT) escape(run, state, value, true);
  });
}

function capturesByReference(run: Run, value: Value, variable: Variable): boolean {
  return (
    !variable.type.reference &&
    value.kind === "fresh" &&
    (run.closures.get(value)?.captures.some((capture) => capture.byReference && capture.variable === variable) ?? false)
  );
}

/** Replaces the pointers that `isAffected` picks with ones whose use is a fault. Cells inside `owner` go with it. */
export function dangle(
  run: Run,
  state: State,
  isAffected: (value: Value) => boolean,
  ending: Ending,
  owner?: Value,
): void {
  state.cells.forEach((value, address) => {
    if (address.keeper === owner || !isAffected(value)) return;
    const complete = { ...ending, borrowedAt: borrowSite(run, value) };
    const stale = run.allocate(state, ending.span);
    state.facts.set(stale, state.rangeOf(value));
    state.objects.set(stale, ended(complete));
    state.cells.set(address, stale);
    reportIfKept(run, address, complete);
  });
}

function borrowSite(run: Run, value: Value | undefined): Expression | undefined {
  return value && (run.closures.get(value)?.source ?? run.borrowSites.get(value) ?? borrowSite(run, value.base));
}

/** A pointer into a temporary that is put anywhere but in a plain local was meant to be used later. */
function reportIfKept(run: Run, holder: Value, ending: Ending): void {
  const { variable } = holder.keeper;
  const source = ending.owner?.source;
  if (
    ending.cause !== "temporary" ||
    !source ||
    (variable && (variable.role !== "local" || !holder.passesThrough("element")))
  )
    return;
  run.report({ kind: "stale-use", acquisition: undefined, ending, use: source, manner: "stored" });
}

/** Runs the destructors of the object at `address`, and then those of its members. */
export function destroy(run: Run, state: State, address: Value, type: Type, ending: Ending, source: Expression): void {
  if (categoryOf(type) === "unique") return destroyOwned(run, state, address.field(OWNED_SLOT), ending);
  // A container does not release the raw pointers in it.
  if (!holdsTracked(run, state, address) || (isContainer(type) && state.cells.has(address.field(ELEMENT_SLOT)))) return;
  const { types, callees } = run.program;
  const isCpp =
    type.record?.definition.children.some(({ kind }) => kind === "function" || kind === "prototype") ||
    type.record?.head.bases.length;
  if (type.record && !isCpp && !type.isArray && !hasClassMembers(run, type)) return;
  for (const own of type.record ? [type, ...types.bases(type.record)] : [type]) {
    const destructor = callees.special(own, { name: `~${own.record?.name}`, argumentTypes: [], typeArguments: [] });
    if (!own.record) clobber(run, state, address);
    else if (destructor && !destructor.signature?.specifiers.has("default"))
      runImplicitCall(run, state, destructor, address, source);
  }
  state.cells.forEach((value, cell) => {
    if (cell.keeper !== address.keeper || !cell.isUnder(address)) return;
    if (cell.name === OWNED_SLOT) destroyOwned(run, state, cell, ending);
    else if (cell.base !== address) escape(run, state, value, true);
  });
}

function hasClassMembers(run: Run, type: Type): boolean {
  return (type.record?.fields ?? []).some(({ name }) => {
    const field = run.program.types.field(type, name)?.type;
    return (
      field !== undefined &&
      field.pointers === 0 &&
      field.base !== "scalar" &&
      (field.base !== "record" || (field.record?.methods(`~${field.name}`).length ?? 0) > 0)
    );
  });
}

/** A `unique_ptr` lets go of what it holds. */
export function destroyOwned(run: Run, state: State, slot: Value, ending: Ending): void {
  const value = state.cells.get(slot);
  if (!value || value !== value.root || state.truth(value) === false) return;
  state.cells.set(slot, run.values.zero);
  const resource = state.objects.get(value);
  if (resource?.secondOwner)
    run.report({
      kind: "second-owner",
      acquisition: resource.acquisition,
      owner: resource.secondOwner,
      manner: "smart-pointer",
    });
  else if (resource?.ending?.cause === "release" && resource.ending.subject) {
    const release = {
      releaser: { name: ending.by, family: "new", basis: resource.ending.basis, evidence: [] },
      source: { ...resource.ending.subject, span: ending.span },
      pointer: resource.ending.subject,
    };
    run.report({ kind: "second-release", acquisition: resource.acquisition, ending: resource.ending, release });
  }
  if (resource?.ending || (!resource && value.kind !== "parameter")) return;
  clobber(run, state, value);
  forgetCells(state, value);
  state.objects.set(value, ended(ending, resource));
  state.cells.forEach((held, holder) => {
    if (held.root === value) reportIfKept(run, holder, ending);
  });
}

/** The contents of `container` now belong to something else, and pointers into them stay good. */
export function detachBorrows(state: State, container: Value): void {
  state.cells.forEach((value, address) => {
    if (value !== container && value.isWithin(container) && value.passesThrough("inside"))
      state.cells.set(address, fresh());
  });
}
