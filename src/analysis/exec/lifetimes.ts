/** The end of variables and objects, and what it does to the pointers into them. */
import type { Span } from "../../base/core/source.js";
import { ELEMENT_SLOT, OWNED_SLOT, type Departure, type Variable } from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import { categoryOf, isContainer, isObject, type Type } from "../../frontend/sema/type.js";
import { plainName, type Expression } from "../../frontend/syntax/ast.js";
import { demandAt, Level } from "../domain/demand.js";
import type { Invalidation } from "../domain/events.js";
import { isHeldAlone } from "../domain/handed-over.js";
import { havoc, holdsTracked, waive } from "../domain/heap.js";
import { endLoans } from "../domain/loans.js";
import { collectLost } from "../domain/losses.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { deleteOwned } from "../models/unique-owners.js";
import { applySummary } from "../summary/apply.js";
import { endHolders, endLender } from "./deferred-work.js";
import { holdsFollowedDescriptors } from "./descriptor-arrays.js";
import { checkKeptInFields } from "./kept-in-fields.js";
import type { Run } from "./run.js";

export function endVariables(run: Run, state: State, variables: Variable[], departure: Departure, span: Span): void {
  let mayHaveLost = false;
  endHolders(state, variables);
  for (let at = 0; at < variables.length; at++)
    if (endVariable(run, state, variables[at] as Variable, departure, span)) mayHaveLost = true;
  if (mayHaveLost) collectLost(state, departure, span);
}

/** Whether that may have lost an object. */
function endVariable(run: Run, state: State, variable: Variable, departure: Departure, span: Span): boolean {
  const address = state.frame.addressOf(variable);
  const isPlain = !isObject(variable.type) || variable.type.reference !== "";
  if (state.trail.deferred.length > 0) endLender(run, state, variable, departure, endOf(variable, span));
  const isSimple =
    isPlain &&
    !variable.cleanup &&
    !variable.isAddressTaken &&
    !state.trail.exposed.includes(address) &&
    (categoryOf(variable.type) !== "unknown" || variable.type.reference !== "");
  if (!isSimple) return endObject(run, state, variable, isPlain, span);
  const value = state.cells.get(address);
  state.cells.delete(address);
  return value !== undefined && (value.kind === "binary" || state.objects.has(value.root));
}

/** Like `endVariable`, for one that has parts or a destructor, or that something may point into. */
function endObject(run: Run, state: State, variable: Variable, isPlain: boolean, span: Span): boolean {
  const address = state.frame.addressOf(variable);
  if (state.trail.exposed.includes(address)) waiveContents(state, address);
  const misplaced = isPlain || variable.type.isArray ? undefined : state.cells.get(address);
  // A template has stored a pointer as if the object were one.
  if (misplaced) waive(state, misplaced, "converted");
  let mayHaveLost = variable.cleanup !== undefined || (!isPlain && variable.type.record !== undefined);
  if (variable.cleanup) runImplicitCall(run, state, variable.cleanup, address, expressionFor(variable));
  if (!isPlain || variable.role !== "temporary" || variable.isAddressTaken) {
    const invalidation = endOf(variable, span);
    if (state.frame.isRoot) checkKeptInFields(run, state, variable, invalidation);
    if (!isPlain) destroy(run, state, address, variable.type, invalidation, expressionFor(variable));
    const pointsIn = (value: Value): boolean => value.keeper === address;
    endLoans(state, (value) => pointsIn(value) || value.closure?.lent.some(pointsIn) === true, invalidation, address);
  }
  state.cells.forEachAbout(address, (value, cell) => {
    if (cell.keeper !== address) return;
    mayHaveLost ||= value.kind !== "constant";
    state.cells.delete(cell);
  });
  if (!isPlain || state.objects.has(address)) state.forget(address);
  return mayHaveLost;
}

function endOf(owner: Variable, span: Span): Invalidation {
  const cause = owner.role === "temporary" ? "temporary" : "scope";
  return { cause, span, by: owner.name, basis: "model", evidence: [], owner };
}

function expressionFor(variable: Variable): Expression {
  return variable.source ?? plainName(variable);
}

function waiveContents(state: State, address: Value): void {
  state.cells.forEachAbout(address, (value, cell) => {
    if (cell.keeper === address && cell.name !== OWNED_SLOT) waive(state, value, "with-holder");
  });
}

/** Runs the destructors of the object at `address`, and then those of its members. */
export function destroy(
  run: Run,
  state: State,
  address: Value,
  type: Type,
  invalidation: Invalidation,
  source: Expression,
): void {
  const slot = address.field(OWNED_SLOT);
  if (categoryOf(type) === "unique") return deleteOwned(state, slot, state.cells.get(slot), invalidation);
  // A container does not release the raw pointers in it.
  if (!holdsTracked(state, address) || (isContainer(type) && state.cells.has(address.field(ELEMENT_SLOT)))) return;
  if (holdsFollowedDescriptors(state, address, type)) return;
  const { types, callees } = run.program;
  const isCpp =
    type.record?.definition.children.some(({ kind }) => kind === "function" || kind === "prototype") ||
    types.isDerived(type);
  if (type.record && !isCpp && !type.isArray && !hasClassMembers(run, type)) return;
  for (const own of type.record ? [type, ...types.bases(type.record)] : [type]) {
    const destructor = callees.special(own, { name: `~${own.record?.name}`, argumentTypes: [], typeArguments: [] });
    if (!own.record) havoc(state, address);
    else if (destructor && !destructor.signature?.specifiers.has("default"))
      runImplicitCall(run, state, destructor, address, source);
  }
  state.cells.forEachAbout(address, (value, cell) => {
    if (cell.keeper !== address.keeper || !cell.isUnder(address)) return;
    if (cell.name === OWNED_SLOT) deleteOwned(state, cell, value, invalidation);
    else if (cell.base !== address) waive(state, value, "with-holder");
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

/** A destructor, or the function of a `cleanup` attribute. */
function runImplicitCall(run: Run, state: State, callee: Callee, address: Value, source: Expression): void {
  const summary = callee.model
    ? run.contracts.cleanupOf(callee, source, address.variable?.type, isHeldAlone(state, state.peek(address)))
    : run.contracts.summaryOf(callee, demandAt(0, Level.contents));
  const inputs = [{ value: address, source }];
  const call = {
    name: callee.name,
    source: { ...source, span: state.frame.at },
    inputs,
    result: undefined,
    split: "none",
    instruction: undefined,
  } as const;
  if (!summary || applySummary(state, summary, call).length === 0) havoc(state, address);
}
