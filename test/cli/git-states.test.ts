import { chmodSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { cloneOf, expectLeak, expectRefusal, followRemedy, withLeakOnTopic } from "./clones.js";
import { emptyFolder, Project, runTenure } from "./project.js";
import { LEAKY, places, SOUND } from "./samples.js";

const origin = withLeakOnTopic();
const coldCache = () => ({ TENURE_CACHE_DIR: emptyFolder() });

describe.each(["blob:none", "tree:0"])("a clone with --filter=%s", (filter) => {
  test.each([
    [[], []],
    [["--bare"], ["--head", "topic", "--base", "main"]],
  ])("%j that lacks the base is refused and left as it is, with a remedy that works", (flags, args) => {
    const clone = cloneOf(origin, `--filter=${filter}`, "--branch=topic", ...flags);
    const cache = coldCache();
    const objects = () => origin.git(["-C", clone, "count-objects", "-v"]);
    const before = objects();
    const refusal = expectRefusal(runTenure(clone, ["review", ...args], cache), "this partial clone lacks");
    expect(objects()).toBe(before);
    if (flags.includes("--bare")) return;
    followRemedy(clone, refusal);
    expectLeak(runTenure(clone, ["review", ...args], cache));
  });

  test("that was never checked out is refused", () => {
    const clone = cloneOf(origin, `--filter=${filter}`, "--branch=topic", "--no-checkout");
    expectRefusal(runTenure(clone, ["review"], coldCache()), "this partial clone lacks");
  });

  test("that has had both sides checked out is reviewed", () => {
    const clone = cloneOf(origin, `--filter=${filter}`);
    origin.git(["-C", clone, "switch", "--quiet", "topic"]);
    expectLeak(runTenure(clone, ["review"], coldCache()));
  });
});

test("a sparse partial clone is read past the files that it lacks, and names the settings among them", () => {
  const project = new Project({
    ".github/tenure.yml": "failOn: warning\n",
    ...Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`absent/${at}.c`, `int v${at};\n`])),
    "pool.c": "#include <stdlib.h>\nchar *obtain(int size) { return malloc(size); }\n",
    "a.c": SOUND.replace("malloc", "obtain"),
  });
  project.git(["config", "uploadpack.allowFilter", "true"]);
  const clone = cloneOf(project, "--filter=blob:none", "--sparse");
  project.write({ "a.c": LEAKY.replace("malloc", "obtain") }, clone);
  const output = expectLeak(runTenure(clone, ["review"], coldCache()));
  expect(output).toContain("why: pool.c:2");
  expect(output).toContain(".github/tenure.yml:1: configuration: Git could not deliver");

  const fromWholeClone = coldCache();
  runTenure(project.root, ["check", "a.c"], fromWholeClone);
  project.write({ "a.c": LEAKY.replace("buf[0] = 0", "buf[0] = v1") }, clone);
  expectLeak(runTenure(clone, ["review"], fromWholeClone));
});

describe("a damaged repository", () => {
  function damaged(name: string, damage: (file: string) => void) {
    const project = new Project({ "a.c": SOUND, "lib/b.c": "int b;\n" });
    project.commit("Leak", { "a.c": LEAKY });
    const id = project.git(["rev-parse", name]);
    const file = join(project.root, ".git/objects", id.slice(0, 2), id.slice(2));
    chmodSync(file, 0o644);
    damage(file);
    return runTenure(project.root, ["review", "--base", "HEAD~1", "--head", "HEAD"], coldCache());
  }

  test.each(["HEAD:a.c", "HEAD~1:a.c"])("that lacks %s, of the only changed file, is refused", (name) => {
    expectRefusal(damaged(name, rmSync), "git could not deliver a version of a.c");
  });

  test("whose files cannot be listed is refused", () => {
    expectRefusal(damaged("HEAD:lib", rmSync), "git ls-tree failed");
  });

  test("whose configuration git cannot read is not checked as a plain folder", () => {
    const project = new Project({ "a.c": SOUND });
    writeFileSync(join(project.root, ".git/config"), "[broken\n");
    for (const args of [["check", "."], ["review"], ["backtest"]]) expectRefusal(project.tenure(...args), "bad config");
  });
});

describe("a file that is moved and edited", () => {
  const old = LEAKY.replace("load", "old");

  test.each([
    ["by git mv", (project) => project.git(["mv", "a.c", "moved.c"]), []],
    ["by git mv and staged", (project) => project.git(["mv", "a.c", "moved.c"]), ["--staged"]],
    ["by mv", (project) => renameSync(join(project.root, "a.c"), join(project.root, "moved.c")), []],
  ])("%s shows its new leak, and not its old one", (_, move, args) => {
    const project = new Project({ "a.c": SOUND + old });
    move(project);
    project.write({ "moved.c": LEAKY + old });
    if (args.length > 0) project.git(["add", "--all"]);
    expect(expectLeak(project.tenure("review", ...args), "moved.c")).toContain("Analysed 1 of 1 function.");
  });

  test("beyond recognition is read from disk", () => {
    const project = new Project({ "a.c": "int unrelated;\n".repeat(9) });
    project.git(["mv", "a.c", "moved.c"]);
    expectLeak(project.write({ "moved.c": LEAKY }).tenure("review"), "moved.c");
  });
});

test("a file that was only touched does not take the lines of the next", () => {
  const project = new Project({ "a.c": SOUND, 'b".c': SOUND });
  project.write({ 'b".c': LEAKY });
  utimesSync(join(project.root, "a.c"), 1, 1);
  expect(places(project.report("review"))).toEqual(['leak b".c:7']);
});

describe("the user's environment", () => {
  const clone = cloneOf(origin, "--branch=topic");
  const setting = (key: string, value: string) => ({
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: key,
    GIT_CONFIG_VALUE_0: value,
  });
  const usual = runTenure(clone, ["review", "--format", "json"]).stdout;

  test.each([
    ...["LITERAL", "GLOB", "NOGLOB", "ICASE"].map((kind) => ({ [`GIT_${kind}_PATHSPECS`]: "1" })),
    { GIT_DIFF_OPTS: "--unified=0", GIT_EXTERNAL_DIFF: "false", GIT_FLUSH: "0", GIT_TRACE: "1" },
    setting("diff.orderFile", "no-such-file"),
    setting("diff.mnemonicPrefix", "true"),
    setting("core.bigFileThreshold", "1"),
  ])("%j changes nothing", (env) => {
    expect(places(JSON.parse(usual))).toEqual(["leak a.c:7"]);
    expect(runTenure(clone, ["review", "--format", "json"], env).stdout).toBe(usual);
  });

  test("hides no commit from a backtest", () => {
    const env = { GIT_LITERAL_PATHSPECS: "1", ...setting("color.ui", "always") };
    expect(runTenure(clone, ["backtest", "--jobs", "1", "--out", emptyFolder()], env).stdout).toContain("a.c:7");
  });

  test("may allow only bare repositories that are named", () => {
    const args = ["review", "--repo", cloneOf(origin, "--bare"), "--head", "topic"];
    expectLeak(runTenure(emptyFolder(), args, setting("safe.bareRepository", "explicit")));
  });

  test("of a hook does not put its own repository in place of --repo, or a subfolder in place of the top", () => {
    const hook = { GIT_DIR: join(origin.root, ".git"), GIT_INDEX_FILE: join(origin.root, ".git/index") };
    expectLeak(runTenure(origin.root, ["review", "--repo", clone], hook));
    expectLeak(runTenure(join(clone, "lib"), ["review"], { GIT_DIR: join(clone, ".git") }));
  });

  test("of a hook gives the index that is about to be committed", () => {
    const project = new Project({ "a.c": SOUND }).write({ "a.c": LEAKY });
    const hook = { GIT_INDEX_FILE: join(project.root, ".git/next-index") };
    project.git(["add", "a.c"], hook);
    expectLeak(runTenure(project.root, ["review", "--staged"], hook));
  });
});
