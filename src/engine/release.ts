import { ANY_FAMILY } from "../core/model.js";
import { suggestsLink } from "../sema/naming.js";
import type { Type } from "../sema/type.js";
import { withoutCasts } from "../syntax/walk.js";
import type { Release } from "./incidents.js";
import { clobber, escape, forgetCells } from "./ownership.js";
import { ended, ESCAPED, type Acquisition } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, type Value } from "./values.js";

export const HEAP_FAMILIES = new Set(["malloc", "new", "new[]"]);

export function familiesDiffer(a: string, b: string): boolean {
  return a !== b && a !== ANY_FAMILY && b !== ANY_FAMILY;
}

/** Reports a release of something that no allocator returned. */
export function checkIsHeap(run: Run, state: State, value: Value, release: Release): boolean {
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
  if (what && !isListHead && !isCounted && (HEAP_FAMILIES.has(family) || /cuda|hip/.test(family)))
    run.report({ kind: "not-heap", what, acquisition, origin: root.variable?.span, release });
  return what === undefined || what === "interior";
}

export function release(run: Run, state: State, value: Value, event: Release): void {
  const { root } = value;
  const { releaser } = event;
  if (value.origin.kind === "constant" || root.kind === "symbol" || state.truth(value) === false) return;
  if (!checkIsHeap(run, state, value, event)) return;
  const resource = state.objects.get(root);
  const acquisition = resource?.acquisition;
  if (root.isInput && releaser.isCounted) run.storedInputs.add(root);
  run.releases.push({ release: event, value, acquisition });
  if (resource?.lentTo.length) state.borrowers = [...state.borrowers, ...resource.lentTo];
  if (releaser.isCounted || root.kind === "binary" || (value !== root && value.kind !== "offset"))
    return escape(run, state, value, true);
  if (resource?.ending) {
    // A `close` is repeated only when it was interrupted.
    const isRepeat =
      resource.ending.span.start === event.source.span.start &&
      (resource.isCarried || releaser.family === "descriptor");
    if (!isRepeat) run.report({ kind: "second-release", acquisition, ending: resource.ending, release: event });
    state.objects.set(root, ESCAPED);
    return;
  }
  if (acquisition && familiesDiffer(acquisition.family, releaser.family))
    run.report({ kind: "wrong-family", acquisition, release: event, owner: undefined });
  // Reached through pointer arithmetic, its fields went by other names.
  if (value !== root || releaser.takesInterior) clobber(run, state, root);
  forgetCells(state, root);
  const family = value === root ? releaser.family : ANY_FAMILY;
  state.objects.set(
    root,
    ended(
      {
        cause: "release",
        span: event.source.span,
        by: releaser.name,
        basis: releaser.basis,
        evidence: releaser.evidence,
        subject: event.pointer,
        family,
      },
      resource,
    ),
  );
  // A member of an intrusive list is unlinked through its neighbours, which are not followed.
  if (value !== root)
    state.cells.forEach((held, address) => {
      if (held.root === root && address.kind === "field" && suggestsLink(address.name))
        state.cells.set(address, fresh());
    });
  // An object that was fetched into a variable has mostly been unlinked since, through an alias that is not followed.
  const isFetched =
    !event.part && ["name", "call"].includes(withoutCasts(event.pointer).kind) && !isFieldName(root, event);
  if (root.kind === "content" && root.base && !state.cells.has(root.base) && (isFetched || value !== root))
    state.cells.set(root.base, fresh());
}

function isFieldName(root: Value, { pointer }: Release): boolean {
  const plain = withoutCasts(pointer);
  return plain.kind === "name" && root.base?.name === plain.name;
}

/** Deleting a derived object through a base whose destructor is not virtual. */
export function checkDestructor(run: Run, acquisition: Acquisition | undefined, base: Type, event: Release): void {
  const made = acquisition?.type?.record;
  const { types, frontEnd } = run.program;
  if (!acquisition || !made || !base.record || made === base.record || acquisition.type?.pointers) return;
  if (!types.bases(made).some(({ record }) => record === base.record)) return;
  const mayBeVirtual = [base, ...types.bases(base.record)].some(
    ({ record }) =>
      !record ||
      /^\s*[A-Z_]{4,}\b/m.test(record.definition.text) ||
      record
        .methods(`~${record.name}`)
        .some((method) => ["virtual", "override"].some((word) => frontEnd.signature(method).specifiers.has(word))),
  );
  if (!mayBeVirtual) run.report({ kind: "sliced-delete", acquisition, release: event, base });
}
