import { copyFileSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { afterAll, afterEach, beforeAll, expect } from "@jest/globals";
import { build } from "esbuild";
import { readMarker } from "../../../src/hosts/github/marker.js";
import { Deployment } from "../../../tools/harness/deployment.js";
import { waitFor } from "../../../tools/harness/wait.js";
import type { HostedPull } from "../../../tools/stand-in/hosted-pull.js";
import { StandIn } from "../../../tools/stand-in/stand-in.js";

export const QUICK = {
  TENURE_PROCESSES: "2",
  TENURE_RETRY_SECONDS: "0.02",
};

/** Builds the scripted App, laid out like the package, where it can find its dependencies. */
export function useScriptedTenure() {
  const built = { entry: "", analysis: "" };
  let folder;
  beforeAll(async () => {
    await mkdir("node_modules/.cache", { recursive: true });
    folder = resolve(await mkdtemp("node_modules/.cache/tenure-"));
    copyFileSync("app.yml", join(folder, "app.yml"));
    copyFileSync("package.json", join(folder, "package.json"));
    await build({
      entryPoints: ["test/app/support/scripted-tenure.ts", "test/app/support/scripted-analysis.ts"],
      outdir: join(folder, "dist"),
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      packages: "external",
    });
    built.entry = join(folder, "dist/scripted-tenure.js");
    built.analysis = join(folder, "dist/scripted-analysis.js");
  });
  afterAll(() => rm(folder, { recursive: true }));
  return built;
}

/** A stand-in for the enclosing block. A request or reply that breaks GitHub's description fails the test. */
export function useStandIn() {
  const world = {} as { github: StandIn };
  beforeAll(async () => {
    world.github = await StandIn.start();
  });
  afterEach(() => expect(world.github.violations.splice(0)).toEqual([]));
  afterAll(() => world.github.stop());
  return world;
}

/** A stand-in and a running App for the enclosing block. */
export function useApp(built: { entry?: string }, redisUrl?: string, env = () => ({})) {
  afterAll(() => world.app.stop());
  const world = Object.assign(useStandIn(), {
    app: undefined as unknown as Deployment,

    /** Opens a pull request on a new repository. `prepare` runs before the App hears of it. */
    async open(files, { base = {}, prepare = (_repository) => undefined as unknown, ...options } = {}) {
      const repository = await world.github.createRepository({ "a.c": source(), ...base }, options);
      await prepare(repository);
      return repository.openPull(files, options);
    },

    async review(files, options = {}) {
      return world.settle(await world.open(files, options));
    },

    idle: () => waitFor("the queue to be empty", () => world.app.isIdle()),

    async settle(pull: HostedPull) {
      await waitFor("a finished check", () => pull.checks.at(-1)?.status === "completed").catch((error) => {
        throw new Error(`${error.message}\n${world.app.log.slice(-4000)}`);
      });
      await world.idle();
      return pull;
    },
  });
  beforeAll(async () => {
    const options = { entry: built.entry, redisUrl, env: { ...QUICK, ...env() } };
    world.app = await new Deployment(world.github, options).start();
  });
  return world;
}

/** A file with a fault for each name. */
export function source(...faults: string[]) {
  return ["start();", ...faults.map((fault) => `work(); // fault ${fault}`), "finish();", ""].join("\n");
}

/** Tenure's comments, as `function: state`. */
export function said(pull: HostedPull) {
  const markers = pull.comments.filter(({ user }) => user.type === "Bot").map(({ body }) => readMarker(body));
  return markers.map((marker) => `${marker?.function}: ${marker?.state}`);
}

export function conclusions(pull: HostedPull) {
  return pull.checks.map(({ conclusion }) => conclusion);
}

export function expectReviewedOnce(pull: HostedPull, ...names: string[]) {
  expect({ checks: conclusions(pull), comments: said(pull), reviews: pull.reviews.length }).toEqual({
    checks: ["neutral"],
    comments: names.map((name) => `${name}: open`),
    reviews: 1,
  });
}
