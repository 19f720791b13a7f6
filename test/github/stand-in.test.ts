/** The other tests mean something only if the stand-in refuses what GitHub refuses. */
import { rmSync } from "node:fs";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { createClient, RateLimited } from "../../src/hosts/github/client.js";
import { download } from "../../src/hosts/github/download.js";
import { primaryRateLimit } from "../../tools/stand-in/faults.js";
import { describeOperations, findViolation, withRequiredFields } from "../../tools/stand-in/openapi.js";
import { useStandIn } from "../app/support/world.js";

const world = useStandIn();
const lines = (changed) =>
  Array.from({ length: 40 }, (_, i) => (changed.includes(i + 1) ? "new\n" : `${i}\n`)).join("");
let pull;

beforeAll(async () => {
  const repository = await world.github.createRepository({ "a.c": lines([]) }, { visibility: "private" });
  pull = await repository.openPull({ "a.c": lines([5, 30]) });
});

function connect(hosted = pull.repository, token?) {
  const { github } = world;
  token ??= github.auth.issue(github.installations[0], github.manifest.default_permissions).token;
  const client = createClient({ apiUrl: `${github.url}/api/v3`, token: async () => token, retryMs: 1 });
  return { ...client, serverUrl: github.url, name: { owner: hosted.owner, repo: hosted.name } };
}

function postReview(comment, review = {}, { octokit, name } = connect()) {
  const comments = [{ path: "a.c", line: 5, body: "Hm", ...comment }];
  return octokit.pulls.createReview({ ...name, pull_number: 1, event: "COMMENT", comments, ...review });
}

test.each([
  ["a line outside the diff", { line: 15 }, {}, "Line could not be resolved"],
  ["a file outside the diff", { path: "b.c" }, {}, "Path could not be resolved"],
  ["a range across hunks", { start_line: 5, line: 30 }, {}, "same hunk"],
  ["a range of one line", { start_line: 5 }, {}, "must precede"],
  ["an unknown key", { subject_type: "file" }, {}, "invalid value"],
  ["an over-long body", { body: "x".repeat(65_537) }, {}, "too long"],
  ["a wrong commit", {}, { commit_id: "0".repeat(40) }, "not part of the pull request"],
])("%s is refused", async (_, comment, review, reason) => {
  const refusal = { status: 422, response: { data: { errors: [expect.stringContaining(reason)] } } };
  await expect(postReview(comment, review)).rejects.toMatchObject(refusal);
  expect(pull.reviews).toEqual([]);
});

test("a bad token, a missing permission and another installation's token are refused", async () => {
  const { github } = world;
  const reader = github.auth.issue(github.installations[0], { pull_requests: "read" });
  const stranger = github.auth.issue(github.install(), github.manifest.default_permissions);
  const statuses = ["wrong", reader.token, stranger.token].map((token) =>
    postReview({}, {}, connect(pull.repository, token)).catch(({ status }) => status),
  );
  expect(await Promise.all(statuses)).toEqual([401, 403, 404]);
  const fetching = download(connect(pull.repository, "wrong"), join(github.folder, "refused"), [pull.head]);
  await expect(fetching).rejects.toThrow("git fetch failed");
});

test("a request or a reply that breaks GitHub's description is noticed", async () => {
  await expect(postReview({}, { event: "PRAISE" })).rejects.toMatchObject({ status: 422 });
  expect(world.github.violations.splice(0)).toEqual([expect.stringContaining("request to pulls/create-review")]);
  const [{ reply }] = describeOperations(["pulls/get"]);
  expect(findViolation(reply!, withRequiredFields(reply!, { state: "ajar" }))).toContain("state");
});

test("an event that app.yml does not name is not delivered", async () => {
  const { webhooks, url } = world.github;
  webhooks.url = `${url}/api/v3/app-manifests/none/conversions`;
  for (const event of ["issue_comment", "pull_request"]) await pull.repository.emit(event, {});
  webhooks.url = undefined;
  expect(webhooks.deliveries).toMatchObject([{ event: "pull_request" }]);
});

test("under a long rate limit, the client sends nothing more", async () => {
  const { octokit, name } = connect();
  pull.repository.inject("repos/get", primaryRateLimit(1800));
  await expect(octokit.repos.get(name)).rejects.toThrow(RateLimited);
  await expect(octokit.repos.get(name)).rejects.toThrow(RateLimited);
  expect(pull.repository.requests.filter((operation) => operation === "repos/get")).toHaveLength(1);
});

test("a blob that the server lacks does not cost the others", async () => {
  const repository = await world.github.createRepository({ "a.c": "a", "b.c": "b", "c.c": "c" });
  const git = (directory, ...args) => execFileSync("git", ["-C", directory, ...args], { stdio: "pipe" }).toString();
  const head = repository.tip("main");
  const absent = git(repository.git.directory, "rev-parse", `${head}:b.c`).trim();
  rmSync(join(repository.git.directory, "objects", absent.slice(0, 2), absent.slice(2)));

  const copy = join(world.github.folder, "partial");
  await download(connect(repository), copy, [head]);
  expect(["a.c", "c.c"].map((path) => git(copy, "cat-file", "blob", `${head}:${path}`))).toEqual(["a", "c"]);
  expect(git(copy, "config", "--local", "--list")).not.toMatch(/remote|partial/i);
});
