/**
 * Makes one state of two. What they disagree on becomes unknown, and the obligation for an object whose place is
 * unknown is waived. An object stays invalid only if it is so on both paths: a join loses faults, and invents none.
 */
import { union } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { FunctionIR } from "../../frontend/ir/ir.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { suggestsNeighbour } from "../contracts/naming.js";
import { isTracked, waive, waiveObligation } from "./heap.js";
import { amended, isAtStake, isOwed, type ObjectState } from "./object-state.js";
import { joinObserved } from "./observed.js";
import { ANY, hull, type Range } from "./range.js";
import { referencesTo } from "./references.js";
import type { State } from "./state.js";
import { joinTrails, workOfJoining } from "./trail.js";
import { fresh, MAY_BE_NULL, type Value } from "./value.js";

const MAX_JUMPS = 24;
/** Uniting two full lists of jumps takes this long. */
const STEPS_PER_JOINED_OBJECT = 4;

function stepsOf(state: State, { kind, base, other, root }: Value): Range {
  return kind === "offset" && other && base === root ? state.rangeOf(other) : ANY;
}

function joinObjects(value: Value, mine: ObjectState, other: State): ObjectState {
  const theirs = other.objects.get(value);
  if (mine === theirs) return mine;
  if (!theirs && isOwed(mine)) return amended(mine, { isUncertain: true });
  if (!theirs && (!isAtStake(mine) || other.isAbsent(value))) return mine;
  if (mine.obligation !== theirs?.obligation) return amended(mine, { obligation: "waived", invalidation: undefined });
  // A release that a call may have cut short must not hide one that it did not.
  if (mine.invalidation?.presumedExit) return theirs;
  const jumps = mine.jumps.length < MAX_JUMPS ? union(mine.jumps, theirs.jumps) : mine.jumps;
  const lentTo = union(mine.lentTo, theirs.lentTo);
  const isUncertain = mine.isUncertain || theirs.isUncertain;
  const wasLentByName = mine.wasLentByName || theirs.wasLentByName;
  const isSame =
    jumps === mine.jumps &&
    lentTo === mine.lentTo &&
    isUncertain === mine.isUncertain &&
    wasLentByName === mine.wasLentByName;
  return isSame ? mine : amended(mine, { jumps, lentTo, isUncertain, wasLentByName });
}

const testedFields = memoize(
  ({ definition }: FunctionIR) =>
    new Set(codeOf(definition).match(/(?<=\bif\(!?\w+->)\w+(?=\)|[=!]=(NULL|nullptr|0)\b)/g)),
);

/** The value of a cell that the two paths disagree on. Values that are lost sight of go to `blurred`. */
function joinCell(mine: State, other: State, address: Value, blurred: Value[]): Value {
  const value = mine.peek(address);
  const theirs = other.peek(address);
  const isOnlyMine = isOwed(mine.objects.get(value.root)) && other.truth(theirs) === false;
  if (isOnlyMine || (!other.cells.has(address) && other.isAbsent(address.root))) return value;
  if (isOwed(other.objects.get(theirs.root)) && mine.truth(value) === false) return theirs;
  if (value.root === theirs.root)
    return value.root.derive(
      "offset",
      mine.truth(value) && other.truth(theirs) ? "" : MAY_BE_NULL,
      fresh(hull(stepsOf(mine, value), stepsOf(other, theirs))),
    );
  // Which of its links are null decides where a new node goes, and the joined path no longer knows that.
  if (
    address.kind === "field" &&
    suggestsNeighbour(address.name) &&
    value.isInput &&
    theirs.isInput &&
    testedFields(mine.frame.ir).has(address.name)
  )
    blurred.push(address.root);
  if (mine.truth(value) !== false) blurred.push(value);
  if (other.truth(theirs) !== false) blurred.push(theirs);
  return mine.frame.values.ofRange(hull(mine.rangeOf(value), other.rangeOf(theirs)));
}

/** Changes `a` into the joined state. Most entries are the same in both, so only the others are touched. */
export function join(a: State, b: State): State {
  const blurred: Value[] = [];
  const cells: [Value, Value][] = [];
  for (const address of a.cells.differences(b.cells))
    if (b.peek(address) !== a.peek(address)) cells.push([address, joinCell(a, b, address, blurred)]);
  for (const address of b.cells.differences(a.cells)) {
    const value = b.peek(address);
    if (!a.cells.has(address))
      cells.push([address, value === address.content ? value : joinCell(b, a, address, blurred)]);
  }
  const objects: [Value, ObjectState, wasOwed: boolean][] = [];
  a.objects.forEach((object, value) => {
    const theirs = b.objects.get(value);
    if (object !== theirs || value.kind === "content")
      objects.push([value, joinObjects(value, object, b), isOwed(object) || isOwed(theirs)]);
  });
  b.objects.forEach(
    (object, value) => a.objects.has(value) || objects.push([value, joinObjects(value, object, a), false]),
  );

  a.frame.meter.addSteps(objects.length * STEPS_PER_JOINED_OBJECT);
  a.frame.meter.work += workOfJoining(a.trail, b.trail);
  const counted = [...a.trail.references, ...b.trail.references];
  a.observed = joinObserved(a, b, cells);
  a.trail = joinTrails(a.trail, b.trail);
  for (const [address, value] of cells) a.cells.set(address, value);
  for (const [value, object, wasOwed] of objects) {
    const { acquisition } = object;
    const isBlurred = !isAtStake(object);
    if (isBlurred && wasOwed && acquisition) a.journal.waivers.push({ acquisition, reason: "blurred", at: a.frame.at });
    if (isBlurred && value.isInput && value.depth > 0) a.noteRetained(value);
    if (isBlurred && value.kind === "content") a.objects.delete(value);
    else a.objects.set(value, object);
  }
  for (const value of a.facts.differences(b.facts)) {
    const theirs = b.facts.get(value);
    const common = theirs && hull(a.facts.get(value) as Range, theirs);
    if (common && common !== ANY) a.facts.set(value, common);
    else a.facts.delete(value);
  }
  for (const { object, held } of counted)
    if (!referencesTo(a.trail.references, object) && held !== 0) waiveObligation(a, object, "counted");
  for (const value of blurred) {
    if (value.isInput && value.depth > 0) a.noteRetained(value.root);
    else if (isTracked(a, value) || value.root.kind === "variable") waive(a, value, "paths-joined");
  }
  return a;
}
