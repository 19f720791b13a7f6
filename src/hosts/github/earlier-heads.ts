/** The commits that a pull request's head may have been before, as GitHub remembers them. */
import { isOutOfReach } from "./client.js";
import type { Repository } from "./repository.js";

// How far back to look, among the commits and among the force pushes.
const MAX_EARLIER = 5;

// The REST API does not say which commit a force push replaced.
const FORCE_PUSHES = `query ($owner: String!, $repo: String!, $number: Int!, $last: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      timelineItems(last: $last, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
        nodes { ... on HeadRefForcePushedEvent { beforeCommit { history(first: $last) { nodes { oid } } } } }
      }
    }
  }
}`;

interface ForcePush {
  beforeCommit: { history: { nodes: { oid: string }[] } } | null;
}

interface ForcePushes {
  repository: { pullRequest: { timelineItems: { nodes: ForcePush[] } } };
}

/** A list for the present line of commits, and for each that a force push replaced. The newest of each comes first. */
export async function readEarlierHeads(repository: Repository, number: number): Promise<string[][]> {
  const { octokit, name } = repository;
  const commits = await octokit.paginate(octokit.pulls.listCommits, { ...name, pull_number: number, per_page: 100 });
  const present = commits.slice(-MAX_EARLIER - 1).map(({ sha }) => sha);
  return [present.reverse(), ...(await readReplacedHeads(repository, number))];
}

async function readReplacedHeads({ octokit, name }: Repository, number: number): Promise<string[][]> {
  try {
    const { repository } = await octokit.graphql<ForcePushes>(FORCE_PUSHES, { ...name, number, last: MAX_EARLIER });
    return repository.pullRequest.timelineItems.nodes.map(
      ({ beforeCommit }) => beforeCommit?.history.nodes.map(({ oid }) => oid) ?? [],
    );
  } catch (error) {
    // A refusal leaves a check open on an abandoned commit, which must not cost the present one its review.
    if (isOutOfReach(error) || (error as Error).name === "GraphqlResponseError") return [];
    throw error;
  }
}
