import { mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { unescape } from "html-escaper";
import { parseConfig } from "../../src/hosts/app/config.js";
import { Child } from "../../tools/harness/child.js";
import { waitFor } from "../../tools/harness/wait.js";
import { expectReviewedOnce, source, useScriptedTenure, useStandIn } from "./support/world.js";

const built = useScriptedTenure();
const world = useStandIn();

function launch(role, env, envFile?: string | Buffer) {
  const cwd = mkdtempSync(join(world.github.folder, "home-"));
  if (envFile) writeFileSync(join(cwd, ".env"), envFile);
  const common = { PATH: process.env.PATH, HOST: "127.0.0.1", PORT: "0", TENURE_CACHE_DIR: cwd };
  return { cwd, child: new Child(process.execPath, [built.entry, role], { cwd, env: { ...common, ...env } }) };
}

describe("the environment", () => {
  test("names github.com unless GHE_HOST is set", () => {
    expect(parseConfig({})).toMatchObject({ apiUrl: "https://api.github.com", serverUrl: "https://github.com" });
    expect(parseConfig({ GHE_HOST: "git.example.com" })).toMatchObject({
      apiUrl: "https://git.example.com/api/v3",
      serverUrl: "https://git.example.com",
    });
  });

  test("gives the key as text, as one line or as a file", () => {
    const { privateKey } = world.github.auth;
    const path = join(world.github.folder, "key.pem");
    writeFileSync(path, privateKey);
    const forms = [{ PRIVATE_KEY: privateKey }, { PRIVATE_KEY: privateKey.replaceAll("\n", "\\n") }];
    for (const form of [...forms, { PRIVATE_KEY_PATH: path }]) {
      expect(parseConfig({ APP_ID: "7", ...form }).credentials).toEqual({ appId: 7, privateKey });
    }
  });

  test.each([
    [{ APP_ID: "7" }, "neither PRIVATE_KEY nor"],
    [{ APP_ID: "7", PRIVATE_KEY: "not a key" }, "PRIVATE_KEY is not a readable PEM"],
    [{ TENURE_CACHE_MB: "lots" }, "TENURE_CACHE_MB"],
    [{ REDIS_URL: "localhost:6379" }, "REDIS_URL"],
  ])("%j is refused by name", (env, message) => {
    expect(() => parseConfig(env)).toThrow(message);
  });
});

test.each([
  ["serve", { WEBHOOK_SECRET: "" }, "WEBHOOK_SECRET is not set"],
  ["serve", { APP_ID: "", PRIVATE_KEY: "", NODE_ENV: "production" }, "APP_ID and PRIVATE_KEY must be set"],
  ["worker", {}, "A worker needs REDIS_URL"],
])("%s refuses to start with %j", async (role, env, message) => {
  const { child } = launch(role, { ...world.github.appEnvironment, ...env });
  expect(await child.exited).not.toBe(0);
  expect(child.output).toContain(message);
});

test.each([
  ["a byte-order mark", "\uFEFFAPP_ID=7\r\n", "APP_ID is set, but neither"],
  ["UTF-16", Buffer.from("\uFEFFAPP_ID=7\r\n", "utf16le"), "Save it as UTF-8"],
])("a .env with %s is not misread", async (_, envFile, message) => {
  const { child } = launch("worker", {}, envFile);
  expect(await child.exited).not.toBe(0);
  expect(child.output).toContain(message);
});

test("an unregistered App registers itself from app.yml, then reviews", async () => {
  const { github } = world;
  const { GHE_HOST, GHE_PROTOCOL } = github.appEnvironment;
  const { cwd, child } = launch("serve", { GHE_HOST, GHE_PROTOCOL });
  try {
    const [start, origin, state] = await child.printed(/(http:\S+)\/\?state=(\S+)/);
    expect(await (await fetch(start)).text()).toContain('name="webhook"');
    expect((await fetch(`${origin}/register/done?code=1&state=guess`)).status).toBe(403);

    const answers = new URLSearchParams({ state, webhook: "https://tenure.example.com", organisation: "example" });
    const page = await (await fetch(`${origin}/register?${answers}`)).text();
    const [action, manifest] = [/action="(.*?)"/, /value="(.*?)"/].map((field) => unescape(field.exec(page)![1]));
    expect(action).toContain("/organizations/example/settings/apps/new");
    const created = await fetch(action, {
      method: "POST",
      body: new URLSearchParams({ manifest }),
      redirect: "manual",
    });
    const done = await fetch(created.headers.get("location")!, { redirect: "manual" });
    expect(done.headers.get("location")).toBe(`${github.url}/github-apps/tenure/installations/new`);
    expect(github.registration.submitted).toMatchObject({
      ...github.manifest,
      public: false,
      hook_attributes: { url: "https://tenure.example.com/api/github/webhooks" },
    });
    expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
    expect(readFileSync(join(cwd, ".env"), "utf8")).not.toContain("PROXY");

    const [, url] = await child.printed(/"url":"([^"]+)"/);
    github.webhooks.url = `${url}/api/github/webhooks`;
    const pull = await (await github.createRepository({ "a.c": source() })).openPull({ "a.c": source("one") });
    await waitFor("the review", () => pull.checks[0]?.conclusion);
    expectReviewedOnce(pull, "one");
    expect(github.webhooks.deliveries).toMatchObject([{ status: 200 }]);
  } finally {
    await child.stop();
  }
});
