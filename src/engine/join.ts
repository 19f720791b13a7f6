/** Makes one state of two. What they disagree on becomes unknown, and an object whose place is unknown escapes. */
import { union } from "../core/collections.js";
import { ofRange } from "./apply-summary.js";
import { escape, isTracked } from "./ownership.js";
import { ANY, hull, type Range } from "./range.js";
import { amended, type Resource } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, MAY_BE_NULL, type Value } from "./values.js";

const MAX_JUMPS = 24;

/** Whether `value` is null on this path, or is reached through a null pointer. */
export function isAbsent(state: State, value: Value | undefined): boolean {
  return (
    value !== undefined &&
    (state.facts.get(value)?.max === 0 ? state.truth(value) === false : isAbsent(state, value.base))
  );
}

function stepsOf(state: State, { kind, base, other, root }: Value): Range {
  return kind === "offset" && other && base === root ? state.rangeOf(other) : ANY;
}

/** A path's objects mostly share their jumps, so the same two lists come many times in a row. */
let lastJoined: Record<"mine" | "theirs" | "both", Resource["jumps"]> | undefined;

function joinJumps(mine: Resource["jumps"], theirs: Resource["jumps"]): Resource["jumps"] {
  if (lastJoined?.mine !== mine || lastJoined.theirs !== theirs) {
    const both = union(mine, theirs);
    lastJoined = { mine, theirs, both: both.length > MAX_JUMPS ? both.slice(0, MAX_JUMPS) : both };
  }
  return lastJoined.both;
}

function joinResources(value: Value, mine: Resource, other: State): Resource {
  const theirs = other.objects.get(value);
  if (mine === theirs) return mine;
  if (!theirs && mine.status === "owned") return amended(mine, { isUncertain: true });
  if (!theirs && (mine.status === "escaped" || isAbsent(other, value))) return mine;
  if (mine.status !== theirs?.status) return amended(mine, { status: "escaped", ending: undefined });
  const jumps = mine.jumps === theirs.jumps ? mine.jumps : joinJumps(mine.jumps, theirs.jumps);
  const lentTo = union(mine.lentTo, theirs.lentTo);
  const isUncertain = mine.isUncertain || theirs.isUncertain;
  if (jumps === mine.jumps && lentTo === mine.lentTo && isUncertain === mine.isUncertain) return mine;
  return amended(mine, { jumps, lentTo, isUncertain });
}

/** The value of a cell that the two paths disagree on. Values that are lost sight of go to `blurred`. */
function joinCell(run: Run, mine: State, other: State, address: Value, blurred: Value[]): Value {
  const value = mine.peek(address);
  const theirs = other.peek(address);
  const isOnlyMine = mine.objects.get(value.root)?.status === "owned" && other.truth(theirs) === false;
  if (isOnlyMine || (!other.cells.has(address) && isAbsent(other, address.root))) return value;
  if (other.objects.get(theirs.root)?.status === "owned" && mine.truth(value) === false) return theirs;
  if (value.root === theirs.root)
    return value.root.derive(
      "offset",
      mine.truth(value) && other.truth(theirs) ? "" : MAY_BE_NULL,
      fresh(hull(stepsOf(mine, value), stepsOf(other, theirs))),
    );
  if (mine.truth(value) !== false) blurred.push(value);
  if (other.truth(theirs) !== false) blurred.push(theirs);
  return ofRange(run, hull(mine.rangeOf(value), other.rangeOf(theirs)));
}

/** Changes `a` into the joined state. Most entries are the same in both, so only the others are touched. */
export function join(run: Run, a: State, b: State): State {
  const blurred: Value[] = [];
  const cells: { address: Value; value: Value }[] = [];
  a.cells.differences(b.cells).forEach((address) => {
    if (b.peek(address) !== a.peek(address)) cells.push({ address, value: joinCell(run, a, b, address, blurred) });
  });
  b.cells.differences(a.cells).forEach((address) => {
    const value = b.peek(address);
    if (!a.cells.has(address))
      cells.push({ address, value: value === address.content ? value : joinCell(run, b, a, address, blurred) });
  });
  const joinObject = (value: Value, mine: Resource, other: State): void => {
    const merged = joinResources(value, mine, other);
    if (merged.status === "escaped" && value.isInput && value.depth > 0) run.escapedInputs.add(value);
    objects.push({ value, resource: merged });
  };
  const objects: { value: Value; resource: Resource }[] = [];
  a.objects.forEach((resource, value) => {
    if (resource !== b.objects.get(value) || value.kind === "content") joinObject(value, resource, b);
  });
  b.objects.forEach((resource, value) => {
    if (!a.objects.has(value)) joinObject(value, resource, a);
  });

  cells.forEach(({ address, value }) => a.cells.set(address, value));
  objects.forEach(({ value, resource }) => {
    if (resource.status === "escaped" && value.kind === "content") a.objects.delete(value);
    else a.objects.set(value, resource);
  });
  a.facts.differences(b.facts).forEach((value) => {
    const theirs = b.facts.get(value);
    const common = theirs && hull(a.facts.get(value) as Range, theirs);
    if (common && common !== ANY) a.facts.set(value, common);
    else a.facts.delete(value);
  });
  if (a.borrowers !== b.borrowers) a.borrowers = [...new Set([...a.borrowers, ...b.borrowers])];
  a.losses = union(a.losses, b.losses);
  for (const value of blurred) {
    if (value.isInput && value.depth > 0) run.escapedInputs.add(value.root);
    else if (isTracked(run, a, value) || value.root.kind === "variable") escape(run, a, value);
  }
  return a;
}
