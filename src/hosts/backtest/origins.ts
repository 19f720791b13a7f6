/** Finds the commits that may have brought in the bug which a fix mends. */
import type { Location } from "../../base/core/report.js";
import { groupBy } from "../../base/core/collections.js";
import type { Repository } from "../../base/git/repository.js";
import { askGit, foundNothing, git } from "../../base/git/run.js";
import type { BugFix } from "./bug-fixes.js";
import { LOG_FORMAT } from "./history.js";
import type { Commit } from "./result.js";

export interface Origin {
  commit: Commit;
  /** Undefined for the first commit, and for the oldest of a shallow clone. */
  parent: string | undefined;
}

// Past white space and moved lines, and whatever files of revisions to ignore the user's settings name.
const BLAME = "blame --incremental -w -M -C --no-textconv --no-ignore-revs-file".split(" ");

/** Those that the fix's message names, if they are its ancestors. */
export function namedOrigins(repository: Repository, { named, parent }: BugFix): Origin[] {
  const isAncestor = (id: string): boolean =>
    askGit(repository.path, ["merge-base", "--is-ancestor", id, parent], foundNothing) !== undefined;
  return originsOf(repository, named.flatMap((name) => repository.findCommit(name) ?? []).filter(isAncestor));
}

/** The commits that last changed these lines of the fix's parent. */
export function blamedOrigins(repository: Repository, { parent }: BugFix, lines: Location[]): Origin[] {
  const ids = [...groupBy(lines, ({ path }) => path)].flatMap(([path, inFile]) => {
    const ranges = inFile.map(({ line }) => `-L${line},${line}`);
    const output = git(repository.workTree ?? repository.path, [...BLAME, ...ranges, parent, "--", path]);
    return output.toString("latin1").match(/^[0-9a-f]{40,64}(?= \d+ \d+)/gm) ?? [];
  });
  return originsOf(repository, ids);
}

/** Newest first: a bug needs all of its lines, so it is no older than the last of them. */
function originsOf({ path }: Repository, ids: string[]): Origin[] {
  if (ids.length === 0) return [];
  const listing = git(path, [
    "log",
    ...LOG_FORMAT,
    "--no-walk=sorted",
    "--format=%H %cI %P%n%s",
    ...new Set(ids),
    "--",
  ]);
  return listing
    .toString()
    .split("\0")
    .filter(Boolean)
    .map((record) => {
      const [header = "", subject = ""] = record.split("\n");
      const [id = "", date = "", parent] = header.split(" ");
      return { commit: { id, date, subject: subject.trim() }, parent: parent || undefined };
    });
}
