/** Merges cases into those that a caller can tell apart. A merged case claims only what all of its members do. */
import { isDefined, union } from "../../base/core/collections.js";
import { ANY_FAMILY } from "../../base/core/model.js";
import type { Releaser } from "../domain/events.js";
import {
  allBut,
  allows,
  ANY,
  hull,
  intersect,
  isNull,
  NEGATIVE,
  NONZERO,
  NULL,
  POSITIVE,
  sameRange,
  type Range,
} from "../domain/range.js";
import { withHavocked, withWritten } from "../domain/trail.js";
import type { Value } from "../domain/value.js";
import { allOutgrown } from "./growth.js";
import { commonChanges } from "./reference-changes.js";
import { isAbsent, sameEffects, sameResult, type Case, type Owner, type Result } from "./summary.js";

/** What a caller can see of a result. */
export type Split = "none" | "null or not" | "sign";

const MAX_CASES = 40;
const MAX_WITNESS_CASES = 6;

export function rangesOf(split: Split): Range[] {
  return split === "sign" ? [NULL, NEGATIVE, POSITIVE] : split === "none" ? [ANY] : [NULL, NONZERO];
}

/** Joins the cases that no caller could tell apart. */
export function condense(cases: Case[]): Case[] {
  const distinct: Case[] = [];
  for (const one of cases) {
    const twin = distinct.findIndex(
      (other) =>
        other.isWitness === one.isWitness &&
        sameRange(other.result.range, one.result.range) &&
        ((sameResult(other.result, one.result) && sameEffects(other, one) && nullsOf(other) === nullsOf(one)) ||
          (distinct.length >= MAX_CASES && !one.isWitness)),
    );
    if (twin >= 0) distinct[twin] = mergeCases([distinct[twin] as Case, one]);
    else if (!one.isWitness || distinct.filter(({ isWitness }) => isWitness).length < MAX_WITNESS_CASES)
      distinct.push(one);
  }
  return distinct;
}

/** A case in which a pointer is null excuses it from being released there. */
function nullsOf({ condition }: Case): string {
  return [...condition]
    .flatMap(([value, range]) => (isNull(range) && value.depth <= 1 && value.isOutside ? [value.id] : []))
    .sort()
    .join();
}

/** One case for each kind of result. */
export function outcomesOf(cases: Case[], split: Split): Case[] {
  if (cases.length === 1 || split === "none") return [mergeCases(cases)];
  const outcomes: Case[] = [];
  for (const range of rangesOf(split)) {
    const members = cases.flatMap((one): Case[] => {
      const narrowed = intersect(one.result.range, range);
      if (!narrowed) return [];
      if (split === "sign" && isPassedOnFailure(one, range, cases)) one = withoutSlotOwners(one);
      // A status that is passed on from elsewhere is mostly negative, and its callers test only for that.
      const isPassedOn = range === POSITIVE && one.result.range.min < 0 && one.invalidates.size > 0;
      if (isPassedOn)
        one = { ...one, invalidates: new Map(), retains: new Set([...one.retains, ...one.invalidates.keys()]) };
      const isVoid = isNull(narrowed) && one.result.kind === "owner";
      return [{ ...one, result: isVoid ? { kind: "unknown", range: narrowed } : { ...one.result, range: narrowed } }];
    });
    if (members.length === 0) continue;
    const outcome = mergeCases(members);
    const sentinel = sentinelAmong(members);
    const rest = sentinel && intersect(outcome.result.range, allBut(sentinel.result.range.min));
    if (sentinel && rest) {
      outcomes.push(sentinel, { ...outcome, result: { ...outcome.result, range: rest } });
      continue;
    }
    const twin = outcomes.findIndex((other) => sameEffects(other, outcome) && canShare(other, outcome));
    if (twin < 0) outcomes.push(outcome);
    else outcomes[twin] = mergeCases([outcomes[twin] as Case, outcome]);
  }
  return outcomes;
}

/**
 * `*out = copy; return skip(input);` passes on a status that may seem to be anything. Where each of the author's own
 * failures leaves nothing in `out`, no caller is expected to release it after one.
 */
function isPassedOnFailure(one: Case, range: Range, cases: Case[]): boolean {
  if (range === NULL || !sameRange(one.result.range, ANY) || !fillsSlot(one)) return false;
  const fixed = cases.filter(hasFixedResult);
  // Beside `return -1`, a positive result is a count.
  const isFailure = ({ result }: Case): boolean => result.range.min > 0 || (range === NEGATIVE && result.range.min < 0);
  // With a `return 0` that fills nothing, zero may be the failure.
  return fixed.some(isFailure) && fixed.every((other) => isNull(other.result.range) === fillsSlot(other));
}

function withoutSlotOwners(one: Case): Case {
  const writes = new Map(one.writes);
  for (const [address, { kind }] of one.writes)
    if (address.kind === "parameter" && kind === "owner") writes.set(address, { kind: "shared", range: ANY });
  return { ...one, writes };
}

function fillsSlot({ writes }: Case): boolean {
  return [...writes].some(([{ kind }, result]) => kind === "parameter" && result.kind === "owner");
}

function hasFixedResult({ result: { range } }: Case): boolean {
  return range.min === range.max;
}

/** As in `return -1` for "nothing there", beside a `return code` that comes with an object: the code is not -1. */
function sentinelAmong(cases: Case[]): Case | undefined {
  const [filling, empty] = [cases.filter(fillsSlot), cases.filter((one) => !fillsSlot(one))];
  const merged =
    filling.length > 0 && empty.length > 0 && !filling.some(hasFixedResult) ? mergeCases(empty) : undefined;
  return merged && hasFixedResult(merged) ? merged : undefined;
}

/** Two outcomes that differ only in their result are one, unless that result tells of an argument. */
function canShare(a: Case, b: Case): boolean {
  if (a.result.kind === "input" || b.result.kind === "input") return sameResult(a.result, b.result);
  return [a, b].every(({ condition }) =>
    [...condition].every(([value, range]) => value.kind !== "parameter" || !isNull(range)),
  );
}

export function mergeCases(cases: Case[]): Case {
  if (cases.length === 1 && cases[0]) return cases[0];
  const all = <T>(pick: (one: Case) => readonly T[]): readonly T[] => cases.map(pick).reduce(union);
  const retains = new Set(cases.flatMap((one) => [...one.retains]));
  return {
    condition: commonCondition(cases),
    requires: all(({ requires }) => requires),
    invalidates: commonInvalidations(cases, retains),
    writes: commonWrites(cases, retains),
    references: commonChanges(cases, retains),
    outgrows: allOutgrown(cases.map(({ outgrows }) => outgrows)),
    lowered: all(({ lowered }) => lowered),
    result: mergeResults(
      cases.map(({ result }) => result),
      retains,
    ),
    retains,
    stores: all(({ stores }) => stores),
    defers: all(({ defers }) => defers).filter(({ value }) =>
      cases.every(({ defers }) => defers.some((other) => other.value === value)),
    ),
    havocs: cases.flatMap(({ havocs }) => havocs).reduce(withHavocked, []),
    writtenFields: cases.map(({ writtenFields }) => writtenFields).reduce(withWritten),
    havocsGlobals: cases.some(({ havocsGlobals }) => havocsGlobals),
    sharesResult: cases.some(({ sharesResult }) => sharesResult),
    counts: cases.some(({ counts }) => counts),
    isWitness: cases.every(({ isWitness }) => isWitness),
  };
}

function commonCondition([first, ...rest]: Case[]): Map<Value, Range> {
  const common = new Map<Value, Range>();
  for (const [value, range] of first?.condition ?? []) {
    const others = rest.map(({ condition }) => condition.get(value));
    if (others.every(isDefined)) common.set(value, others.reduce(hull, range));
  }
  return common;
}

/** What only some cases invalidate goes to `retains`. */
function commonInvalidations(cases: Case[], retains: Set<Value>): Map<Value, Releaser> {
  const common = new Map<Value, Releaser>();
  for (const value of new Set(cases.flatMap(({ invalidates }) => [...invalidates.keys()]))) {
    const releasers = cases
      .filter((one) => one.invalidates.has(value) || !isAbsent(one, value))
      .map(({ invalidates }) => invalidates.get(value));
    const [first] = releasers;
    if (!first || !releasers.every(isDefined)) retains.add(value);
    else
      common.set(value, {
        ...first,
        family: releasers.every(({ family }) => family === first.family) ? first.family : ANY_FAMILY,
        followsHavoc: releasers.every(({ followsHavoc }) => followsHavoc),
        isDoubtful: releasers.some(({ isDoubtful }) => isDoubtful),
      });
  }
  return common;
}

function commonWrites(cases: Case[], retains: Set<Value>): Map<Value, Result> {
  const common = new Map<Value, Result>();
  for (const address of new Set(cases.flatMap(({ writes }) => [...writes.keys()]))) {
    const results = cases
      .filter((one) => one.writes.has(address) || !(isAbsent(one, address) || one.invalidates.has(address.root)))
      .map(
        (one): Result | undefined =>
          one.writes.get(address) ?? (isAbsent(one, address.content) ? { kind: "unknown", range: NULL } : undefined),
      );
    const merged = mergeResults(results, retains);
    // An out-parameter that is filled only sometimes goes with a count or a flag, which is not followed.
    const isSometimes =
      merged.kind === "owner" &&
      results.some((result) => result?.kind !== "owner") &&
      (address.kind === "parameter" || goesWithFlag(cases, address));
    common.set(address, isSometimes ? { ...merged, isUncertain: true } : merged);
    if (merged.kind !== "owner" && results.includes(undefined)) retains.add(address.content);
  }
  return common;
}

/** As `text` does with `is_detached`, which only the cases that fill it set. */
function goesWithFlag(cases: Case[], address: Value): boolean {
  const filling = cases.filter(({ writes }) => writes.get(address)?.kind === "owner");
  const sets = ({ writes }: Case, flag: Value): boolean => {
    const range = writes.get(flag)?.range;
    return range?.min === 1 && range.max === 1;
  };
  return [...(filling[0]?.writes.keys() ?? [])].some(
    (flag) => flag.base === address.base && cases.every((one) => sets(one, flag) === filling.includes(one)),
  );
}

/** Undefined stands for a case that leaves the old value in place. */
function mergeResults(results: (Result | undefined)[], retains: Set<Value>): Result {
  const given = results.filter(isDefined);
  const isOptional = given.length < results.length;
  const range = isOptional ? ANY : given.map((result) => result.range).reduce(hull);
  const owners = given.filter((result): result is Owner => result.kind === "owner");
  const [owner] = owners;
  const isFailure = (result: Result): boolean =>
    result.kind === "unknown" && (isNull(result.range) || (result.range.max < 0 && !allows(result.range, 0)));
  if (owner && given.every((result) => result.kind === "owner" || isFailure(result))) {
    const { family, type } = owner.acquisition;
    const agree = (test: (other: Owner["acquisition"]) => boolean): boolean =>
      owners.every(({ acquisition }) => test(acquisition));
    return {
      kind: "owner",
      acquisition: {
        ...owner.acquisition,
        family: agree((other) => other.family === family) ? family : ANY_FAMILY,
        isCounted: agree((other) => other.isCounted === true) || undefined,
        isShared: !agree((other) => !other.isShared),
        type: agree((other) => other.type?.record === type?.record) ? type : undefined,
      },
      range,
      parts: new Map([...owner.parts].filter(([name]) => owners.every(({ parts }) => parts.has(name)))),
      isOptional: isOptional || owners.some((other) => other.isOptional),
      isUncertain: owners.some((other) => other.isUncertain),
    };
  }
  const [first] = given;
  if (first?.kind === "input" && !isOptional && given.every((result) => sameResult(result, first)))
    return { ...first, range };
  const into = given.find((result) => result.kind === "into");
  const pointsThere = (result: Result): boolean =>
    sameResult(result, into) ||
    isFailure(result) ||
    (result.kind === "input" && result.value.root === into?.address.content);
  if (into && !isOptional && given.every(pointsThere)) return { ...into, range };
  for (const result of given)
    if (result.kind === "input" && result.value.kind !== "binary" && result.value.kind !== "not")
      retains.add(result.value.root);
  return { kind: "unknown", range };
}
