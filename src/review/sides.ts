/** Which two revisions a review compares. */
import { UsageError } from "../base/core/errors.js";
import type { Head } from "../base/diff/read-diff.js";
import { findDefaultBase, whyNoBase } from "../base/git/default-base.js";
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

export function noBase(why: string): UsageError {
  return new UsageError(`no base to compare with: ${why}`);
}

function baseOf(
  repository: Repository,
  { base, head, staged }: ReviewOptions,
): Pick<Sides, "base" | "missingBase"> & { name: string } {
  if (base !== undefined) return { base: repository.treeOf(base), name: nameOf(repository, base) };
  const found = staged ? undefined : findDefaultBase(repository, head ?? "HEAD");
  if (found) {
    const name = `${found.commit.slice(0, SHORT_ID_LENGTH)} (the merge base with ${found.branch})`;
    return { base: repository.treeOf(found.commit), name };
  }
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
