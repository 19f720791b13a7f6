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

// Spelled out so that no user setting changes the listing. Every path follows a NUL, so none can look like a header.
const LOG =
  "log -z --first-parent --diff-merges=first-parent --name-only --no-renames --no-relative --no-show-signature";
const FORMAT = ["-O/dev/null", "--no-color", "--encoding=UTF-8", "--format=%x00%H %cI %P%x00 %s"];
const SOURCE_PATHS = SOURCE_EXTENSIONS.map((extension) => `:(top,icase)*.${extension}`);

/**
 * The commits of the main line that changed source, oldest first. A merge stands for its whole pull request.
 * A commit without a parent, which includes the oldest of a shallow clone, has nothing to be compared with.
 */
export function readHistory(repo: string, { head, last, since }: Range): HistoryEntry[] {
  const limits = [...(last ? [`--max-count=${last}`] : []), ...(since ? [`--since=${since}T00:00:00`] : [])];
  const args = [...LOG.split(" "), ...FORMAT, ...limits, "--end-of-options", head, "--", ...SOURCE_PATHS];
  const records = `\0${git(repo, args).toString()}`.split("\0\0").slice(1);
  return records.flatMap(parseRecord).reverse();
}

function parseRecord(record: string): HistoryEntry[] {
  const [header = "", subject = "", ...paths] = record.split("\0");
  const [id = "", date = "", parent] = header.split(" ");
  if (!parent) return [];
  const commit = { id, date, subject: subject.trim() };
  return [{ commit, parent, paths: paths.map((path) => path.replace(/^\n/, "")).filter(Boolean) }];
}
