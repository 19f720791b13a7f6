import { resolve } from "node:path";
import { isSourcePath } from "../base/core/languages.js";
import type { Step } from "../base/core/report.js";
import type { FileChange } from "../base/diff/file-change.js";
import { readDiff, type Head } from "../base/diff/read-diff.js";
import { indexedChanges } from "../base/git/raw-diff.js";
import type { Repository } from "../base/git/repository.js";
import type { CodeIndex } from "../frontend/index/code-index.js";
import { Layer } from "../frontend/index/layer.js";
import { loadPolicy } from "./config/policy.js";
import { Memories, type Memory } from "./memory.js";
import type { FollowUpOptions, Outcome, ReviewOptions, Seated } from "./options.js";
import { Session } from "./session.js";
import { noBase, sidesOf } from "./sides.js";

const UNREAD_SETTINGS = "Git could not deliver this file, so its settings were not applied.";

/** Finds the lifetime faults that the head has and the base had not. With `memories`, it builds on earlier reviews. */
export function review(options: Seated<FollowUpOptions>, memories = new Memories(0)): Promise<Outcome> {
  return Session.run(options, (session) =>
    memories.use(resolve(options.repo), (memory) => reviewIn(session, memory, options)),
  );
}

async function reviewIn(session: Session, memory: Memory, options: FollowUpOptions): Promise<Outcome> {
  const repository = session.open(options.repo);
  const { base, head, compared, missingBase } = session.time("git", () => sidesOf(repository, options));
  const readFile = (path: string): Buffer | undefined => repository.readPath(base, path);
  const unreadSettings: Step[] = [];
  const readSettings = (path: string): Buffer | undefined => {
    const bytes = readFile(path);
    if (!bytes && repository.lists(base, path)) unreadSettings.push({ path, line: 1, note: UNREAD_SETTINGS });
    return bytes;
  };
  // Git compares the trees while the rest is loaded.
  const [diff, openIndex, policy, { reviewChange, reviewOfNothing }] = await session.timeAsync("git", () =>
    together([
      readDiff(repository, base, head),
      session.locateIndex(repository, base, options.submodules, memory.files),
      loadPolicy(readSettings, session.seat?.settings ?? options.config),
      import("./review-change.js"),
    ]),
  );
  const isWanted = (path: string): boolean => isSourcePath(path) && !policy.whyExcluded(path);
  const wantedOf = (changes: FileChange[]): string[] =>
    changes.flatMap(({ after }) => (after && isWanted(after.path) ? [after.path] : []));
  const { files } = diff;
  const [wanted, undelivered] = [wantedOf(files), wantedOf(diff.undelivered)];
  const sources = files.map(pathOf).filter(isWanted);
  if (missingBase && sources.length === 0) throw noBase(missingBase);
  const needed = wanted.length > 0 ? wanted : sources;
  const lacking = new Set(diff.undelivered.map(pathOf));
  if (needed.length > 0 && needed.every((path) => lacking.has(path))) throw lacksFiles(repository, needed);

  const openIndexes = (): Record<"base" | "head", CodeIndex> => {
    const index = openIndex();
    return {
      base: index,
      head: index.withLayer(Layer.ofChanges(indexedChanges(files), repository.read, memory.files)),
    };
  };
  // What git could not deliver may be just what an earlier finding rested on.
  const earlier = diff.undelivered.length === 0 ? (options.earlier ?? []) : [];
  const indexes = wanted.length + earlier.length > 0 ? session.time("index", openIndexes) : undefined;
  const store = memory.storeFor(policy.settings);
  const { report, ...result } =
    !indexes || wanted.length === 0
      ? reviewOfNothing(policy)
      : await reviewChange(session, {
          files,
          indexes,
          wanted,
          undelivered,
          policy,
          store,
          readFile,
          options: pinned(options, base, head),
        });
  // A partial clone holds the added files and lacks the edited ones, so a pass would rest on next to nothing.
  const wouldPass = report.findings.every(({ level }) => level === "note");
  if (undelivered.length > 0 && wouldPass && repository.isPartialClone()) throw lacksFiles(repository, undelivered);

  const isInBase = (path: string): boolean => repository.lists(base, path);
  const fates =
    indexes && earlier.length > 0
      ? (await import("./fates.js")).fatesOf(earlier, { files, indexes, report, policy, store, isInBase })
      : {};

  const configurationProblems = [...report.configurationProblems, ...unreadSettings];
  return {
    ...result,
    report: { ...report, configurationProblems, ...(missingBase && { missingBase }) },
    compared,
    fates,
    settings: policy.settings,
    root: (typeof head === "string" && repository.workTree) || resolve(options.repo),
    timings: session.timings,
  };
}

/** A branch may move while the review runs, and a tree cannot. */
function pinned({ repo, cacheDir, submodules }: ReviewOptions, base: string, head: Head): ReviewOptions {
  const other = typeof head === "string" ? { staged: head === "staged" } : { head: head.tree };
  return { repo, cacheDir, submodules, base, ...other };
}

function pathOf({ before, after }: FileChange): string {
  return (after ?? before)?.path ?? "";
}

function lacksFiles(repository: Repository, [first, ...others]: string[]): Error {
  return repository.lacks(`a version of ${first}${others.length > 0 ? ` and of ${others.length} more` : ""}`);
}

/** A failure closes the repository, so it must wait for the tasks that still read from it. */
async function together<T extends readonly Promise<unknown>[] | []>(
  tasks: T,
): Promise<{ -readonly [At in keyof T]: Awaited<T[At]> }> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
