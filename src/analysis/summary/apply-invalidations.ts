/** Carries over what a callee releases, moves or drops a reference to. */
import { ANY_FAMILY } from "../../base/core/model.js";
import { plainName, type Expression } from "../../frontend/syntax/ast.js";
import { suggestsNeighbour } from "../contracts/naming.js";
import { stealReference, takeReference } from "../domain/counting.js";
import type { Releaser } from "../domain/events.js";
import { invalidated, isAtStake } from "../domain/object-state.js";
import type { ReferenceChange } from "../domain/references.js";
import { release } from "../domain/release.js";
import { noteStatus } from "../domain/status.js";
import { fresh, Value } from "../domain/value.js";
import { changeContainer } from "../models/container-changes.js";
import { inputOf, MAX_EVIDENCE, own, type Application } from "./application.js";
import { addOutgrown } from "./growth.js";
import { isAbsent, type Case } from "./summary.js";

/** Deepest first. */
export function invalidationsOf(application: Application): { value: Value; target: Value; releaser: Releaser }[] {
  const { state, one } = application;
  const all = [...one.invalidates].map(([value, releaser]) => ({ value, target: own(application, value), releaser }));
  // Releasing an object again is one fault, whatever it holds. And a list that points to itself has no members.
  const isCovered = ({ value, target }: (typeof all)[number]): boolean =>
    value.kind !== "parameter" &&
    all.some(
      (other) =>
        other.value.depth < value.depth &&
        (other.target === target || (value.isUnder(other.value) && state.objects.get(other.target)?.invalidation)),
    );
  return all.filter((entry) => !isCovered(entry)).sort((a, b) => b.value.depth - a.value.depth);
}

export function invalidate(application: Application, value: Value, target: Value, releaser: Releaser): void {
  const { state, call, summary } = application;
  const evidence = releaser.evidence.slice(0, MAX_EVIDENCE);
  const isUndecided = application.one.isWitness;
  const pointer = inputOf(application, value).source;
  if (value.kind === "inside") {
    const subject = value.placeName ? plainName({ name: value.placeName, span: pointer.span }) : pointer;
    const change = {
      cause: "container-change",
      span: call.source.span,
      by: call.name,
      basis: releaser.basis,
      evidence,
      subject,
      isUndecided,
    } as const;
    return changeContainer(state, target.base as Value, { ...change, ...changeBy(application, releaser) });
  }
  if (releaser.isCursor) return strand(application, target.root, { ...releaser, evidence, isUndecided }, pointer);
  const isPart = summary.definition !== undefined && value.depth > 0 && value.base?.kind !== "global";
  const part = isPart ? value.placeName || value.base?.name : undefined;
  release(state, target, {
    releaser: { ...releaser, name: call.name, evidence, isUndecided },
    source: call.source,
    pointer,
    part,
  });
}

export function passOnGrowth(application: Application, block: Value, releaser: Releaser): void {
  const { state, call } = application;
  const note = `\`${state.frame.ir.definition.name}\` may move it with \`${call.name}\``;
  const evidence = [{ span: call.source.span, note }, ...releaser.evidence];
  addOutgrown(state, own(application, block.base as Value).content, { ...releaser, evidence });
}

export function recount(
  application: Application,
  value: Value,
  target: Value,
  { kind, counter, basis, evidence, mayKeep }: ReferenceChange,
): void {
  const { state, call, summary } = application;
  if (state.truth(target) === false) return;
  const event = { kind, counter, by: call.name, source: call.source };
  if (kind === "takes") return takeReference(state, target.root, inputOf(application, value).source, event);
  if (kind === "steals") return stealReference(state, target.root, event);
  // The caller's own facts show that the count does not run out.
  if (summary.definition && !application.one.retains.has(value)) return stealReference(state, target.root, event);
  const releaser = {
    name: call.name,
    family: ANY_FAMILY,
    basis,
    evidence,
    isCounted: true,
    counter,
    isDoubtful: mayKeep,
  };
  invalidate(application, value, target, releaser);
}

export function changeBy(application: Application, { family, key }: Releaser): Pick<Releaser, "family" | "key"> {
  return { family, key: key && own(application, key) };
}

export function tieToStatus(application: Application, value: Value, target: Value, address: Value): void {
  const { state, summary } = application;
  if (!summary.definition || summary.cases.every((one) => one.invalidates.has(value) || isAbsent(one, value))) return;
  // A constant is shared with every other test of that number.
  if (state.peek(address).kind === "constant") state.cells.set(address, fresh(state.peek(address).range));
  noteStatus(state, target.root, state.peek(address));
}

/** After `remove(list, list->head)` the cell has another node, though the callee wrote it under another name. */
export function unlink(application: Application, parameter: Value, { kind, base: cell, placeName }: Value): void {
  const { state, one, summary } = application;
  if (!summary.definition || kind !== "content" || !cell || state.cells.has(cell)) return;
  const writesNeighbours = one.havocs.length > 0 || [...one.writes.keys()].some(({ root }) => root !== parameter);
  if (
    one.writtenFields.includes(placeName) ||
    one.havocs.some((pointer) => cell.liesAt(own(application, pointer))) ||
    (writesNeighbours && suggestsNeighbour(placeName))
  )
    state.cells.set(cell, fresh());
}

/** A cursor is not released, so it can be neither released twice nor released wrongly. */
function strand(
  application: Application,
  root: Value,
  { basis, evidence, isUndecided, isDoubtful }: Releaser,
  subject: Expression,
): void {
  const { state, call } = application;
  const object = state.objects.get(root);
  if ((root.kind !== "content" && root.kind !== "fresh") || isAtStake(object)) return;
  const common = { basis, evidence, isUndecided, isDoubtful, subject, isCursor: true };
  state.objects.set(root, invalidated({ ...common, cause: "release", span: call.source.span, by: call.name }));
}

/** As in `list = remove(list, at, &at)`: a callee that may move a block and is seen to set a cursor sets it to the new one. */
export function forgetMovedCursors(
  { state, summary, one, call }: Application,
  invalidated: { value: Value; target: Value }[],
): void {
  call.inputs.forEach(({ value: cell }, position) => {
    const slot = state.frame.values.parameter(position);
    const held = state.cells.get(cell);
    const isStale = invalidated.some(({ value, target }) => value.origin !== slot && target.root === held?.root);
    const isSet = ({ writes, havocs }: Case): boolean => writes.has(slot) || havocs.includes(slot);
    if (
      isStale &&
      summary.definition &&
      !one.invalidates.has(slot.content) &&
      (isSet(one) || (one.isWitness && summary.cases.some(isSet)))
    )
      state.cells.set(cell, fresh());
  });
}
