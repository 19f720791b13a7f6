import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { Deployment } from "../../tools/harness/deployment.js";
import { hasRedisServer, startRedis } from "../../tools/harness/redis-server.js";
import { waitFor } from "../../tools/harness/wait.js";
import { GIT_OPERATION } from "../../tools/stand-in/api.js";
import { hang, meanwhile } from "../../tools/stand-in/faults.js";
import { timestamp } from "../../tools/stand-in/model.js";
import { StandIn } from "../../tools/stand-in/stand-in.js";
import { describeQueues, emptyRedis } from "./support/queues.js";
import { conclusions, expectReviewedOnce, QUICK, said, source, useScriptedTenure } from "./support/world.js";

const built = useScriptedTenure();
const FAULTY = { "a.c": source("one") };
let github: StandIn;
let app: Deployment;

beforeEach(async () => {
  github = await StandIn.start();
});

afterEach(async () => {
  await app.stop();
  await github.stop();
  expect(github.violations).toEqual([]);
});

async function start(redisUrl, env = {}) {
  app = await new Deployment(github, {
    entry: built.entry,
    redisUrl,
    env: { ...QUICK, TENURE_LEASE_SECONDS: "2", ...env },
  }).start();
}

async function open(operation?, fault?) {
  const repository = await github.createRepository({ "a.c": source() });
  if (operation) repository.inject(operation, fault);
  return repository.openPull(FAULTY);
}

async function settle(...pulls) {
  await waitFor("finished checks", () => pulls.every((pull) => pull.checks.at(-1)?.status === "completed"));
  await waitFor("the queue to be empty", () => app.isIdle());
}

/** Opens a pull request whose job gets stuck at an operation. */
async function openStuckAt(operation, takesEffect = false) {
  const { fault, reached } = hang(takesEffect);
  const pull = await open(operation, fault);
  await reached;
  return pull;
}

const reviewer = () => app.instances.at(-1)!;

describeQueues(3, (redisUrl) => {
  beforeEach(async () => redisUrl && (await emptyRedis(redisUrl)));

  test("killed at each step of a job, the App finishes each review once", async () => {
    await start(redisUrl, { TENURE_PROCESSES: "4" });
    const reads = ["pulls/get", "checks/list-for-ref", GIT_OPERATION, "pulls/list-review-comments", "pulls/list-files"];
    const writes = ["checks/create", "pulls/create-review", "checks/update"];
    const pulls = await Promise.all([
      ...[...reads, ...writes].map((operation) => openStuckAt(operation)),
      ...writes.map((operation) => openStuckAt(operation, true)),
    ]);

    const mended = await open();
    await waitFor("its review", () => mended.checks[0]?.conclusion);
    const editing = hang(false);
    mended.repository.inject("pulls/update-review-comment", editing.fault);
    await mended.push({ "a.c": "fine();\n" });
    await editing.reached;

    const moved = await openStuckAt(GIT_OPERATION);
    moved.repository.withholdsEvents = true;
    await moved.push({ "b.c": "more();\n" });

    await app.restart(reviewer());
    await settle(...pulls, mended, moved);
    for (const pull of [...pulls, moved]) expectReviewedOnce(pull, "one");
    expect([conclusions(mended), said(mended)]).toEqual([["success"], ["one: mended"]]);
    expect(moved.repository.checkRuns.map(({ conclusion }) => conclusion)).toEqual(["cancelled", "neutral"]);
  });

  test("no check stays open on a head that was abandoned while the App was down", async () => {
    await start(redisUrl, { TENURE_PROCESSES: "4", TENURE_SWEEP_SECONDS: "0.5" });
    const [rebased, closed, both] = await Promise.all([1, 2, 3].map(() => openStuckAt(GIT_OPERATION)));
    await app.stop();
    if (redisUrl) await emptyRedis(redisUrl);
    await both.push({ "c.c": "more();\n" });
    for (const pull of [rebased, both]) await pull.forcePush({ ...FAULTY, "b.c": "more();\n" });
    await rebased.push({ "c.c": "more();\n" });
    for (const pull of [closed, both]) await pull.setState("closed");

    await app.start();
    await settle(rebased, closed);
    await waitFor("the last check to close", () => both.repository.checkRuns[0].conclusion);
    expect([rebased, closed, both].map(({ repository }) => repository.checkRuns.map((run) => run.conclusion))).toEqual([
      ["cancelled", "neutral"],
      ["cancelled"],
      ["cancelled"],
    ]);
  });

  test("SIGTERM finishes a job that can be finished, and hands back one that cannot", async () => {
    // With this lease, only a job that was handed back is taken up again within the test's time.
    await start(redisUrl, { TENURE_SHUTDOWN_SECONDS: "2", TENURE_LEASE_SECONDS: "600" });
    const stuck = await openStuckAt("pulls/list-files");
    const { child } = reviewer();
    const terminate = meanwhile(() => (void child.stop("SIGTERM"), child.printed(/"msg":"stopping"/)));
    const quick = await open("pulls/list-files", terminate);
    expect(await child.exited).toBe(0);
    expectReviewedOnce(quick, "one");

    await app.restart(reviewer());
    await settle(stuck);
    expectReviewedOnce(stuck, "one");
  });

  test("the sweep makes up for lost deliveries, within its window", async () => {
    const unheard = await open();
    const old = await open();
    old.updatedAt = timestamp(Date.now() - 8 * 86_400_000);
    github.installations[0].created_at = timestamp(0);
    const beforeInstallation = await github.createRepository({ "a.c": source() }, { installation: github.install() });
    const earlier = await beforeInstallation.openPull(FAULTY);
    earlier.updatedAt = timestamp(Date.now() - 60_000);

    const poison = await open();
    const base = poison.repository.tip("main");
    poison.repository.checkRuns.push({
      ...{ id: 1, app: { id: github.auth.appId }, name: "Tenure", head_sha: poison.head, status: "in_progress" },
      ...{ external_id: `v1:pull:1:${poison.head}:${base}`, conclusion: null, completed_at: null },
      output: { summary: "<!-- tenure:v1 attempt=5 -->" },
    });

    await start(redisUrl, { TENURE_SWEEP_SECONDS: "0.2" });
    await settle(unheard, poison);
    expectReviewedOnce(unheard, "one");
    expect(poison.checks).toMatchObject([
      { conclusion: "failure", output: { summary: expect.stringContaining("interrupted 5 times") } },
    ]);

    unheard.repository.withholdsEvents = true;
    await unheard.comment("maintainer", "/tenure dismiss", unheard.comments[0]);
    await waitFor("the dismissal", () => said(unheard)[0] === "one: dismissed");
    const { head_sha } = await unheard.enterMergeQueue();
    const { checkRuns } = unheard.repository;
    await waitFor("the group's check", () => checkRuns.some((run) => run.head_sha === head_sha && run.conclusion));
    expect([old.checks, earlier.checks]).toEqual([[], []]);
  });
});

(hasRedisServer() ? test : test.skip)(
  "Redis emptied or restarted in mid-review loses and doubles nothing",
  async () => {
    let redis = await startRedis();
    try {
      await start(redis.url, { TENURE_SWEEP_SECONDS: "0.5" });
      // The first job is held until the sweep has had the pull request reviewed by a second.
      const emptied = await open(
        "pulls/list-files",
        meanwhile(async () => {
          await emptyRedis(redis.url);
          await waitFor("the second job's review", () => emptied.reviews.length > 0);
        }),
      );
      await waitFor("the first job to notice", () => app.log.includes("LeaseLost"));
      await settle(emptied);
      expectReviewedOnce(emptied, "one");

      const stop = meanwhile(() => redis.child.stop());
      const interrupted = await open("pulls/list-files", stop);
      await redis.child.exited;
      const [unqueued, readiness] = await Promise.all([open(), fetch(`${app.instances[0].url}/readyz`)]);
      expect([github.webhooks.deliveries.at(-1)?.status, readiness.status]).toEqual([500, 503]);
      redis = await startRedis(redis.port);
      await settle(interrupted, unqueued);
      for (const pull of [interrupted, unqueued]) expectReviewedOnce(pull, "one");
    } finally {
      await redis.child.stop();
    }
  },
);
