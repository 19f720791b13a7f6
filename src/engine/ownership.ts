/** The ways in which an object leaves a function's care: it is stored, escapes, or is lost. */
import type { Span } from "../core/source.js";
import { ELEMENT_SLOT } from "../ir/ir.js";
import { suggestsAcquisition, suggestsLookup } from "../sema/naming.js";
import type { Loss } from "./incidents.js";
import { amended, ESCAPED, type Acquisition } from "./resource.js";
import { Interest, type Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, newMark, type Value } from "./values.js";

/** Whether the function answers for `value`: it owns it, has ended it, or must tell its caller what became of it. */
export function isTracked(run: Run, state: State, value: Value): boolean {
  const status = state.objects.get(value.root)?.status;
  return (
    status === "owned" || status === "ended" || (!status && value.depth === 0 && run.interestOf(value) >= Interest.fate)
  );
}

/** Whether something tracked lies in the memory that `pointer` reaches. */
export function holdsTracked(run: Run, state: State, pointer: Value): boolean {
  if (state.objects.size === 0 && run.options.interest === 0) return false;
  return (
    state.cells.some((value, address) => address.liesAt(pointer) && isTracked(run, state, value)) ||
    state.objects.some(
      ({ status }, { base }) =>
        status !== "escaped" && base !== undefined && base.liesAt(pointer) && !state.cells.has(base),
    )
  );
}

/** Something else may now keep or release the object that `value` points into, and all that it holds. */
export function escape(run: Run, state: State, value: Value, isPart = false): void {
  const { root } = value;
  if (
    root.kind === "constant" ||
    root.kind === "literal" ||
    root.kind === "symbol" ||
    root.kind === "not" ||
    root.kind === "answer"
  )
    return;
  if (root.kind === "binary") {
    // Arithmetic on a pointer's bits may well give the pointer back.
    if (root.name !== "==" && root.name !== "<")
      for (const side of [root.base, root.other]) if (side) escape(run, state, side);
    return;
  }
  const resource = state.objects.get(root);
  if (root.kind === "variable") {
    if (root.variable?.role !== "temporary") run.exposed.add(root);
  } else if (resource?.status === "owned") {
    state.objects.set(root, amended(resource, { status: "escaped" }));
    if (resource.acquisition && !isPart) run.escapes.set(resource.acquisition, run.at);
  } else if (root.kind === "parameter") {
    if (!resource) state.objects.set(root, ESCAPED);
  } else if (root.isInput) run.escapedInputs.add(root);
  clobber(run, state, root);
}

/** Unknown code may have read and rewritten what lies at `pointer`, though it does not keep the pointer itself. */
export function clobber(run: Run, state: State, pointer: Value): void {
  if (pointer.kind === "constant" || pointer.kind === "literal") return;
  if (pointer.isInput) run.clobberedInputs.add(pointer);
  const isLocal = pointer.root.kind === "variable";
  const { cells, objects, facts } = state;
  const held: Value[] = [];
  const { origin } = pointer;
  cells.forEach((value, address) => {
    if (address.origin !== origin && value.origin !== origin) return;
    if (address.liesAt(pointer)) {
      cells.set(address, fresh());
      if (value.kind !== "fresh" || objects.has(value) || run.closures.has(value)) held.push(value);
    } else if (value.kind === "content" && value.base?.liesAt(pointer) && !cells.has(value.base)) {
      // What was read from there before need not be what lies there now.
      cells.set(value.base, fresh());
      if (objects.has(value)) held.push(value);
    }
  });
  objects.forEach(({ status, ending }, value) => {
    if (ending?.cause === "move" && value.liesAt(pointer)) objects.delete(value);
    else if (status !== "escaped" && value.base?.liesAt(pointer) && !cells.has(value.base)) {
      cells.set(value.base, fresh());
      held.push(value);
    }
  });
  if (isLocal) facts.forEach((_, value) => value.isUnder(pointer) && facts.delete(value));
  for (const value of held) if (!value.isUnder(pointer) || objects.has(value)) escape(run, state, value, true);
}

/** Writes a cell. What the engine cannot keep track of there escapes. */
export function store(run: Run, state: State, address: Value, value: Value): void {
  const { root } = address;
  if (address.kind === "field" && root.kind !== "variable") run.writtenFields.add(address.name);
  const before = state.objects.get(state.cells.get(address) ?? address);
  run.expectsRepeats ||=
    address.kind === "field" && before?.isCarried === true && before.ending !== undefined && value.kind !== "constant";
  const replaced = address.isInput ? state.cells.get(address) : undefined;
  // An argument that was put into a field has been taken over, whatever becomes of that field.
  if (replaced?.kind === "parameter" && replaced !== value && replaced.origin !== address.origin)
    escape(run, state, replaced);
  const isVariable = address.kind === "variable";
  if (value.isInput && root.kind !== "variable" && value.origin !== address.origin) run.storedInputs.add(value.root);
  const isOutside = root.kind !== "variable" && state.objects.get(root)?.status !== "owned";
  const isUntraceable =
    address.passesThrough("element") ||
    address.passesThrough("offset") ||
    address.origin.kind === "global" ||
    address.origin.kind === "symbol";
  // An address that points into its object is a link of an intrusive container, unless the object holds it itself.
  const isLink =
    !isVariable &&
    value !== value.root &&
    value.root !== root &&
    value.root.kind !== "variable" &&
    !state.objects.get(value.root)?.acquisition?.isInterior &&
    !value.passesThrough("inside");
  const isShared = isOutside && (value.root.kind === "variable" || (value.isInput && !address.isInput));
  if (isUntraceable || isLink || isShared || (run.exposed.has(root) && value.root.kind !== "variable")) {
    if (value.root.kind === "variable" && value.passesThrough("inside")) state.cells.set(address, value);
    else if (value.root !== root) escape(run, state, value);
  }
  state.cells.set(address, value);
}

export function forgetCells(state: State, object: Value): void {
  state.cells.forEach((_, address) => address.isWithin(object) && state.cells.delete(address));
}

/** Reports and drops the owned objects that nothing points to any more. */
export function collectLost(run: Run, state: State, how: Loss, at: Span): void {
  if (state.objects.size === 0) return;
  const unreached = newMark();
  let count = 0;
  state.objects.forEach(({ status }, value) => {
    if (status !== "owned") return;
    value.mark = unreached;
    count++;
  });
  for (let before = -1; before !== count && count > 0;) {
    before = count;
    state.cells.forEach((value, address) => {
      if (address.origin.mark !== unreached) count -= unmark(value, unreached);
    });
  }
  if (count === 0) return;
  const inner = new Set<Value>();
  state.cells.forEach((value, address) => {
    if (address.origin.mark === unreached && address.origin !== value.root) inner.add(value.root);
  });
  state.objects.forEach((_, value) => {
    if (value.mark !== unreached) return;
    // What a lost object holds goes with it, and needs no report of its own.
    if (!inner.has(value)) reportLost(run, state, value, how, at);
    state.objects.delete(value);
  });
  state.cells.forEach((value, address) => {
    if (address.origin.mark !== unreached) return;
    state.cells.delete(address);
    if (value.isInput) escape(run, state, value);
  });
}

/** Takes `mark` off the objects that a value points into or is computed from, and counts them. */
function unmark({ root }: Value, mark: number): number {
  if (root.kind === "binary" && root.base && root.other && root.name !== "==" && root.name !== "<")
    return unmark(root.base, mark) + unmark(root.other, mark);
  if (root.mark !== mark) return 0;
  root.mark = 0;
  return 1;
}

function reportLost(run: Run, state: State, value: Value, how: Loss, at: Span): void {
  const resource = state.objects.get(value);
  if (!run.options.isRoot || !resource?.acquisition || isOnlyLookedUp(state, value, resource.acquisition)) return;
  const { acquisition, jumps, lentTo, isUncertain } = resource;
  for (const jump of how === "return" ? jumps : [undefined]) {
    const borrowing = run.lentByName.has(acquisition) ? "name" : undefined;
    const lost = { kind: "lost", acquisition, how, at, jump, borrowing } as const;
    const isEarlyExit = how !== "return" || outcomeOf(run, state) !== "success";
    state.losses = [...state.losses, { lost, lentTo, isDoubtful: lentTo.length > 0 || isUncertain, isEarlyExit }];
  }
}

/** A release on another path shows no ownership where the object's own fields decide on it, as for its last user. */
function isOnlyLookedUp(state: State, value: Value, { basis, by, argument }: Acquisition): boolean {
  return (
    basis === "other-path" &&
    !argument &&
    (!suggestsAcquisition(by) || suggestsLookup(by)) &&
    (state.facts.some((_, fact) => speaksOf(fact, value)) ||
      state.cells.some((held, address) => address.root === value && speaksOf(held, value)))
  );
}

function speaksOf(fact: Value | undefined, object: Value): boolean {
  if (fact?.kind === "content") return fact.base?.base === object && /^\w/.test(fact.base.name);
  return (
    (fact?.kind === "binary" || fact?.kind === "not") && (speaksOf(fact.base, object) || speaksOf(fact.other, object))
  );
}

/** The program goes on after what this path has lost. */
export function confirmLosses(run: Run, state: State): void {
  for (const loss of state.losses)
    if (loss.isDoubtful) run.doubtful.push(loss);
    else run.report(loss.lost);
  state.losses = [];
}

/** Whether the value being returned tells the caller of a success or a failure, by the usual conventions. */
export function outcomeOf(run: Run, state: State): "success" | "failure" | undefined {
  const { result } = run.ir;
  const value = state.cells.get(run.addressOf(result));
  const truth = value && state.truth(value);
  if (truth === undefined) return undefined;
  const isTrueGood = result.type.pointers > 0 || /^_?bool/i.test(result.type.name);
  return truth === isTrueGood ? "success" : "failure";
}

/** Whoever can reach the elements of a local container may release them. */
export function exposeElements(run: Run, state: State, container: Value): void {
  const element = container.kind === "variable" ? state.cells.get(container.field(ELEMENT_SLOT)) : undefined;
  if (element) escape(run, state, element);
}
