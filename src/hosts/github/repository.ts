import { DEFAULT_SETTINGS, type Settings } from "../../base/core/settings.js";
import { parseSettings } from "../../review/config/settings-file.js";
import type { EarlierFinding } from "../../review/options.js";
import { type Client, isDiffFailure, statusOf } from "./client.js";

export const SETTINGS_PATH = ".github/tenure.yml";

/** One repository, and the client that may read it. */
export interface Repository extends Client {
  /** The GitHub host's web address, which also serves git. */
  serverUrl: string;
  name: { owner: string; repo: string };
}

export interface PullRequest {
  number: number;
  open: boolean;
  draft: boolean;
  head: string;
  baseBranch: string;
  updatedAt: string;
}

/** Two commits to compare. For a pull request, `base` is the merge base. */
export interface Change {
  base: string;
  head: string;
}

/** A change to analyse, with the findings that have an open comment. */
export interface Inquiry extends Change {
  earlier?: EarlierFinding[];
}

export function webUrl({ serverUrl, name }: Pick<Repository, "serverUrl" | "name">): string {
  return `${serverUrl}/${name.owner}/${name.repo}`;
}

export function filesUrl(repository: Repository, commit: string): string {
  return `${webUrl(repository)}/blob/${commit}`;
}

export async function readPullRequest({ octokit, name }: Repository, number: number): Promise<PullRequest> {
  const { data } = await octokit.pulls.get({ ...name, pull_number: number });
  return {
    number,
    open: data.state === "open",
    draft: data.draft ?? false,
    head: data.head.sha,
    baseBranch: data.base.ref,
    updatedAt: data.updated_at,
  };
}

/** Whether the pull request was closed, pushed to or given another base since it was read. */
export async function hasMoved(repository: Repository, pull: PullRequest): Promise<boolean> {
  const now = await readPullRequest(repository, pull.number);
  return !now.open || now.head !== pull.head || now.baseBranch !== pull.baseBranch;
}

/** The base branch is named because `base.sha` can lag. */
export async function readChange({ octokit, name }: Repository, pull: PullRequest): Promise<Change> {
  const comparison = { ...name, basehead: `${pull.baseBranch}...${pull.head}`, per_page: 1 };
  const { data } = await octokit.repos.compareCommitsWithBasehead(comparison).catch((error: unknown) => {
    if (!isDiffFailure(error)) throw error;
    // Only the first page carries the diff.
    return octokit.repos.compareCommitsWithBasehead({ ...comparison, page: 2 });
  });
  return { base: data.merge_base_commit.sha, head: pull.head };
}

/** A draft waits until it is ready, unless the settings at the base say otherwise. */
export async function isWaitingDraft(repository: Repository, pull: PullRequest, change: Change): Promise<boolean> {
  return pull.draft && !(await readSettings(repository, change.base)).reviewDrafts;
}

async function readSettings({ octokit, name }: Repository, ref: string): Promise<Settings> {
  try {
    const { data } = await octokit.repos.getContent({ ...name, path: SETTINGS_PATH, ref });
    return "content" in data ? parseSettings(Buffer.from(data.content, "base64")).settings : DEFAULT_SETTINGS;
  } catch (error) {
    if (statusOf(error) === 404) return DEFAULT_SETTINGS;
    throw error;
  }
}

/** A merge queue names its branches `gh-readonly-queue/BRANCH/pr-NUMBER-BASE`. */
export function readQueueBranch(ref: string): { number: number; base: string } | undefined {
  const [, number, base] = /\/pr-(\d+)-([0-9a-f]{40})$/.exec(ref) ?? [];
  return base ? { number: Number(number), base } : undefined;
}
