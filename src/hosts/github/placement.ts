/** Where a comment may sit. GitHub refuses a whole review for one misplaced comment, so its own patches decide. */
import parseDiff from "parse-diff";
import type { Finding } from "../../review/report.js";
import { isDiffFailure } from "./client.js";
import type { Repository } from "./repository.js";

export interface Lines {
  path: string;
  startLine: number;
  endLine: number;
}

export interface Placement extends Lines {
  suggest: boolean;
}

/** Whether lines of the head lie in one hunk, with no deleted line between them. */
export type DiffShape = (lines: Lines) => boolean;

export async function readDiffShape({ octokit, name }: Repository, number: number): Promise<DiffShape> {
  try {
    const files = await octokit.paginate(octokit.pulls.listFiles, { ...name, pull_number: number, per_page: 100 });
    return diffShape(new Map(files.map((file) => [file.filename, file.patch ?? ""])));
  } catch (error) {
    // The anchors come from git's diff of the same commits, so they are tried as they are.
    if (isDiffFailure(error)) return () => true;
    throw error;
  }
}

export function diffShape(patches: Map<string, string>): DiffShape {
  return ({ path, startLine, endLine }) =>
    unbrokenRuns(patches.get(path) ?? "").some((run) => run.includes(startLine) && run.includes(endLine));
}

/** The lines that a one-click fix replaces. */
export function suggestedLines({ fix }: Finding): Lines | undefined {
  const edit = fix?.oneClick ? fix.edits[0] : undefined;
  // A replacement character stands for bytes that are not UTF-8, which a suggestion would destroy.
  if (!edit || edit.text.includes("\uFFFD")) return undefined;
  return { path: edit.path, startLine: edit.startLine, endLine: edit.endLine };
}

export function anchorLines(finding: Finding): Lines {
  const { path, line } = finding.anchor ?? finding;
  return { path, startLine: line, endLine: line };
}

export function place(finding: Finding, isInDiff: DiffShape): Placement | undefined {
  const suggested = suggestedLines(finding);
  if (suggested && isInDiff(suggested)) return { ...suggested, suggest: true };
  const anchor = anchorLines(finding);
  return isInDiff(anchor) ? { ...anchor, suggest: false } : undefined;
}

function unbrokenRuns(patch: string): number[][] {
  const runs: number[][] = [];
  for (const hunk of parseDiff(patch).flatMap((file) => file.chunks)) {
    let run: number[] = [];
    runs.push(run);
    for (const change of hunk.changes.filter(({ content }) => !content.startsWith("\\"))) {
      if (change.type === "del") runs.push((run = []));
      else run.push(change.type === "add" ? change.ln : change.ln2);
    }
  }
  return runs;
}
