/** Chooses the makers of candidates by what went wrong. */
import type { Fault } from "../rules/fault.js";
import type { Candidate, Case, Cause, Workbench } from "./candidate.js";
import { leakCandidates } from "./leaks/leak.js";
import { danglingScopeCandidates } from "./misuse/dangling-scope.js";
import { nameTheOwner } from "./misuse/dangling-temporary.js";
import { clearField, secondReleaseCandidates } from "./misuse/double-free.js";
import { invalidFreeCandidates } from "./misuse/invalid-free.js";
import { continueFromErase } from "./misuse/invalidation.js";
import { wrongFamilyCandidates } from "./misuse/mismatched-free.js";
import { useAfterFreeCandidates } from "./misuse/use-after-free.js";
import { allowedFixes } from "./policy.js";
import type { Body } from "./reading/body.js";
import { restoreRelease, restoreRemoved, restoreTest } from "./restore.js";

type StaleUse = Cause<"stale-use">;

const FOR_STALE_USE: Partial<
  Record<StaleUse["invalidation"]["cause"], (body: Body, incident: StaleUse) => Candidate[]>
> = {
  release: useAfterFreeCandidates,
  temporary: nameTheOwner,
  scope: danglingScopeCandidates,
  "container-change": continueFromErase,
};

export function candidatesFor(faults: Case, bench: Workbench): Candidate[] {
  const allowed = allowedFixes(faults);
  const { body } = bench;
  const [{ cause }] = faults;
  if (allowed === "none") return [];
  const restored = restoring(faults[0], bench);
  // What a lambda captures looks like its own, so its lifetimes cannot be read from it alone.
  if (body.ir.isLambda) return restored;
  if (cause.kind === "lost") return [...restored, ...leakCandidates(bench, alike(cause, faults), allowed !== "any")];
  return allowed === "any" ? [...restored, ...forMisuse(faults, body)] : restored;
}

function alike<Alike extends Fault["cause"]>(first: Alike, [, ...others]: Case): [Alike, ...Alike[]] {
  return [first, ...others.flatMap((other) => (other.cause.kind === first.kind ? [other.cause as Alike] : []))];
}

function restoring(fault: Fault, bench: Workbench): Candidate[] {
  const { cause } = fault;
  if (cause.kind === "lost-test") return restoreTest(cause, bench);
  if (cause.kind !== "dropped-release" && cause.kind !== "unreleased-field") return restoreRemoved(fault, bench);
  return cause.before ? [...restoreRemoved(fault, bench), ...restoreRelease(cause.before, bench)] : [];
}

function forMisuse(faults: Case, body: Body): Candidate[] {
  const [{ cause }] = faults;
  switch (cause.kind) {
    case "stale-use":
      return FOR_STALE_USE[cause.invalidation.cause]?.(body, cause) ?? [];
    case "second-release":
      return secondReleaseCandidates(body, cause);
    case "wrong-family":
      return wrongFamilyCandidates(body, alike(cause, faults));
    case "not-heap":
      return invalidFreeCandidates(body, cause);
    case "left-set":
      return clearField(body, cause);
    default:
      return [];
  }
}
