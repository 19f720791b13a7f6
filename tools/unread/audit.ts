import { execFileSync } from "node:child_process";
import parseDiff from "parse-diff";
import { isSourcePath } from "../../src/base/core/languages.js";
import type { Coverage, Location } from "../../src/base/core/report.js";
import { loadPolicy } from "../../src/review/config/policy.js";
import { review } from "../../src/review/review.js";
import { read, type Reading } from "./bodies.js";

export interface Audit {
  coverage: Coverage;
  /** How many changed lines lie in bodies. */
  statementLines: number;
  /** Those of them that are neither analysed nor listed as skipped. */
  unseen: (Location & { text: string })[];
}

/** Reviews a commit, and holds the report against git's diff and the grammar's reading of each changed file. */
export async function audit(repo: string, commit: string, cacheDir?: string): Promise<Audit> {
  const git = (...args: string[]): Buffer => execFileSync("git", ["-C", repo, ...args], { maxBuffer: Infinity });
  const base = `${commit}^`;
  const { report, analyzed } = await review({ repo, base, head: commit, cacheDir });
  const policy = await loadPolicy((path) =>
    git("ls-tree", base, "--", path).length > 0 ? git("show", `${base}:${path}`) : undefined,
  );
  const readAt = (revision: string, path: string): Reading =>
    read(path, git("show", `${revision}:${path}`).toString("latin1"));
  const files = parseDiff(git("-c", "core.quotePath=false", "diff", "-M", "-U0", base, commit).toString());
  const olds = new Map(
    files.flatMap(({ from = "" }) => (isSourcePath(from) ? [[from, readAt(base, from)] as const] : [])),
  );
  const accounted = [...analyzed, ...report.coverage.skipped];
  const result: Audit = { coverage: report.coverage, statementLines: 0, unseen: [] };

  for (const { from = "", to: path = "", chunks } of files) {
    if (!isSourcePath(path) || policy.whyExcluded(path) || chunks.length === 0) continue;
    const { bodies, lines } = readAt(commit, path);
    const ranges = accounted.filter((range) => range.path === path);
    const check = (first: number, last: number): void => {
      const body = bodies.findLast((candidate) => candidate.first <= first && last <= candidate.last);
      if (!body) return;
      result.statementLines++;
      if (ranges.some(({ line, endLine }) => line <= last && first <= endLine)) return;
      // Code that has only moved, or has a new layout or new comments, has not changed.
      if (![...olds.values()].some(({ code }) => code.includes(body.code)))
        result.unseen.push({ path, line: last, text: lines[last - 1]?.trim() ?? "" });
    };
    for (const { oldStart, oldLines, newStart, newLines } of chunks) {
      for (let line = newStart; line < newStart + newLines; line++) if (lines[line - 1]?.trim()) check(line, line);
      const removed = olds.get(from)?.lines.slice(oldStart - 1, oldStart - 1 + oldLines) ?? [];
      if (newLines === 0 && removed.some((text) => text.trim())) check(newStart, newStart + 1);
    }
  }
  return result;
}
