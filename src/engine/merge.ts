/** Joins the paths that meet at a block, keeping apart those whose difference could matter. */
import { flatMap, groupBy } from "../core/collections.js";
import { isAbsent, join } from "./join.js";
import { isTracked } from "./ownership.js";
import { prune } from "./prune.js";
import { truthOf, type Range } from "./range.js";
import { Interest, type Run } from "./run.js";
import type { State } from "./state.js";
import type { Value } from "./values.js";

/** Paths double at each branch. Past each cap, fewer differences keep them apart. */
const MAX_FLAG_PATHS = 16;
/** In a summary, or while nothing is owned. */
const MAX_IDLE_FLAG_PATHS = 6;
const MAX_OWNERSHIP_PATHS = 32;
/** So many groups will be joined less strictly anyway, and comparing each path with all of them is quadratic. */
const MAX_GROUPS = 64;

/** With "presence", a path that lacks an object joins one that has it, and the object becomes uncertain. */
type Strictness = "flags" | "ownership" | "presence";

/** The last block at which each tested value is tested again. */
export type Retested = ReadonlyMap<Value, number>;

export function mergeStates(run: Run, states: State[], block: number, retested: Retested): State[] {
  if (states.length < 2) return states;
  for (const state of states) prune(state, block);
  const alike = groupBy(states, (state) => flagsOf(state, run.options.isRoot, block, retested));
  const hasObjects = states.some(({ objects }) => objects.some(({ status }) => status !== "escaped"));
  const isFew = alike.size <= (run.options.isRoot && hasObjects ? MAX_FLAG_PATHS : MAX_IDLE_FLAG_PATHS);
  let merged = isFew ? flatMap([...alike.values()], (members) => group(run, members, "flags")) : states;
  if (!isFew || merged.length > MAX_FLAG_PATHS) merged = group(run, merged, "ownership");
  if (merged.length > MAX_OWNERSHIP_PATHS) merged = group(run, merged, "presence");
  if (merged.length <= MAX_OWNERSHIP_PATHS) return merged;
  run.incomplete = `more than ${MAX_OWNERSHIP_PATHS} paths differ in what they own`;
  return [merged.reduce((a, b) => join(run, a, b))];
}

/** A hash of what is known of the variables and conditions that are tested later. */
function flagsOf(state: State, isRoot: boolean, block: number, retested: Retested): number {
  let sum = 0;
  state.cells.forEach((value, address) => {
    if (address.variable?.isFlag || (!isRoot && address.kind === "parameter"))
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

function group(run: Run, states: State[], strictness: Strictness): State[] {
  if (states.length === 1) return states;
  const keyOf = (state: State): number => (strictness === "presence" ? 0 : ownedIn(state));
  const groups: State[] = [];
  const keys: number[] = [];
  for (let next = 0; next < states.length; next++) {
    if (groups.length > MAX_GROUPS) return groups.concat(states.slice(next));
    const state = states[next] as State;
    const key = keyOf(state);
    const at = groups.findIndex(
      (other, at) =>
        keys[at] === key &&
        objectsAgree(run, other, state, strictness) &&
        objectsAgree(run, state, other, strictness) &&
        (strictness === "presence" ||
          (cellsAgree(run, other, state, strictness) && cellsAgree(run, state, other, strictness))),
    );
    if (at < 0) {
      groups.push(state);
      keys.push(key);
    } else keys[at] = keyOf(join(run, groups[at] as State, state));
  }
  return groups;
}

/** A hash of the objects that a path owns. It spares comparing the paths that cannot agree. */
function ownedIn({ objects }: State): number {
  let sum = 0;
  objects.forEach(({ status }, { id }) => {
    if (status === "owned") sum = (sum + scramble(id)) | 0;
  });
  return sum;
}

/** Whether what `a` knows of objects is so in `b` too, as far as `strictness` cares. */
function objectsAgree(run: Run, a: State, b: State, strictness: Strictness): boolean {
  const minds = strictness === "flags";
  return !a.objects.some((mine, value) => {
    const theirs = b.objects.get(value);
    const isOwned = mine.status === "owned";
    if (mine.status === theirs?.status)
      return (
        isOwned &&
        minds &&
        (mine.lentTo.length > 0 !== theirs.lentTo.length > 0 || mine.isUncertain !== theirs.isUncertain)
      );
    if (isOwned) return strictness !== "presence" || theirs?.status === "ended";
    if (!minds) return false;
    const matters =
      mine.status === "ended"
        ? run.options.isRoot || value.depth === 0 || run.interestOf(value) === Interest.contents
        : value.kind === "parameter" && run.interestOf(value) >= Interest.fate;
    return matters && (theirs !== undefined || !isAbsent(b, value));
  });
}

/** Whether the pointers that matter to `a` lie in the same cells in `b`. */
function cellsAgree(run: Run, a: State, b: State, strictness: Strictness): boolean {
  const minds = strictness === "flags";
  return !a.cells.differences(b.cells).some((address) => {
    const value = a.peek(address);
    if (value.kind === "constant") return false;
    const other = b.peek(address);
    if (other === value) return false;
    const matters = minds
      ? isTracked(run, a, value) || value.keeper.kind === "variable" || value.kind === "global"
      : a.objects.get(value.root)?.status === "owned";
    // A pointer that has been stepped may no longer be released.
    return (
      matters &&
      (value.root !== other.root || (minds && value === value.root && other.kind === "offset" && a.objects.has(value)))
    );
  });
}
