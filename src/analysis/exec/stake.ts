/**
 * What a path has at stake in a call, and so needs to know of the callee. Following every call would read the whole
 * repository for each review, so a body is read only where its footprint meets such a stake.
 */
import { groupBy } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, type Argument, type CallInstruction } from "../../frontend/ir/ir.js";
import { categoryOf, isObject, type Type } from "../../frontend/sema/type.js";
import { codeOf, tokenCountOf } from "../../frontend/syntax/code.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";
import { packPosition } from "../contracts/from-declaration.js";
import { demandOf, Level, type Demand } from "../domain/demand.js";
import { holdsTracked } from "../domain/heap.js";
import { isAtStake, isOwed } from "../domain/object-state.js";
import { referencesTo } from "../domain/references.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { RECEIVER, type Frees } from "../summary/footprint.js";
import type { Bound } from "./arguments.js";
import { mayKeepLoan } from "./loan-terms.js";
import type { Run } from "./run.js";

/** A body up to this many tokens is an accessor or a check, which a summary can afford on a slight chance. */
const SMALL_BODY_TOKENS = 150;
const DECREMENT = /--|-=1\b/;

/** Undefined where nothing that the callee may do would matter. */
export function demandOn(run: Run, state: State, call: CallInstruction, inputs: Bound[]): Demand | undefined {
  const { bodies } = call.callee;
  const hasPointers = inputs.length === 0 || inputs.some((input) => isPointer(input));
  const frees = hasPointers && mayInvalidateMatter(state) ? bodies.map((body) => run.footprints.frees(body)) : [];
  const stale = staleGlobals(state);
  const places = placesAtStake(state, inputs, frees, stale);
  const abandons = frees.some(({ abandoned }) => abandoned.size > 0);
  const levels = inputs.map((input, at) => {
    const position = call.receiver ? (at === 0 ? RECEIVER : at - 1) : at;
    const mayFree = frees.some(({ parameters }) => parameters.has(position));
    const mayChange =
      frees.some(({ pointees }) => pointees.has(position)) &&
      (input.argument.type.pointers > 1 || isLentFrom(state, input.value));
    const maySetFlag = isKnownFlag(state, input.value) && bodies.every(isSmallBody);
    const mayCount =
      inputs.length === 1 && bodies.every(isSmallBody) && (isReleasedLater(run, call, input) || lowersCount(run, call));
    // As in `load(theme, theme->file)`, where the callee replaces what it is also given.
    if (input.value.kind === "content" && places.includes(input.value.placeName))
      return Math.max(Level.fate, levelOf(state, input, true, true));
    return levelOf(state, input, mayFree || mayChange || maySetFlag || mayCount, abandons || places.length > 0);
  });
  const pack = packPosition(call);
  if (pack !== undefined) levels.push(Math.max(Level.none, ...levels.splice(pack)));
  const concernsGlobals = (abandons || places.length > 0) && (inputs.length === 0 || stale.length > 0);
  const demand = demandOf(levels, places);
  // A test of what a callee has just recorded is how the caller learns which case it took.
  const mayTellCase = state.witnessOf !== undefined && !call.isIgnored && bodies.every(isSmallBody);
  const mayLend = state.frame.isRoot && mayKeepLoan(run.program, call, inputs);
  return mayLend || demand.levels !== 0 || concernsGlobals || mayTellCase || mayTellSomething(run, call)
    ? demand
    : undefined;
}

/** As `object` is in `hold(object); ... drop(object);`, where the first call may take the reference that the second drops. */
function isReleasedLater({ ir, frame, footprints }: Run, { source }: CallInstruction, { argument }: Bound): boolean {
  const mayDrop = ({ callee, source: later }: CallInstruction): boolean =>
    later.span.start > source.span.end &&
    callee.bodies.some((body) => footprints.frees(body).parameters.size > 0 || DECREMENT.test(codeOf(body)));
  return frame.isRoot && (callsByOnlyInput(ir).get(spell(argument.source))?.some(mayDrop) ?? false);
}

/** What runs out of references may go back to a pool through a function pointer, which no footprint shows. */
function lowersCount({ frame }: Run, { callee, isIgnored }: CallInstruction): boolean {
  return frame.isRoot && isIgnored && callee.bodies.some((body) => DECREMENT.test(codeOf(body)));
}

const callsByOnlyInput = memoize((ir: Run["ir"]) =>
  groupBy(
    callsOf(ir).filter(({ args, receiver }) => args.length + Number(receiver !== undefined) === 1),
    ({ args, receiver }) => spell(((receiver ?? args[0]) as Argument).source),
  ),
);

function isSmallBody(body: Definition): boolean {
  return tokenCountOf(body) < SMALL_BODY_TOKENS;
}

function mayInvalidateMatter({ frame: { isRoot, demand } }: State): boolean {
  return isRoot || demand.levels !== 0 || demand.places.length > 0;
}

function isPointer({ value, argument: { type }, isByReference }: Bound): boolean {
  return (
    value.kind !== "constant" && value.kind !== "literal" && (type.pointers > 0 || type.name === "" || isByReference)
  );
}

/** The address of a variable that may say whether something is still to be released. */
function isKnownFlag({ cells, objects }: State, pointer: Value): boolean {
  return pointer.variable?.isFlag === true && cells.get(pointer)?.kind === "constant" && objects.some(isAtStake);
}

/** The globals, and the fields under them, that point to something released. */
function staleGlobals({ objects, cells }: State): string[] {
  const names: string[] = [];
  objects.forEachAbout("invalid", ({ invalidation }, value) => {
    if (!invalidation) return;
    if (value.origin.kind === "global") names.push(value.placeName);
    // Released under another name, it may have been unregistered by a flag that is not followed.
    const named = value.kind === "fresh" && invalidation.subject && withoutCasts(invalidation.subject);
    if (named && named.kind === "name")
      cells.forEachAbout(
        value,
        (held, { kind, name }) => held === value && kind === "global" && name === named.name && names.push(name),
      );
  });
  return names;
}

/** Whether a callee that frees `*pointer`, or changes the container there, could matter. */
function isLentFrom(state: State, pointer: Value): boolean {
  return (
    !state.frame.isRoot ||
    pointer.passesThrough("field") ||
    state.cells.someAbout(pointer, (held) => held.liesAt(pointer) && held !== pointer) ||
    pointer.kind === "variable"
  );
}

/** The fields and globals that the callee may replace while this path points into them, and the globals that it has released. */
function placesAtStake(state: State, inputs: Bound[], frees: Frees[], stale: string[]): string[] {
  const { frame, cells } = state;
  const places = new Set(stale);
  if (!frees.some(({ replaced }) => replaced.size > 0)) return [...places];
  const consider = (name: string): unknown => frees.some(({ replaced }) => replaced.has(name)) && places.add(name);
  const held = new Set(inputs.filter(isPointer).map(({ value }) => value));
  cells.forEach((value, { variable }) => {
    const isLive = variable && (variable.lastBlock >= frame.block || variable.isAddressTaken);
    if (isLive && (variable.type.reference || categoryOf(variable.type) !== "scalar")) held.add(value);
  });
  const roots = new Set<Value>();
  for (const value of held) {
    roots.add(value.root);
    consider(value.root.placeName);
    for (let part: Value | undefined = value; part && part !== value.root; part = part.base) consider(part.placeName);
  }
  cells.forEach(
    (value, address) => value.kind !== "constant" && roots.has(value.root) && consider(address.content.placeName),
  );
  frame.demand.places.forEach(consider);
  return [...places];
}

function mayHoldPointer(state: State, type: Type, isByReference: boolean): boolean {
  const pointers = type.pointers + Number(isByReference);
  if (pointers !== 1) return pointers > 1;
  return type.base === "record"
    ? !state.frame.ir.isCpp
    : type.base === "scalar" && type.name.endsWith("_t") && !/int|size/.test(type.name);
}

function levelOf(state: State, input: Bound, mayFree: boolean, mayFreeFields: boolean): number {
  const { value, argument, parameter, isByReference } = input;
  const { frame } = state;
  if (value.kind === "constant" || value.kind === "literal") return Level.none;
  if (value.passesThrough("inside")) return mayFreeFields && frame.isRoot ? Level.validity : Level.none;
  if (holdsTracked(state, value)) return Level.contents;
  if (referencesTo(state.trail.references, value)) return Math.max(Level.fate, frame.levelOf(value));
  const object = state.objects.get(value.root);
  const inherited = frame.levelOf(value);
  const fate = object && !isAtStake(object) ? Level.none : inherited;
  const isReadOnly = parameter?.isConst && parameter.pointers <= 1;
  const mayFill = !isReadOnly && mayHoldPointer(state, argument.type, isByReference);
  const isRecord = argument.type.base === "record" && argument.type.pointers + Number(isByReference) === 1;
  if (mayFill && value.root.kind === "variable") return Level.contents;
  if (value.depth === 0 && fate === Level.contents && (value.kind === "parameter" || mayFill || isRecord)) return fate;
  if (value.kind === "field" && mayFill && argument.type.pointers > 1 && (frame.isRoot || isOwed(object)))
    return Level.contents;
  // A part that its owner lends to the part's own methods does not take the owner along.
  const isPart = value.kind === "field" && isByReference;
  if ((isAtStake(object) || (value.depth === 0 && fate >= Level.fate)) && !isPart) return Level.fate;
  const isWanted = frame.isRoot || (inherited > Level.none && value.depth <= 2) || value.origin.kind === "global";
  return isWanted && isPointer(input) && (mayFree || (mayFreeFields && !isReadOnly)) ? Level.validity : Level.none;
}

function hasReferenceMember(program: Run["program"], type: Type | undefined): boolean {
  return type?.record?.fields.some((field) => program.types.declarationOf(field).type.reference !== "") ?? false;
}

function givesAddress(type: Type): boolean {
  return type.reference !== "" || categoryOf(type) === "pointer" || categoryOf(type) === "view";
}

/** Whether a call whose arguments do not matter is still followed, for its result or to see if it returns. */
function mayTellSomething(
  { program, footprints, frame, ir }: Run,
  { callee, args, isIgnored, form, receiver }: CallInstruction,
): boolean {
  const { returns, bodies } = callee;
  const all = (test: (body: Definition) => boolean): boolean => bodies.every(test);
  const isSmall = all(isSmallBody);
  if (form === "construct")
    return (
      frame.isRoot &&
      isSmall &&
      args.some(({ isMoved, type }) => isMoved && isObject(type)) &&
      hasReferenceMember(program, receiver?.type)
    );
  if (isIgnored && all((body) => footprints.mayNotReturn(body))) return true;
  if (!isIgnored && isSmall && all((body) => footprints.hasFixedResult(body))) return true;
  if (!givesAddress(returns)) return false;
  if (frame.isRoot && !isIgnored) return true;
  const mayPassItOn =
    frame.isRoot ||
    givesAddress(ir.result.type) ||
    ir.parameters.some((_, position) => frame.levelOf(frame.values.parameter(position)) === Level.contents);
  return mayPassItOn && ((isSmall && !isIgnored) || bodies.some((body) => footprints.allocates(body)));
}
