/** What stores and unknown code do to a path. They waive obligations and forget cells, and leave validity alone. */
import { NONE } from "../../base/core/collections.js";
import { ELEMENT_SLOT } from "../../frontend/ir/ir.js";
import { Level } from "./demand.js";
import type { WaiverReason } from "./events.js";
import { amended, isAtStake, isOwed, WAIVED } from "./object-state.js";
import { referencesTo } from "./references.js";
import type { State } from "./state.js";
import { fresh, type Value } from "./value.js";

/** Whether the function answers for `value`: it owns it, has invalidated it, or must tell its caller of its fate. */
export function isTracked(state: State, value: Value): boolean {
  const object = state.objects.get(value.root);
  return object ? isAtStake(object) : value.depth === 0 && state.frame.levelOf(value) >= Level.fate;
}

/** Whether something tracked lies in the memory that `pointer` reaches. */
export function holdsTracked(state: State, pointer: Value): boolean {
  if (state.objects.size === 0 && state.frame.demand.levels === 0) return false;
  return (
    state.cells.someAbout(pointer, (value, address) => address.liesAt(pointer) && isTracked(state, value)) ||
    state.objects.someAbout(
      pointer,
      (object, { base }) => isAtStake(object) && base !== undefined && base.liesAt(pointer) && !state.cells.has(base),
    )
  );
}

/** Something else may now keep or release the object that `value` points into, and all that it holds. */
export function waive(state: State, value: Value, reason: WaiverReason): void {
  const { root } = value;
  switch (root.kind) {
    case "constant":
    case "literal":
    case "symbol":
    case "not":
    case "answer":
      return;
    case "binary":
      // Arithmetic on a pointer's bits may well give the pointer back.
      if (root.name !== "==" && root.name !== "<")
        for (const side of [root.base, root.other]) if (side) waive(state, side, reason);
      return;
    default:
      waiveObligation(state, root, reason);
      havoc(state, root);
  }
}

export function waiveObligation(state: State, root: Value, reason: WaiverReason): void {
  const object = state.objects.get(root);
  state.loseCount(root);
  if (root.kind === "variable") {
    if (root.variable?.role !== "temporary") state.add("exposed", root);
  } else if (object?.obligation === "owed") {
    state.objects.set(root, amended(object, { obligation: "waived" }));
    if (object.acquisition) state.journal.waivers.push({ acquisition: object.acquisition, reason, at: state.frame.at });
  } else if (root.kind === "parameter") {
    if (!object) state.objects.set(root, WAIVED);
  } else if (root.isInput) state.noteRetained(root);
}

/**
 * Unknown code may have read and rewritten what lies at `pointer`, though it does not keep the pointer itself.
 * The cells in `spared` keep what they hold.
 */
export function havoc(state: State, pointer: Value, spared: readonly Value[] = NONE): void {
  if (pointer.kind === "constant" || pointer.kind === "literal") return;
  if (pointer.isOutside || pointer.root.kind === "content") state.noteHavoc(pointer);
  const { cells, objects, facts } = state;
  const held: Value[] = [];
  const { origin } = pointer;
  cells.forEachAbout(pointer, (value, address) => {
    if (address.origin !== origin && value.origin !== origin) return;
    if (address.liesAt(pointer)) {
      if (spared.includes(address)) return;
      cells.set(address, fresh());
      if (value.kind !== "fresh" || objects.has(value) || value.closure) held.push(value);
    } else if (value.kind === "content" && value.base?.liesAt(pointer) && !cells.has(value.base)) {
      // What was read from there before need not be what lies there now.
      cells.set(value.base, fresh());
      if (objects.has(value)) held.push(value);
    }
  });
  objects.forEachAbout(pointer, (object, value) => {
    // A moved-from object is alive, and whoever can reach it may fill it again.
    if (object.invalidation?.cause === "move" && value.liesAt(pointer)) objects.delete(value);
    else if (isAtStake(object) && value.base?.liesAt(pointer) && !cells.has(value.base)) {
      cells.set(value.base, fresh());
      held.push(value);
    }
  });
  if (pointer.root.kind === "variable")
    facts.forEachAbout(pointer, (_, value) => value.isUnder(pointer) && facts.delete(value));
  for (const value of held)
    if (value.root !== pointer && (!value.isUnder(pointer) || objects.has(value))) waive(state, value, "with-holder");
}

/** Code that was not followed has run. It can write the globals, and the locals whose addresses got out. */
export function havocShared(state: State): void {
  for (const address of state.trail.exposed) if (state.cells.has(address)) havoc(state, address);
}

/** Only the cells that hold an invalid object, other than `spared`, are forgotten: tests of a global flag stay correlated. */
export function havocGlobals(state: State, spared: readonly Value[]): void {
  if (!state.trail.hasHavockedGlobals) state.note({ hasHavockedGlobals: true });
  state.noteOutdated(({ origin }) => origin.kind === "global");
  const { objects, cells } = state;
  const stale: Value[] = [];
  objects.forEachAbout(
    "invalid",
    ({ invalidation }, value) => invalidation && !spared.includes(value) && stale.push(value),
  );
  if (stale.length === 0) return;
  cells.forEach(
    (value, address) => address.origin.kind === "global" && stale.includes(value.root) && cells.set(address, fresh()),
  );
  for (const { kind, origin, base } of stale)
    if (kind === "content" && origin.kind === "global" && base && !cells.has(base)) cells.set(base, fresh());
}

/** Whether code that was not followed may have written the cell that `value` was loaded from. */
export function mayBeReplaced({ trail }: State, value: Value): boolean {
  const { base } = value;
  if (value.kind !== "content" || !base) return false;
  return (
    (value.origin.kind === "global" && trail.hasHavockedGlobals) ||
    trail.havocked.some((pointer) => base.liesAt(pointer))
  );
}

/** Writes a cell. The obligation for what cannot be followed there is waived. */
export function store(state: State, address: Value, value: Value): void {
  const { root } = address;
  const { cells, objects } = state;
  const mayBePointer = value.kind !== "binary" && (value.kind !== "constant" || value.name === "0");
  if (mayBePointer && (address.kind === "field" || address.kind === "global") && root.kind !== "variable")
    state.noteWritten([address.name]);
  const before = objects.get(cells.get(address) ?? address);
  if (address.kind === "field" && before?.isCarried && before.invalidation && value.kind !== "constant")
    state.journal.expectsRefills = true;
  const replaced = address.isInput ? cells.get(address) : undefined;
  // An argument that was put into a field has been taken over, whatever becomes of that field.
  if (replaced?.kind === "parameter" && replaced !== value && replaced.origin !== address.origin)
    waive(state, replaced, "stored");
  if (value.isInput && root.kind !== "variable" && value.origin !== address.origin) state.add("stored", value.root);
  if (address.kind !== "variable" && value.root !== root) noteStoredReference(state, value.root);
  const isOutside = root.kind !== "variable" && !isOwed(objects.get(root));
  const isUntraceable =
    address.passesThrough("element") ||
    address.passesThrough("offset") ||
    address.origin.kind === "global" ||
    address.origin.kind === "symbol";
  // An address that points into its object is a link of an intrusive container, unless the object holds it itself.
  const isLink =
    address.kind !== "variable" &&
    !(address.kind === "parameter" && value.isInput) &&
    value !== value.root &&
    value.root !== root &&
    value.root.kind !== "variable" &&
    !objects.get(value.root)?.acquisition?.isInterior &&
    !value.passesThrough("inside");
  const isShared = isOutside && (value.root.kind === "variable" || (value.isInput && !address.isInput));
  const isExposed = value.root.kind !== "variable" && state.trail.exposed.includes(root);
  const isBorrow = value.root.kind === "variable" && value.passesThrough("inside");
  if ((isUntraceable || isLink || isShared || isExposed) && !isBorrow && value.root !== root)
    waive(state, value, "stored");
  cells.set(address, value);
}

/** One of the references that the path held may now be the cell's. */
function noteStoredReference(state: State, object: Value): void {
  const held = referencesTo(state.trail.references, object)?.held;
  if (held !== undefined && (held !== 1 || !isOwed(state.objects.get(object))))
    waiveObligation(state, object, "stored");
}

export function forgetCells(state: State, object: Value): void {
  state.cells.forEachAbout(object, (_, address) => address.isWithin(object) && state.cells.delete(address));
}

/** Whoever can reach the elements of a local container may release them. */
export function exposeElements(state: State, container: Value): void {
  const element = container.kind === "variable" ? state.cells.get(container.field(ELEMENT_SLOT)) : undefined;
  if (element) waive(state, element, "stored");
}
