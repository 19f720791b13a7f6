import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { review } from "../../src/review/review.js";
import { changeOf, type Commit } from "./commits.js";
import { emptyFolder, git, type Revisions } from "./processes.js";

/**
 * A commit as a pull request, and a push on top that adds a statement to the middle one of its functions. Both lie in
 * a new repository that borrows the clone's objects. Undefined if the commit changes no function.
 */
export async function pushesOf(commit: Commit, cacheDir: string): Promise<[Revisions, Revisions] | undefined> {
  const text = (repo: string, ...args: string[]): string => git(repo, args).toString().trim();
  const repo = emptyFolder();
  git(repo, ["init", "--quiet", "--bare"]);
  const objects = text(commit.repo, "rev-parse", "--path-format=absolute", "--git-path", "objects");
  writeFileSync(join(repo, "objects/info/alternates"), `${objects}\n`);
  const first = changeOf({ repo, commit: commit.commit });
  const { analyzed } = await review({ ...first, cacheDir });
  const edited = analyzed[analyzed.length >> 1];
  if (!edited) return undefined;

  const lines = git(repo, ["cat-file", "blob", `${first.head}:${edited.path}`])
    .toString("latin1")
    .split("\n");
  const opening = lines.findIndex((line, at) => at + 1 >= edited.line && line.includes("{"));
  const source = Buffer.from(
    lines.with(opening, lines[opening]?.replace("{", "{ (void)0;") ?? "").join("\n"),
    "latin1",
  );
  const header = `commit refs/heads/push\ncommitter bench <bench@example.com> 0 +0000\ndata 0\nfrom ${first.head}
M 100644 inline ${edited.path}\ndata ${source.length}\n`;
  git(repo, ["fast-import", "--quiet"], Buffer.concat([Buffer.from(header), source]));
  return [first, { ...first, head: "push" }];
}
