import { isIndexedPath, SOURCE_EXTENSIONS } from "../core/languages.js";
import { parseRawDiff, type RawChange } from "../git/raw-diff.js";
import type { Repository } from "../git/repository.js";
import { git, GitFailure, startGit } from "../git/run.js";
import { FileChange } from "./file-change.js";
import { readHunks } from "./hunks.js";
import { untrackedFiles, withUntracked } from "./untracked.js";

/** What the base is compared with. */
export type Head = { tree: string } | "working tree" | "staged";

export interface Diff {
  files: FileChange[];
  /** Those of `files` of which git could not deliver both sides. They have no lines. */
  undelivered: FileChange[];
}

type Sides = Pick<RawChange, "before" | "after">;

const SOURCE_PATHS = [...SOURCE_EXTENSIONS, "in", "cmake"].map((extension) => `:(top,icase)*.${extension}`);

// Spelled out so that no user setting or attribute changes the hunks, or runs a program.
const RAW =
  "diff --raw -z -O/dev/null --no-abbrev --no-relative --no-color --no-ext-diff --no-textconv --ignore-submodules";
const PATCH =
  "-p -U3 -M -l1000 --text --src-prefix=a/ --dst-prefix=b/ --inter-hunk-context=0 --diff-algorithm=myers --indent-heuristic";

function diffArguments(options: string, base: string, head: Head, paths: string[]): string[] {
  const sides = head === "staged" ? ["--cached", base] : head === "working tree" ? [base] : [base, head.tree];
  return [...options.split(" "), ...sides, "--", ...SOURCE_PATHS, ...paths];
}

export async function readDiff(repository: Repository, base: string, head: Head): Promise<Diff> {
  const tracked = await startGit(repository.path, diffArguments(`${RAW} ${PATCH}`, base, head, [])).then(
    (output) => ({ files: parseChanges(output), undelivered: [] }),
    (error: unknown) => {
      if (error instanceof GitFailure) return readAroundAbsentBlobs(repository, base, head);
      throw error;
    },
  );
  const delivered =
    head === "working tree"
      ? await withUntracked(repository, onDisk(repository, tracked.files), untrackedFiles(repository, SOURCE_PATHS))
      : tracked.files;
  const isIndexed = ({ before, after }: Sides): boolean =>
    [before, after].some((entry) => entry && isIndexedPath(entry.path));
  const undelivered = tracked.undelivered.filter(isIndexed);
  return { files: [...delivered.filter(isIndexed), ...undelivered], undelivered };
}

/** The files in which the working tree differs from `base`, without their lines. */
export function listWorkingChanges(repository: Repository, base: string): Sides[] {
  const tracked = parseRawDiff(git(repository.path, diffArguments(`${RAW} --no-renames`, base, "working tree", [])));
  const untracked = untrackedFiles(repository, SOURCE_PATHS);
  return [...tracked.changes, ...untracked.map((after) => ({ before: undefined, after }))];
}

/** While it looks for renames, git gives edited files the id that they would have, though it stores no such blob. */
function onDisk(repository: Repository, files: FileChange[]): FileChange[] {
  const unstored = repository.absentAmong(files.flatMap(({ after }) => after?.id || []));
  return files.map((file) =>
    file.after && unstored.has(file.after.id)
      ? new FileChange(file.before, { ...file.after, id: "" }, file.blocks, file.hunks)
      : file,
  );
}

/** Git gives up on the whole diff when one blob is absent, so it is asked again without those files. */
function readAroundAbsentBlobs(repository: Repository, base: string, head: Head): Diff {
  const { changes } = parseRawDiff(git(repository.path, diffArguments(`${RAW} --no-renames`, base, head, [])));
  const idsOf = ({ before, after }: Sides): string[] => [before, after].flatMap((entry) => entry?.id || []);
  const absent = repository.absentAmong(changes.flatMap(idsOf));
  const isAbsent = (change: Sides): boolean => idsOf(change).some((id) => absent.has(id));
  // An added file may be a deleted one under a new name, whose old faults would then look new.
  const mayHideRename = changes.some((change) => !change.after && isAbsent(change));
  const lacking = changes.filter((change) => isAbsent(change) || (mayHideRename && change.after && !change.before));
  const undelivered = lacking.map(({ before, after }) => new FileChange(before, after, [], []));
  if (lacking.length > 0 && lacking.length === changes.length) return { files: [], undelivered };
  const excluded = lacking.map(({ before, after }) => `:(top,exclude,literal)${(after ?? before)?.path}`);
  const rest = git(repository.path, diffArguments(`${RAW} ${PATCH}`, base, head, excluded));
  return { files: parseChanges(rest), undelivered };
}

/** Names come from the raw rows, because patch headers quote them ambiguously. */
function parseChanges(output: Buffer): FileChange[] {
  const { changes, end } = parseRawDiff(output);
  const patches = `\n${output.toString("latin1", end)}`.split("\ndiff --git ").slice(1);
  let next = 0;
  return changes.flatMap(({ before, after, changedType }) => {
    // A file on disk that was only touched has a row but no patch.
    if (after?.id === "" && !isPatchOf(after.path, patches[next] ?? "")) return [];
    if (changedType) next++;
    const { blocks, hunks } = readHunks(patches[next++] ?? "");
    return [new FileChange(before, after, blocks, hunks)];
  });
}

function isPatchOf(path: string, patch: string): boolean {
  const header = patch.slice(0, Math.max(0, patch.indexOf("\n")));
  const isQuoted = /["\\]|(?=\p{ASCII})\p{Cc}/u.test(path);
  return header.endsWith(isQuoted ? '"' : ` b/${Buffer.from(path).toString("latin1")}`);
}
