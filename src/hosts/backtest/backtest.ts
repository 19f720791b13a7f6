import { basename, resolve } from "node:path";
import { UsageError } from "../../base/core/errors.js";
import { Repository } from "../../base/git/repository.js";
import type { Progress } from "../../review/options.js";
import { findBugFixes, untraced } from "./bug-fixes.js";
import type { Compared } from "./comparison.js";
import { findEnding, mayEnd, withTracedFix } from "./endings.js";
import { type HistoryEntry, type Range, readHistory } from "./history.js";
import { findCommitUrl } from "./host-links.js";
import type { Reviewers } from "./pool.js";
import type { Backtest, PastBug } from "./result.js";
import { bugTotalsOf, totalsOf } from "./totals.js";

export interface BacktestOptions extends Range {
  repo: string;
  /** How many of the latest memory fixes to trace. */
  bugs?: number;
  commitUrl?: string;
  reviewers: Reviewers;
  onProgress: (progress: Progress) => void;
}

type Stage = Backtest["failures"][number]["stage"];

const STAGE_LABELS: Record<Stage, string> = { review: "reviewing commits", mending: "looking for later fixes" };

export async function backtest(options: BacktestOptions): Promise<Backtest> {
  const repository = new Repository(options.repo);
  try {
    repository.treeOf(options.head);
    const history = readHistory(options.repo, options);
    if (history.length === 0)
      throw new UsageError(
        "no commit in that range changes C, C++ or CUDA source; widen it, or in a shallow clone run `git fetch --unshallow`",
      );
    return await replay(history, repository, options);
  } finally {
    repository.close();
  }
}

async function replay(history: HistoryEntry[], repository: Repository, options: BacktestOptions): Promise<Backtest> {
  const forwards = await reviewEach(history, "review", options);
  if (forwards.results.size === 0) throw new UsageError(`no commit could be reviewed: ${forwards.failures[0]?.reason}`);

  const found = history.flatMap((entry, at) =>
    (forwards.results.get(entry)?.findings ?? []).map((finding) => ({ finding, at })),
  );
  const suspects = history.filter((entry, index) =>
    found.some(({ finding, at }) => at < index && mayEnd(finding, entry)),
  );
  const backwards = await reviewEach(suspects, "mending", options);

  const bugs = await traceBugs(options);

  const commits = [...forwards.results].map(([entry, result]) => ({
    ...entry.commit,
    ...result,
    findings: result.findings.map((finding) => ({
      ...finding,
      ending: withTracedFix(
        findEnding(finding, [entry, ...history.slice(history.indexOf(entry) + 1)], backwards.results),
        finding,
        entry.commit,
        bugs,
      ),
    })),
  }));
  return {
    version: 1,
    repository: basename(resolve(repository.workTree ?? repository.path).replace(/[\\/]?\.git$/, "")),
    commitUrl: options.commitUrl ?? findCommitUrl(options.repo),
    totals: totalsOf(commits),
    bugTotals: bugTotalsOf(bugs),
    bugs,
    commits,
    failures: [...forwards.failures, ...backwards.failures],
  };
}

function traceBugs(options: BacktestOptions): Promise<PastBug[]> {
  const { repo, bugs = 0, reviewers, onProgress } = options;
  const fixes = findBugFixes(repo, options, bugs);
  let done = 0;
  return Promise.all(
    fixes.map(async (fix) => {
      const answer = await reviewers.traceBug(repo, fix);
      onProgress({ stage: "tracing past bugs", done: ++done, total: fixes.length });
      return "failure" in answer ? untraced(fix, `It could not be reviewed: ${answer.failure}.`) : answer;
    }),
  );
}

/** Results and failures are in the order of `entries`, however the workers finish. */
async function reviewEach(
  entries: HistoryEntry[],
  stage: Stage,
  { repo, reviewers, onProgress }: BacktestOptions,
): Promise<{ results: Map<HistoryEntry, Compared>; failures: Backtest["failures"] }> {
  let done = 0;
  const answers = await Promise.all(
    entries.map(async (entry) => {
      const { parent, commit } = entry;
      const sides =
        stage === "review" ? { base: parent, head: commit.id } : { base: commit.id, head: parent, isBackward: true };
      const answer = await reviewers.compare({ repo, ...sides });
      onProgress({ stage: STAGE_LABELS[stage], done: ++done, total: entries.length });
      return { entry, answer };
    }),
  );
  const results = new Map<HistoryEntry, Compared>();
  const failures: Backtest["failures"] = [];
  for (const { entry, answer } of answers) {
    if ("failure" in answer) failures.push({ ...entry.commit, stage, reason: answer.failure });
    else results.set(entry, answer);
  }
  return { results, failures };
}
