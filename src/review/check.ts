import type { SourceFile } from "../base/core/source.js";
import { readDiskFile } from "../base/git/disk.js";
import type { Definition } from "../frontend/index/definition.js";
import { contain } from "./contain.js";
import { unreadInFile } from "./coverage.js";
import { admit, coverageOf, rangeOf, reportOf, sourcesOf, unreadable } from "./findings.js";
import type { CheckOptions, Outcome, Seated } from "./options.js";
import type { Revision, Verdict } from "./revision.js";
import { Session } from "./session.js";
import { SharedWork, type Work } from "./threads.js";
import { withFixes } from "./with-fixes.js";
import { openWorkspace } from "./workspace.js";

function checking(revision: Revision): Work<Omit<Verdict, "analysis"> & { definition: Definition }> {
  return {
    examine: (definition) =>
      contain(
        () => {
          const { shortfall, faults } = revision.examine(definition);
          return { definition, shortfall, faults };
        },
        (shortfall) => ({ definition, shortfall, faults: [] }),
      ),
    isClear: ({ shortfall, faults }) => shortfall === undefined && faults.length === 0,
    cleared: (definition) => ({ definition, shortfall: undefined, faults: [] }),
  };
}

/** Finds every lifetime fault in whole files or folders. */
export function check(options: Seated<CheckOptions>): Promise<Outcome> {
  return Session.run(options, async (session) => {
    const { root, policy, revision, files } = await openWorkspace(session, options.paths, options.config);
    const read = (path: string): SourceFile | undefined => revision.index.file(path)?.source;
    const skipped = files.flatMap((path) => unreadable(path, read(path)));
    const readable = files.filter((path) => !skipped.some((skip) => skip.path === path));
    const functions = readable.flatMap((path) => revision.index.file(path)?.functions() ?? []);
    const { paths, cacheDir } = options;
    const shared = new SharedWork(session, revision, functions, checking(revision), {
      command: "check",
      options: { paths, cacheDir },
    });
    const unread = session.time("analysis", () => readable.flatMap((path) => unreadInFile(revision.program, path)));
    const verdicts = await shared.results("analysis");
    const { admitted, suppressed } = admit(
      verdicts.flatMap(({ faults }) => faults),
      policy,
    );
    const {
      settled,
      splices,
      skipped: unfixed,
    } = await withFixes(
      session,
      admitted.map((faults) => ({ faults })),
      {
        head: revision,
        readFile: (path) => readDiskFile(root, path),
        mayEdit: (path) => readable.includes(path) || !policy.whyExcluded(path),
      },
    );
    const coverage = coverageOf(verdicts, [...skipped, ...unread, ...unfixed]);
    const report = reportOf(settled, coverage, { count: suppressed, added: [] }, policy);
    return {
      report,
      analyzed: verdicts.flatMap(({ definition, shortfall }) => (shortfall ? [] : [rangeOf(definition)])),
      checked: files,
      settings: policy.settings,
      root,
      sources: sourcesOf(report, read),
      splices,
      timings: session.timings,
    };
  });
}
