import type { Fix } from "../core/report.js";
import type { Surroundings } from "../fixes/fix-cases.js";
import type { Splice } from "../fixes/writing/patch.js";
import type { Change } from "./change.js";
import type { Settled } from "./findings.js";
import type { Session } from "./session.js";

/** Adds its proven fix to each case that has one. Most reviews find nothing, and never load the code for it. */
export async function withFixes(
  session: Session,
  found: Omit<Settled, "fix">[],
  surroundings: Surroundings,
  change?: Change,
): Promise<{ settled: Settled[]; splices: Map<Fix, Splice[]> }> {
  if (found.length === 0) return { settled: [], splices: new Map() };
  const [{ fixCases }, { historyOf }] = await Promise.all([import("../fixes/fix-cases.js"), import("./history.js")]);
  const cases = found.map(({ faults }) => faults);
  const proven = session.time("fixes", () =>
    fixCases(cases, { ...surroundings, history: change && historyOf(change) }, (done, total) =>
      session.report({ stage: "fixes", done, total }),
    ),
  );
  return {
    settled: found.map((one) => ({ ...one, fix: proven.get(one.faults)?.fix ?? null })),
    splices: new Map([...proven.values()].map(({ fix, splices }) => [fix, splices])),
  };
}
