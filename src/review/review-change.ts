/** The analysis of a change, once its diff and its indexes are there. */
import { MAX_REVIEWED_FILES } from "../base/core/limits.js";
import type { Skip, Suppression } from "../base/core/report.js";
import { withScanBudget } from "../base/core/scanning.js";
import { displayText } from "../base/core/source.js";
import type { FileChange } from "../base/diff/file-change.js";
import type { CodeIndex } from "../frontend/index/code-index.js";
import type { Definition } from "../frontend/index/definition.js";
import type { Store } from "../queries/store.js";
import { anchorOf } from "./anchor.js";
import { Change, textOfLines } from "./change.js";
import type { Policy } from "./config/policy.js";
import { markerOn } from "./config/suppressions.js";
import { contain, INTERNAL_ERROR } from "./contain.js";
import { unreadInChange } from "./coverage.js";
import { admit, coverageOf, rangeOf, reportOf, skipOf, skipOfFile, sourcesOf, unreadable } from "./findings.js";
import { examineChange, type Examined } from "./introduced.js";
import type { Outcome, ReviewOptions } from "./options.js";
import { Revision } from "./revision.js";
import { reachedFunctions, touchedFunctions } from "./scope.js";
import type { Session } from "./session.js";
import { SharedWork, type Work } from "./threads.js";
import { withFixes } from "./with-fixes.js";

interface Request {
  files: FileChange[];
  indexes: Record<"base" | "head", CodeIndex>;
  /** The paths that may get findings. */
  wanted: string[];
  /** Those of `wanted` of which git could not deliver both sides. */
  undelivered: string[];
  policy: Policy;
  store: Store;
  /** Reads any file of the base. */
  readFile: (path: string) => Buffer | undefined;
  /** Plain data that leads another thread to the same change. */
  options: ReviewOptions;
}

type Result = Pick<Outcome, "report" | "analyzed" | "sources" | "splices">;

export function reviewOfNothing(policy: Policy): Result {
  return {
    report: reportOf([], coverageOf([], []), { count: 0, added: [] }, policy),
    analyzed: [],
    sources: new Map(),
  };
}

export async function reviewChange(
  session: Session,
  { files, indexes, wanted, undelivered, policy, store, readFile, options }: Request,
): Promise<Result> {
  const revisionOf = (index: CodeIndex): Revision => new Revision(index, store, session.onBusy);
  const change = new Change(files, revisionOf(indexes.base), revisionOf(indexes.head));
  const skipped = wanted.flatMap((path, position): Skip[] => {
    const source = change.head.index.file(path)?.source;
    if (undelivered.includes(path))
      return [skipOfFile(path, source, "a version of the file is absent from the repository")];
    if (position < MAX_REVIEWED_FILES) return unreadable(path, source);
    return [skipOfFile(path, source, `the change has more than ${MAX_REVIEWED_FILES} source files`)];
  });
  const skippedPaths = new Set(skipped.map(({ path }) => path));
  const paths = wanted.filter((path) => !skippedPaths.has(path));
  const touched = paths.flatMap((path) => touchedFunctions(change, path));
  const failures: Skip[] = [];
  const noteFailure = (definition: Definition, reason: string): void => void failures.push(skipOf(definition, reason));
  const examine = (definition: Definition): Examined =>
    contain(
      () => withScanBudget(() => examineChange(change, definition)),
      (shortfall) => ({ definition, shortfall, introduced: [] }),
    );
  const work: Work<Examined> = {
    examine,
    // A fix's proof may examine the function again, and must find the same precedent.
    isClear: ({ definition, shortfall, introduced }) =>
      shortfall === undefined && introduced.length === 0 && !change.head.hasPrecedent(definition),
    cleared: (definition) => ({ definition, shortfall: undefined, introduced: [] }),
  };
  const shared = new SharedWork(session, change.head, touched, work, { command: "review", options });
  const unread = session.time("analysis", () => paths.flatMap((path) => unreadInChange(change, path)));
  const examined = await shared.results("analysis");
  const reached = session
    .time("reach", () => reachedFunctions(change, paths, touched, noteFailure))
    .filter(({ definition }) => !policy.whyExcluded(definition.file.path));
  const indirect = await session.each("reach", reached, ({ definition }) => examine(definition));
  for (const { definition, shortfall } of indirect)
    if (shortfall?.startsWith(INTERNAL_ERROR)) noteFailure(definition, shortfall);

  // A caller's path shows more than the comparison of its callee does, and one cause gets one comment.
  const shownByCallers = new Set(
    reached.flatMap(({ through }, at) => (indirect[at]?.introduced.length ? [through] : [])),
  );
  const faults = [...examined, ...indirect]
    .flatMap(({ introduced }) => introduced)
    .filter(({ cause, definition }) => cause.kind !== "dropped-release" || !shownByCallers.has(definition));
  const { admitted, suppressed } = admit(faults, policy);
  const anchored = admitted.flatMap((faults) => {
    const [fault] = faults;
    const anchor = anchorOf(
      change,
      fault,
      reached.find(({ definition }) => definition === fault.definition)?.through ?? fault.definition,
    );
    return anchor ? [{ faults, anchor }] : [];
  });
  const mayEdit = (path: string): boolean => !policy.whyExcluded(path);
  const fixed = await withFixes(session, anchored, { head: change.head, readFile, mayEdit }, change);
  const { settled, splices } = fixed;
  const coverage = coverageOf(examined, [...skipped, ...unread, ...failures, ...fixed.skipped]);
  const report = reportOf(
    settled,
    coverage,
    { count: suppressed, added: paths.flatMap((path) => addedMarkers(change, path)) },
    policy,
  );
  const analyzed = examined.flatMap(({ definition, shortfall }) => (shortfall ? [] : [rangeOf(definition)]));
  return { report, analyzed, sources: sourcesOf(report, (path) => indexes.head.file(path)?.source), splices };
}

function addedMarkers(change: Change, path: string): Suppression[] {
  const source = change.head.index.file(path)?.source;
  return (change.fileAt(path)?.blocks ?? []).flatMap(({ new: lines }) =>
    (source ? textOfLines(source, lines).split(/\r?\n/) : []).flatMap((text, at) => {
      const marker = markerOn(text);
      return marker === undefined ? [] : [{ path, line: lines.first + at, marker: displayText(marker) }];
    }),
  );
}
