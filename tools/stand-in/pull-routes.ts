import parseDiff from "parse-diff";
import { type Call, found, Refusal, type Routes } from "./call.js";
import type { ChangedFile, HostedPull } from "./hosted-pull.js";
import { type Comment, nextId, type Review, timestamp } from "./model.js";

const MAX_BODY_CHARACTERS = 65_536;
const MAX_LISTED_FILES = 3000;
const DRAFT_KEYS = ["path", "body", "line", "side", "start_line", "start_side"];

interface DraftComment {
  path: string;
  body: string;
  line: number;
  start_line?: number;
}

interface DraftReview {
  commit_id?: string;
  body?: string;
  event?: string;
  comments?: DraftComment[];
}

export const pullRoutes: Routes = {
  "pulls/list": {
    needs: "pull_requests:read",
    handle: ({ repository, query, page }) => {
      const pulls = repository().pulls.filter(({ state }) => [state, "all"].includes(query.get("state") ?? "open"));
      return page(pulls.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt))).map((pull) => pull.view());
    },
  },
  "pulls/get": { needs: "pull_requests:read", handle: (call) => pullOf(call).view() },
  "pulls/list-commits": {
    needs: "pull_requests:read",
    handle: async (call) => call.page(await pullOf(call).commits()).map((sha) => ({ sha })),
  },
  "pulls/list-files": {
    needs: "pull_requests:read",
    handle: async (call) => call.page((await pullOf(call).files()).slice(0, MAX_LISTED_FILES)),
  },
  "pulls/list-reviews": { needs: "pull_requests:read", handle: (call) => call.page(pullOf(call).reviews) },
  "pulls/list-review-comments": { needs: "pull_requests:read", handle: (call) => call.page(pullOf(call).comments) },
  "pulls/create-review": { needs: "pull_requests:write", handle: createReview },
  "pulls/delete-pending-review": {
    needs: "pull_requests:write",
    handle: (call) => {
      const { reviews } = pullOf(call);
      const review = found(reviews.find(({ id }) => id === Number(call.params.review_id)));
      if (review.state !== "PENDING") throw unprocessable("Can not delete a non-pending pull request review");
      return reviews.splice(reviews.indexOf(review), 1)[0];
    },
  },
  "pulls/update-review-comment": {
    needs: "pull_requests:write",
    handle: (call) => {
      const { body } = call.body as { body: string };
      checkLength(body);
      return Object.assign(commentOf(call).comment, { body });
    },
  },
  "pulls/delete-review-comment": {
    needs: "pull_requests:write",
    handle: (call) => {
      const { pull, comment } = commentOf(call);
      pull.comments.splice(pull.comments.indexOf(comment), 1);
    },
  },
};

/** One bad comment rejects the whole review. */
async function createReview(call: Call): Promise<Review> {
  const pull = pullOf(call);
  const { user } = call.grant();
  const { commit_id = pull.head, body = "", event, comments = [] } = call.body as DraftReview;
  if (pull.reviews.some((review) => review.user === user && review.state === "PENDING")) {
    throw unprocessable("User can only have one pending review per pull request");
  }
  if (!(await pull.commits()).includes(commit_id)) throw unprocessable("The commitOID is not part of the pull request");
  checkLength(body);
  const files = await pull.files(commit_id);
  for (const comment of comments) checkComment(comment, files);

  const review: Review = { id: nextId(), user, body, commit_id, state: event ? "COMMENTED" : "PENDING" };
  const stored = (event ? comments : []).map(({ path, body, line, start_line = null }): Comment => {
    const original = { original_line: line, original_start_line: start_line, original_commit_id: commit_id };
    return { id: nextId(), user, path, body, line, start_line, ...original };
  });
  pull.reviews.push(review);
  pull.comments.push(...stored);
  pull.updatedAt = timestamp();
  if (commit_id !== pull.head) await Promise.all(stored.map((comment) => pull.track(comment)));
  return review;
}

function checkComment(comment: DraftComment, files: ChangedFile[]): void {
  const { path, line, start_line: start } = comment;
  if (Object.keys(comment).some((key) => !DRAFT_KEYS.includes(key))) {
    throw unprocessable("Variable $threads of type [DraftPullRequestReviewThread] was provided invalid value");
  }
  checkLength(comment.body);
  const file = files.find(({ filename }) => filename === path);
  if (!file) throw unprocessable("Path could not be resolved");
  if (file.patch === undefined) throw unprocessable("path diff too large");
  const hunks = parseDiff(file.patch).flatMap(({ chunks }) => chunks);
  const hunk = hunks.find(({ newStart, newLines }) => newStart <= line && line < newStart + newLines);
  if (!hunk) throw unprocessable("Line could not be resolved");
  if (start === undefined) return;
  if (start >= line) throw unprocessable("Pull request review thread start line must precede the end line.");
  if (start < hunk.newStart) {
    throw unprocessable("Pull request review thread start line must be part of the same hunk as the line.");
  }
}

function checkLength(body: string): void {
  if (body.length > MAX_BODY_CHARACTERS) throw unprocessable("Body is too long (maximum is 65536 characters)");
}

function unprocessable(reason: string): Refusal {
  return new Refusal(422, "Unprocessable Entity", [reason]);
}

function pullOf({ repository, params }: Call): HostedPull {
  return found(repository().pulls.find(({ number }) => number === Number(params.pull_number)));
}

function commentOf({ repository, params }: Call): { pull: HostedPull; comment: Comment } {
  const all = repository().pulls.flatMap((pull) => pull.comments.map((comment) => ({ pull, comment })));
  return found(all.find(({ comment }) => comment.id === Number(params.comment_id)));
}
