/** A tick for each commit, and for each finding a bar from the commit that brought it to the one that ended it. */
import { place } from "../report/wording.js";
import { type Markup, markup } from "./markup.js";
import type { Commit, PastFinding } from "./result.js";
import { day, describeEnding } from "./summary.js";

export interface Entry {
  /** The id of the finding's section on the page. */
  id: string;
  commit: Commit;
  finding: PastFinding;
}

export function timeline(commits: Commit[], entries: Entry[]): Markup {
  const ordered = commits.toSorted((a, b) => Date.parse(a.date) - Date.parse(b.date));
  const [first, last] = [ordered[0], ordered.at(-1)];
  if (!first || !last) return markup``;
  const span = Math.max(1, Date.parse(last.date) - Date.parse(first.date));
  const percentAt = ({ date }: Commit): number =>
    Math.round(1000 * Math.min(1, (Date.parse(date) - Date.parse(first.date)) / span)) / 10;

  const ticks = [...new Set(commits.map(percentAt))].map((left) => markup`<i style="left:${left}%"></i>`);
  const lanes = entries.map(({ id, commit, finding }) => {
    const extent = markup`left:${percentAt(commit)}%;right:${(100 - percentAt(finding.ending?.commit ?? last)).toFixed(1)}%`;
    return markup`<a class="lane" href="#${id}" title="${place(finding)}: ${describeEnding(finding.ending)}">
<span class="label"><b>${finding.rule}</b> ${finding.function}</span>
<span class="track"><span class="bar ${stateOf(finding)}" style="${extent}"></span></span></a>`;
  });

  return markup`<h2>Timeline</h2>
<div class="timeline">
${lanes}
<div class="lane"><span class="label">Commits</span><span class="track">${ticks}</span></div>
<div class="lane"><span></span><span class="axis"><span>${day(first)}</span><span>${day(last)}</span></span></div>
</div>
<p class="legend"><span class="mended">Mended by a later commit</span><span class="removed">Code removed</span><span class="open">No later fix seen</span></p>`;
}

export function stateOf({ ending }: PastFinding): string {
  return ending?.how ?? "open";
}
