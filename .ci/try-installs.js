// Installs the package outside the checkout in each way that is named (tarball, git, action), and uses it.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parse } from "yaml";

const MAX_ACTION_MB = 100;

const SOUND = `#include <stdlib.h>
int load(int bad) {
  char *buf = malloc(64);
  free(buf);
  return 0;
}
`;
const LEAKY = SOUND.replace("  free", "  if (bad) return -1;\n  free");

const CONSUMER = `import { check, review, type Finding } from "tenure";
const outcomes = [await review({ repo: "sample" }), await check({ paths: ["sample"] })];
const findings: Finding[] = outcomes.flatMap(({ report }) => report.findings);
// @ts-expect-error The options are typed.
void (() => review({}));
console.log(findings.map(({ rule }) => rule).join());
`;

const checkout = fileURLToPath(new URL("..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "tenure-installs-"));
process.env.TENURE_CACHE_DIR = join(scratch, "cache");

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: "utf8" }).trim();

function makeSample(folder) {
  mkdirSync(folder);
  const git = (...args) => run(folder, "git", "-c", "user.name=ci", "-c", "user.email=ci@example.com", ...args);
  git("init", "--quiet", "--initial-branch=main");
  for (const source of ["", SOUND]) {
    writeFileSync(join(folder, "load.c"), source);
    git("add", "load.c");
    git("commit", "--quiet", "-m", "Edit load.c");
  }
  writeFileSync(join(folder, "load.c"), LEAKY);
}

function tryAnalysis(tenure, sample) {
  for (const args of [["review"], ["check", "load.c"]]) {
    const { status, stdout, stderr } = spawnSync(tenure, args, { cwd: sample, encoding: "utf8" });
    assert.equal(status, 1, stderr);
    assert.match(stdout, /^load\.c:4: warning: .* \[leak\]$/m);
  }
  assert.match(run(sample, tenure, "backtest"), /^Reviewed 1 commit /m);
}

function tryLibrary(folder) {
  writeFileSync(join(folder, "consumer.mts"), CONSUMER);
  const types = ["--typeRoots", join(checkout, "node_modules/@types"), "--types", "node"];
  run(folder, join(checkout, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", ...types, "consumer.mts");
  assert.equal(run(folder, process.execPath, "consumer.mjs"), "leak,leak");
}

async function tryServe(tenure, folder) {
  // A GitHub on which the App has no installations.
  const github = createServer((_, response) =>
    response.writeHead(200, { "content-type": "application/json" }).end("[]"),
  );
  await once(github.listen(0, "127.0.0.1"), "listening");
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const env = {
    PATH: process.env.PATH,
    TENURE_CACHE_DIR: process.env.TENURE_CACHE_DIR,
    APP_ID: "1",
    PRIVATE_KEY: privateKey.export({ type: "pkcs1", format: "pem" }),
    WEBHOOK_SECRET: "a secret for this trial",
    GHE_PROTOCOL: "http",
    GHE_HOST: `127.0.0.1:${github.address().port}`,
    HOST: "127.0.0.1",
    PORT: "0",
  };
  const app = spawn(tenure, ["serve"], { cwd: folder, env, stdio: ["ignore", "pipe", "inherit"], timeout: 60_000 });
  const exited = once(app, "exit");
  try {
    const response = await fetch(`${await addressOf(app)}/readyz`);
    assert.equal(await response.text(), "ready");
  } finally {
    app.kill();
    await exited;
    github.close();
  }
  assert.equal(app.exitCode, 0);
}

async function addressOf(app) {
  for await (const line of createInterface(app.stdout)) {
    const { msg, url } = JSON.parse(line);
    if (msg === "started") return url;
  }
  throw new Error("`tenure serve` ended before it listened");
}

async function tryInstall(name, source) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  run(folder, "npm", "install", "--no-audit", "--no-fund", "--loglevel=error", source);
  const tenure = join(folder, "node_modules/.bin/tenure");
  makeSample(join(folder, "sample"));
  tryAnalysis(tenure, join(folder, "sample"));
  tryLibrary(folder);
  await tryServe(tenure, folder);
  console.log(`Installed from ${name}: check, review, backtest, serve and the typed interface work.`);
}

function tryActionInstall() {
  const folder = join(scratch, "action");
  run(scratch, "git", "clone", "--quiet", "-c", "advice.detachedHead=false", checkout, folder);
  const { steps } = parse(readFileSync(join(folder, "action.yml"), "utf8")).runs;
  run(folder, "bash", "-ec", steps.find(({ name }) => name === "Install Tenure").run);
  const megabytes = Math.ceil(parseInt(run(folder, "du", "-sk", "--exclude=.git", ".")) / 1024);
  assert(megabytes < MAX_ACTION_MB, `The Action takes ${megabytes} MB`);
  const { stdout } = spawnSync(process.execPath, ["dist/action.js"], { cwd: folder, env: {}, encoding: "utf8" });
  assert.match(stdout, /^::error::.*TENURE_TOKEN/);
  makeSample(join(scratch, "action-sample"));
  tryAnalysis(join(folder, "bin/tenure.js"), join(scratch, "action-sample"));
  const versions = `Node ${process.version} and ${run(folder, "git", "--version")}`;
  console.log(
    `Installed as the Action does, in ${megabytes} MB: its entry starts, and the analysis works on ${versions}.`,
  );
}

const WAYS = {
  // The pre-commit framework, too, relies on `npm pack` printing the name alone.
  tarball: () =>
    tryInstall(
      "tarball",
      join(scratch, run(checkout, "npm", "pack", "--loglevel=error", "--pack-destination", scratch)),
    ),
  git: () => tryInstall("git", `git+${pathToFileURL(checkout)}#${run(checkout, "git", "rev-parse", "HEAD")}`),
  action: tryActionInstall,
};

try {
  for (const way of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WAYS)) await WAYS[way]();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
