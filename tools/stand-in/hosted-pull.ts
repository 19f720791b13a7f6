/** A pull request on the stand-in, and what people can do to it. */
import parseDiff from "parse-diff";
import type { Files } from "./git-store.js";
import type { HostedRepository } from "./hosted-repository.js";
import { account, type CheckRun, type Comment, nextId, type Review, timestamp } from "./model.js";

// GitHub leaves out the patch of a file with a larger diff.
const MAX_PATCH_LINES = 3000;
const STATUS: Record<string, string> = { A: "added", D: "removed", R: "renamed", M: "modified" };

export interface PullOptions {
  base?: string;
  draft?: boolean;
  /** Where the head lives. A fork's commits are served by the base repository, also once the fork is deleted. */
  source?: "branch" | "fork" | "deleted fork";
}

export interface ChangedFile {
  filename: string;
  status: string;
  patch?: string;
}

export class HostedPull {
  state: "open" | "closed" = "open";
  draft: boolean;
  base: string;
  updatedAt = timestamp();
  readonly reviews: Review[] = [];
  readonly comments: Comment[] = [];
  /** Every head that it has had, and those of them that a force push replaced. */
  readonly heads: string[];
  readonly replacedHeads: string[] = [];
  /** As on GitHub, `base.sha` does not follow the base branch. */
  private readonly staleBase: string;

  constructor(
    readonly repository: HostedRepository,
    readonly number: number,
    public head: string,
    private readonly options: PullOptions,
  ) {
    this.heads = [head];
    this.draft = options.draft ?? false;
    this.base = options.base ?? "main";
    this.staleBase = repository.tip(this.base);
  }

  /** The check runs on the head, oldest first. */
  get checks(): CheckRun[] {
    return this.repository.checkRuns.filter(({ head_sha }) => head_sha === this.head);
  }

  async push(files: Files): Promise<void> {
    await this.moveTo(await this.repository.git.commit(this.head, files));
  }

  /** Replaces the history by one commit on the base branch's tip, as a rebase does. */
  async forcePush(files: Files): Promise<void> {
    await this.moveTo(await this.repository.git.commit(this.repository.tip(this.base), files));
  }

  async moveTo(after: string): Promise<void> {
    const before = this.head;
    if ((await this.repository.git.mergeBase(before, after)) !== before) this.replacedHeads.push(before);
    this.head = after;
    this.heads.push(after);
    await Promise.all(this.comments.map((comment) => this.track(comment)));
    await this.announce("synchronize", { before, after });
  }

  async changeBase(branch: string): Promise<void> {
    const changes = { base: { ref: { from: this.base }, sha: { from: this.staleBase } } };
    this.base = branch;
    await this.announce("edited", { changes });
  }

  async markReady(): Promise<void> {
    this.draft = false;
    await this.announce("ready_for_review");
  }

  async setState(state: "open" | "closed"): Promise<void> {
    this.state = state;
    await this.announce(state === "open" ? "reopened" : "closed");
  }

  /** Adds a review comment by a person, by default as a reply. */
  async comment(login: string, body: string, beside: Comment, isReply = true): Promise<void> {
    const comment = {
      ...beside,
      id: nextId(),
      user: account(login),
      body,
      in_reply_to_id: isReply ? beside.id : undefined,
    };
    this.comments.push(comment);
    this.updatedAt = timestamp();
    await this.repository.emit("pull_request_review_comment", {
      action: "created",
      comment,
      pull_request: this.view(),
    });
  }

  /** Presses "Commit suggestion": the block replaces the comment's whole range of lines. */
  async applySuggestion({ body, path, line, start_line }: Comment): Promise<void> {
    const block = /^(`{3,})suggestion\n([^]*?)^\1$/m.exec(body)?.[2];
    if (block === undefined || line === null) throw new Error("The comment has no suggestion that can be applied");
    const lines = String(await this.repository.git.read(this.head, path)).split("\n");
    const start = start_line ?? line;
    lines.splice(start - 1, line - start + 1, ...block.split("\n").slice(0, -1));
    await this.push({ [path]: lines.join("\n") });
  }

  /** Puts the pull request into the merge queue, and returns the event's `merge_group`. */
  async enterMergeQueue(): Promise<{ head_sha: string; base_sha: string; head_ref: string }> {
    const { git } = this.repository;
    const base_sha = this.repository.tip(this.base);
    const files: Files = {};
    for (const { filename } of await this.files()) files[filename] = (await git.read(this.head, filename)) ?? null;
    const branch = `gh-readonly-queue/${this.base}/pr-${this.number}-${base_sha}`;
    const merge_group = { base_sha, head_sha: await git.commit(base_sha, files), head_ref: `refs/heads/${branch}` };
    this.repository.branches.set(branch, merge_group.head_sha);
    await this.repository.emit("merge_group", { action: "checks_requested", merge_group });
    return merge_group;
  }

  async announce(action: string, extra: object = {}): Promise<void> {
    this.updatedAt = timestamp();
    await this.repository.emit("pull_request", { action, number: this.number, pull_request: this.view(), ...extra });
  }

  commits(): Promise<string[]> {
    return this.repository.git.commitsBetween(this.repository.tip(this.base), this.head);
  }

  /** The diff from the merge base. */
  async files(head = this.head): Promise<ChangedFile[]> {
    const { git } = this.repository;
    const base = (await git.mergeBase(this.repository.tip(this.base), head)) ?? head;
    const files: ChangedFile[] = [];
    for (const { status, path, from } of await git.changedPaths(base, head)) {
      const patch = await git.patch(base, head, [from, path]);
      const fits = patch !== undefined && patch.split("\n").length <= MAX_PATCH_LINES;
      files.push({ filename: path, status: STATUS[status] ?? "changed", ...(fits && { patch }) });
    }
    return files;
  }

  /** Follows a comment's lines to the head. It is outdated if any of them changed. */
  async track(comment: Comment): Promise<void> {
    const { head } = this;
    const { original_line: end, original_start_line: start } = comment;
    const patch = await this.repository.git.patch(comment.original_commit_id, head, [comment.path], 0);
    if (head !== this.head) return;
    const hunks = parseDiff(patch).flatMap((file) => file.chunks);
    const above = hunks.filter(({ oldStart, oldLines }) => oldStart + Math.max(oldLines, 1) <= (start ?? end));
    const isTouched = hunks.some((hunk) => !above.includes(hunk) && hunk.oldStart + (hunk.oldLines ? 0 : 1) <= end);
    const shift = above.reduce((sum, { oldLines, newLines }) => sum + newLines - oldLines, 0);
    comment.line = isTouched ? null : end + shift;
    comment.start_line = isTouched || start === null ? null : start + shift;
  }

  view(): object {
    const { number, state, draft, repository } = this;
    const headRepository = { branch: repository.view(), fork: { name: repository.name, fork: true } };
    const source = this.options.source ?? "branch";
    return {
      number,
      state,
      draft,
      updated_at: this.updatedAt,
      user: account("contributor"),
      head: { sha: this.head, ref: `topic-${number}`, repo: source === "deleted fork" ? null : headRepository[source] },
      base: { sha: this.staleBase, ref: this.base, repo: repository.view() },
    };
  }
}
