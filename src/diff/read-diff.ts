import { isIndexedPath, SOURCE_EXTENSIONS } from "../core/languages.js";
import type { FileEntry } from "../core/snapshot.js";
import { parseRawDiff, type RawChange } from "../git/raw-diff.js";
import type { Repository } from "../git/repository.js";
import { git, startGit } from "../git/run.js";
import { FileChange } from "./file-change.js";
import { readHunks } from "./hunks.js";

/** What the base is compared with. */
export type Head = { tree: string } | "working tree" | "staged";

const SOURCE_PATHS = [...SOURCE_EXTENSIONS, "in", "cmake"].map((extension) => `:(top,icase)*.${extension}`);

// Spelled out so that no user setting or attribute changes the hunks, or runs a program.
const RAW = "diff --raw -z --no-abbrev --no-relative --no-color --no-ext-diff --no-textconv --ignore-submodules";
const PATCH =
  "-p -U3 -M --text --src-prefix=a/ --dst-prefix=b/ --inter-hunk-context=0 --diff-algorithm=myers --indent-heuristic";

function diffArguments(options: string, base: string, head: Head, paths: string[]): string[] {
  const sides = head === "staged" ? ["--cached", base] : head === "working tree" ? [base] : [base, head.tree];
  return [...options.split(" "), ...sides, "--", ...SOURCE_PATHS, ...paths];
}

export async function readDiff(repository: Repository, base: string, head: Head): Promise<FileChange[]> {
  const output = await startGit(repository.path, diffArguments(`${RAW} ${PATCH}`, base, head, []));
  const changes = output ? parseChanges(output) : readAroundAbsentBlobs(repository, base, head);
  const untracked =
    head === "working tree" ? untrackedFiles(repository).map((file) => whollyAdded(repository, file)) : [];
  return [...changes, ...untracked].filter(({ before, after }) =>
    [before, after].some((entry) => entry && isIndexedPath(entry.path)),
  );
}

/** The files in which the working tree differs from `base`, without their lines. */
export function listWorkingChanges(repository: Repository, base: string): Pick<RawChange, "before" | "after">[] {
  const tracked = parseRawDiff(git(repository.path, diffArguments(`${RAW} --no-renames`, base, "working tree", [])));
  return [...tracked.changes, ...untrackedFiles(repository).map((after) => ({ before: undefined, after }))];
}

/** Git gives up on the whole diff when one blob is absent, so those files are left out and come back without lines. */
function readAroundAbsentBlobs(repository: Repository, base: string, head: Head): FileChange[] {
  const listing = git(repository.path, diffArguments(`${RAW} --no-renames`, base, head, []));
  const absent = parseRawDiff(listing).changes.filter(({ before, after }) =>
    [before, after].some((entry) => entry?.id && !repository.read(entry)),
  );
  const excluded = absent.map(({ before, after }) => `:(top,exclude,literal)${(after ?? before)?.path}`);
  const rest = parseChanges(git(repository.path, diffArguments(`${RAW} ${PATCH}`, base, head, excluded)));
  return [...rest, ...absent.map(({ before, after }) => new FileChange(before, after, [], []))];
}

/** Names come from the raw rows, because patch headers quote them ambiguously. */
function parseChanges(output: Buffer): FileChange[] {
  const { changes, end } = parseRawDiff(output);
  const patches = `\n${output.toString("latin1", end)}`.split("\ndiff --git ").slice(1);
  let next = 0;
  return changes.flatMap(({ before, after, changedType }) => {
    // A file on disk that was only touched has a row but no patch.
    const header = /.*/.exec(patches[next] ?? "")?.[0] ?? "";
    if (
      after?.id === "" &&
      !header.endsWith('"') &&
      !header.endsWith(` b/${Buffer.from(after.path).toString("latin1")}`)
    )
      return [];
    if (changedType) next++;
    const { blocks, hunks } = readHunks(patches[next++] ?? "");
    return [new FileChange(before, after, blocks, hunks)];
  });
}

function untrackedFiles(repository: Repository): FileEntry[] {
  const args = ["ls-files", "-z", "--others", "--exclude-standard", "--full-name", "--", ...SOURCE_PATHS];
  const paths = git(repository.path, args).toString().split("\0");
  return paths.filter(isIndexedPath).map((path) => ({ path, id: "" }));
}

function whollyAdded(repository: Repository, file: FileEntry): FileChange {
  const text = repository.read(file)?.toString("latin1") ?? "";
  const lines = { first: 1, last: text.replace(/\n$/, "").split("\n").length };
  return new FileChange(undefined, file, [{ old: { first: 1, last: 0 }, new: lines }], [lines]);
}
