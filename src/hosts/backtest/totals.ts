import type { BugTotals, PastBug, ReviewedCommit, Totals } from "./result.js";

export function totalsOf(commits: ReviewedCommit[]): Totals {
  const endings = commits.flatMap(({ findings }) => findings.map(({ ending }) => ending));
  const daysToMend = endings.flatMap((ending) => (ending?.how === "mended" ? [ending.days] : []));
  return {
    commits: commits.length,
    commitsWithFindings: commits.filter(({ findings }) => findings.length > 0).length,
    findings: endings.length,
    mended: daysToMend.length,
    removed: endings.filter((ending) => ending?.how === "removed").length,
    medianDaysToMend: median(daysToMend),
    functions: commits.reduce((sum, { functions }) => sum + functions, 0),
    analyzed: commits.reduce((sum, { analyzed }) => sum + analyzed, 0),
  };
}

export function bugTotalsOf(bugs: PastBug[]): BugTotals {
  const those = (outcome: PastBug["outcome"]): PastBug[] => bugs.filter((bug) => bug.outcome === outcome);
  return {
    caught: those("caught").length,
    missed: those("missed").length,
    untraced: those("untraced").length,
    medianDaysEarlier: median(those("caught").flatMap(({ origin }) => origin?.days ?? [])),
  };
}

function median(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}
