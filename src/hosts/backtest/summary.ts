/** A backtest in a few lines, for the terminal. The page borrows its phrases. */
import { place, plural, printable } from "../report/wording.js";
import type { Backtest, Commit, Ending, Family, PastBug, Totals } from "./result.js";

// The page and the JSON have them all.
const MAX_LISTED = 20;

export const FAMILY_NAMES: Record<Family, string> = {
  leak: "A leak",
  corruption: "Memory corruption",
  null: "A null dereference",
  bounds: "An access out of bounds",
};

export const CAUTION =
  "Subjects and blame can mislead. A subject may name a fault that is none, and a fix that does not name its fault is not counted. Blame finds the commit that last touched a line, which need not have brought the bug in.";

export function formatSummary(result: Backtest): string {
  const { totals, commits, failures } = result;
  const findings = commits.flatMap((commit) =>
    commit.findings.map(
      (finding) =>
        `${shortId(commit)} ${day(commit)} ${place(finding)} [${finding.rule}] ${describeEnding(finding.ending)}`,
    ),
  );
  const lines = [
    ...firstFew(result.bugs.flatMap(describeCatch)),
    ...firstFew(findings),
    ...firstFew(failures.map((failure) => `${shortId(failure)} could not be reviewed: ${failure.reason}`)),
    describeRange(result),
    `Tenure would have spoken on ${totals.commitsWithFindings} (${shareSpokenOn(totals)}), with ${plural(totals.findings, "finding")}.`,
    ...(totals.findings > 0 ? [describeMending(totals)] : []),
    ...describeBugs(result),
    ...(result.bugs.length > 0
      ? ["Subjects and blame can mislead. The page shows each bug, and why it was missed."]
      : []),
  ];
  return lines.map((line) => `${printable(line)}\n`).join("");
}

function firstFew(lines: string[]): string[] {
  if (lines.length === 0) return [];
  return [
    ...lines.slice(0, MAX_LISTED),
    ...(lines.length > MAX_LISTED ? [`… ${lines.length - MAX_LISTED} more`] : []),
    "",
  ];
}

function describeCatch({ fix, origin, finding }: PastBug): string[] {
  if (!origin || !finding) return [];
  const lead = `caught ${plural(origin.days, "day")} before ${shortId(fix)}`;
  return [`${shortId(origin)} ${day(origin)} ${place(finding)} [${finding.rule}] ${lead}: ${fix.subject}`];
}

export function describeBugs({ bugs, bugTotals: { caught, missed, untraced, medianDaysEarlier } }: Backtest): string[] {
  const [oldest] = bugs.map(({ fix }) => day(fix)).sort();
  if (!oldest) return ["No memory fix was traced."];
  const lead = medianDaysEarlier === null ? "" : `, a median of ${plural(medianDaysEarlier, "day")} before the fix,`;
  const tally = `Tenure would have caught ${caught}${lead} and missed ${missed}.`;
  return [
    `Going by their subjects, ${plural(bugs.length, "commit")} since ${oldest} mended a memory bug.`,
    ...(caught + missed > 0 ? [tally] : []),
    ...(untraced > 0 ? [`${untraced} could not be traced to the commit that brought the bug in.`] : []),
  ];
}

function describeMending({ mended, removed, medianDaysToMend }: Totals): string {
  const lifetime = medianDaysToMend === null ? "" : `, after a median of ${plural(medianDaysToMend, "day")}`;
  return `Later commits mended ${mended}${lifetime}${removed > 0 ? `, and removed the code of ${removed}` : ""}.`;
}

export function describeRange({ commits, totals }: Backtest): string {
  const days = commits.map(day).sort();
  const coverage = `${totals.analyzed} of ${plural(totals.functions, "function")} analysed`;
  return `Reviewed ${plural(totals.commits, "commit")} from ${days[0]} to ${days.at(-1)} (${coverage}).`;
}

export function describeEnding(ending: Ending | null): string {
  if (!ending) return "no later fix seen";
  const when = ending.days === 0 ? "within a day" : `after ${plural(ending.days, "day")}`;
  return `${ending.how} by ${shortId(ending.commit)} ${when}`;
}

export function shareSpokenOn({ commitsWithFindings, commits }: Totals): string {
  return `${((100 * commitsWithFindings) / commits).toFixed(1)}%`;
}

export function shortId({ id }: Commit): string {
  return id.slice(0, 10);
}

export function day({ date }: Commit): string {
  return date.slice(0, 10);
}
