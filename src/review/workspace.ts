/** Files on disk, with the definitions of the repository or folder around them. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, parse, relative, sep } from "node:path";
import { UsageError } from "../base/core/errors.js";
import { isSourcePath } from "../base/core/languages.js";
import { MAX_FOLDER_FILES } from "../base/core/limits.js";
import { listWorkingChanges } from "../base/diff/read-diff.js";
import { listDiskFiles, readDiskFile } from "../base/git/disk.js";
import { indexedChanges } from "../base/git/raw-diff.js";
import { CodeIndex } from "../frontend/index/code-index.js";
import { Store } from "../queries/store.js";
import { loadPolicy, type Policy } from "./config/policy.js";
import { Revision } from "./revision.js";
import { readChanges, type Session } from "./session.js";

export interface Workspace {
  root: string;
  policy: Policy;
  revision: Revision;
  /** The source files that were asked for, relative to `root`. */
  files: string[];
}

function isInside(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}

export async function openWorkspace(session: Session, paths: string[], config?: string): Promise<Workspace> {
  const targets = paths.map((path) => {
    if (!existsSync(path)) throw new UsageError(`no such file or folder: ${path}`);
    const isFolder = statSync(path).isDirectory();
    if (!isFolder && !isSourcePath(path)) throw new UsageError(`not a C, C++ or CUDA source file: ${path}`);
    // As git spells it: only the native call mends the case of a name, and expands Windows' short ones.
    const real = realpathSync.native(path);
    return { real, isFolder, folder: isFolder ? real : dirname(real) };
  });
  if (!targets[0]) throw new UsageError("no path to check");
  if (new Set(targets.map(({ real }) => parse(real).root)).size > 1)
    throw new UsageError("the paths lie on different drives; check each drive's by themselves");
  let common = targets[0].folder;
  while (!targets.every(({ folder }) => isInside(common, folder))) common = dirname(common);
  const repository = session.open(common);
  const root = repository.workTree ?? common;
  const policy = await loadPolicy((path) => readDiskFile(root, path), session.seat?.settings ?? config);
  const local = (path: string): string => relative(root, path).split(sep).join("/");

  const inRepository = repository.workTree === null ? undefined : repository.currentTree();
  const committed = await session.timeAsync("index", async () =>
    inRepository ? (await session.locateIndex(repository, inRepository))() : new CodeIndex([]),
  );
  const fromDisk = (list: string[]): [string, Buffer | undefined][] =>
    list.map((path) => [path, readDiskFile(root, path)]);
  const contents = inRepository
    ? readChanges(indexedChanges(listWorkingChanges(repository, inRepository)), repository.read)
    : new Map(fromDisk(listDiskFiles(root, "", MAX_FOLDER_FILES)));
  // A file that is named is always checked. In a folder, what git ignores or the settings exclude is not.
  const isWanted = (path: string, folder: string): boolean =>
    isSourcePath(path) &&
    (!inRepository || contents.has(path) || committed.file(path) !== undefined) &&
    (!policy.whyExcluded(path) || (folder !== "" && policy.whyExcluded(`${folder}/-`) !== undefined));
  const files = [
    ...new Set(
      targets.flatMap(({ real, isFolder }) =>
        isFolder ? listDiskFiles(root, local(real)).filter((path) => isWanted(path, local(real))) : [local(real)],
      ),
    ),
  ].sort();
  // What git holds may differ from the disk in its line endings, and a fix must fit the disk.
  const index = session.time("index", () => committed.withFiles(new Map([...contents, ...fromDisk(files)])));
  return { root, policy, files, revision: new Revision(index, new Store(policy.settings), session.onBusy) };
}
