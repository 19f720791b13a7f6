import { groupBy } from "../base/core/collections.js";
import { MAX_FUNCTION_WORK } from "../base/core/limits.js";
import type { Fix, Skip } from "../base/core/report.js";
import type { FaultGroup } from "../faults/fault.js";
import type { Splice } from "../fixes/writing/patch.js";
import type { Definition } from "../frontend/index/definition.js";
import type { Change } from "./change.js";
import { contain } from "./contain.js";
import { skipOf, type Settled } from "./findings.js";
import type { ProvenFix, Surroundings } from "./fixing/fix-faults.js";
import type { Session } from "./session.js";

const TOO_MUCH_WORK = `some fixes were not tried: they take more than ${MAX_FUNCTION_WORK} units of work`;

/** Adds its proven fix to each group of faults that has one. Most reviews find nothing, and never load the code for it. */
export async function withFixes(
  session: Session,
  found: Omit<Settled, "fix">[],
  surroundings: Surroundings,
  change?: Change,
): Promise<{ settled: Settled[]; splices: Map<Fix, Splice[]>; skipped: Skip[] }> {
  if (found.length === 0) return { settled: [], splices: new Map(), skipped: [] };
  const [{ fixFaults }, { historyOf }, { loadFixMakers }] = await Promise.all([
    import("./fixing/fix-faults.js"),
    import("./fixing/history.js"),
    import("./fixing/candidates.js"),
  ]);
  const groups = found.map(({ faults }) => faults);
  const makers = await loadFixMakers(groups);
  const skipped: Skip[] = [];
  const exhausted = new Set<Definition>();
  const fix = (some: FaultGroup[]): Map<FaultGroup, ProvenFix> => {
    const fixes = fixFaults(some, makers, { ...surroundings, history: change && historyOf(change) }, (done, total) =>
      session.report({ stage: "fixes", done, total }),
    );
    for (const definition of fixes.exhausted) exhausted.add(definition);
    return fixes.proven;
  };
  const giveUp = (some: FaultGroup[], reason: string): Map<FaultGroup, ProvenFix> => {
    for (const definition of new Set(some.map(([fault]) => fault.definition)))
      skipped.push(skipOf(definition, `no fix could be written: ${reason}`));
    return new Map();
  };
  // Fixes must fit together, so those of the functions that do not fail are found again in one run.
  const fixOthers = (): Map<FaultGroup, ProvenFix> => {
    const others = [...groupBy(groups, ([fault]) => fault.definition).values()]
      .filter(
        (own) =>
          contain(
            () => fix(own),
            (reason) => giveUp(own, reason),
          ).size > 0,
      )
      .flat();
    return contain(
      () => fix(others),
      (reason) => giveUp(others, reason),
    );
  };
  const proven = session.time("fixes", () => contain(() => fix(groups), fixOthers));
  return {
    settled: found.map((one) => ({ ...one, fix: proven.get(one.faults)?.fix ?? null })),
    splices: new Map([...proven.values()].map(({ fix, splices }) => [fix, splices])),
    skipped: [...skipped, ...[...exhausted].map((definition) => skipOf(definition, TOO_MUCH_WORK))],
  };
}
