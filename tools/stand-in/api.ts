/** Answers one HTTP request: finds the operation, checks the caller's rights, and lets faults have their turn. */
import type { IncomingMessage } from "node:http";
import { appRoutes } from "./app-routes.js";
import type { Grant } from "./auth.js";
import { type Call, found, Refusal, type Route } from "./call.js";
import type { Reply } from "./faults.js";
import { GIT_PATH, uploadPack } from "./git-http.js";
import { answerQuery, GRAPHQL_OPERATION, GRAPHQL_PATH, type Query } from "./graphql.js";
import type { HostedRepository } from "./hosted-repository.js";
import { describeOperations, findViolation, type Operation, withRequiredFields } from "./openapi.js";
import { pullRoutes } from "./pull-routes.js";
import { REGISTRATION_PAGE } from "./registration.js";
import { repositoryRoutes } from "./repository-routes.js";
import type { StandIn } from "./stand-in.js";

export const GIT_OPERATION = "git/upload-pack";
const API_PREFIX = "/api/v3";
const ROUTES = { ...appRoutes, ...repositoryRoutes, ...pullRoutes };
const OPERATIONS = describeOperations(Object.keys(ROUTES));

export async function answer(github: StandIn, request: IncomingMessage, bytes: Buffer): Promise<Reply> {
  const url = new URL(request.url ?? "", github.url);
  if (request.method === "POST" && REGISTRATION_PAGE.test(url.pathname)) {
    return orRefusal(() =>
      github.registration.submit(new URLSearchParams(String(bytes)), url.searchParams.get("state")),
    );
  }
  const path = url.pathname.startsWith(API_PREFIX) ? url.pathname.slice(API_PREFIX.length) : "";
  const operation = OPERATIONS.find(({ method, pattern }) => method === request.method && pattern.test(path));
  const match = operation
    ? operation.pattern.exec(path)
    : (GIT_PATH.exec(url.pathname) ?? GRAPHQL_PATH.exec(url.pathname));
  if (!match) {
    github.violations.push(`${request.method} ${url.pathname} is no route of the stand-in`);
    return { status: 404, body: { message: "Not Found" } };
  }

  const params = Object.fromEntries(Object.entries(match.groups ?? {}).map(([k, v]) => [k, decodeURIComponent(v)]));
  const query = GRAPHQL_PATH.test(url.pathname) ? (JSON.parse(String(bytes)) as Query) : undefined;
  const subject = query?.variables ?? params;
  const named = github.repositories.find(({ owner, name }) => owner === subject.owner && name === subject.repo);
  const headers: Record<string, string> = {};
  const grant = (): Grant => authenticate(github, request);
  const repository = (): HostedRepository =>
    found(named?.visibility === "public" || named?.installation === grant().installation ? named : undefined);
  const page = <T>(items: T[]): T[] => cutPage(items, url, headers);

  const proceed = (): Promise<Reply> =>
    orRefusal(async () => {
      if (query) {
        authorise(github, request, "pull_requests:read");
        return { status: 200, body: await answerQuery(repository(), query) };
      }
      if (!operation) {
        authorise(github, request, "contents:read");
        return uploadPack(repository().git.directory, request, bytes);
      }
      const route = found(ROUTES[operation.id]);
      authorise(github, request, route.needs);
      const body: unknown = bytes.length > 0 ? JSON.parse(String(bytes)) : undefined;
      const call = { github, params, query: url.searchParams, body, grant, repository, page };
      return { status: operation.status, headers, body: await handleChecked(operation, route, call) };
    });
  const id = operation?.id ?? (query ? GRAPHQL_OPERATION : GIT_OPERATION);
  github.requests.push(id);
  named?.requests.push(id);
  const fault = named?.takeFault(id) ?? github.pickFault?.(id);
  return fault ? fault(proceed) : proceed();
}

async function handleChecked(operation: Operation, route: Route, call: Call): Promise<unknown> {
  const { violations } = call.github;
  const unknownKey = [...call.query.keys()].find((key) => !operation.queryKeys.includes(key));
  const mistake = unknownKey
    ? `has no parameter ${unknownKey}`
    : operation.request && call.body !== undefined && findViolation(operation.request, call.body);
  if (mistake) {
    violations.push(`request to ${operation.id}: ${mistake}`);
    throw new Refusal(422, `Invalid request: ${mistake}`);
  }
  const result = await route.handle(call);
  if (!operation.reply) return undefined;
  const body = withRequiredFields(operation.reply, result);
  const violation = call.github.checksReplies && findViolation(operation.reply, body);
  // GitHub sends null for a deleted fork, although its description does not allow it.
  if (violation && !violation.includes("head/repo must be object")) {
    violations.push(`reply of ${operation.id}: ${violation}`);
  }
  return body;
}

function authenticate({ auth }: StandIn, request: IncomingMessage): Grant {
  const grant = auth.grantFor(request.headers.authorization);
  if (!grant) throw new Refusal(401, "Bad credentials");
  if (grant.installation.suspended_at) throw new Refusal(403, "This installation has been suspended");
  return grant;
}

function authorise(github: StandIn, request: IncomingMessage, needs: Route["needs"]): void {
  if (needs === "nothing") return;
  if (needs === "app") {
    if (github.auth.isApp(request.headers.authorization)) return;
    throw new Refusal(401, "A JSON web token could not be decoded");
  }
  const [scope = "", level] = needs.split(":");
  const held = authenticate(github, request).permissions[scope];
  if (held !== "write" && held !== level) throw new Refusal(403, "Resource not accessible by integration");
}

function cutPage<T>(items: T[], url: URL, headers: Record<string, string>): T[] {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const page = Number(url.searchParams.get("page") ?? 1);
  if (page * size < items.length) {
    const next = new URL(url);
    next.searchParams.set("page", String(page + 1));
    headers.link = `<${next.href}>; rel="next"`;
  }
  return items.slice((page - 1) * size, page * size);
}

async function orRefusal(work: () => Reply | Promise<Reply>): Promise<Reply> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Refusal) return error.reply;
    throw error;
  }
}
