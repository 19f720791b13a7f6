/**
 * Finds the commit that ended a finding. Reviewing a commit backwards, with its parent as the head, reports the
 * faults that the parent has and the commit has not: exactly those that it mended.
 */
import { posix } from "node:path";
import type { Finding } from "../../review/report.js";
import type { Compared } from "./comparison.js";
import type { HistoryEntry } from "./history.js";
import type { Commit, Ending, PastBug } from "./result.js";

const DAY_MILLISECONDS = 24 * 60 * 60 * 1000;

/** Only a commit to a file that the finding names is asked. Going by base name follows a file to another folder. */
export function mayEnd(finding: Finding, later: HistoryEntry): boolean {
  const places = [finding, finding.anchor ?? finding, ...finding.trace, ...finding.evidence];
  const names = new Set(places.map(({ path }) => posix.basename(path)));
  return later.paths.some((path) => names.has(posix.basename(path)));
}

/** `undone` holds each later commit's backward review. */
export function findEnding(
  finding: Finding,
  [origin, ...later]: [HistoryEntry, ...HistoryEntry[]],
  undone: Map<HistoryEntry, Compared>,
): Ending | null {
  for (const entry of later) {
    const { findings = [], fates = {} } = undone.get(entry) ?? {};
    const last = findings.find((other) => isSameFault(finding, other));
    const fate = last && fates[last.fingerprint];
    if (fate !== "mended" && fate !== "deleted") continue;
    const { commit } = entry;
    return { how: fate === "mended" ? "mended" : "removed", commit, days: daysBetween(origin.commit, commit) };
  }
  return null;
}

/** A fix that was traced back to the finding mended it, even if a rename hid that from the backward reviews. */
export function withTracedFix(ending: Ending | null, finding: Finding, commit: Commit, bugs: PastBug[]): Ending | null {
  const bug = bugs.find(
    ({ origin, finding: other }) => origin?.id === commit.id && other?.fingerprint === finding.fingerprint,
  );
  return bug && ending?.how !== "mended"
    ? { how: "mended", commit: bug.fix, days: daysBetween(commit, bug.fix) }
    : ending;
}

export function daysBetween(earlier: Commit, later: Commit): number {
  return Math.max(0, Math.round((Date.parse(later.date) - Date.parse(earlier.date)) / DAY_MILLISECONDS));
}

/** The fingerprint does not survive a move to another folder, but the sentence does. */
function isSameFault(a: Finding, b: Finding): boolean {
  const outline = ({ rule, function: name, path, message }: Finding): string =>
    [rule, name, posix.basename(path), message.replace(/\b\d+\b/g, "")].join("\0");
  return a.fingerprint === b.fingerprint || outline(a) === outline(b);
}
