/** A backtest as one HTML page, which has no script and loads nothing. */
import { type Markup, markup, sentence } from "./markup.js";
import { bugSections } from "./page-bugs.js";
import { commitLine, commitLink, type CommitUrl, findingDetails } from "./page-parts.js";
import type { Backtest } from "./result.js";
import { STYLE } from "./style.js";
import { CAUTION, describeBugs, describeEnding, describeRange, shareSpokenOn, shortId } from "./summary.js";
import { type Entry, stateOf, timeline } from "./timeline.js";

export function renderPage(result: Backtest): string {
  const { totals, commitUrl } = result;
  const entries = result.commits.flatMap((commit) =>
    commit.findings.map((finding, index) => ({ id: `finding-${shortId(commit)}-${index + 1}`, commit, finding })),
  );
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tenure backtest: ${result.repository}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>Would Tenure have helped with ${result.repository}?</h1>
${headline(result)}
<p>${describeBugs(result).join(" ")}</p>
<p>${describeRange(result)}</p>
${result.bugs.length > 0 ? markup`<p class="faint">${CAUTION}</p>` : ""}
${bugSections(result)}
<h2>What it would have said about recent commits</h2>
${figures({ Findings: totals.findings, "Mended later": totals.mended, "Median days until mended": totals.medianDaysToMend ?? "–" })}
<p class="faint">A finding with no later fix is a bug that is still there, a false alarm, or one whose fix Tenure did not recognise.</p>
${entries.length > 0 ? [timeline(result.commits, entries), markup`<h2>Findings</h2>`, entries.map((entry) => article(entry, commitUrl))] : markup`<p>Tenure would have stayed silent on every commit.</p>`}
${failureList(result)}
</body>
</html>
`.html;
}

function headline({ totals, bugTotals: { caught, missed, medianDaysEarlier } }: Backtest): Markup {
  const outOf = (part: number, whole: number | string): Markup =>
    markup`${part} <span class="faint">of ${whole}</span>`;
  return figures({
    "Past memory bugs caught": caught + missed > 0 ? outOf(caught, caught + missed) : "–",
    "Median days before the fix": medianDaysEarlier ?? "–",
    "Recent commits spoken on": outOf(totals.commitsWithFindings, `${totals.commits} · ${shareSpokenOn(totals)}`),
  });
}

function figures(values: Record<string, Markup | string | number>): Markup {
  return markup`<dl>${Object.entries(values).map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function article({ id, commit, finding }: Entry, url: CommitUrl): Markup {
  const { ending } = finding;
  return markup`<article id="${id}" class="${stateOf(finding)}">
<p><b>${finding.rule}</b> (${finding.level}) in <code>${finding.function}</code> <span class="state">${describeEnding(ending)}</span></p>
<h3>${sentence(finding.message)}</h3>
${commitLine("Introduced", commit, url)}
${ending ? commitLine(ending.how === "mended" ? "Mended" : "Removed", ending.commit, url) : ""}
${findingDetails(finding)}
</article>
`;
}

function failureList({ failures, commitUrl }: Backtest): Markup {
  const items = failures.map(
    (failure) => markup`<li>${commitLink(failure, commitUrl)} ${failure.subject}: ${failure.reason}</li>`,
  );
  return items.length > 0 ? markup`<h2>Reviews that could not run</h2><ul>${items}</ul>` : markup``;
}
