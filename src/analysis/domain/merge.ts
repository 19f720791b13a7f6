/** Joins the paths that meet at a block, keeping apart those whose difference could matter. */
import { groupBy } from "../../base/core/collections.js";
import { Level } from "./demand.js";
import { isTracked } from "./heap.js";
import { join } from "./join.js";
import { isAtStake, isOwed } from "./object-state.js";
import { prune } from "./prune.js";
import { truthOf, type Range } from "./range.js";
import { holdAlike } from "./references.js";
import type { State } from "./state.js";
import type { Value } from "./value.js";

/** Paths double at each branch. Past each cap, fewer differences keep them apart. */
const MAX_FLAG_PATHS = 16;
/** In a summary, or while nothing is at stake. */
const MAX_IDLE_FLAG_PATHS = 6;
export const MAX_OWNERSHIP_PATHS = 32;
/** So many groups will be joined less strictly anyway, and comparing each path with all of them is quadratic. */
const MAX_GROUPS = 64;
/** Witness paths for one object, and objects that have any. */
const MAX_WITNESSES = 3;
const MAX_WITNESSED = 3;

/** With "presence", a path that lacks an object joins one that has it, and the object becomes uncertain. */
type Strictness = "validity" | "ownership" | "presence";

/** The last block at which each tested value is tested again. */
export type Retested = ReadonlyMap<Value, number>;

/** The result may still have more than `MAX_OWNERSHIP_PATHS` paths that are no witnesses. */
export function mergeStates(states: State[], block: number, retested: Retested): State[] {
  if (states.length < 2) return states;
  for (const state of states) prune(state, block);
  const byWitness = groupBy(states, ({ witnessOf }) => witnessOf);
  const witnesses = [...byWitness]
    .map(([value, paths]) => (value ? paths.filter((path) => isStillReachable(path, value)) : []))
    .filter((paths) => paths.length > 0)
    .slice(-MAX_WITNESSED)
    .flatMap((paths) => mergeAlike(paths, block, retested).slice(0, MAX_WITNESSES));
  return [...mergeOrdinary(byWitness.get(undefined) ?? [], block, retested), ...witnesses];
}

/** A caller can reach what was outside, unless this function has written the cell that held it. */
function isStillReachable({ cells, objects, frame }: State, value: Value): boolean {
  if (!objects.get(value)?.invalidation) return false;
  if (!frame.isRoot && value.isOutside) return true;
  return cells.some((held) => held.root === value) || (value.base !== undefined && !cells.has(value.base));
}

function mergeAlike(states: State[], block: number, retested: Retested): State[] {
  const alike = groupBy(states, (state) => flagsOf(state, block, retested));
  return [...alike.values()].flatMap((members) => group(members, "validity"));
}

function mergeOrdinary(states: State[], block: number, retested: Retested): State[] {
  const [first] = states;
  if (!first || states.length === 1) return states;
  const alike = groupBy(states, (state) => flagsOf(state, block, retested));
  const hasStake = first.frame.isRoot && states.some(({ objects }) => objects.some(isAtStake));
  const isFew = alike.size <= (hasStake ? MAX_FLAG_PATHS : MAX_IDLE_FLAG_PATHS);
  let merged = isFew ? [...alike.values()].flatMap((members) => group(members, "validity")) : states;
  if (!isFew || merged.length > MAX_FLAG_PATHS) merged = group(merged, "validity");
  if (merged.length > (hasStake ? MAX_FLAG_PATHS : MAX_IDLE_FLAG_PATHS)) merged = group(merged, "ownership");
  return merged.length > MAX_OWNERSHIP_PATHS ? group(merged, "presence") : merged;
}

/** A hash of what is known of the variables and conditions that are tested later. */
function flagsOf(state: State, block: number, retested: Retested): number {
  let sum = 0;
  state.cells.forEach((value, address) => {
    if (address.variable?.isFlag || (!state.frame.isRoot && address.kind === "parameter"))
      sum = (sum + flagOf(address, state.rangeOf(value))) | 0;
  });
  if (retested.size > 0)
    state.facts.forEach((range, value) => {
      const flag = flagOf(value, range);
      if (flag !== 0 && (retested.get(value) ?? -1) >= block) sum = (sum + flag) | 0;
    });
  return sum;
}

function flagOf({ id }: Value, range: Range): number {
  const truth = truthOf(range);
  return truth === undefined ? 0 : scramble(id * 4 + (range.max < 0 ? 3 : truth ? 2 : 1));
}

function scramble(number: number): number {
  const mixed = Math.imul(number ^ (number >>> 16), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) ^ (mixed >>> 16);
}

function group(states: State[], strictness: Strictness): State[] {
  if (states.length === 1) return states;
  const keyOf = (state: State): number => (strictness === "presence" ? 0 : owedIn(state));
  const groups: State[] = [];
  const keys: number[] = [];
  for (const [next, state] of states.entries()) {
    if (groups.length > MAX_GROUPS) return groups.concat(states.slice(next));
    const key = keyOf(state);
    const at = groups.findIndex(
      (other, at) =>
        keys[at] === key &&
        (strictness !== "validity" || holdAlike(other.trail.references, state.trail.references)) &&
        objectsAgree(other, state, strictness) &&
        objectsAgree(state, other, strictness) &&
        (strictness === "presence" || (cellsAgree(other, state, strictness) && cellsAgree(state, other, strictness))),
    );
    if (at < 0) {
      groups.push(state);
      keys.push(key);
    } else keys[at] = keyOf(join(groups[at] as State, state));
  }
  return groups;
}

/** A hash of the objects that a path owes. It spares comparing the paths that cannot agree. */
function owedIn({ objects }: State): number {
  let sum = 0;
  objects.forEach(({ obligation }, { id }) => {
    if (obligation === "owed") sum = (sum + scramble(id)) | 0;
  });
  return sum;
}

/** Whether what `a` knows of objects is so in `b` too, as far as `strictness` cares. */
function objectsAgree(a: State, b: State, strictness: Strictness): boolean {
  const { frame } = a;
  const minds = strictness === "validity";
  return !a.objects.some((mine, value) => {
    const theirs = b.objects.get(value);
    if (mine.obligation === theirs?.obligation)
      return (
        isOwed(mine) &&
        minds &&
        (mine.lentTo.length > 0 !== theirs.lentTo.length > 0 || mine.isUncertain !== theirs.isUncertain)
      );
    if (isOwed(mine)) return strictness !== "presence" || theirs?.invalidation !== undefined;
    if (!minds) return false;
    const matters = mine.invalidation
      ? frame.isRoot ||
        value.depth === 0 ||
        frame.levelOf(value) === Level.contents ||
        frame.demand.places.includes(value.placeName) ||
        (value.isOutside && !a.cells.has(value.base as Value))
      : value.kind === "parameter" && frame.levelOf(value) >= Level.fate;
    return matters && (theirs !== undefined || !b.isAbsent(value));
  });
}

/** Whether the pointers that matter to `a` lie in the same cells in `b`. */
function cellsAgree(a: State, b: State, strictness: Strictness): boolean {
  const minds = strictness === "validity";
  return !a.cells.someDifference(b.cells, (value, theirs, address) => {
    const other = theirs ?? address.content;
    if (value.kind === "constant" || other === value) return false;
    const matters = minds
      ? isTracked(a, value) || value.keeper.kind === "variable" || value.kind === "global"
      : isOwed(a.objects.get(value.root));
    // A pointer that has been stepped may no longer be released.
    return (
      matters &&
      (value.root !== other.root || (minds && value === value.root && other.kind === "offset" && a.objects.has(value)))
    );
  });
}
