import { SOURCE_EXTENSIONS } from "../../base/core/languages.js";
import { git } from "../../base/git/run.js";
import type { Commit } from "./result.js";

export interface Range {
  head: string;
  last?: number;
  /** A day, as YYYY-MM-DD. */
  since?: string;
}

export interface HistoryEntry {
  commit: Commit;
  parent: string;
  /** The source files that the commit changed. */
  paths: string[];
}

// Spelled out so that no user setting changes a listing.
export const LOG_FORMAT = "-z --no-show-signature --no-notes --no-color --encoding=UTF-8".split(" ");
const MAIN_LINE = "--first-parent --diff-merges=first-parent --name-only --no-renames --no-relative -O/dev/null";
// Every path follows a NUL, so none can look like a header.
const RECORD = "--format=%x00%H %cI %P%x00 %s";
const SOURCE_PATHS = SOURCE_EXTENSIONS.map((extension) => `:(top,icase)*.${extension}`);

/**
 * The commits of the main line that changed source, oldest first. A merge stands for its whole pull request.
 * A commit without a parent, which includes the oldest of a shallow clone, has nothing to be compared with.
 */
export function readHistory(repo: string, { head, last, since }: Range): HistoryEntry[] {
  const limits = [...(last ? [`--max-count=${last}`] : []), ...sinceLimit(since)];
  const args = [
    "log",
    ...LOG_FORMAT,
    ...MAIN_LINE.split(" "),
    RECORD,
    ...limits,
    "--end-of-options",
    head,
    "--",
    ...SOURCE_PATHS,
  ];
  const records = `\0${git(repo, args).toString()}`.split("\0\0").slice(1);
  return records.flatMap(parseRecord).reverse();
}

export function sinceLimit(day: string | undefined): string[] {
  return day ? [`--since=${day}T00:00:00`] : [];
}

export function changesSource(repo: string, parent: string, commit: string): boolean {
  return (
    git(repo, ["diff-tree", "-r", "--name-only", "--no-renames", parent, commit, "--", ...SOURCE_PATHS]).length > 0
  );
}

function parseRecord(record: string): HistoryEntry[] {
  const [header = "", subject = "", ...paths] = record.split("\0");
  const [id = "", date = "", parent] = header.split(" ");
  if (!parent) return [];
  const commit = { id, date, subject: subject.trim() };
  return [{ commit, parent, paths: paths.map((path) => path.replace(/^\n/, "")).filter(Boolean) }];
}
