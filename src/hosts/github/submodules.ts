/** Decides which submodules may supply definitions. A comment quotes what was read, so its readers must be allowed to. */
import { posix } from "node:path";
import { unlessOutOfReach } from "./client.js";
import type { TreeEntry } from "./download.js";
import { git, GitError } from "./git.js";
import type { Repository } from "./repository.js";

const NAME = /^\/([\w-]+)\/(?!\.+$)([\w.-]+)$/;
const SCP_LIKE = /^[\w.-]+@([\w.-]+):\/?(.*)$/;

/** Maps each submodule's path to its URL, as the base gives them. A pull request's own `.gitmodules` is not read. */
export async function readSubmoduleUrls(directory: string, base: TreeEntry[]): Promise<Map<string, string>> {
  const file = base.find(({ path, type }) => path === ".gitmodules" && type === "blob");
  if (!file) return new Map();
  const args = ["config", "--no-includes", "-z", "--list", "--blob", file.id];
  const listing = await git(directory, args).catch((error: unknown) => {
    // A file that git cannot parse names no submodule.
    if (error instanceof GitError && error.message.includes("bad config line")) return "";
    throw error;
  });
  const values = new Map(listing.split("\0").map((record) => record.split("\n", 2) as [string, string]));
  return new Map(
    [...values]
      .filter(([key]) => /^submodule\..*\.path$/.test(key))
      .map(([key, path]) => [path, values.get(key.replace(/path$/, "url")) ?? ""]),
  );
}

/** The repository that a URL names on this GitHub host. The URL itself is never contacted. */
export function nameOnHost(
  url: string,
  parent: Pick<Repository, "serverUrl" | "name">,
): Repository["name"] | undefined {
  let path: string;
  if (/^\.\.?\//.test(url)) path = posix.join("/", parent.name.owner, parent.name.repo, url);
  else {
    const parsed = URL.parse(url.replace(SCP_LIKE, "ssh://$1/$2"));
    if (parsed?.hostname.toLowerCase() !== new URL(parent.serverUrl).hostname) return undefined;
    path = parsed.pathname;
  }
  const [, owner, repo] = NAME.exec(path.replace(/(\.git)?\/?$/, "")) ?? [];
  return owner && repo ? { owner, repo } : undefined;
}

/** Gives the submodule's repository if everyone who can read `parent` can read it too. */
export async function openSubmodule(
  parent: Repository,
  name: Repository["name"],
): Promise<{ id: number; repository: Repository } | undefined> {
  const found = (await unlessOutOfReach(parent.octokit.repos.get(name)))?.data;
  if (!found) return undefined;
  const repository = { ...parent, name: { owner: found.owner.login, repo: found.name } };
  const allowed = !found.private || (await sharesAudience(parent, repository, found.visibility));
  return allowed ? { id: found.id, repository } : undefined;
}

async function sharesAudience(parent: Repository, submodule: Repository, visibility?: string): Promise<boolean> {
  const { data } = await parent.octokit.repos.get(parent.name);
  if (!data.private || (data.visibility === "internal" && visibility !== "internal")) return false;
  const [readers, allowed] = await Promise.all([listReaders(parent), listReaders(submodule)]);
  return readers.length > 0 && readers.every((reader) => allowed.includes(reader));
}

async function listReaders({ octokit, name }: Repository): Promise<number[]> {
  const people = await unlessOutOfReach(octokit.paginate(octokit.repos.listCollaborators, { ...name, per_page: 100 }));
  return people?.map(({ id }) => id) ?? [];
}
