/** The Probot app: it maps events to jobs, and does nothing that could delay the answer to GitHub. */
import type { Probot } from "probot";
import { readQueueBranch } from "../github/repository.js";
import { isDismissal } from "../github/threads.js";
import { newJob, type Task } from "./job.js";
import type { JobQueue } from "./queue.js";
import type { Sweep } from "./sweep.js";

interface Payload {
  installation?: { id: number };
  repository: { id: number; name: string; owner: { login: string } };
}

export function routeEvents(app: Probot, queue: JobQueue, sweep: Sweep): void {
  const enqueue = async ({ installation, repository: { id, name, owner } }: Payload, task: Task): Promise<void> => {
    if (!installation) return;
    await queue.add(
      newJob({ installation: installation.id, repository: { id, owner: owner.login, repo: name } }, task),
    );
  };

  app.on(
    [
      "pull_request.opened",
      "pull_request.reopened",
      "pull_request.synchronize",
      "pull_request.edited",
      "pull_request.ready_for_review",
      "pull_request.closed",
    ],
    async ({ payload }) => {
      if (payload.action === "edited" && !payload.changes.base) return;
      const { number, head, updated_at: at } = payload.pull_request;
      const heads = payload.action === "synchronize" ? [payload.before, head.sha] : [head.sha];
      const isNew = payload.action === "opened";
      await enqueue(payload, { kind: "pull", number, announced: { head: head.sha, at }, heads, isNew });
    },
  );

  app.on("pull_request_review_comment.created", async ({ payload }) => {
    if (!payload.comment.in_reply_to_id || !isDismissal(payload.comment.body)) return;
    await enqueue(payload, { kind: "pull", number: payload.pull_request.number, heads: [] });
  });

  app.on("check_run.rerequested", ({ payload }) =>
    enqueue(payload, { kind: "rerun", head: payload.check_run.head_sha, run: payload.check_run.id }),
  );

  app.on("check_suite.rerequested", ({ payload }) =>
    enqueue(payload, { kind: "rerun", head: payload.check_suite.head_sha }),
  );

  app.on("merge_group.checks_requested", async ({ payload }) => {
    const { head_sha: head, base_sha: base, head_ref: ref } = payload.merge_group;
    const number = readQueueBranch(ref)?.number ?? 0;
    if (payload.repository) await enqueue(payload as Payload, { kind: "merge-group", number, head, base });
  });

  app.on("installation.unsuspend", ({ payload: { installation } }) => {
    void sweep.sweepInstallation(installation.id, installation.created_at);
  });
}
