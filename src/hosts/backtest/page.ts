/** A backtest as one HTML page, which has no script and loads nothing. */
import type { Fix, Step } from "../../base/core/report.js";
import { type Excerpt, patchLines } from "../report/excerpts.js";
import { place } from "../report/wording.js";
import { type Markup, markup, sentence } from "./markup.js";
import type { Backtest, Commit, Totals } from "./result.js";
import { STYLE } from "./style.js";
import { day, describeEnding, describeRange, shareSpokenOn, shortId } from "./summary.js";
import { type Entry, stateOf, timeline } from "./timeline.js";

export function renderPage(result: Backtest): string {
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
<h1>What Tenure would have said about ${result.repository}</h1>
<p class="faint">${describeRange(result)}</p>
${figures(result.totals)}
<p class="faint">A finding with no later fix is a bug that is still there, a false alarm, or one whose fix Tenure did not recognise.</p>
${timeline(result.commits, entries)}
<h2>Findings</h2>
${entries.length > 0 ? entries.map(article) : markup`<p>Tenure would have stayed silent on every commit.</p>`}
${failureList(result.failures)}
</body>
</html>
`.html;
}

function figures(totals: Totals): Markup {
  const rows = Object.entries({
    "Commits spoken on": markup`${totals.commitsWithFindings} <span class="faint">· ${shareSpokenOn(totals)}</span>`,
    Findings: totals.findings,
    "Mended later": totals.mended,
    "Median days until mended": totals.medianDaysToMend ?? "–",
  });
  return markup`<dl>${rows.map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function article({ id, commit, finding }: Entry): Markup {
  const { ending } = finding;
  return markup`<article id="${id}" class="${stateOf(finding)}">
<p><b>${finding.rule}</b> (${finding.level}) in <code>${finding.function}</code> <span class="state">${describeEnding(ending)}</span></p>
<h3>${sentence(finding.message)}</h3>
${commitLine("Introduced", commit)}
${ending ? commitLine(ending.how === "mended" ? "Mended" : "Removed", ending.commit) : ""}
${finding.code.map(excerptListing)}
${evidenceList(finding.evidence)}
${finding.fix ? fixListing(finding.fix) : ""}
</article>
`;
}

function commitLine(verb: string, commit: Commit): Markup {
  return markup`<p class="faint">${verb} on ${day(commit)} by <code>${shortId(commit)}</code> ${commit.subject}</p>`;
}

function excerptListing({ path, lines }: Excerpt): Markup {
  const rows = lines.map(({ line, text, notes }, index) => {
    const followsGap = index > 0 && lines[index - 1]?.line !== line - 1;
    const classes = [followsGap ? "gap" : "", notes.length > 0 ? "step" : ""].join(" ").trim();
    return [
      markup`<tr class="${classes}"><td class="number">${line}</td><td>${text}</td></tr>`,
      notes.map((note) => markup`<tr class="note"><td></td><td>${sentence(note)}</td></tr>`),
    ];
  });
  return markup`<h4>${path}</h4><div class="listing"><table>${rows}</table></div>`;
}

function evidenceList(evidence: Step[]): Markup {
  const items = evidence.map((step) => markup`<li><code>${place(step)}</code>: ${sentence(step.note)}</li>`);
  return items.length > 0 ? markup`<h4>Why Tenure believes this</h4><ul>${items}</ul>` : markup``;
}

function fixListing({ title, patch }: Fix): Markup {
  const rows = patchLines(patch).map(({ kind, text }) => markup`<tr class="${kind}"><td>${text}</td></tr>`);
  return markup`<h4>Suggested fix: ${sentence(title)}</h4><div class="listing"><table>${rows}</table></div>`;
}

function failureList(failures: Backtest["failures"]): Markup {
  const items = failures.map(
    (failure) => markup`<li><code>${shortId(failure)}</code> ${failure.subject}: ${failure.reason}</li>`,
  );
  return items.length > 0 ? markup`<h2>Reviews that could not run</h2><ul>${items}</ul>` : markup``;
}
