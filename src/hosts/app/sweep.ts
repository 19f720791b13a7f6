/** GitHub never resends a lost webhook, and a queue can be lost too. The sweep finds what is still owed a review. */
import { CheckRuns } from "../github/check-runs.js";
import { unlessOutOfReach } from "../github/client.js";
import { readQueueBranch } from "../github/repository.js";
import { newJob, type Origin } from "./job.js";
import type { Service } from "./service.js";

// What a sweep found settled is not asked about again for this many sweeps, unless the pull request changes.
const SWEEPS_PER_FULL_LOOK = 12;
// A pull request that was closed in mid-review may have a check left open. Older ones are not worth a request each.
const CLOSED_WINDOW_MS = 24 * 60 * 60 * 1000;

interface ListedPull {
  number: number;
  state: string;
  draft?: boolean;
  updated_at: string;
  head: { sha: string };
  base: { ref: string };
}

export class Sweep {
  private readonly settled = new Set<string>();
  private sweeps = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly service: Service) {}

  /** Sweeps now, and again after each interval. */
  async start(): Promise<void> {
    const { config, installations, log } = this.service;
    if (++this.sweeps % SWEEPS_PER_FULL_LOOK === 0) this.settled.clear();
    let waitMs = config.sweepMs;
    try {
      const { octokit } = installations.app;
      for (const installation of await octokit.paginate(octokit.apps.listInstallations, { per_page: 100 })) {
        if (!installation.suspended_at) await this.sweepInstallation(installation.id, installation.created_at);
      }
    } catch (error) {
      log.error({ err: error }, "cannot list the App's installations");
      waitMs = Math.min(waitMs, 30 * config.retryMs);
    }
    this.timer = setTimeout(() => void this.start(), waitMs).unref();
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  /** Never rejects: one installation's or repository's trouble must not hold up the others. */
  async sweepInstallation(installation: number, installedAt: string): Promise<void> {
    const { config, installations, log } = this.service;
    const warn = (err: unknown): never[] => {
      log.warn({ err, installation }, "sweep failed");
      return [];
    };
    const { octokit, pausedForMs } = installations.client(installation);
    if (pausedForMs() > 0) return;
    const since = Math.max(Date.parse(installedAt), Date.now() - config.sweepWindowMs);
    const repositories = octokit.paginate(octokit.apps.listReposAccessibleToInstallation, { per_page: 100 });
    for (const { id, owner, name, archived } of await repositories.catch(warn)) {
      const origin = { installation, repository: { id, owner: owner.login, repo: name } };
      if (!archived) await this.sweepRepository(origin, since).catch(warn);
    }
  }

  private async sweepRepository(origin: Origin, since: number): Promise<void> {
    const { installations, queue } = this.service;
    const repository = installations.repository(origin);
    const { octokit, name } = repository;
    const checks = new CheckRuns(repository, installations.appId);
    const query = { ...name, state: "all", sort: "updated", direction: "desc", per_page: 100 } as const;
    const pulls = await octokit.paginate(octokit.pulls.list, query, ({ data }, done) => {
      const recent = data.filter((pull) => Date.parse(pull.updated_at) >= since);
      if (recent.length < data.length) done();
      return recent;
    });
    const isOpen = ({ state }: ListedPull): boolean => state === "open";
    for (const pull of pulls)
      if (isOpen(pull) || Date.parse(pull.updated_at) >= Date.now() - CLOSED_WINDOW_MS)
        await this.sweepPull(origin, checks, pull);
    if (!pulls.some(isOpen)) return;

    const branches = await unlessOutOfReach(octokit.git.listMatchingRefs({ ...name, ref: "heads/gh-readonly-queue/" }));
    for (const { ref, object } of branches?.data ?? []) {
      const group = readQueueBranch(ref);
      if (group) await queue.add(newJob(origin, { kind: "merge-group", ...group, head: object.sha }));
    }
  }

  private async sweepPull(origin: Origin, checks: CheckRuns, pull: ListedPull): Promise<void> {
    const { number, draft, updated_at: updatedAt, head, base } = pull;
    const state = [origin.repository.id, number, pull.state, draft, updatedAt, head.sha, base.ref].join(" ");
    if (this.settled.has(state)) return;
    const [latest] = await checks.listFor({ kind: "pull", number, head: head.sha });
    const isClosed = pull.state !== "open";
    const isOver = latest?.state === "finished" || (isClosed && latest?.state === "cancelled");
    // Activity since the check may be a new base or a dismissal whose event was lost. The job finds out.
    if (!isOver || (!isClosed && updatedAt >= (latest.completedAt ?? ""))) {
      await this.service.queue.add(newJob(origin, { kind: "pull", number }));
    }
    if (latest ? isOver : draft || isClosed) this.settled.add(state);
  }
}
