/** Files that git does not track, and so leaves out of its diff. */
import { best } from "../core/collections.js";
import { isIndexedPath } from "../core/languages.js";
import type { FileEntry } from "../core/snapshot.js";
import type { Repository } from "../git/repository.js";
import { git } from "../git/run.js";
import { FileChange } from "./file-change.js";
import { readHunks } from "./hunks.js";

/** The share of their lines that two files must have in common to be one that moved, as for git. */
const MIN_LIKENESS = 0.5;
/** Each deleted file is set against each new one. Past this, the new ones count as wholly added. */
const MAX_PAIRS = 10_000;

export function untrackedFiles(repository: Repository, pathspecs: string[]): FileEntry[] {
  const args = ["ls-files", "-z", "--others", "--exclude-standard", "--full-name", "--", ...pathspecs];
  const paths = git(repository.path, args).toString().split("\0");
  return paths.filter(isIndexedPath).map((path) => ({ path, id: "" }));
}

/** Adds the untracked files to git's changes. After a plain `mv`, one of them continues a file that git calls deleted. */
export async function withUntracked(
  repository: Repository,
  tracked: FileChange[],
  untracked: FileEntry[],
): Promise<FileChange[]> {
  const textOf = (file: FileEntry): string => repository.read(file)?.toString("latin1").replaceAll("\r\n", "\n") ?? "";
  const deleted = tracked.flatMap(({ before, after }) => (before && !after ? [before] : []));
  const mayPair = untracked.length > 0 && deleted.length * untracked.length <= MAX_PAIRS;
  const unpaired = new Map(mayPair ? deleted.map((file) => [file, linesIn(textOf(file))]) : []);
  const added: FileChange[] = [];
  for (const file of untracked) {
    const text = textOf(file);
    const origin = unpaired.size > 0 ? likeliestOrigin(linesIn(text), unpaired) : undefined;
    if (origin) {
      unpaired.delete(origin);
      const { createPatch } = await import("diff");
      const { blocks, hunks } = readHunks(createPatch("", textOf(origin), text, "", "", { context: 3 }));
      added.push(new FileChange(origin, file, blocks, hunks));
    } else {
      const lines = { first: 1, last: text.replace(/\n$/, "").split("\n").length };
      added.push(new FileChange(undefined, file, [{ old: { first: 1, last: 0 }, new: lines }], [lines]));
    }
  }
  const moved = new Set(added.map(({ before }) => before));
  return [...tracked.filter(({ before }) => !before || !moved.has(before)), ...added];
}

function linesIn(text: string): Set<string> {
  return new Set(text.split("\n").filter((line) => /\w/.test(line)));
}

function likeliestOrigin(lines: Set<string>, candidates: Map<FileEntry, Set<string>>): FileEntry | undefined {
  const scored = [...candidates].map(([file, old]) => ({
    file,
    likeness: [...old].filter((line) => lines.has(line)).length / Math.max(old.size, lines.size),
  }));
  const alike = scored.filter(({ likeness }) => likeness >= MIN_LIKENESS);
  return best(alike, ({ likeness }) => likeness)[0]?.file;
}
