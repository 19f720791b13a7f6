import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { familyOfSubject, findBugFixes } from "../../src/hosts/backtest/bug-fixes.js";
import { commitUrlOf } from "../../src/hosts/backtest/host-links.js";
import { emptyFolder, Project } from "../cli/project.js";
import { LEAKY, MENDED, SOUND } from "../cli/samples.js";

const on = (day: number) => `2024-03-${String(day).padStart(2, "0")}T12:00:00Z`;
const posting = (rest: string) => `void send(int bad) {\n  char *note = malloc(8);\n  post(note);\n${rest}}\n`;
const pair = (first: string, second: string) =>
  `void pair(void) {\n  char *one = malloc(8);\n  char *two = malloc(8);\n  post(two);\n${first}${second}}\n`;

const project = new Project({ "a.c": SOUND, "b.c": SOUND, "old.c": LEAKY }, on(1));
project.git(["remote", "add", "origin", "https://user:secret@github.com/example/sample.git"]);
project.git(["config", "blame.ignoreRevsFile", "absent"]);
const blamed = project.commit("Check the flag", { "a.c": LEAKY }, on(2));
const named = project.commit("Check it here too", { "b.c": LEAKY }, on(3));
const hidden = project.commit("Send notes", { "c.c": posting(""), "d.c": pair("", "") }, on(4));
const recoded = (text: string) => text.replace("-2", "EBAD");
project.commit("Indent, and name an error", { "a.c": LEAKY.replaceAll("  ", "\t"), "b.c": recoded(LEAKY) }, on(5));
project.commit("a: fix a memory leak", { "a.c": MENDED.replaceAll("  ", "\t") }, on(12));
project.commit(
  `b: plug a leak\n\nFixes: ${named.slice(0, 12)} ("Check it")\nFixes: 1234567`,
  { "b.c": recoded(MENDED) },
  on(13),
);
project.commit("c: do not leak the note", { "c.c": posting("  free(note);\n") }, on(14));
project.commit("d: fix the leak of two", { "d.c": pair("", "  free(two);\n") }, on(15));
project.commit("old: fix a leak", { "old.c": MENDED }, on(16));
project.commit("README: mention the leak", { README: "" }, on(17));

test("each memory fix is traced, and is caught, missed with a reason, or left out of the count", () => {
  const out = emptyFolder();
  const { stdout, stderr } = project.tenure("backtest", "--last", "1", "--jobs", "1", "--out", out);
  expect(stderr).toBe("");
  const { bugs, bugTotals, commitUrl } = JSON.parse(readFileSync(join(out, "tenure-backtest.json"), "utf8"));
  expect(
    bugs.map(({ fix, outcome, origin }) => [fix.subject.split(":")[0], outcome, origin?.id, origin?.by, origin?.days]),
  ).toEqual([
    ["old", "untraced", undefined, undefined, undefined],
    // That commit does draw a finding in the same function, but for `one`.
    ["d", "missed", hidden, "blame", 11],
    ["c", "missed", hidden, "blame", 10],
    ["b", "caught", named, "message", 10],
    ["a", "caught", blamed, "blame", 10],
  ]);
  expect(bugs[2].reasons.join()).toMatch(
    /`note` comes from `malloc`.*`post` is not followed, since it has no body in reach/,
  );
  expect(bugTotals).toEqual({ caught: 2, missed: 2, untraced: 1, medianDaysEarlier: 10 });
  expect(commitUrl).toBe("https://github.com/example/sample/commit/");
  expect(stdout).toContain("Tenure would have caught 2, a median of 10 days before the fix, and missed 2.\n");
});

test("the number of fixes, and their age, can be limited", () => {
  const subjectsOf = (range: object, count: number) =>
    findBugFixes(project.root, { head: "HEAD", ...range }, count).map(({ commit }) => commit.subject[0]);
  expect([subjectsOf({}, 0), subjectsOf({}, 2), subjectsOf({ since: "2024-03-14" }, 9)]).toEqual([
    [],
    ["o", "d"],
    ["o", "d", "c"],
  ]);
});

test.each([
  ["pool: Fix use-after-free on shutdown", "corruption"],
  ["Avoid a leak and a double free", "corruption"],
  ["fix memleak in parser", "leak"],
  ['Revert "Fix a leak"', undefined],
  ["Add LeakyReLU", undefined],
  ["Prevent an information leak in errors", undefined],
  ["Suppress a leak report", undefined],
  ["Skip dangling symlinks", undefined],
])("the subject %j speaks of: %s", (subject, family) => expect(familyOfSubject(subject)).toBe(family));

test.each([
  ["git@github.com:a/b.git", "https://github.com/a/b/commit/"],
  ["ssh://git@gitlab.example.com:2222/a/b/c.git", "https://gitlab.example.com/a/b/c/-/commit/"],
  ["https://bitbucket.org/a/b/", "https://bitbucket.org/a/b/commits/"],
  ["git@github-work:a/b.git", null],
  ["https://example.com/a/b.git", null],
  ["/srv/github.com/a/b", null],
  ["", null],
])("the remote %j shows commits at %s", (remote, url) => expect(commitUrlOf(remote)).toBe(url));

test("a finding that was caught before its fix counts as mended by it, also after a rename", () => {
  const renamed = new Project({ "a.c": SOUND }, on(1));
  renamed.commit("Check the flag", { "a.c": LEAKY }, on(2));
  renamed.git(["mv", "a.c", "b.c"]);
  renamed.commit("Rename", {}, on(3));
  const fix = renamed.commit("Fix a leak", { "b.c": MENDED }, on(5));
  const { stdout } = renamed.tenure("backtest", "--jobs", "1", "--out", emptyFolder());
  expect(stdout).toContain(`a.c:7 [leak] caught 3 days before ${fix.slice(0, 10)}`);
  expect(stdout).toContain(`a.c:7 [leak] mended by ${fix.slice(0, 10)} after 3 days`);
});
