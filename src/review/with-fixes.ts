import { groupBy } from "../core/collections.js";
import type { Fix, Skip } from "../core/report.js";
import type { ProvenFix, Surroundings } from "../fixes/fix-cases.js";
import type { Splice } from "../fixes/writing/patch.js";
import type { Change } from "./change.js";
import { contain } from "./contain.js";
import { skipOf, type Case, type Settled } from "./findings.js";
import type { Session } from "./session.js";

/** Adds its proven fix to each case that has one. Most reviews find nothing, and never load the code for it. */
export async function withFixes(
  session: Session,
  found: Omit<Settled, "fix">[],
  surroundings: Surroundings,
  change?: Change,
): Promise<{ settled: Settled[]; splices: Map<Fix, Splice[]>; skipped: Skip[] }> {
  if (found.length === 0) return { settled: [], splices: new Map(), skipped: [] };
  const [{ fixCases }, { historyOf }] = await Promise.all([import("../fixes/fix-cases.js"), import("./history.js")]);
  const cases = found.map(({ faults }) => faults);
  const skipped: Skip[] = [];
  const fix = (some: Case[]): Map<Case, ProvenFix> =>
    fixCases(some, { ...surroundings, history: change && historyOf(change) }, (done, total) =>
      session.report({ stage: "fixes", done, total }),
    );
  const giveUp = (some: Case[], reason: string): Map<Case, ProvenFix> => {
    for (const definition of new Set(some.map(([fault]) => fault.definition)))
      skipped.push(skipOf(definition, `no fix could be written: ${reason}`));
    return new Map();
  };
  // Fixes must fit together, so those of the functions that do not fail are found again in one run.
  const fixOthers = (): Map<Case, ProvenFix> => {
    const others = [...groupBy(cases, ([fault]) => fault.definition).values()]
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
  const proven = session.time("fixes", () => contain(() => fix(cases), fixOthers));
  return {
    settled: found.map((one) => ({ ...one, fix: proven.get(one.faults)?.fix ?? null })),
    splices: new Map([...proven.values()].map(({ fix, splices }) => [fix, splices])),
    skipped,
  };
}
