/** The built `tenure` command and the real analysis, through the stand-in. */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { SAMPLE_BASE, SAMPLE_CHANGE } from "../../tools/demo/sample.js";
import { Child } from "../../tools/harness/child.js";
import { conclusions, expectReviewedOnce, said, useApp } from "./support/world.js";

const world = useApp({});

test("a leak gets a suggestion, and applying it gives a clean review", async () => {
  const pull = await world.review(SAMPLE_CHANGE, { base: SAMPLE_BASE });
  expectReviewedOnce(pull, "brightness");
  expect(pull.comments[0].body).toMatch(/```suggestion\n[^`]*frame_release\(frame\);/);

  await pull.applySuggestion(pull.comments[0]);
  await world.settle(pull);
  expect([conclusions(pull), said(pull), pull.reviews.length]).toEqual([["success"], ["brightness: mended"], 1]);
});

test("a finding is not repeated after a rebase that moves it", async () => {
  const pull = await world.review(SAMPLE_CHANGE, { base: SAMPLE_BASE });
  await pull.repository.commit({ "README.md": "Camera\n" });
  await pull.forcePush({ "src/brightness.c": `/* Moved. */\n\n${SAMPLE_CHANGE["src/brightness.c"]}` });
  expectReviewedOnce(await world.settle(pull), "brightness");
});

test("a comment stays open when its rule is turned off", async () => {
  const pull = await world.review(SAMPLE_CHANGE, { base: SAMPLE_BASE });
  await pull.repository.commit({ ".github/tenure.yml": "rules:\n  leak: off\n" });
  await pull.forcePush(SAMPLE_CHANGE);
  await world.settle(pull);
  expect([conclusions(pull), said(pull)]).toEqual([["success"], ["brightness: open"]]);
});

test("the check fails when the server can deliver none of the changed files", async () => {
  const prepare = (repository) => (repository.withholdsEvents = true);
  const pull = await world.open(SAMPLE_CHANGE, { base: SAMPLE_BASE, prepare });
  const { directory } = pull.repository.git;
  const id = execFileSync("git", ["-C", directory, "rev-parse", `${pull.head}:src/brightness.c`])
    .toString()
    .trim();
  rmSync(join(directory, "objects", id.slice(0, 2), id.slice(2)));
  await pull.repository.withheld[0]();
  await world.settle(pull);
  expect(pull.checks).toMatchObject([{ conclusion: "failure", output: { title: "Not reviewed" } }]);
  expect(pull.checks[0].output.summary).toContain("src/brightness.c");
});

test("a submodule supplies the definitions", async () => {
  const { "src/brightness.c": caller, ...frames } = SAMPLE_BASE;
  const library = await world.github.createRepository(frames);
  // With no release in sight, only the submodule can show that the frame is owned.
  const dropped = '#include "frame.h"\nvoid warm_up(void) {\n  frame_acquire(1);\n}\n';
  const base = {
    ".gitmodules": `[submodule "lib"]\n\tpath = lib\n\turl = ../${library.name}\n`,
    lib: { submodule: library.tip("main") },
    "src/brightness.c": caller,
  };
  const pull = await world.review({ "src/warm.c": dropped }, { base });
  expectReviewedOnce(pull, "warm_up");
  expect(pull.comments[0].body).toContain(`/${library.name}/blob/${library.tip("main")}/src/frame.c#L`);
});

test("a suppression that the change adds is shown in the check", async () => {
  const file = String(SAMPLE_CHANGE["src/brightness.c"]).replace("    return -1;", "$& // tenure-ignore leak: exits");
  const pull = await world.review({ "src/brightness.c": file }, { base: SAMPLE_BASE });
  expect(pull.reviews).toEqual([]);
  expect(pull.checks[0].output.summary).toMatch(/suppressed 1 finding[^]*brightness\.c:8.*tenure-ignore/);
});

describe("the demo", () => {
  async function demo(...args) {
    const child = new Child(process.execPath, ["--import", "tsx", "tools/demo/main.ts", ...args], {});
    return { code: await child.exited, output: child.output };
  }

  test("prints the sample's review with its suggestion", async () => {
    expect(await demo()).toEqual({ code: 0, output: expect.stringMatching(/```suggestion[^]*Mended/) });
  });

  test("takes two commits of a local repository", async () => {
    const repository = await world.github.createRepository(SAMPLE_BASE);
    const [base, head] = [repository.tip("main"), await repository.commit(SAMPLE_CHANGE)];
    const { code, output } = await demo("--repo", repository.git.directory, "--base", base, "--head", head);
    expect([code, output]).toEqual([0, expect.stringContaining("Comment on src/brightness.c, line 8")]);
  });
});
