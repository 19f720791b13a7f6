import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import type { Report } from "../../src/index.js";
import { ALLOCATOR, CALLER, leaky, LENDER, sound } from "./samples.js";
import {
  bareRepository,
  checkPaths,
  commitAll,
  folderOf,
  git,
  placeOf,
  reviewFiles,
  reviewRepository,
  workTreeOf,
  writeFiles,
} from "./scratch.js";

const places = ({ findings }: Report) => findings.map(placeOf);
const reviewWorkTree = (root: string, staged = false) =>
  reviewRepository(root, { base: "main", head: undefined, staged });

/** Every way to read a repository whose last commit and whose staged change each add one leak. */
async function readEveryWay(root: string) {
  const reports = [
    await reviewRepository(root),
    await reviewWorkTree(root),
    await reviewWorkTree(root, true),
    await checkPaths(root),
  ];
  expect(reports.map(places)).toEqual([["a.c:4 leak"], ["b.c:4 leak"], ["b.c:4 leak"], ["a.c:4 leak", "b.c:4 leak"]]);
}

function withStagedLeak(others = {}) {
  const root = workTreeOf({ ...others, "a.c": sound(), "b.c": sound() }, { ...others, "a.c": leaky(), "b.c": sound() });
  writeFiles(root, { "b.c": leaky() });
  git(root, ["add", "b.c"]);
  // Git is tempted to refresh its index, and to run filters, when a file's time has changed.
  fs.utimesSync(join(root, "a.c"), 1, 1);
  return root;
}

test("reports odd file names exactly", async () => {
  const names = ["a b.c", 'say "hi".c', "tab\t.c", "new\nline.c", "back\\slash.c", "-p.c", ":(top)*.c", "größe/表.c"];
  const files = (text: string) => Object.fromEntries(names.map((name) => [name, text]));
  const expected = names.toSorted().map((name) => `${name}:4 leak`);
  const root = workTreeOf(files(sound()), files(leaky()));
  expect(places(await reviewRepository(root))).toEqual(expected);
  expect(places(await checkPaths(root))).toEqual(expected);
});

test("a renamed file brings no old fault back, and shows a new one", async () => {
  const base = { "old.c": leaky("first") + sound("second") };
  expect(places(await reviewFiles(base, { "lib/new.cc": base["old.c"] }))).toEqual([]);
  expect(places(await reviewFiles(base, { "lib/new.c": leaky("first") + leaky("second") }))).toEqual([
    "lib/new.c:10 leak",
  ]);
});

test("compares the two revisions in the direction given", async () => {
  const repo = bareRepository({ "a.c": leaky() }, { "a.c": sound() });
  expect(places(await reviewRepository(repo))).toEqual([]);
  expect(places(await reviewRepository(repo, { base: "main", head: "main^" }))).toEqual(["a.c:4 leak"]);
  await expect(reviewWorkTree(repo)).rejects.toThrow("has no working tree");
});

test("a revision is never taken for an option of git", async () => {
  const target = join(folderOf(), "written");
  const repo = bareRepository({}, { "a.c": leaky() });
  await expect(reviewRepository(repo, { base: `--output=${target}` })).rejects.toThrow("unknown revision");
  expect(fs.existsSync(target)).toBe(false);
});

describe("a symbolic link", () => {
  test("is not followed out of the tree", async () => {
    const outside = folderOf({ "private.c": leaky() + ALLOCATOR });
    const root = workTreeOf({ "probe.c": "" });
    writeFiles(root, { "probe.c": CALLER });
    fs.symlinkSync(join(outside, "private.c"), join(root, "link.c"));
    fs.symlinkSync(outside, join(root, "folder"));
    const reports = [await reviewWorkTree(root), await checkPaths(root)];
    commitAll(root);
    for (const report of [...reports, await reviewRepository(root)])
      expect(report).toMatchObject({ findings: [], coverage: { functions: 1 } });
  });

  test("that replaces a file, or gives way to one, leaves the other files' hunks in place", async () => {
    const root = workTreeOf({ "a.c": sound(), "z.c": `\n\n\n\n\n${sound()}` });
    fs.symlinkSync("z.c", join(root, "b.c"));
    commitAll(root);
    for (const name of ["a.c", "b.c"]) fs.rmSync(join(root, name));
    fs.symlinkSync("z.c", join(root, "a.c"));
    writeFiles(root, { "b.c": CALLER + ALLOCATOR, "z.c": `\n\n\n\n\n${leaky()}` });
    commitAll(root);
    const { findings } = await reviewRepository(root);
    expect(findings.map(({ anchor }) => anchor)).toEqual([
      { path: "b.c", line: 3 },
      { path: "z.c", line: 9 },
    ]);
  });
});

describe("an absent blob", () => {
  const without = (name: string) => {
    const shared = { "block.c": ALLOCATOR };
    const repo = bareRepository(
      { ...shared, "a.c": sound(), "b.c": leaky("old") },
      { ...shared, "a.c": leaky(), "b.c": `${leaky("old")}\n`, "probe.c": CALLER },
    );
    const id = git(repo, ["rev-parse", name]);
    fs.rmSync(join(repo, "objects", id.slice(0, 2), id.slice(2)));
    return reviewRepository(repo);
  };

  test("of the head is a recorded skip", async () => {
    const report = await without("main:a.c");
    expect(places(report)).toEqual(["probe.c:3 leak"]);
    expect(report.coverage.skipped).toEqual([
      { path: "a.c", line: 1, endLine: expect.any(Number), reason: expect.stringContaining("absent") },
    ]);
  });

  test("of the base is a recorded skip, and makes no old fault look new", async () => {
    const report = await without("main^:b.c");
    expect(places(report)).toEqual(["a.c:4 leak", "probe.c:3 leak"]);
    expect(report.coverage.skipped).toMatchObject([{ path: "b.c", reason: expect.stringContaining("absent") }]);
  });

  test("of a callee makes it unknown code", async () => {
    expect(places(await without("main:block.c"))).toEqual(["a.c:4 leak"]);
  });

  test("is not fetched into a partial clone", async () => {
    const origin = bareRepository({ "a.c": sound() }, { "a.c": leaky() });
    git(origin, ["config", "uploadpack.allowFilter", "true"]);
    const clone = folderOf();
    git(clone, ["clone", "--quiet", "--bare", "--filter=blob:none", `file://${origin}`, "."]);
    const before = stateOf(clone);
    await expect(reviewRepository(clone)).rejects.toThrow("this partial clone lacks a version of a.c");
    expect(stateOf(clone)).toEqual(before);
  });
});

function stateOf(root: string) {
  return ["", ...fs.readdirSync(root, { recursive: true, encoding: "utf8" }).sort()].map((path) => {
    const { size, mtimeMs } = fs.lstatSync(join(root, path));
    return `${path} ${size} ${mtimeMs}`;
  });
}

test("nothing is written into the repository", async () => {
  const root = withStagedLeak();
  const before = stateOf(root);
  await readEveryWay(root);
  expect(stateOf(root)).toEqual(before);
});

test("attributes and settings change no hunk", async () => {
  const root = withStagedLeak({ ".gitattributes": "*.c binary\n" });
  const settings = {
    "diff.context": "0",
    "diff.noprefix": "true",
    "diff.renames": "copies",
    "diff.suppressBlankEmpty": "true",
    "color.ui": "always",
    "core.abbrev": "4",
  };
  for (const setting of Object.entries(settings)) git(root, ["config", ...setting]);
  await readEveryWay(root);
});

async function expectNotRun(setting: string) {
  const root = withStagedLeak({ ".gitattributes": "*.c diff=trap filter=trap\n" });
  const folder = folderOf();
  const program = join(folder, "post-index-change");
  fs.writeFileSync(program, `#!/bin/sh\ntouch "${folder}/ran"\n`, { mode: 0o755 });
  git(root, ["config", setting, setting === "core.hooksPath" ? folder : program]);
  await readEveryWay(root);
  expect(fs.existsSync(join(folder, "ran"))).toBe(false);
}

test.each(["diff.external", "diff.trap.command", "diff.trap.textconv", "core.fsmonitor", "core.hooksPath"])(
  "the program in %s is not run",
  expectNotRun,
);

// Git passes the working tree's files through the filters that the user has configured, as it does for `git diff`.
test.failing.each(["filter.trap.clean", "filter.trap.process"])(
  "known fault: the program in %s is not run",
  expectNotRun,
);

test("a review of two commits runs no filter", async () => {
  const root = withStagedLeak({ ".gitattributes": "*.c filter=trap\n" });
  const trace = join(folderOf(), "ran");
  for (const kind of ["clean", "smudge", "process"]) git(root, ["config", `filter.trap.${kind}`, `touch "${trace}"`]);
  expect(places(await reviewRepository(root))).toEqual(["a.c:4 leak"]);
  expect(fs.existsSync(trace)).toBe(false);
});

describe("a submodule", () => {
  test("that is checked out supplies the definitions of its recorded commit, and draws no finding", async () => {
    const library = bareRepository({ "block.c": ALLOCATOR + leaky() });
    const root = workTreeOf({ "probe.c": "" });
    git(root, ["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "lib"]);
    commitAll(root);
    writeFiles(root, { "probe.c": CALLER, "lib/block.c": LENDER });
    for (const report of [await reviewWorkTree(root), await checkPaths(join(root, "probe.c"))]) {
      expect(places(report)).toEqual(["probe.c:3 leak"]);
      expect(report.findings[0].evidence).toMatchObject([{ path: "lib/block.c", line: 1 }]);
    }
    git(root, ["submodule", "--quiet", "deinit", "--force", "lib"]);
    expect(places(await reviewWorkTree(root))).toEqual([]);
  });

  test("of a bare repository is read from where the caller says", async () => {
    const repo = bareRepository({}, { "probe.c": CALLER });
    const library = bareRepository({ "block.c": ALLOCATOR }, { "block.c": LENDER });
    const at = async (commit: string) =>
      places(await reviewRepository(repo, { submodules: [{ path: "lib", repo: library, commit }] }));
    expect(await at("main^")).toEqual(["probe.c:3 leak"]);
    expect(await at("main")).toEqual([]);
    expect(await at("0".repeat(40))).toEqual([]);
  });
});
