/** Turns the state at a way out of a function into a case of its summary. */
import { ANY_FAMILY } from "../../base/core/model.js";
import type { Span } from "../../base/core/source.js";
import type { Acquisition, Releaser } from "../domain/events.js";
import { waive } from "../domain/heap.js";
import { isAtStake } from "../domain/object-state.js";
import { referencesTo } from "../domain/references.js";
import type { State } from "../domain/state.js";
import { conditionOf } from "../domain/validity.js";
import { expressiblePrefix, isExpressible, MAY_BE_NULL, type Value } from "../domain/value.js";
import { Holdings } from "./holdings.js";
import { referenceChangesOf } from "./reference-changes.js";
import { releaserOf } from "./releaser.js";
import { UNKNOWN_RESULT, type Case, type Result } from "./summary.js";

/** Each way out keeps a record of each of its writes, so this is what bounds their memory. */
const STEPS_PER_WRITE = 5;

export function caseOf(state: State, at: Span): Case {
  const { frame } = state;
  const holdings = new Holdings(state);
  const returned = state.cells.get(frame.addressOf(frame.ir.result));
  const result = returned ? (describeByCell(state, returned) ?? describe(state, holdings, returned)) : UNKNOWN_RESULT;
  const sharesResult = returned !== undefined && result.kind !== "owner" && isKeptElsewhere(state, returned);
  const invalidates = invalidationsOf(state);
  const { writes, kept } = writesOf(state, holdings, invalidates);
  frame.meter.addSteps(STEPS_PER_WRITE * writes.size);
  const condition = conditionOf(state);
  for (const value of kept) waive(state, value, "stored");
  const { trail, objects } = state;
  const references = referenceChangesOf(state);
  const givenUp = [...references].flatMap(([object, { kind }]) => (kind === "takes" ? [] : [object]));
  const parameters = objects.keys().filter((value) => value.kind === "parameter" && !isAtStake(objects.get(value)));
  return {
    at,
    condition,
    requires: trail.preconditions,
    invalidates,
    retains: new Set([...parameters, ...trail.retained, ...givenUp]),
    stores: trail.stored.filter(({ isInput }) => isInput).map(expressiblePrefix),
    defers: trail.deferred.filter(
      ({ value, holders = [], isJoined }) =>
        !isJoined && [value, ...holders].every((one) => one.isInput && isExpressible(one)),
    ),
    havocs: [...new Set(trail.havocked.filter(({ isOutside }) => isOutside).map(expressiblePrefix))],
    writes,
    writtenFields: trail.writtenFields,
    havocsGlobals: trail.hasHavockedGlobals,
    result,
    sharesResult,
    counts: trail.hasCounted,
    outgrows: trail.outgrown,
    lowered: trail.lowered,
    references,
    isWitness: state.witnessOf !== undefined,
  };
}

function describe(state: State, holdings: Holdings, value: Value): Result {
  const range = state.rangeOf(value);
  const object = state.objects.get(value.root);
  const references = referencesTo(state.trail.references, value.root);
  // A second reference is for someone whom the caller does not see. The first may be that of a count which began at zero.
  const isOneOfTwo = references !== undefined && references.held > 1 && references.last.counter === "";
  if (object?.acquisition && holdings.isSoleOwner(value) && !isOneOfTwo) {
    const parts = new Map<string, Acquisition>();
    holdings.cellsIn(value).forEach((address) => {
      const held = state.peek(address);
      const isPart = held.root !== value.root && holdings.isSoleOwner(held);
      const part = isPart ? state.objects.get(held.root) : undefined;
      if (part?.acquisition && !part.isUncertain) parts.set(address.name, part.acquisition);
    });
    const whole = references?.isShared ? { ...object.acquisition, isShared: true } : object.acquisition;
    const acquisition = value === value.root ? whole : { ...whole, family: ANY_FAMILY, isInterior: true };
    return { kind: "owner", acquisition, range, parts, isOptional: false, isUncertain: object.isUncertain };
  }
  if (range.min === range.max) return { kind: "unknown", range };
  if (object?.acquisition && holdings.holdersOf(value.root).filter(({ isInput }) => isInput).length > 1)
    return { kind: "shared", range };
  if (value.kind === "literal" || (isExpressible(value) && value.kind !== "symbol"))
    return { kind: "input", value, range };
  // Somewhere inside one of the caller's objects.
  return value.root.isOutside && value.root.kind !== "global" && isExpressible(value.root)
    ? { kind: "input", value: value.root.derive("element", MAY_BE_NULL, state.frame.values.zero), range }
    : { kind: "unknown", range };
}

/** For a pointer into something that the function has put into one of its caller's cells. */
function describeByCell(state: State, value: Value): Result | undefined {
  const { root } = value;
  if (root.kind !== "fresh" || value === root || state.truth(value) === false) return undefined;
  const cells = state.cells
    .keys()
    .filter((cell) => cell.isInput && cell.kind === "field" && isExpressible(cell) && state.peek(cell).root === root);
  const address = cells.find((cell) => state.peek(cell) === value.base) ?? cells.at(-1);
  return address && { kind: "into", address, range: state.rangeOf(value) };
}

/** The fields that pointed into a block which has moved: those that the function points into its successor. */
function addCursors(state: State, invalidates: Map<Value, Releaser>): void {
  for (const [{ base: owner }, releaser] of [...invalidates]) {
    const successor = owner?.kind === "field" ? state.cells.get(owner)?.root : undefined;
    if (!owner || !successor || !state.objects.get(successor)?.acquisition) continue;
    state.cells.forEach((value, cell) => {
      const isCursor =
        cell.base === owner.base && cell.kind === "field" && value.root === successor && !invalidates.has(cell.content);
      if (isCursor) invalidates.set(cell.content, { ...releaser, isCursor });
    });
  }
}

function isKeptElsewhere({ objects, cells, trail }: State, { root, origin }: Value): boolean {
  return (
    (objects.has(root) &&
      cells.some(
        (value, address) => value.root === root && address.root.kind !== "variable" && address.root !== root,
      )) ||
    (!root.isInput && trail.stored.includes(root)) ||
    root.kind === "global" ||
    (root.kind === "content" && origin.kind !== "variable" && origin.kind !== "fresh")
  );
}

function invalidationsOf(state: State): Map<Value, Releaser> {
  const invalidates = new Map<Value, Releaser>();
  state.objects.forEach(({ invalidation }, value) => {
    if (!value.isOutside || !invalidation || invalidation.cause === "move" || invalidation.isAlias) return;
    if (!isExpressible(value)) return state.noteHavoc(expressiblePrefix(value));
    invalidates.set(value, releaserOf(state, invalidation));
  });
  addCursors(state, invalidates);
  return invalidates;
}

/** `kept` lists the caller's objects that were put where its summary does not follow them. */
function writesOf(
  state: State,
  holdings: Holdings,
  invalidates: Map<Value, Releaser>,
): { writes: Map<Value, Result>; kept: Value[] } {
  const writes = new Map<Value, Result>();
  const kept: Value[] = [];
  const { places } = state.frame.demand;
  const returned = state.cells.get(state.frame.addressOf(state.frame.ir.result));
  state.cells.forEach((value, address) => {
    if (address.kind === "variable") return;
    // Any later call may write a global unseen, so only those that the caller asked about are worth telling.
    // A flag or a count that is set along with a release says that it happened.
    const isFlag = address.kind === "global" && value.kind === "constant" && invalidates.size + places.length > 0;
    const isWanted =
      address.isInput ||
      isFlag ||
      // The object that is handed back has been taken out of this global.
      (address.isOutside && returned === address.content) ||
      (address.isOutside && (invalidates.has(address.content) || places.includes(address.content.placeName)));
    const written = isWanted && isExpressible(address) ? describe(state, holdings, value) : undefined;
    const isPassedOn =
      written?.kind === "input" &&
      address.isInput &&
      address.depth === 0 &&
      (value.kind === "parameter" ||
        (value.kind === "inside" && value.base?.kind === "parameter") ||
        address.kind === "parameter" ||
        value.origin === address.origin);
    if (written)
      writes.set(
        address,
        written.kind === "input" && !isPassedOn ? { kind: "unknown", range: written.range } : written,
      );
    else if (address.isInput) state.noteHavoc(expressiblePrefix(address));
    if (value.isInput && !isPassedOn) kept.push(value);
  });
  return { writes, kept };
}
