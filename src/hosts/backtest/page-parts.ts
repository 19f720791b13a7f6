/** What both halves of the page show: commits, code, evidence and fixes. */
import type { Fix, Step } from "../../base/core/report.js";
import { type Excerpt, patchLines } from "../report/excerpts.js";
import { place } from "../report/wording.js";
import { type Markup, markup, sentence } from "./markup.js";
import type { Commit, ShownFinding } from "./result.js";
import { day, shortId } from "./summary.js";

/** What a commit's id is appended to, if the host is known. */
export type CommitUrl = string | null;

export function commitLink(commit: Commit, url: CommitUrl): Markup {
  const id = markup`<code>${shortId(commit)}</code>`;
  return url ? markup`<a href="${url}${commit.id}" rel="noreferrer">${id}</a>` : id;
}

export function commitLine(verb: string, commit: Commit, url: CommitUrl): Markup {
  return markup`<p class="faint">${verb} on ${day(commit)} by ${commitLink(commit, url)} ${commit.subject}</p>`;
}

export function findingDetails({ code, evidence, fix }: ShownFinding): Markup {
  return markup`${code.map(excerptListing)}
${evidenceList(evidence)}
${fix ? fixListing(fix) : ""}`;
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
