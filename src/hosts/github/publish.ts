/** Brings a pull request's comments in line with a report. It can be run again after a failure at any point. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Finding, Report } from "../../review/report.js";
import { plural } from "../report/wording.js";
import { isTransient, statusOf } from "./client.js";
import { renderComment } from "./comment.js";
import { type DiffShape, place, type Placement, readDiffShape } from "./placement.js";
import {
  type Plan,
  planComments,
  type Reviewed,
  type Rewrite,
  type Standing,
  standingWithoutComments,
} from "./plan.js";
import { type Conversation, readThreads } from "./threads.js";

const MAX_POSTS = 5;
// A second try gets past a leftover pending review, and past the 422 that GitHub sometimes gives without cause.
const MAX_REFUSALS = 2;

export interface PublishOptions extends Reviewed {
  maxComments: number;
  /** Awaited before each write. It throws if this process may no longer speak on the pull request. */
  beforeWrite?: () => Promise<void>;
  onChange?: (what: "posted" | Rewrite["why"], rule: string) => void;
}

interface Draft extends Placement {
  finding: Finding;
}

export async function publishComments(conversation: Conversation, options: PublishOptions): Promise<Standing> {
  const { repository, number } = conversation;
  let isInDiff: DiffShape | undefined;
  let refusals = 0;
  let isPosted = false;
  let lastTried: Draft[] = [];
  // A failed post may have been stored, so each turn starts from what GitHub holds.
  for (let posts = 0; ; posts++) {
    const threads = await readThreads(conversation);
    const plan = planComments(options, threads);
    await tidy(conversation, plan, options);
    for (const { finding } of lastTried) if (!plan.unsaid.includes(finding)) options.onChange?.("posted", finding.rule);

    const alreadyPosted = threads.filter(({ postedAt }) => postedAt === options.head).length;
    const room = options.maxComments - alreadyPosted;
    if (isPosted || room <= 0 || plan.unsaid.length === 0 || refusals === MAX_REFUSALS) return plan;
    isInDiff ??= await readDiffShape(repository, number);
    lastTried = draftComments(plan.unsaid, isInDiff).slice(0, room);
    if (lastTried.length === 0) return plan;

    await options.beforeWrite?.();
    try {
      await postReview(conversation, lastTried, plan.unsaid.length, options);
      isPosted = true;
      // An earlier post may have landed meanwhile, and one more turn removes its copies.
      if (posts > 0) continue;
      for (const { finding } of lastTried) options.onChange?.("posted", finding.rule);
      return { ...plan, unsaid: plan.unsaid.filter((finding) => !lastTried.some((it) => it.finding === finding)) };
    } catch (error) {
      if (statusOf(error) === 422) {
        refusals++;
        await deletePendingReviews(conversation);
      } else if (!isTransient(error) || posts >= MAX_POSTS) throw error;
      await sleep(2 * repository.retryMs * 2 ** posts);
    }
  }
}

/** For a review that posts nothing, but must respect what was dismissed. Number 0 stands for no pull request. */
export async function readStanding(conversation: Conversation, report: Report): Promise<Standing> {
  return standingWithoutComments(report, conversation.number === 0 ? [] : await readThreads(conversation));
}

function draftComments(findings: Finding[], isInDiff: DiffShape): Draft[] {
  return findings.flatMap((finding) => {
    const placement = place(finding, isInDiff);
    return placement ? [{ ...placement, finding }] : [];
  });
}

async function postReview(conversation: Conversation, drafts: Draft[], total: number, at: Reviewed): Promise<void> {
  const { octokit, name } = conversation.repository;
  const rest = total > drafts.length ? ` The check's summary has ${total - drafts.length} more.` : "";
  await octokit.pulls.createReview({
    ...name,
    pull_number: conversation.number,
    commit_id: at.head,
    event: "COMMENT",
    body: `Tenure has ${plural(drafts.length, "comment")} on memory safety.${rest}`,
    comments: drafts.map(({ finding, path, startLine, endLine, suggest }) => ({
      path,
      line: endLine,
      side: "RIGHT",
      ...(startLine < endLine && { start_line: startLine, start_side: "RIGHT" }),
      body: renderComment(finding, { files: at.files, run: at.run, suggest }),
    })),
  });
}

async function tidy({ repository }: Conversation, plan: Plan, options: PublishOptions): Promise<void> {
  const { octokit, name } = repository;
  for (const { id, body, why, rule } of plan.rewrites) {
    await options.beforeWrite?.();
    await unlessDeleted(octokit.pulls.updateReviewComment({ ...name, comment_id: id, body }));
    options.onChange?.(why, rule);
  }
  for (const id of plan.deletions) {
    await options.beforeWrite?.();
    await unlessDeleted(octokit.pulls.deleteReviewComment({ ...name, comment_id: id }));
  }
}

/** A pending review of Tenure's own blocks every other. */
async function deletePendingReviews({ repository: { octokit, name }, number, login }: Conversation): Promise<void> {
  const pull = { ...name, pull_number: number };
  for (const { id, state, user } of await octokit.paginate(octokit.pulls.listReviews, { ...pull, per_page: 100 })) {
    if (state !== "PENDING" || user?.login !== login) continue;
    await unlessDeleted(octokit.pulls.deletePendingReview({ ...pull, review_id: id }));
  }
}

async function unlessDeleted(request: Promise<unknown>): Promise<void> {
  try {
    await request;
  } catch (error) {
    if (statusOf(error) !== 404) throw error;
  }
}
