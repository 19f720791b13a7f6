import { resolve } from "node:path";
import { loadPolicy, type Policy } from "../config/policy.js";
import { markerOn } from "../config/suppressions.js";
import { UsageError } from "../core/errors.js";
import { isSourcePath } from "../core/languages.js";
import { MAX_REVIEWED_FILES } from "../core/limits.js";
import type { Skip, Suppression } from "../core/report.js";
import { displayText } from "../core/source.js";
import { readDiff, type Head } from "../diff/read-diff.js";
import { indexedChanges } from "../git/raw-diff.js";
import type { Repository } from "../git/repository.js";
import { anchorOf } from "./anchor.js";
import { Change } from "./change.js";
import { admit, coverageOf, reportOf, sourcesOf, unreadable } from "./findings.js";
import { examineChange } from "./introduced.js";
import type { Outcome, ReviewOptions } from "./options.js";
import { reachedFunctions, touchedFunctions } from "./scope.js";
import { readChanges, Session } from "./session.js";
import { withFixes } from "./with-fixes.js";

/** Finds the lifetime faults that the head has and the base had not. */
export function review(options: ReviewOptions): Promise<Outcome> {
  return Session.run(options, async (session) => {
    const repository = session.open(options.repo);
    const { base, head } = session.time("git", () => sidesOf(repository, options));
    const files = session.time("git", () => readDiff(repository, base, head));
    const policy = await loadPolicy((path) => repository.readPath(base, path));
    const { settings } = policy;
    const root = (typeof head === "string" && repository.workTree) || resolve(options.repo);
    const wanted = files.flatMap(({ after }) =>
      after && isSourcePath(after.path) && !policy.whyExcluded(after.path) ? [after.path] : [],
    );
    if (wanted.length === 0)
      return {
        report: reportOf([], coverageOf([], []), { count: 0, added: [] }, policy),
        settings,
        root,
        sources: new Map(),
        timings: session.timings,
      };

    const change = session.time("index", () => {
      const index = session.indexOf(repository, base, options.submodules);
      const headIndex = index.withFiles(readChanges(indexedChanges(files), repository.read));
      return new Change(files, session.revisionOf(index, settings), session.revisionOf(headIndex, settings));
    });
    const { report, splices } = await reviewChange(session, change, wanted, policy, (path) =>
      repository.readPath(base, path),
    );
    return {
      report,
      settings,
      root,
      sources: sourcesOf(report, (path) => change.head.index.file(path)?.source),
      splices,
      timings: session.timings,
    };
  });
}

function sidesOf(repository: Repository, { base, head, staged }: ReviewOptions): { base: string; head: Head } {
  const baseTree =
    base !== undefined ? repository.treeOf(base) : staged ? repository.currentTree() : repository.mergeBaseTree(head);
  if (head !== undefined) return { base: baseTree, head: { tree: repository.treeOf(head) } };
  if (repository.workTree === null) throw new UsageError(`${repository.path} has no working tree; pass --head`);
  return { base: baseTree, head: staged ? "staged" : "working tree" };
}

async function reviewChange(
  session: Session,
  change: Change,
  wanted: string[],
  policy: Policy,
  readFile: (path: string) => Buffer | undefined,
): Promise<Required<Pick<Outcome, "report" | "splices">>> {
  const skipped = wanted.flatMap((path, position): Skip[] =>
    position < MAX_REVIEWED_FILES
      ? unreadable(path, change.head.index.file(path)?.source)
      : [{ path, line: 1, reason: `the change has more than ${MAX_REVIEWED_FILES} source files` }],
  );
  const skippedPaths = new Set(skipped.map(({ path }) => path));
  const paths = wanted.filter((path) => !skippedPaths.has(path));
  const touched = paths.flatMap((path) => touchedFunctions(change, path));
  const examined = await session.each("analysis", touched, (definition) => examineChange(change, definition));
  const reached = session
    .time("reach", () => reachedFunctions(change, paths, touched))
    .filter(({ definition }) => !policy.whyExcluded(definition.file.path));
  const indirect = await session.each("reach", reached, ({ definition }) => examineChange(change, definition));

  // A caller's path shows more than the comparison of its callee does, and one cause gets one comment.
  const shownByCallers = new Set(
    reached.flatMap(({ through }, at) => (indirect[at]?.introduced.length ? [through] : [])),
  );
  const faults = [...examined, ...indirect]
    .flatMap(({ introduced }) => introduced)
    .filter(({ cause, definition }) => cause.kind !== "dropped-release" || !shownByCallers.has(definition));
  const { cases, suppressed } = admit(faults, policy);
  const anchored = cases.flatMap((faults) => {
    const [fault] = faults;
    const anchor = anchorOf(
      change,
      fault,
      reached.find(({ definition }) => definition === fault.definition)?.through ?? fault.definition,
    );
    return anchor ? [{ faults, anchor }] : [];
  });
  const mayEdit = (path: string): boolean => !policy.whyExcluded(path);
  const { settled, splices } = await withFixes(session, anchored, { head: change.head, readFile, mayEdit }, change);
  const coverage = coverageOf(examined, skipped);
  const report = reportOf(
    settled,
    coverage,
    { count: suppressed, added: paths.flatMap((path) => addedMarkers(change, path)) },
    policy,
  );
  return { report, splices };
}

function addedMarkers(change: Change, path: string): Suppression[] {
  const source = change.head.index.file(path)?.source;
  return (change.fileAt(path)?.blocks ?? []).flatMap(({ new: { first, last } }) =>
    (source?.lines.slice(first - 1, last) ?? []).flatMap((text, at) => {
      const marker = markerOn(text);
      return marker === undefined ? [] : [{ path, line: first + at, marker: displayText(marker) }];
    }),
  );
}
