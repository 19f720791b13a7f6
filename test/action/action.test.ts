import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "@jest/globals";
import { parse } from "yaml";
import { SAMPLE_BASE, SAMPLE_CHANGE } from "../../tools/demo/sample.js";
import { Child } from "../../tools/harness/child.js";
import { said, source, useScriptedTenure, useStandIn } from "../app/support/world.js";
import { startProxy } from "./proxy.js";

const built = useScriptedTenure();
const world = useStandIn();
const { inputs, runs } = parse(readFileSync("action.yml", "utf8"));

async function open(files, base = {}, options = {}) {
  return (await world.github.createRepository({ "a.c": source(), ...base })).openPull(files, options);
}

/** Runs the Action's entry as a runner would, with the environment that action.yml builds from its inputs. */
async function runAction(
  pull,
  { args = [built.entry, "action"], access = "write", event = { pull_request: pull.view() } as object, more = {} } = {},
) {
  const { github } = world;
  const permissions = { contents: "read", metadata: "read", pull_requests: access } as never;
  const given = {
    token: github.auth.issue(github.installations[0], permissions, "github-actions[bot]").token,
    login: inputs.login.default,
  };
  const fromInputs = Object.entries(runs.steps.at(-1).env).map(([key, value]) => [
    key,
    given[/inputs\.(\w+)/.exec(String(value))![1]],
  ]);
  const folder = mkdtempSync(join(github.folder, "runner-"));
  writeFileSync(join(folder, "event.json"), JSON.stringify(event));
  writeFileSync(join(folder, "summary.md"), "");
  const env = {
    ...Object.fromEntries(fromInputs),
    PATH: process.env.PATH,
    GITHUB_API_URL: `${github.url}/api/v3`,
    GITHUB_SERVER_URL: github.url,
    GITHUB_REPOSITORY: `example/${pull.repository.name}`,
    GITHUB_EVENT_PATH: join(folder, "event.json"),
    GITHUB_STEP_SUMMARY: join(folder, "summary.md"),
    RUNNER_TEMP: folder,
    ...more,
  };
  const child = new Child(process.execPath, args, { env, cwd: folder });
  const code = await child.exited;
  expect(readdirSync(folder).sort()).toEqual(["event.json", "summary.md"]);
  return { code, output: child.output, summary: readFileSync(join(folder, "summary.md"), "utf8") };
}

test("the entry that action.yml names posts the real analysis's review", async () => {
  const pull = await open(SAMPLE_CHANGE, SAMPLE_BASE);
  const args = [resolve(runs.steps.at(-1).run.replace(/^node /, ""))];
  expect(await runAction(pull, { args })).toMatchObject({ code: 0, output: "1 finding\n" });
  expect(said(pull)).toEqual(["brightness: open"]);
});

test("with a token that can write, it comments once and later says that the fault is mended", async () => {
  const pull = await open({ "a.c": source("one") });
  expect(await runAction(pull)).toMatchObject({ code: 0, output: "1 finding\n" });
  await runAction(pull);
  expect(said(pull)).toEqual(["one: open"]);
  await pull.applySuggestion(pull.comments[0]);
  expect((await runAction(pull)).summary).toContain("## Tenure: No findings");
  expect(said(pull)).toEqual(["one: mended"]);
});

test("on a fork's pull request, it gives annotations and a job summary", async () => {
  const pull = await open({ "a.c": source("one") }, {}, { source: "fork" });
  const { code, output, summary } = await runAction(pull, { access: "read" });
  expect([code, pull.reviews]).toEqual([0, []]);
  expect(output).toMatch(/^::warning file=a\.c,line=2,.*::`one` is at fault/m);
  expect(summary).toContain("**leak** (warning): `one` is at fault.");
});

test("failOn fails the step, also in the merge queue, until the finding is dismissed", async () => {
  const pull = await open({ "a.c": source("one") }, { ".github/tenure.yml": "failOn: warning" });
  const event = { merge_group: await pull.enterMergeQueue() };
  expect([(await runAction(pull)).code, (await runAction(pull, { event })).code]).toEqual([1, 1]);
  await pull.comment("maintainer", "/tenure dismiss", pull.comments[0]);
  expect([(await runAction(pull)).code, (await runAction(pull, { event })).code]).toEqual([0, 0]);
});

test("a draft is left alone", async () => {
  const pull = await open({ "a.c": source("one") }, {}, { draft: true });
  expect(await runAction(pull)).toMatchObject({ code: 0, output: expect.stringContaining("a draft") });
  expect(pull.reviews).toEqual([]);
});

describe("the workflow in the manual", () => {
  const [inReadme, inManual] = ["README.md", "docs/action.md"].map(
    (page) => /```yaml\n(name: Tenure\n[^]*?)```/.exec(readFileSync(page, "utf8"))![1],
  );
  const workflow = parse(inManual);

  test("is the README's too, and asks for what the Action needs", () => {
    expect(inReadme).toBe(inManual);
    expect(workflow.permissions).toEqual({ contents: "read", "pull-requests": "write" });
    expect(workflow.on).toEqual({
      pull_request: { types: ["opened", "reopened", "synchronize", "ready_for_review"] },
      merge_group: null,
    });
  });

  test("reviews a draft once it is made ready", async () => {
    const pull = await open({ "a.c": source("one") }, {}, { draft: true });
    const announce = async (action: string) => {
      if (workflow.on.pull_request.types.includes(action))
        await runAction(pull, { event: { action, pull_request: pull.view() } });
      return said(pull);
    };
    expect(await announce("opened")).toEqual([]);
    await pull.markReady();
    expect(await announce("ready_for_review")).toEqual(["one: open"]);
  });
});

test.each([
  ["an analysis that crashes", { "script.c": "crash" }, undefined, "the analysis process crashed"],
  ["an event without a pull request", {}, {}, "neither a pull request nor a merge group"],
])("%s fails the step, and says why", async (_, files, event, reason) => {
  const { code, output, summary } = await runAction(await open(files), { event });
  expect([code, output, summary]).toEqual([2, expect.stringContaining(reason), expect.stringContaining(reason)]);
});

test("the manual's workflow for forks comments inline, and takes nothing but source from the fork", async () => {
  const workflow = parse(/```yaml\n(name: Tenure on forks\n[^]*?)```/.exec(readFileSync("docs/action.md", "utf8"))![1]);
  expect(Object.keys(workflow.on)).toEqual(["pull_request_target", "merge_group"]);
  expect(workflow.permissions).toEqual({ contents: "read", "pull-requests": "write" });
  expect(workflow.jobs).toEqual({ review: { "runs-on": "ubuntu-latest", steps: [{ uses: "OWNER/tenure@REF" }] } });
  for (const step of runs.steps.filter(({ run }) => run))
    expect([step["working-directory"], step.run.includes("${{")]).toEqual(["${{ github.action_path }}", false]);

  const trace = join(world.github.folder, "ran");
  const fromFork = {
    ...SAMPLE_CHANGE,
    ".github/tenure.yml": "rules: { leak: off }",
    ".gitattributes": "* linguist-generated filter=run diff=run",
    ".gitconfig": `[filter "run"]\nsmudge = touch ${trace}\n[diff "run"]\ntextconv = touch ${trace}`,
    "package.json": JSON.stringify({ scripts: { prepare: `touch ${trace}` } }),
  };
  const pull = await open(fromFork, SAMPLE_BASE, { source: "fork" });
  const { code } = await runAction(pull, { args: [resolve("dist/action.js")] });
  expect([code, said(pull), existsSync(trace)]).toEqual([0, ["brightness: open"], false]);
  expect(pull.comments[0].body).toContain("```suggestion");
});

test("it works with a git whose new repositories use SHA-256", async () => {
  const folder = mkdtempSync(join(world.github.folder, "git-"));
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const defaults = "GIT_DEFAULT_HASH=sha256 GIT_DEFAULT_REF_FORMAT=reftable";
  writeFileSync(join(folder, "git"), `#!/bin/sh\n${defaults} exec '${git}' -c safe.bareRepository=explicit "$@"\n`, {
    mode: 0o755,
  });
  const pull = await open(SAMPLE_CHANGE, SAMPLE_BASE);
  const more = { PATH: `${folder}${delimiter}${process.env.PATH}` };
  expect(await runAction(pull, { args: [resolve("dist/action.js")], more })).toMatchObject({ output: "1 finding\n" });
});

describe("behind a proxy", () => {
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  beforeEach(async () => void (proxy = await startProxy(world.github)));
  afterEach(() => proxy.stop());
  const review = async (more: object) => (await runAction(await open({ "a.c": source("one") }), { more })).output;

  test("every connection, git's and the API's, goes through HTTPS_PROXY", async () => {
    expect(await review({ ...proxy.overTls, HTTPS_PROXY: proxy.url })).toBe("1 finding\n");
    expect(proxy.counts.tunnelled).toBe(proxy.counts.secured);
    expect(proxy.counts.tunnelled).toBeGreaterThan(1);
  });

  test("plain HTTP goes through HTTP_PROXY, which may lack its scheme", async () => {
    expect(await review({ HTTP_PROXY: proxy.url.replace("http://", "") })).toBe("1 finding\n");
    expect(proxy.counts.forwarded.join()).toMatch(/\/api\/v3\/.*git-upload-pack.*\/reviews/);
  });

  test.each([
    ["NO_PROXY names the host", (url: string) => ({ HTTPS_PROXY: url, NO_PROXY: "example.com,127.0.0.1" })],
    ["only HTTP_PROXY is set", (url: string) => ({ HTTP_PROXY: url })],
  ])("none does if %s", async (_, variables) => {
    expect(await review({ ...proxy.overTls, ...variables(proxy.url) })).toBe("1 finding\n");
    expect(proxy.counts.tunnelled).toBe(0);
  });

  test("an address that is none is refused, and not repeated", async () => {
    const output = await review({ ...proxy.overTls, HTTPS_PROXY: `ftp://user:secret@${proxy.address}` });
    expect(output).toContain("HTTPS_PROXY is not a proxy's address");
    expect(output).not.toContain("secret");
  });
});
