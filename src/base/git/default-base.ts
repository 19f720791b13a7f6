/** Finds the commit at which a branch left the default branch. */
import { UsageError } from "../core/errors.js";
import type { Repository } from "./repository.js";
import { askGit, foundNothing, git } from "./run.js";

const ON_ORIGIN = ["origin/HEAD", "origin/main", "origin/master"];
const USUAL_NAMES = ["main", "master"];
const LIKELY_NAMES = ["develop", "development", "trunk"];

export interface DefaultBase {
  commit: string;
  branch: string;
}

/** Undefined when no branch here can be taken for the default one. */
export function findDefaultBase(repository: Repository, head: string): DefaultBase | undefined {
  const commit = repository.findCommit(head);
  if (!commit) return undefined;
  const exists = (name: string): boolean => repository.findCommit(name) !== undefined;
  const known = ON_ORIGIN.find(exists) ?? otherKnownBranches(repository).find(exists);
  if (known) return { commit: mergeBaseOf(repository, known, head, "pass --base"), branch: known };
  for (const branch of likelyBranches(repository, head).filter(exists)) {
    const base = findMergeBase(repository, branch, commit);
    // A guess that leaves nothing to review may be the very branch that holds the work.
    if (base && base !== commit) return { commit: base, branch };
  }
  return undefined;
}

/** `remedy` is for the error where there is none. */
export function mergeBaseOf(repository: Repository, branch: string, head: string, remedy: string): string {
  const base = findMergeBase(repository, branch, head);
  if (base) return base;
  throw new UsageError(
    isShallow(repository)
      ? `this shallow clone ends before ${head} meets ${branch}; run \`git fetch --unshallow\`, or ${remedy}`
      : `${head} has no merge base with ${branch}; ${remedy}`,
  );
}

function findMergeBase({ path }: Repository, branch: string, head: string): string | undefined {
  return askGit(path, ["merge-base", "--end-of-options", branch, head], foundNothing);
}

/** The cause and the remedy, where `findDefaultBase` found nothing. */
export function whyNoBase(repository: Repository): string {
  const remote = remotesOf(repository)[0];
  if (remote === undefined) return "no branch is known to be the default one; pass --base";
  const fetch = [
    `git remote set-branches ${remote} '*'`,
    `git fetch${isShallow(repository) ? " --unshallow" : ""} ${remote}`,
    `git remote set-head ${remote} --auto`,
  ].join(" && ");
  return `this clone lacks the default branch, or does not say which it is; run \`${fetch}\`, or pass --base`;
}

function otherKnownBranches(repository: Repository): string[] {
  const remotes = remotesOf(repository);
  return [
    ...remotes.map((remote) => `${remote}/HEAD`),
    ...USUAL_NAMES,
    ...remotes.flatMap((remote) => USUAL_NAMES.map((name) => `${remote}/${name}`)),
  ];
}

/** A CI service names the target of a pull request. In a bare repository, `HEAD` is the default branch. */
function likelyBranches(repository: Repository, head: string): string[] {
  const { GITHUB_BASE_REF, CI_DEFAULT_BRANCH } = process.env;
  const configured = askGit(repository.path, ["config", "init.defaultBranch"], foundNothing);
  const own = head === "HEAD" ? git(repository.path, ["branch", "--show-current"]).toString().trim() : head;
  const prefixes = [...remotesOf(repository).map((remote) => `${remote}/`), ""];
  const names = [GITHUB_BASE_REF, CI_DEFAULT_BRANCH, configured, ...LIKELY_NAMES].filter(
    (name) => name && name !== own,
  );
  return [...names.flatMap((name) => prefixes.map((prefix) => `${prefix}${name}`)), "HEAD"];
}

function remotesOf({ path }: Repository): string[] {
  const remotes = git(path, ["remote"]).toString().split("\n").filter(Boolean);
  return remotes.sort((a, b) => Number(b === "origin") - Number(a === "origin"));
}

function isShallow({ path }: Repository): boolean {
  return git(path, ["rev-parse", "--is-shallow-repository"]).toString().trim() === "true";
}
