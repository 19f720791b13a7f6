/** A backtest in a few lines, for the terminal. The page borrows its phrases. */
import { place, plural, printable } from "../report/wording.js";
import type { Backtest, Commit, Ending, Totals } from "./result.js";

// The page and the JSON have them all.
const MAX_LISTED = 20;

export function formatSummary(result: Backtest): string {
  const { totals, commits, failures } = result;
  const findings = commits.flatMap((commit) =>
    commit.findings.map(
      (finding) =>
        `${shortId(commit)} ${day(commit)} ${place(finding)} [${finding.rule}] ${describeEnding(finding.ending)}`,
    ),
  );
  const lines = [
    ...firstFew(findings),
    ...firstFew(failures.map((failure) => `${shortId(failure)} could not be reviewed: ${failure.reason}`)),
    describeRange(result),
    `Tenure would have spoken on ${totals.commitsWithFindings} (${shareSpokenOn(totals)}), with ${plural(totals.findings, "finding")}.`,
    ...(totals.findings > 0 ? [describeMending(totals)] : []),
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
