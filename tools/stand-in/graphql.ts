/** The one GraphQL query that Tenure sends. Unlike the REST routes, it is not checked against GitHub's schema. */
import { found } from "./call.js";
import type { HostedRepository } from "./hosted-repository.js";

export const GRAPHQL_PATH = /^\/api\/graphql$/;
export const GRAPHQL_OPERATION = "graphql/force-pushes";

export interface Query {
  query: string;
  variables: { owner: string; repo: string; number: number; last: number };
}

export async function answerQuery({ pulls, git }: HostedRepository, { query, variables }: Query): Promise<object> {
  if (!query.includes("HEAD_REF_FORCE_PUSHED_EVENT")) throw new Error(`The stand-in cannot answer ${query}`);
  const { replacedHeads } = found(pulls.find(({ number }) => number === variables.number));
  const histories = await Promise.all(
    replacedHeads.slice(-variables.last).map((id) => git.history(id, variables.last)),
  );
  const nodes = histories.map((ids) => ({ beforeCommit: { history: { nodes: ids.map((oid) => ({ oid })) } } }));
  return { data: { repository: { pullRequest: { timelineItems: { nodes } } } } };
}
