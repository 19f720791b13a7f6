/** Gathers the candidates that the policy allows: the base's own lines, then those of the faults' rule. */
import type { Fault, FaultGroup } from "../../faults/fault.js";
import type { Candidate, FixMaker, Workbench } from "../../fixes/candidate.js";
import { restoreRelease, restoreRemoved, restoreTest } from "../../fixes/restore.js";
import { ruleOf } from "../../rules/list.js";
import { allowedFixes } from "./policy.js";

/** By the rule's id. */
export type FixMakers = ReadonlyMap<string, FixMaker | undefined>;

export async function loadFixMakers(groups: FaultGroup[]): Promise<FixMakers> {
  const rules = [...new Set(groups.map(([fault]) => ruleOf(fault)))];
  return new Map(await Promise.all(rules.map(async ({ id, fix }) => [id, await fix?.()] as const)));
}

export function candidatesFor(faults: FaultGroup, bench: Workbench, makers: FixMakers): Candidate[] {
  const allowed = allowedFixes(faults);
  if (allowed === "none") return [];
  const restored = restoring(faults[0], bench);
  // What a lambda captures looks like its own, so its lifetimes cannot be read from it alone.
  if (bench.body.ir.isLambda) return restored;
  const maker = makers.get(faults[0].rule);
  const own = allowed === "any" ? maker?.candidatesFor(faults, bench) : maker?.restorationsFor?.(faults, bench);
  return [...restored, ...(own ?? [])];
}

function restoring(fault: Fault, bench: Workbench): Candidate[] {
  const { cause } = fault;
  if (cause.kind === "lost-test") return restoreTest(cause, bench);
  if (cause.kind !== "dropped-release" && cause.kind !== "unreleased-field") return restoreRemoved(fault, bench);
  return cause.before ? [...restoreRemoved(fault, bench), ...restoreRelease(cause.before, bench)] : [];
}
