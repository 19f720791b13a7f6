/** Brings one pull request's check and comments up to date with its present state. */
import { type CheckRun, type Subject, SUPERSEDED } from "../github/check-runs.js";
import { unlessOutOfReach } from "../github/client.js";
import { readEarlierHeads } from "../github/earlier-heads.js";
import { publishComments } from "../github/publish.js";
import { hasMoved, isWaitingDraft, type PullRequest, readChange, readPullRequest } from "../github/repository.js";
import { readOpenFindings, readThreads } from "../github/threads.js";
import { judge, type Verdict } from "../github/verdict.js";
import type { JobContext } from "./context.js";
import type { TaskOf } from "./job.js";
import { underCheck } from "./under-check.js";

const MAX_WAITS_FOR_HEAD = 2;

export async function reviewPull(context: JobContext, task: TaskOf<"pull">): Promise<void> {
  const { repository, checks, job } = context;
  const pull = await readPullRequest(repository, task.number);
  if (isBehind(pull, task) && job.failures < MAX_WAITS_FOR_HEAD) throw new Error("the API does not show the push yet");

  const target = { kind: "pull", number: pull.number, head: pull.head } as const;
  const runs = await checks.listFor(target);
  const change = pull.open ? await readChange(repository, pull) : undefined;
  await closeEarlierChecks(context, pull, task, runs);
  if (!change || (await isWaitingDraft(repository, pull, change))) return checks.cancelOpen(runs);
  const subject: Subject = { ...target, ...change };
  if (await isSettled(context, subject, runs[0])) return;

  await checks.cancelOpen(runs.filter((run) => run.subject.base !== change.base));
  await context.saveTask({ ...task, heads: [pull.head] });
  const verdict = await underCheck(context, subject, runs, (run) => review(context, pull, run));
  // The event for the move may have been lost.
  if (verdict === SUPERSEDED) await context.enqueue({ kind: "pull", number: pull.number, heads: [] });
}

async function review(context: JobContext, pull: PullRequest, { id, subject }: CheckRun): Promise<Verdict> {
  const { repository, metrics } = context;
  const conversation = await context.conversation(pull.number);
  const analysis = await context.analyse({ ...subject, earlier: await readOpenFindings(conversation) });
  if (await hasMoved(repository, pull)) return SUPERSEDED;
  const standing = await publishComments(conversation, {
    report: analysis.report,
    fates: analysis.fates,
    maxComments: analysis.settings.maxComments,
    head: subject.head,
    files: analysis.files,
    run: id,
    beforeWrite: context.confirmLease,
    onChange: (event, rule) => metrics.findings.inc({ event, rule }),
  });
  return judge(analysis, standing);
}

/** An event can outrun the API. One that merely came late is older than what the API shows. */
function isBehind(pull: PullRequest, { announced }: TaskOf<"pull">): boolean {
  return announced !== undefined && announced.head !== pull.head && announced.at >= pull.updatedAt;
}

async function isSettled(context: JobContext, subject: Subject, latest: CheckRun | undefined): Promise<boolean> {
  if (latest?.state !== "finished" || latest.subject.base !== subject.base) return false;
  const threads = await readThreads(await context.conversation(subject.number));
  // A comment that a later run wrote means that the branch went elsewhere and was then reset to this head.
  return threads.every(({ dismissedBy, marker }) => dismissedBy === undefined && marker.run <= latest.id);
}

/**
 * A check is opened only once those on earlier heads are closed. So a check on this head, or on the one just before it,
 * accounts for all the rest. Without one, an event or a job may have been lost, and GitHub is asked for the heads.
 */
async function closeEarlierChecks(
  { repository, checks }: JobContext,
  { number, head, draft }: PullRequest,
  { heads, isNew }: TaskOf<"pull">,
  runsOnHead: CheckRun[],
): Promise<void> {
  const hasRuns = new Map<string, boolean>();
  /** Says whether the commit has a check. */
  const close = async (commit: string): Promise<boolean> => {
    if (commit !== head && !hasRuns.has(commit)) {
      const runs = (await unlessOutOfReach(checks.listFor({ kind: "pull", number, head: commit }))) ?? [];
      await checks.cancelOpen(runs);
      hasRuns.set(commit, runs.length > 0);
    }
    return hasRuns.get(commit) === true;
  };
  let followsCheck = false;
  for (const commit of heads ?? []) if (await close(commit)) followsCheck = true;
  // A draft usually has no check on any head.
  const isUnbroken = heads?.includes(head) === true && (isNew === true || draft || followsCheck);
  if (runsOnHead.length > 0 || isUnbroken) return;
  for (const line of await readEarlierHeads(repository, number))
    for (const commit of line) if (await close(commit)) break;
}
