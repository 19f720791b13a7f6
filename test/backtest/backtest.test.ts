import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { emptyFolder, Project } from "../cli/project.js";
import { LEAKY, MENDED, SOUND } from "../cli/samples.js";

const on = (day: string) => `2024-03-${day}T12:00:00Z`;
const named = (name: string, source: string) => source.replace("load", name);

function backtest(project: Project, ...args: string[]) {
  const out = join(emptyFolder(), "new");
  const { status, stdout, stderr } = project.tenure("backtest", "--out", out, ...args);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  const read = (extension: string) => readFileSync(join(out, `tenure-backtest.${extension}`), "utf8");
  return { stdout, result: JSON.parse(read("json")), page: read("html") };
}

const project = new Project({ "a.c": named("first", SOUND), "b.c": named("second", SOUND) }, on("01"));
const origin = project.commit("Leak in first", { "a.c": named("first", LEAKY) }, on("02"));
project.commit("Leak in second and third", { "b.c": named("second", LEAKY), "c.c": named("third", LEAKY) }, on("03"));
project.git(["rm", "--quiet", "a.c"]);
project.commit("Move and shift first", { "src/a.c": `// Moved.\n\n${named("first", LEAKY)}` }, on("04"));
const ignored = named("second", LEAKY).replace("-2;", "-2; // tenure-ignore leak: wanted");
project.commit("Silence second", { "b.c": ignored }, on("05"));
const mending = project.commit("Mend first", { "src/a.c": `// Moved.\n\n${named("first", MENDED)}` }, on("12"));
const removal = project.commit("Drop third", { "c.c": "int other;\n" }, on("20"));

test("each finding is followed to the commit that ended it", () => {
  const { stdout, result, page } = backtest(project);
  const findings = result.commits.flatMap((commit) => commit.findings);
  expect(findings.map(({ function: name, ending }) => [name, ending?.how, ending?.commit.id, ending?.days])).toEqual([
    ["first", "mended", mending, 10],
    ["second", undefined, undefined, undefined],
    ["third", "removed", removal, 17],
  ]);
  expect(stdout).toContain(
    `${origin.slice(0, 10)} 2024-03-02 a.c:7 [leak] mended by ${mending.slice(0, 10)} after 10 days\n`,
  );
  expect(stdout).toContain("Reviewed 6 commits from 2024-03-02 to 2024-03-20");
  expect(stdout).toContain("Tenure would have spoken on 2 (33.3%), with 3 findings.\n");
  expect(stdout).toContain("Later commits mended 1, after a median of 10 days, and removed the code of 1.\n");
  expect(page).toContain("char *buf = malloc(64);");
});

test("the result does not depend on the number of workers", () => {
  expect(backtest(project, "--jobs", "1").result).toEqual(backtest(project, "--jobs", "3").result);
});

test("--last and --since narrow the range", () => {
  expect(backtest(project, "--last", "2").result.totals).toMatchObject({ commits: 2, findings: 0 });
  expect(backtest(project, "--since", "2024-03-03").result.totals).toMatchObject({ commits: 5, findings: 2 });
});

test("a blob that is absent does not stop the run", () => {
  const damaged = new Project({ "a.c": SOUND, "b.c": "int a;\n" }, on("01"));
  damaged.commit("Edit", { "b.c": "int b;\n" }, on("02"));
  const blob = damaged.git(["rev-parse", "HEAD:b.c"]);
  damaged.commit("Leak", { "a.c": LEAKY }, on("03"));
  rmSync(join(damaged.root, ".git/objects", blob.slice(0, 2), blob.slice(2)));
  expect(backtest(damaged).result).toMatchObject({
    totals: { commits: 1, findings: 1 },
    failures: [{ subject: "Edit", reason: expect.stringContaining("could not deliver a version of b.c") }],
  });
});

test("a fault is not mended by a commit that makes its function unreadable", () => {
  const hidden = new Project({ "a.c": SOUND }, on("01"));
  hidden.commit("Leak", { "a.c": LEAKY }, on("02"));
  hidden.commit("Hide", { "a.c": LEAKY.replace("bad) {", "bad) BEGIN").replace(/}\n$/, "END\n") }, on("03"));
  expect(backtest(hidden).result.totals).toMatchObject({ findings: 1, mended: 0, removed: 0 });
});
