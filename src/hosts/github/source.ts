/** Lays out on disk all that the analysis of one change reads. */
import { join } from "node:path";
import type { FollowUpOptions, Submodule } from "../../review/options.js";
import { download } from "./download.js";
import { GitError } from "./git.js";
import type { FileLinks } from "./markdown.js";
import { filesUrl, type Inquiry, type Repository } from "./repository.js";
import { nameOnHost, openSubmodule, readSubmoduleUrls } from "./submodules.js";

const MAX_SUBMODULES = 40;
const LASTING_REFUSAL = /not our ref|unadvertised object|not found|error: 403/;

interface ReadSubmodule extends Submodule {
  url: string;
}

interface UnreadSubmodule {
  path: string;
  reason: string;
}

/** Where the source came from, and what of it could not be had. */
export interface Provenance {
  files: FileLinks;
  baseFiles: FileLinks;
  unreadSubmodules: UnreadSubmodule[];
}

export interface Source extends Provenance {
  options: FollowUpOptions;
}

/** Everything goes under `folder`, which must belong to this repository alone. */
export async function fetchSource(
  repository: Repository,
  { base, head, earlier }: Inquiry,
  folder: string,
  signal?: AbortSignal,
): Promise<Source> {
  const repo = join(folder, "git");
  const [baseTree = [], headTree = []] = await download(repository, repo, [base, head], signal);
  const urls = await readSubmoduleUrls(repo, baseTree);

  const fetchSubmodule = async (path: string, commit: string): Promise<ReadSubmodule | UnreadSubmodule> => {
    const url = urls.get(path);
    if (url === undefined) return { path, reason: "the base gives no URL for it" };
    const name = nameOnHost(url, repository);
    if (!name) return { path, reason: "it is not on this GitHub host" };
    // One reason serves both cases, so that the summary does not reveal which private repositories exist.
    const opened = await openSubmodule(repository, name);
    if (!opened) return { path, reason: "Tenure, or some readers of this repository, cannot read it" };
    const directory = join(folder, "submodules", String(opened.id));
    try {
      await download(opened.repository, directory, [commit], signal);
      return { path, repo: directory, commit, url: filesUrl(opened.repository, commit) };
    } catch (error) {
      // Going on after a passing failure would make the findings that rest on the submodule look mended.
      if (error instanceof GitError && LASTING_REFUSAL.test(error.message))
        return { path, reason: "its commit could not be fetched" };
      throw error;
    }
  };

  const submodules: ReadSubmodule[] = [];
  const unreadSubmodules: UnreadSubmodule[] = [];
  for (const [index, { path, id }] of headTree.filter(({ type }) => type === "commit").entries()) {
    const overLimit = { path, reason: `only the first ${MAX_SUBMODULES} submodules are read` };
    const result = index < MAX_SUBMODULES ? await fetchSubmodule(path, id) : overLimit;
    if ("reason" in result) unreadSubmodules.push(result);
    else submodules.push(result);
  }
  return {
    options: { repo, base, head, earlier, submodules, cacheDir: join(folder, "index") },
    files: { url: filesUrl(repository, head), submodules },
    baseFiles: { url: filesUrl(repository, base) },
    unreadSubmodules,
  };
}
