import { describe, expect, test } from "@jest/globals";
import { waitFor } from "../../tools/harness/wait.js";
import { account } from "../../tools/stand-in/model.js";
import { describeQueues } from "./support/queues.js";
import { conclusions, expectReviewedOnce, said, source, useApp, useScriptedTenure } from "./support/world.js";

const built = useScriptedTenure();
const settings = (text) => ({ base: { ".github/tenure.yml": text } });

describeQueues(1, (redisUrl) => {
  const world = useApp(built, redisUrl);

  describe("comments", () => {
    test("a change with nothing to say gets a check alone", async () => {
      const pull = await world.review({ "a.c": "fine();\n" });
      expect(conclusions(pull)).toEqual(["success"]);
      expect(pull.reviews).toEqual([]);
    });

    test("nothing is said twice after a push or a rebase", async () => {
      const pull = await world.review({ "a.c": source("one") });
      expectReviewedOnce(pull, "one");
      await pull.push({ "a.c": `more();\n${source("one", "two")}` });
      await world.settle(pull);
      await pull.repository.commit({ "b.c": "upstream();\n" });
      await pull.forcePush({ "a.c": source("two", "one") });
      await world.settle(pull);
      expect(said(pull)).toEqual(["one: open", "two: open"]);
      expect(pull.reviews).toHaveLength(2);
    });

    test("a mended fault's comment says so, and revives when the branch is reset", async () => {
      const pull = await world.review({ "a.c": source("one") });
      const faulty = pull.head;
      await pull.comment("contributor", "Thanks", pull.comments[0]);
      await pull.applySuggestion(pull.comments[0]);
      await world.settle(pull);
      expect(conclusions(pull)).toEqual(["success"]);
      expect(pull.comments.map(({ body }) => body)).toEqual([expect.stringContaining("**Mended.**"), "Thanks"]);

      await pull.moveTo(faulty);
      await world.settle(pull);
      expect(said(pull)).toEqual(["one: open"]);
      expect(pull.comments[0].body).toContain("```suggestion\nmended();\n```");
    });

    test("a fault in a function that was skipped is not called mended", async () => {
      const pull = await world.review({ "a.c": source("one") });
      await pull.push({ "a.c": "broken(); // skip one\n" });
      await world.settle(pull);
      expect(said(pull)).toEqual(["one: open"]);
      expect(pull.checks).toMatchObject([{ conclusion: "neutral", output: { title: "No findings, 1 skipped" } }]);
      expect(pull.checks[0].output.summary).toContain("`one`: it does not parse (lines 1 to 3)");
    });

    test("20 comments are posted, the worst first, and the check has the rest", async () => {
      const leaks = Array.from({ length: 22 }, (_, index) => `f${index}`);
      const pull = await world.review({ "a.c": source(...leaks, "worst double-free") });
      expectReviewedOnce(pull, "worst", ...leaks.slice(0, 19));
      expect(pull.checks[0].output.text?.match(/`f\d+`/g)).toEqual(["`f19`", "`f20`", "`f21`"]);
    });

    test("its comments are found behind a hundred by others", async () => {
      const pull = await world.review({ "a.c": source("one") });
      const chatter = { ...pull.comments[0], user: account("contributor"), body: "Hm" };
      pull.comments.unshift(...Array.from({ length: 120 }, (_, id) => ({ ...chatter, id })));
      await pull.push({ "b.c": "more();\n" });
      await world.settle(pull);
      expectReviewedOnce(pull, "one");
    });
  });

  describe("dismissal", () => {
    test("a writer's dismissal lifts the failure, and lasts through pushes and the merge queue", async () => {
      const pull = await world.review({ "a.c": source("one") }, settings("failOn: warning"));
      await pull.comment("maintainer", "/tenure dismiss the pool frees it", pull.comments[0]);
      await world.settle(pull);
      expect(conclusions(pull)).toEqual(["failure", "success"]);
      expect(pull.comments[0].body).toContain("**Dismissed** by `maintainer`");

      await pull.forcePush({ "a.c": `moved();\n${source("one")}` });
      await world.settle(pull);
      expect(said(pull)).toEqual(["one: dismissed"]);
      expect(conclusions(pull)).toEqual(["success"]);

      await pull.enterMergeQueue();
      await world.idle();
      expect(pull.repository.checkRuns.at(-1)).toMatchObject({
        external_id: expect.stringContaining("merge-group"),
        conclusion: "success",
      });
    });

    test("nobody else can dismiss, and a marker in their comment counts for nothing", async () => {
      const pull = await world.review({ "a.c": source("one") });
      const [own] = pull.comments;
      await pull.comment("contributor", "/tenure dismiss", own);
      await pull.comment("contributor", own.body.replace("open", "dismissed").replaceAll("one", "two"), own, false);
      await pull.push({ "a.c": source("one", "two") });
      await world.settle(pull);
      expect(said(pull)).toEqual(["one: open", "two: open"]);
    });
  });

  describe("the life of a pull request", () => {
    test.each(["check_run", "check_suite"] as const)("Re-run of a fork's %s reviews again", async (what) => {
      const pull = await world.review({ "a.c": source("one") }, { source: "fork" });
      await pull.repository.rerun(pull.checks[0], what);
      await world.idle();
      expect(conclusions(pull)).toEqual(["neutral", "neutral"]);
      expect(said(pull)).toEqual(["one: open"]);
    });

    test("a draft is reviewed once it is ready", async () => {
      const pull = await world.open({ "a.c": source("one") }, { draft: true });
      await world.idle();
      expect(pull.checks).toEqual([]);
      await pull.markReady();
      expectReviewedOnce(await world.settle(pull), "one");
    });

    test("a new base gives a new review of the same head", async () => {
      const repository = await world.github.createRepository({ "a.c": source() });
      await repository.commit({ "a.c": source("inherited") }, "feature");
      const pull = await world.settle(await repository.openPull({ "b.c": "fine();\n" }, { base: "feature" }));
      await pull.changeBase("main");
      await world.idle();
      expect(conclusions(pull)).toEqual(["success", "neutral"]);
      expect(said(pull)).toEqual(["inherited: open"]);
    });

    test("the diff starts at the merge base, although base.sha lags", async () => {
      const pull = await world.review({ "b.c": "fine();\n" });
      await pull.repository.commit({ "a.c": source("upstream") });
      await pull.forcePush({ "b.c": source("own") });
      expectReviewedOnce(await world.settle(pull), "own");
    });

    test("a merge group gets a check that holds its findings", async () => {
      const pull = await world.review({ "a.c": source("one") }, settings("failOn: warning"));
      const { head_sha } = await pull.enterMergeQueue();
      await world.idle();
      expect(pull.repository.checkRuns.at(-1)).toMatchObject({
        head_sha,
        conclusion: "failure",
        output: { text: expect.stringContaining("`one` is at fault.") },
      });
    });

    test("a closed pull request is left alone until it is reopened", async () => {
      const pull = await world.open({ "a.c": source("one") }, { prepare: (it) => (it.withholdsEvents = true) });
      await pull.setState("closed");
      for (const deliver of pull.repository.withheld) await deliver();
      await world.idle();
      expect(pull.checks).toEqual([]);
      pull.repository.withholdsEvents = false;
      await pull.setState("open");
      expectReviewedOnce(await world.settle(pull), "one");
    });

    test("a deleted fork is reviewed", async () => {
      expectReviewedOnce(await world.review({ "a.c": source("one") }, { source: "deleted fork" }), "one");
    });

    test("a suspended installation's job is dropped, and made up for when it returns", async () => {
      const installation = world.github.install();
      const prepare = (repository) => (repository.withholdsEvents = true);
      const pull = await world.open({ "a.c": source("one") }, { installation, prepare });
      await world.github.setSuspended(installation, true);
      await pull.repository.withheld[0]();
      await world.idle();
      expect(pull.checks).toEqual([]);
      await world.github.setSuspended(installation, false);
      expectReviewedOnce(await world.settle(pull), "one");
    });
  });

  describe("settings", () => {
    test("the base's settings set the cap, the failing level and drafts", async () => {
      const options = { ...settings("maxComments: 1\nfailOn: error\nreviewDrafts: true"), draft: true };
      const files = { "a.c": source("one", "two double-free"), ".github/tenure.yml": "failOn: never" };
      const pull = await world.review(files, options);
      expect(conclusions(pull)).toEqual(["failure"]);
      expect(said(pull)).toEqual(["two: open"]);
    });

    test("a mistake in them shows in the check", async () => {
      const pull = await world.review({ "a.c": "fine();\n" }, settings("\nmaxComent: 3"));
      expect(conclusions(pull)).toEqual(["neutral"]);
      expect(pull.checks[0].output.summary).toMatch(/tenure\.yml:2.*maxComent.*maxComments/);
    });
  });

  test("the metrics count what was said, by rule", async () => {
    const pull = await world.review({ "a.c": source("one use-after-move", "two use-after-move") });
    await pull.comment("maintainer", "/tenure dismiss", pull.comments[0]);
    await pull.push({ "a.c": source("one use-after-move") });
    await waitFor("both to be closed", () => said(pull).join() === "one: dismissed,two: mended");
    await world.idle();
    const counts = ["posted", "mended", "dismissed"].map(async (event) =>
      (await world.app.metric(`tenure_findings_total{event="${event}",rule="use-after-move"}`)).at(-1),
    );
    expect(await Promise.all(counts)).toEqual([2, 1, 1]);
    expect((await world.app.metric("tenure_review_seconds_count")).at(-1)).toBeGreaterThan(1);
  });
});
