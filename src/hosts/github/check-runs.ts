/** Check runs are the record of which reviews were begun, how often, and which were finished. */
import { setTimeout as sleep } from "node:timers/promises";
import { isTransient } from "./client.js";
import type { Change, Repository } from "./repository.js";
import type { Verdict } from "./verdict.js";

const CHECK_NAME = "Tenure";
const MAX_CREATES = 5;
const EXTERNAL_ID = /^v1:(pull|merge-group):(\d+):([0-9a-f]+):([0-9a-f]+)$/;
const ATTEMPT = /<!-- tenure:v1 attempt=(\d+) -->/;

/** What a check run is about. For a merge group, `number` is its last pull request, or 0 if that is unknown. */
export interface Subject extends Change {
  kind: "pull" | "merge-group";
  number: number;
}

export interface CheckRun {
  id: number;
  subject: Subject;
  /** A cancelled run is over, but its review still has to be done. */
  state: "open" | "finished" | "cancelled";
  attempt: number;
  completedAt?: string;
}

export class CheckRuns {
  constructor(
    private readonly repository: Repository,
    private readonly appId: number,
  ) {}

  /** This App's runs on a commit, the newest first. */
  async list(head: string): Promise<CheckRun[]> {
    const { octokit, name } = this.repository;
    const runs = await octokit.paginate(octokit.checks.listForRef, {
      ...name,
      ref: head,
      app_id: this.appId,
      check_name: CHECK_NAME,
      filter: "all",
      per_page: 100,
    });
    return runs
      .toSorted((a, b) => b.id - a.id)
      .flatMap(({ id, external_id, status, conclusion, output, completed_at }): CheckRun[] => {
        const subject = readExternalId(external_id ?? "");
        if (!subject) return [];
        const ending = conclusion === "cancelled" ? "cancelled" : "finished";
        const attempt = Number(ATTEMPT.exec(output.summary ?? "")?.[1] ?? 0);
        const state = status === "completed" ? ending : "open";
        return [{ id, subject, state, attempt, completedAt: completed_at ?? undefined }];
      });
  }

  async listFor({ kind, number, head }: Omit<Subject, "base">): Promise<CheckRun[]> {
    return (await this.list(head)).filter(({ subject }) => subject.kind === kind && subject.number === number);
  }

  /** Takes up the run that an earlier attempt left open, or opens one. */
  async begin(subject: Subject, runs: CheckRun[]): Promise<CheckRun> {
    const left = runs.find((run) => isOpenFor(run, subject));
    if (!left) return this.create(subject, 1);
    const { octokit, name } = this.repository;
    await octokit.checks.update({ ...name, check_run_id: left.id, ...progress(left.attempt + 1) });
    return { ...left, attempt: left.attempt + 1 };
  }

  /** Attempt 0 is a run that waits for its turn. */
  async create(subject: Subject, attempt: number): Promise<CheckRun> {
    const { octokit, name, retryMs } = this.repository;
    const external_id = `v1:${subject.kind}:${subject.number}:${subject.head}:${subject.base}`;
    for (let tries = 1; ; tries++) {
      try {
        const run = { name: CHECK_NAME, head_sha: subject.head, external_id, ...progress(attempt) };
        const { data } = await octokit.checks.create({ ...name, ...run });
        return { id: data.id, subject, state: "open", attempt };
      } catch (error) {
        if (!isTransient(error) || tries === MAX_CREATES) throw error;
        await sleep(retryMs * tries);
        const stored = (await this.listFor(subject)).find((run) => isOpenFor(run, subject));
        if (stored) return stored;
      }
    }
  }

  /** No annotations are sent: GitHub appends them, so a repeated request would double them. */
  async finish({ id }: CheckRun, { conclusion, ...output }: Verdict): Promise<void> {
    const { octokit, name } = this.repository;
    await octokit.checks.update({ ...name, check_run_id: id, status: "completed", conclusion, output });
  }

  async cancelOpen(runs: CheckRun[]): Promise<void> {
    for (const run of runs.filter(({ state }) => state === "open")) await this.finish(run, SUPERSEDED);
  }
}

export const SUPERSEDED: Verdict = {
  conclusion: "cancelled",
  title: "Superseded",
  summary: "The pull request changed or was closed before this review was finished.",
};

function readExternalId(externalId: string): Subject | undefined {
  const [, kind, number, head, base] = EXTERNAL_ID.exec(externalId) ?? [];
  if (!head || !base) return undefined;
  return { kind: kind as Subject["kind"], number: Number(number), head, base };
}

function isOpenFor(run: CheckRun, subject: Subject): boolean {
  return run.state === "open" && run.subject.base === subject.base;
}

function progress(attempt: number): { status: "queued" | "in_progress"; output: { title: string; summary: string } } {
  const title = attempt === 0 ? "Waiting" : "Reviewing";
  const summary = `${title}${attempt > 1 ? `, attempt ${attempt}` : ""}.\n\n<!-- tenure:v1 attempt=${attempt} -->`;
  return { status: attempt === 0 ? "queued" : "in_progress", output: { title, summary } };
}
