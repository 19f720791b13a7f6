/** Reads back what Tenure has said on a pull request, and who has dismissed it. */
import { unlessOutOfReach } from "./client.js";
import { type Marker, readMarker } from "./marker.js";
import type { Lines } from "./placement.js";
import type { Repository } from "./repository.js";

// Each name costs a request, and anyone may reply on a public repository.
const MAX_PERMISSION_LOOKUPS = 30;

export interface Thread {
  id: number;
  body: string;
  marker: Marker;
  /** Where GitHub has tracked the comment to. Absent once its lines have changed. */
  lines?: Lines;
  /** The head at which the comment was first posted. */
  postedAt: string;
  hasReplies: boolean;
  /** Someone with write access whose `/tenure dismiss` the comment does not show yet. */
  dismissedBy?: string;
}

/** A pull request, and the login under which Tenure comments on it. */
export interface Conversation {
  repository: Repository;
  number: number;
  login: string;
}

export function isDismissal(body: string): boolean {
  return /^\s*\/tenure[ \t]+dismiss(?![\w-])/i.test(body);
}

/** Oldest first. A marker in anyone else's comment counts for nothing. */
export async function readThreads({ repository, number, login }: Conversation): Promise<Thread[]> {
  const { octokit, name } = repository;
  const comments = await octokit.paginate(octokit.pulls.listReviewComments, {
    ...name,
    pull_number: number,
    per_page: 100,
  });
  const authorOf = (comment: { user: { login: string } | null }): string => comment.user?.login ?? "";
  const firstWriter = writerFinder(repository);
  const threads: Thread[] = [];
  for (const comment of comments.toSorted((a, b) => a.id - b.id)) {
    const marker = authorOf(comment) === login && !comment.in_reply_to_id ? readMarker(comment.body) : undefined;
    if (!marker) continue;
    const { id, body, path, line } = comment;
    const replies = comments.filter((reply) => reply.in_reply_to_id === id);
    const dismissals = marker.state === "dismissed" ? [] : replies.filter((reply) => isDismissal(reply.body));
    threads.push({
      id,
      body,
      marker,
      lines: line ? { path, startLine: comment.start_line ?? line, endLine: line } : undefined,
      postedAt: comment.original_commit_id,
      hasReplies: replies.length > 0,
      dismissedBy: await firstWriter(dismissals.map(authorOf)),
    });
  }
  return threads;
}

export async function readOpenFindings(conversation: Conversation): Promise<Marker[]> {
  return (await readThreads(conversation)).flatMap(({ marker }) => (marker.state === "open" ? marker : []));
}

function writerFinder({ octokit, name }: Repository): (logins: string[]) => Promise<string | undefined> {
  const canWrite = new Map<string, boolean>([["", false]]);
  return async (logins) => {
    for (const username of logins) {
      if (!canWrite.has(username) && canWrite.size <= MAX_PERMISSION_LOOKUPS) {
        const answer = await unlessOutOfReach(octokit.repos.getCollaboratorPermissionLevel({ ...name, username }));
        canWrite.set(username, ["admin", "write"].includes(answer?.data.permission ?? "none"));
      }
      if (canWrite.get(username)) return username;
    }
    return undefined;
  };
}
