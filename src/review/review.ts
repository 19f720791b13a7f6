import { resolve } from "node:path";
import { loadPolicy } from "../config/policy.js";
import { UsageError } from "../core/errors.js";
import { isSourcePath } from "../core/languages.js";
import { readDiff, type Head } from "../diff/read-diff.js";
import { indexedChanges } from "../git/raw-diff.js";
import type { Repository } from "../git/repository.js";
import type { Outcome, ReviewOptions } from "./options.js";
import { readChanges, Session } from "./session.js";

/** Finds the lifetime faults that the head has and the base had not. */
export function review(options: ReviewOptions): Promise<Outcome> {
  return Session.run(options, async (session) => {
    const repository = session.open(options.repo);
    const { base, head } = session.time("git", () => sidesOf(repository, options));
    const readFile = (path: string): Buffer | undefined => repository.readPath(base, path);
    // Git compares the trees while the rest is loaded.
    const [files, openIndex, policy, { reviewChange, reviewOfNothing }] = await session.timeAsync("git", () =>
      together([
        readDiff(repository, base, head),
        session.locateIndex(repository, base, options.submodules),
        loadPolicy(readFile),
        import("./review-change.js"),
      ]),
    );
    const wanted = files.flatMap(({ after }) =>
      after && isSourcePath(after.path) && !policy.whyExcluded(after.path) ? [after.path] : [],
    );
    const root = (typeof head === "string" && repository.workTree) || resolve(options.repo);
    const common = { settings: policy.settings, root, timings: session.timings };
    if (wanted.length === 0) return { ...reviewOfNothing(policy), ...common };

    const indexes = session.time("index", () => {
      const index = openIndex();
      return { base: index, head: index.withFiles(readChanges(indexedChanges(files), repository.read)) };
    });
    return { ...(await reviewChange(session, { files, indexes, wanted, policy, readFile })), ...common };
  });
}

/** A failure closes the repository, so it must wait for the tasks that still read from it. */
async function together<T extends readonly Promise<unknown>[] | []>(
  tasks: T,
): Promise<{ -readonly [At in keyof T]: Awaited<T[At]> }> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}

function sidesOf(repository: Repository, { base, head, staged }: ReviewOptions): { base: string; head: Head } {
  const baseTree =
    base !== undefined ? repository.treeOf(base) : staged ? repository.currentTree() : repository.mergeBaseTree(head);
  if (head !== undefined) return { base: baseTree, head: { tree: repository.treeOf(head) } };
  if (repository.workTree === null) throw new UsageError(`${repository.path} has no working tree; pass --head`);
  return { base: baseTree, head: staged ? "staged" : "working tree" };
}
