/** A release discharges an obligation, and invalidates the object under every name that the path has for it. */
import { ANY_FAMILY, heapOf } from "../../base/core/model.js";
import { instructionsOf } from "../../frontend/ir/ir.js";
import { withoutCasts } from "../../frontend/syntax/walk.js";
import { suggestsLink } from "../contracts/naming.js";
import { dropReference, endBorrowedReferences } from "./counting.js";
import type { Invalidation, Release } from "./events.js";
import { reportIfHandedOver } from "./handed-over.js";
import { forgetCells, havoc, mayBeReplaced, waive } from "./heap.js";
import { invalidated } from "./object-state.js";
import { releaseLender } from "./open-loans.js";
import { truthOf } from "./range.js";
import type { State } from "./state.js";
import { retire } from "./validity.js";
import { fresh, type Value } from "./value.js";

export const HEAP_FAMILIES = new Set(["malloc", "new", "new[]"]);

export function familiesDiffer(a: string, b: string): boolean {
  return heapOf(a) !== heapOf(b) && a !== ANY_FAMILY && b !== ANY_FAMILY;
}

/** Reports a release of something that no allocator returned. */
export function checkIsHeap(state: State, value: Value, release: Release): boolean {
  const { root } = value;
  const { family, takesInterior, isCounted } = release.releaser;
  const acquisition = state.objects.get(root)?.acquisition;
  const isStepped = value.kind === "offset" && state.rangeOf(value.other ?? value).min > 0;
  const what =
    value.passesThrough("inside") && root.kind !== "content"
      ? "borrowed"
      : root.kind === "variable"
        ? "stack"
        : root.kind === "literal"
          ? "literal"
          : root.kind === "global" && !root.name.startsWith("?")
            ? "static"
            : isStepped && acquisition && !acquisition.isInterior && !takesInterior
              ? "interior"
              : undefined;
  // Stepping back from a list's head to a member is what the loops of intrusive lists do when the list seems empty.
  const isListHead = what !== "interior" && value.kind === "offset" && !isStepped;
  if (
    what &&
    !isListHead &&
    !isCounted &&
    !state.witnessOf &&
    (HEAP_FAMILIES.has(heapOf(family)) || /cuda|hip/.test(family))
  )
    state.journal.report({ kind: "not-heap", what, acquisition, origin: root.variable?.span, release });
  return what === undefined || what === "interior";
}

export function release(state: State, value: Value, event: Release): void {
  const { root } = value;
  const { releaser, source } = event;
  const { journal, objects } = state;
  if (value.origin.kind === "constant" || root.kind === "symbol" || state.truth(value) === false) return;
  if (!checkIsHeap(state, value, event)) return;
  waiveElements(state, root);
  const object = objects.get(root);
  const { acquisition, invalidation: earlier } = object ?? {};
  journal.releases.push({ release: event, value, acquisition });
  for (const call of object?.lentTo ?? []) state.add("borrowers", call);
  if (root.isInput && releaser.isCounted) state.add("stored", root);
  const isWhole = value === root || value.kind === "offset" || (releaser.isCounted && value.kind === "field");
  if (root.kind === "binary" || root.kind === "variable" || !isWhole) return waive(state, value, "counted");
  // A drop frees only what the path has counted down, and may be repeated on anything else.
  const wasDropped = earlier?.cause === "release" && acquisition !== undefined && earlier.isLastReference === true;
  if (releaser.isCounted && !wasDropped && (earlier || !dropReference(state, root, event, releaser.counter ?? "")))
    return;
  if (!releaser.isCounted && !earlier && reportIfHandedOver(state, root, event)) return;
  if (!object?.acquisition && !earlier && dropsOwnReference(state, root)) return waive(state, value, "counted");
  if (earlier) {
    // A `close` is repeated only when it was interrupted.
    const isRepeat =
      earlier.span.start === source.span.start && (object?.isCarried || releaser.family === "descriptor");
    if (!isRepeat && !releaser.followsHavoc && !earlier.isPresumed)
      journal.report({ kind: "second-release", acquisition, invalidation: earlier, release: event });
    return retire(state, root);
  }
  if (acquisition && !releaser.isCounted && familiesDiffer(acquisition.family, releaser.family))
    journal.report({ kind: "wrong-family", acquisition, release: event, owner: undefined });
  const invalidation: Invalidation = {
    cause: "release",
    span: source.span,
    by: releaser.name,
    basis: releaser.basis,
    evidence: releaser.evidence,
    subject: event.pointer,
    family: value === root ? releaser.family : ANY_FAMILY,
    isUndecided: releaser.isUndecided,
    isLastReference: releaser.isCounted,
    followsHavoc: releaser.followsHavoc === true || mayBeReplaced(state, root),
    isDoubtful: releaser.isDoubtful === true || state.trail.hasCounted,
  };
  releaseLender(state, root, invalidation);
  const isUnlinked = value !== root || (!namesItsCell(state, root, event) && mayBeUnlinked(state, root));
  // Reached through pointer arithmetic, its fields went by other names.
  if (value !== root || releaser.takesInterior) havoc(state, root);
  forgetCells(state, root);
  objects.set(root, invalidated(invalidation, object));
  endBorrowedReferences(state, root);
  if (value === root)
    for (const alias of equalTo(state, root)) objects.set(alias, invalidated({ ...invalidation, isAlias: true }));
  // A member of an intrusive list is unlinked through its neighbours, which are not followed.
  else
    state.cells.forEachAbout(root, (held, address) => {
      if (held.root === root && address.kind === "field" && suggestsLink(address.name))
        state.cells.set(address, fresh());
    });
  if (isUnlinked && root.kind === "content" && root.base && !state.cells.has(root.base))
    state.cells.set(root.base, fresh());
}

/** `free(names[i])` may release what was put into `names[0]`. */
function waiveElements(state: State, { kind, base: cell }: Value): void {
  const array = kind === "content" && cell?.kind === "element" ? cell.base : undefined;
  if (!array) return;
  state.cells.forEachAbout(array, (held, address) => {
    if (address === array || (address.base === array && address.name.startsWith("[")))
      waive(state, held, "maybe-released");
  });
}

/** As in `o->users++; ... if (--o->users == 0) free(o)`, where whoever lent the object holds a reference too. */
function dropsOwnReference(state: State, object: Value): boolean {
  const isSpent = (count: Value): boolean => count.kind !== "constant" && state.rangeOf(count).max <= 0;
  const changes = (name: string, operator: string): boolean =>
    instructionsOf(state.frame.ir).some(
      (step) =>
        step.kind === "assign" &&
        step.target.kind === "field" &&
        step.target.name === name &&
        step.value.kind === "binary" &&
        step.value.operator === operator,
    );
  return state.cells.someAbout(
    object,
    (count, { root, kind, name }) =>
      root === object && kind === "field" && isSpent(count) && changes(name, "+") && changes(name, "-"),
  );
}

/** As `free(c->buf)` does, and `free(copy)` does not. */
function namesItsCell({ frame }: State, { base }: Value, { pointer, part }: Release): boolean {
  const plain = withoutCasts(pointer);
  const cell = base?.kind === "parameter" ? frame.ir.parameters[Number(base.name)] : base;
  return part !== undefined || (plain.kind === "name" ? cell?.name === plain.name : plain.kind !== "call");
}

/** Whether the cell that an object was fetched from may since have been written under another name. */
function mayBeUnlinked(state: State, root: Value): boolean {
  const { havocked, outdated } = state.trail;
  return (
    outdated.includes(root) ||
    havocked.some((pointer) => pointer.liesAt(root)) ||
    // As `*node->previous = node->next` does.
    state.cells.someAbout(root, (_, address) => address.depth > root.depth && address.liesAt(root))
  );
}

/** The other pointers that a test has shown to be this one. */
function equalTo(state: State, value: Value): Value[] {
  const aliases: Value[] = [];
  state.facts.forEachAbout(value, (range, { name, base, other }) => {
    const alias =
      name !== "==" || !truthOf(range) ? undefined : base === value ? other : other === value ? base : undefined;
    if ((alias?.kind === "content" || alias?.kind === "parameter") && !state.objects.has(alias)) aliases.push(alias);
  });
  return aliases;
}
