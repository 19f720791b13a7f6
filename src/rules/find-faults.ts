import type { Basis } from "../core/basis.js";
import { isDefined, uniqueBy } from "../core/collections.js";
import { RULES } from "../core/rules.js";
import type { Span } from "../core/source.js";
import type { Analysis, Incident } from "../analysis/facts.js";
import { brokenContract } from "./broken-contract.js";
import { containerInvalidation } from "./container-invalidation.js";
import { danglingScope } from "./dangling-scope.js";
import { danglingTemporary } from "./dangling-temporary.js";
import { doubleFree } from "./double-free.js";
import { droppedFieldRelease } from "./dropped-field-release.js";
import { droppedReset } from "./dropped-reset.js";
import { droppedTeardown } from "./dropped-teardown.js";
import type { ComparingRule, Fault, PathRule } from "./fault.js";
import { mismatchedFields } from "./field-family.js";
import { fieldLeak, unreleasedFields } from "./field-leak.js";
import { invalidFree } from "./invalid-free.js";
import { leak } from "./leak.js";
import { mismatchedFree } from "./mismatched-free.js";
import { releaseGuardRemoved } from "./release-guard-removed.js";
import { reuseCheckWeakened } from "./reuse-check-weakened.js";
import { useAfterFree } from "./use-after-free.js";
import { useAfterMove } from "./use-after-move.js";

const PATH_RULES: PathRule[] = [
  leak,
  useAfterFree,
  doubleFree,
  mismatchedFree,
  invalidFree,
  danglingTemporary,
  danglingScope,
  containerInvalidation,
  useAfterMove,
];

export const COMPARING_RULES: ComparingRule[] = [
  droppedFieldRelease,
  fieldLeak,
  droppedTeardown,
  brokenContract,
  droppedReset,
  releaseGuardRemoved,
  reuseCheckWeakened,
];

/** The statement that decides a fault: for a leak behind a `goto`, the jump rather than the shared return. */
export function eventOf(fault: Fault): Span {
  return (fault.cause.kind === "lost" && fault.cause.jump) || fault.at;
}

/** Faults with the same key have one cause, and get one comment. */
export function causeKey({ rule, origin, cause, subject }: Fault): string {
  const family = RULES[rule].kind === "leak" ? rule : "access";
  return `${family} ${origin.file.path} ${origin.start}${cause.kind === "lost" && cause.acquisition.argument ? subject : ""}`;
}

/** How an object was acquired does not matter to a use after its release. */
function basesOf(incident: Incident): Basis[] {
  const bases = [
    "invalidation" in incident ? incident.invalidation.basis : incident.acquisition?.basis,
    "release" in incident ? incident.release.releaser.basis : undefined,
    incident.kind === "lost" ? incident.borrowing : undefined,
  ].filter(isDefined);
  return bases.length > 0 ? [...new Set(bases)] : ["model"];
}

/** The faults that one revision of a function shows by itself, in source order. A leak has one for each way out. */
export function findFaults(analysis: Analysis): Fault[] {
  const { definition } = analysis;
  const onPaths = analysis.passes.flatMap((pass) =>
    pass.incidents.flatMap((cause) =>
      PATH_RULES.flatMap(({ id, describe }) => {
        const claim = describe(cause, pass);
        return claim ? [{ ...claim, rule: id, definition, pass, cause, restsOn: basesOf(cause) }] : [];
      }),
    ),
  );
  const faults = uniqueBy(
    [...onPaths, ...unreleasedFields(analysis), ...mismatchedFields(analysis)],
    (fault) => `${causeKey(fault)} ${eventOf(fault).start}`,
  );
  return faults.sort((a, b) => eventOf(a).start - eventOf(b).start);
}
