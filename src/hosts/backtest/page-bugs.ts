/** The part of the page that says which of the repository's own bugs Tenure would have caught, and which not. */
import { plural } from "../report/wording.js";
import { type Markup, markup, sentence } from "./markup.js";
import { commitLine, commitLink, type CommitUrl, findingDetails } from "./page-parts.js";
import type { Backtest, PastBug } from "./result.js";
import { day, FAMILY_NAMES } from "./summary.js";

const HEADINGS = {
  caught: "Bugs it would have caught",
  missed: "Bugs it would have missed",
  untraced: "Fixes that could not be traced",
};
const ORIGIN_VERBS = { message: "Introduced, as the fix says,", blame: "Introduced, going by blame," };

export function bugSections({ bugs, commitUrl }: Backtest): Markup[] {
  return Object.entries(HEADINGS).flatMap(([outcome, heading]) => {
    const articles = bugs.filter((bug) => bug.outcome === outcome).map((bug) => article(bug, commitUrl));
    return articles.length > 0 ? markup`<h2>${heading} (${articles.length})</h2>\n${articles}` : [];
  });
}

function article({ fix, family, outcome, origin, finding, reasons = [] }: PastBug, url: CommitUrl): Markup {
  const days = origin && (origin.days === 0 ? "less than a day" : plural(origin.days, "day"));
  const state = !days ? "" : outcome === "caught" ? `${days} before the fix` : `lived for ${days}`;
  return markup`<article class="bug ${outcome}">
<h3>${fix.subject} <span class="state">${state}</span></h3>
<p class="faint">${FAMILY_NAMES[family]}. Mended on ${day(fix)} by ${commitLink(fix, url)}</p>
${origin ? commitLine(ORIGIN_VERBS[origin.by], origin, url) : ""}
${reasons.map((reason) => markup`<p>${sentence(reason)}</p>`)}
${finding ? markup`<details><summary>${sentence(finding.message)}</summary>${findingDetails(finding)}</details>` : ""}
</article>
`;
}
