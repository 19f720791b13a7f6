import { type Analysis, type Incident, type Pass } from "../analysis/facts.js";
import type { Basis } from "../base/core/basis.js";
import { isDefined, uniqueBy } from "../base/core/collections.js";
import { countScanned } from "../base/core/scanning.js";
import { eventOf, type Fault } from "../faults/fault.js";
import { ALL_RULES, ruleOf } from "./list.js";

/** Comparing two events is quicker than visiting a node of a tree. */
const PAIRS_PER_NODE = 2;

/** Faults with the same key have one cause, and get one comment. */
export function causeKey(fault: Fault): string {
  const { rule, origin, cause, subject } = fault;
  const family = ruleOf(fault).kind === "leak" ? rule : "access";
  return `${family} ${origin.file.path} ${origin.start}${cause.kind === "lost" && cause.acquisition.argument ? subject : ""}`;
}

/** How an object was acquired does not matter to a use after its release. */
function basesOf(incident: Incident): Basis[] {
  const bases = [
    "invalidation" in incident ? incident.invalidation.basis : incident.acquisition?.basis,
    "release" in incident ? incident.release.releaser.basis : undefined,
    incident.kind === "outlived" ? incident.loan.basis : undefined,
    incident.kind === "lost" ? incident.borrowing : undefined,
  ].filter(isDefined);
  return bases.length > 0 ? [...new Set(bases)] : ["model"];
}

/** A rule may hold each thing that happened on the paths against every other. */
function pairsOfEvents({ incidents, releases, disposals, fieldStores, waivers, losses }: Pass): number {
  const subjects = incidents.length + releases.length + fieldStores.length;
  return subjects * (subjects + disposals.length + waivers.length + losses.length);
}

/** The faults that one revision of a function shows by itself, in source order. A leak has one for each way out. */
export function findFaults(analysis: Analysis): Fault[] {
  const { definition } = analysis;
  for (const pass of analysis.passes) countScanned(pairsOfEvents(pass) / PAIRS_PER_NODE);
  const onPaths = analysis.passes.flatMap((pass) =>
    pass.incidents.flatMap((cause) =>
      ALL_RULES.flatMap(({ id, describe }) => {
        const description = describe?.(cause, pass);
        return description ? [{ ...description, rule: id, definition, pass, cause, restsOn: basesOf(cause) }] : [];
      }),
    ),
  );
  const faults = uniqueBy(
    [...onPaths, ...ALL_RULES.flatMap(({ inspect }) => (analysis.meter.isSpent ? [] : (inspect?.(analysis) ?? [])))],
    (fault) => `${causeKey(fault)} ${eventOf(fault).start}`,
  );
  return faults.sort((a, b) => eventOf(a).start - eventOf(b).start);
}
