/** Gets commits over git: no history, no work tree, and only the blobs that a review reads. */
import { mkdir } from "node:fs/promises";
import { posix } from "node:path";
import { isIndexedPath } from "../../base/core/languages.js";
import { git, GitError } from "./git.js";
import { type Repository, SETTINGS_PATH, webUrl } from "./repository.js";

const COMMIT_ID = /^[0-9a-f]{40}$/;
// GitHub's format, which git 3 no longer takes for granted.
const OBJECT_FORMAT = "--object-format=sha1";
const SYMLINK_MODE = "120000";
const SUPPORTING_FILES = [".gitattributes", ".gitmodules", ".clang-format"];
const ABSENT_ON_SERVER = /not our ref|unadvertised object/;

export interface TreeEntry {
  mode: string;
  type: string;
  id: string;
  path: string;
}

/** Returns each commit's tree, in the order given. */
export async function download(
  repository: Repository,
  directory: string,
  commits: string[],
  signal?: AbortSignal,
): Promise<TreeEntry[][]> {
  if (!commits.every((commit) => COMMIT_ID.test(commit))) throw new GitError("a revision is not a commit id");
  const isNew = (await mkdir(directory, { recursive: true })) !== undefined;
  if (isNew) await git(directory, ["init", "--quiet", "--bare", "--template=", OBJECT_FORMAT]);
  const fetch = fetcher(repository, directory, signal);

  // The refs tell the server what is here already, and are written only once a commit has fully arrived.
  const present = await git(directory, ["for-each-ref", "--format=%(objectname)", "refs/commits"]);
  const refspecs = [...new Set(commits)].filter((id) => !present.includes(id)).map((id) => `${id}:refs/commits/${id}`);
  if (refspecs.length > 0) await fetch(refspecs, ["--depth=1"]);

  const trees = await Promise.all(commits.map((commit) => listTree(directory, commit)));
  const wanted = new Set(trees.flatMap((tree) => tree.filter(isWanted).map(({ id }) => id)));
  await fetchBlobs(fetch, await findMissing(directory, [...wanted]));
  return trees;
}

type Fetch = (wanted: string[], flags: string[], config?: Record<string, string>) => Promise<unknown>;

/** The remote is named only for the one command, so nothing that later reads the directory can fetch from it. */
function fetcher(repository: Repository, directory: string, signal?: AbortSignal): Fetch {
  const args = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--stdin"];
  return async (wanted, flags, config) => {
    const credentials = Buffer.from(`x-access-token:${await repository.token(false)}`).toString("base64");
    return git(directory, [...args, "--filter=blob:none", ...flags, "origin"], {
      input: `${wanted.join("\n")}\n`,
      signal,
      config: {
        ...config,
        "remote.origin.url": `${webUrl(repository)}.git`,
        "remote.origin.promisor": "true",
        "remote.origin.partialCloneFilter": "blob:none",
        "http.extraHeader": `Authorization: Basic ${credentials}`,
      },
    });
  };
}

/** One absent blob fails the whole batch. Halving finds it, and the review records it as a skip. */
async function fetchBlobs(fetch: Fetch, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  try {
    await fetch(ids, [], { "fetch.negotiationAlgorithm": "noop" });
  } catch (error) {
    if (!(error instanceof GitError && ABSENT_ON_SERVER.test(error.message))) throw error;
    if (ids.length === 1) return;
    const half = Math.ceil(ids.length / 2);
    await fetchBlobs(fetch, ids.slice(0, half));
    await fetchBlobs(fetch, ids.slice(half));
  }
}

async function listTree(directory: string, commit: string): Promise<TreeEntry[]> {
  const records = (await git(directory, ["ls-tree", "-r", "-z", commit])).split("\0").slice(0, -1);
  return records.map((record) => {
    const tab = record.indexOf("\t");
    const [mode = "", type = "", id = ""] = record.slice(0, tab).split(" ");
    return { mode, type, id, path: record.slice(tab + 1) };
  });
}

function isWanted({ mode, type, path }: TreeEntry): boolean {
  if (type !== "blob") return false;
  const isSupporting = path === SETTINGS_PATH || SUPPORTING_FILES.includes(posix.basename(path));
  return mode === SYMLINK_MODE || isSupporting || isIndexedPath(path);
}

async function findMissing(directory: string, ids: string[]): Promise<string[]> {
  const input = ids.map((id) => `${id}\n`).join("");
  const answers = await git(directory, ["cat-file", "--batch-check=%(objectname)", "--buffer"], { input });
  return answers.split("\n").flatMap((line) => (line.endsWith(" missing") ? line.split(" ", 1) : []));
}
