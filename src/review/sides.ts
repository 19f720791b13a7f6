/** Which two revisions a review compares. */
import { UsageError } from "../base/core/errors.js";
import type { Head } from "../base/diff/read-diff.js";
import { findDefaultBase, mergeBaseOf, whyNoBase } from "../base/git/default-base.js";
import type { Repository } from "../base/git/repository.js";
import type { Compared, ReviewOptions } from "./options.js";

const SHORT_ID_LENGTH = 10;

export interface Sides {
  /** A tree. */
  base: string;
  head: Head;
  compared: Compared;
  /** Why HEAD stands in for the base, and what to do about it. */
  missingBase?: string;
}

export function sidesOf(repository: Repository, options: ReviewOptions): Sides {
  const range = rangeOf(repository, options);
  if (range) return range;
  const { head, staged } = options;
  const headTree = head === undefined ? undefined : repository.treeOf(head);
  const { name, ...base } = baseOf(repository, options);
  if (head !== undefined && headTree !== undefined) {
    if (base.missingBase) throw noBase(base.missingBase);
    return { ...base, head: { tree: headTree }, compared: { base: name, head: nameOf(repository, head) } };
  }
  if (repository.workTree === null) throw new UsageError(`${repository.path} has no working tree; pass --head`);
  return staged
    ? { ...base, head: "staged", compared: { base: name, head: "what is staged" } }
    : { ...base, head: "working tree", compared: { base: name, head: "the working tree" } };
}

/** As for `git diff`: `A..B` compares A with B, `A...B` their merge base with B, and an empty side is HEAD. */
function rangeOf(repository: Repository, { base: range = "", head, staged }: ReviewOptions): Sides | undefined {
  const [, left, dots, right] = /^(.*?)(\.{2,3})(.*)$/s.exec(range) ?? [];
  // One revision may hold dots too, as `HEAD^{/wait...}` does.
  if (!dots || repository.findTree(range)) return undefined;
  if (head !== undefined || staged)
    throw new UsageError(`${range} names the head already; leave out ${staged ? "--staged" : "--head"}`);
  const [from, to] = [left || "HEAD", right || "HEAD"];
  const [fromTree, tree] = [repository.treeOf(from), repository.treeOf(to)];
  const compared = { base: nameOf(repository, from), head: nameOf(repository, to) };
  if (dots === "..") return { base: fromTree, head: { tree }, compared };
  const fork = mergeBaseOf(repository, from, to, "give two dots to compare them as they are");
  return { base: repository.treeOf(fork), head: { tree }, compared: { ...compared, base: nameOfFork(fork, from) } };
}

function nameOfFork(commit: string, branch: string): string {
  return `${commit.slice(0, SHORT_ID_LENGTH)} (the merge base with ${branch})`;
}

export function noBase(why: string): UsageError {
  return new UsageError(`no base to compare with: ${why}`);
}

function baseOf(
  repository: Repository,
  { base, head, staged }: ReviewOptions,
): Pick<Sides, "base" | "missingBase"> & { name: string } {
  if (base !== undefined) return { base: repository.treeOf(base), name: nameOf(repository, base) };
  const found = staged ? undefined : findDefaultBase(repository, head ?? "HEAD");
  if (found) return { base: repository.treeOf(found.commit), name: nameOfFork(found.commit, found.branch) };
  const hasCommits = repository.findCommit("HEAD") !== undefined;
  return {
    base: repository.currentTree(),
    name: hasCommits ? nameOf(repository, "HEAD") : "the empty tree",
    ...((hasCommits || head !== undefined) && !staged && { missingBase: whyNoBase(repository) }),
  };
}

function nameOf(repository: Repository, revision: string): string {
  const id = repository.findCommit(revision) ?? repository.treeOf(revision);
  const short = id.slice(0, SHORT_ID_LENGTH);
  return id.startsWith(revision) ? short : `${short} (${revision})`;
}
