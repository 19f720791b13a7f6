/** Sentences that more than one format shares. */
import type { Location, Skip } from "../../base/core/report.js";
import type { Finding, Report } from "../../review/report.js";

// A large change can skip hundreds of functions. The JSON lists them all.
const MAX_LISTED_SKIPS = 10;

/** Control and direction characters from the reviewed repository could rewrite a terminal or reorder a line. */
export function printable(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, "\uFFFD");
}

export function plural(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function place({ path, line }: Location): string {
  return `${path}:${line}`;
}

/** For a format that shows a finding at its anchor alone. */
export function messageAtAnchor(finding: Finding): string {
  const isApart = place(finding.anchor ?? finding) !== place(finding);
  return isApart ? `${finding.message} The fault is at ${place(finding)}.` : finding.message;
}

/** To follow a skip's reason. Its place already gives the first line. */
export function extentOf({ line, endLine }: Skip): string {
  return endLine > line ? ` (lines ${line} to ${endLine})` : "";
}

export function unreviewedWork({ missingBase }: Pick<Report, "missingBase">): string[] {
  return missingBase ? [`Only uncommitted edits were reviewed, and no committed work: ${missingBase}.`] : [];
}

export function unneededEntries({ baseline }: Pick<Report, "baseline">): string[] {
  return (baseline?.unneeded ?? []).map(
    (entry) => `${entry.path}: the baseline's entry for ${entry.rule} in \`${entry.function}\` is no longer needed.`,
  );
}

/** What was passed over or silenced, a line each. Whole files come first, since their causes are the user's to mend. */
export function caveats({ coverage, suppressed, missingBase, baseline }: Report): string[] {
  const unneeded = unneededEntries({ baseline });
  const skips = coverage.skipped.toSorted((a, b) => Number("function" in a) - Number("function" in b));
  const unlisted = skips.length - MAX_LISTED_SKIPS;
  return [
    ...unreviewedWork({ missingBase }),
    ...suppressed.added.map((added) => `${place(added)}: new suppression: ${added.marker}`),
    ...skips
      .slice(0, MAX_LISTED_SKIPS)
      .map(
        (skip) =>
          `${place(skip)}: skipped${skip.function ? ` \`${skip.function}\`` : ""}: ${skip.reason}${extentOf(skip)}`,
      ),
    ...(unlisted > 0 ? [`${unlisted} more skipped; --format json lists them.`] : []),
    ...(baseline?.uncertain
      ? [
          `The baseline accepts ${baseline.uncertain} of these, but cannot tell them from a new one in the same function.`,
        ]
      : []),
    ...unneeded.slice(0, MAX_LISTED_SKIPS),
    ...(unneeded.length > 0 ? [`--update-baseline drops what is not needed: ${unneeded.length} in all.`] : []),
  ].map(printable);
}

export function tally({ findings, coverage, suppressed, baseline }: Report): string {
  const counts = (["error", "warning", "note"] as const).flatMap((level) => {
    const amount = findings.filter((finding) => finding.level === level).length;
    return amount > 0 ? [plural(amount, level)] : [];
  });
  const found = counts.join(", ") || "No findings";
  const hidden = [
    ...(suppressed.count > 0 ? [`${suppressed.count} suppressed`] : []),
    ...(baseline?.accepted ? [`${baseline.accepted} in the baseline`] : []),
  ];
  const silenced = hidden.length > 0 ? ` (${hidden.join(", ")})` : "";
  return `${found}${silenced}. Analysed ${coverage.analyzed} of ${plural(coverage.functions, "function")}.`;
}
