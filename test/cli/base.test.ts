import { describe, expect, test } from "@jest/globals";
import { cloneOf, expectLeak, expectRefusal, followRemedy, withLeakOnTopic } from "./clones.js";
import { Project, runTenure } from "./project.js";
import { LEAKY, places, SOUND } from "./samples.js";

const origin = withLeakOnTopic();

describe("a clone that holds only the branch", () => {
  test.each([
    ["shallow", "--depth=1", "lacks the default branch"],
    ["single-branch", "--single-branch", "lacks the default branch"],
    ["shallow, with every branch", "--depth=1 --no-single-branch", "this shallow clone ends before"],
  ])("and is %s is refused, with a remedy that works", (_, flags, cause) => {
    const clone = cloneOf(origin, "--branch=topic", ...flags.split(" "));
    followRemedy(clone, expectRefusal(runTenure(clone, ["review"]), cause));
    expectLeak(runTenure(clone, ["review"]));
  });

  const clone = cloneOf(origin, "--branch=topic", "--depth=1");

  test("is refused with --head, when detached, and when only other files are edited", () => {
    expectRefusal(runTenure(clone, ["review", "--head", "HEAD"]), "no base");
    origin.git(["-C", clone, "switch", "--quiet", "--detach"]);
    origin.write({ "notes.txt": "", "vendor/z.c": SOUND }, clone);
    expectRefusal(runTenure(clone, ["review"]), "no base");
  });

  test("has its uncommitted edits reviewed, and every format says that no more was", () => {
    origin.write({ "b.c": LEAKY }, clone);
    const review = (format: string) => runTenure(clone, ["review", "--format", format]).stdout;
    expect(places(JSON.parse(review("json")))).toEqual(["leak b.c:7"]);
    expect(JSON.parse(review("json")).missingBase).toContain("pass --base");
    expect(review("text")).toMatch(/^Compared \w{10} \(HEAD\) with the working tree\.$/m);
    for (const format of ["text", "github", "sarif"]) expect(review(format)).toContain("Only uncommitted edits");
  });

  test("needs no base for --staged", () => {
    expect(runTenure(clone, ["review", "--staged"])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Compared \w{10} \(HEAD\) with what is staged\.\nNo findings/),
    });
  });
});

test.each([[[]], [["--depth=1"]]])("a clean clone %j of the default branch passes, whatever its name", (flags) => {
  const { status, stdout } = runTenure(cloneOf(withLeakOnTopic("stable"), ...flags), ["review"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Compared \w{10} \(the merge base with origin\/HEAD\) with the working tree\.\n/);
});

describe("a default branch with another name", () => {
  test("is found when the name is a usual one, but not taken for its own base", () => {
    const project = withLeakOnTopic("develop");
    expectRefusal(project.tenure("review"), "pass --base");
    project.git(["switch", "--quiet", "topic"]);
    expect(expectLeak(project.tenure("review"))).toContain("(the merge base with develop)");
  });

  const project = withLeakOnTopic("stable");

  test("is found through a remote of any name, and through a bare repository's HEAD", () => {
    expectLeak(runTenure(cloneOf(project, "--branch=topic", "--origin=upstream"), ["review"]));
    expectLeak(runTenure(cloneOf(project, "--bare"), ["review", "--head", "topic"]));
  });

  test("is found in a detached checkout where CI names it, and is not guessed otherwise", () => {
    const clone = cloneOf(project, "--branch=topic");
    project.git(["-C", clone, "remote", "set-head", "origin", "--delete"]);
    project.git(["-C", clone, "switch", "--quiet", "--detach"]);
    expectRefusal(runTenure(clone, ["review"]), "no base");
    expectLeak(runTenure(clone, ["review"], { GITHUB_BASE_REF: "stable" }));
  });
});

test("before the first commit, everything is reviewed", () => {
  const project = new Project({ "a.c": LEAKY });
  project.git(["update-ref", "-d", "HEAD"]);
  expect(expectLeak(project.tenure("review"))).toContain("Compared the empty tree with the working tree.\n1 warning");
});

test("a base can be named by the text of its commit", () => {
  const project = new Project();
  project.commit("Sound so far", { "a.c": SOUND });
  project.commit("Lose a block", { "a.c": LEAKY });
  expect(places(project.report("review", "--base", ":/Sound so", "--head", "HEAD"))).toEqual(["leak a.c:7"]);
});
