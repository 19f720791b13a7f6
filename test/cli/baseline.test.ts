import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Project, runTenure } from "./project.js";
import { LEAKY, MENDED, places } from "./samples.js";

const BASELINE = ["--baseline", "accepted.json"];
const pathsIn = (entries) => entries.map(({ path }) => path);

test("old faults pass, a new one fails, and entries are judged only where silence means something", () => {
  const project = new Project(
    Object.fromEntries(["kept", "mended", "gone", "damaged", "sub/unasked"].map((name) => [`${name}.c`, LEAKY])),
  );
  const adopted = project.tenure("check", ".", ...BASELINE, "--update-baseline");
  expect([adopted.status, adopted.stdout]).toEqual([0, expect.stringContaining("No findings (5 in the baseline)")]);

  rmSync(join(project.root, "gone.c"));
  project.write({
    "kept.c": `\n\n${LEAKY}`,
    "mended.c": MENDED,
    "damaged.c": LEAKY.replace("buf[0] = 0", "= = ="),
    "new.c": LEAKY,
  });
  const asked = ["check", "kept.c", "mended.c", "damaged.c", "new.c", ...BASELINE];
  const { status, stdout } = project.tenure(...asked, "--format", "json");
  const report = JSON.parse(stdout);
  expect([status, places(report), report.baseline.accepted]).toEqual([1, ["leak new.c:7"], 1]);
  expect(pathsIn(report.baseline.unneeded)).toEqual(["mended.c"]);

  const fromBelow = runTenure(join(project.root, "sub"), ["check", "..", "--baseline", "../accepted.json"]);
  expect(fromBelow.stdout).toContain("gone.c: the baseline's entry for leak in `load` is no longer needed.");

  expect(project.tenure(...asked, "--update-baseline").stderr).toBe("accepted.json: added 1, dropped 1, kept 4.\n");
  expect(pathsIn(JSON.parse(project.read("accepted.json").toString()).findings)).toEqual([
    "damaged.c",
    "gone.c",
    "kept.c",
    "new.c",
    "sub/unasked.c",
  ]);
});

test.each([
  ["source", LEAKY, "is not a baseline"],
  ["a conflict", "{\n<<<<<<< HEAD\n", "merge conflict"],
  ["UTF-16", Buffer.from('{"version":1}', "utf16le"), "must be UTF-8"],
  ["a bad entry", '{"version":1,"findings":[{"fingerprint":7}]}', "findings.0.fingerprint"],
])("a file of %s is refused, and not overwritten", (_, contents, cause) => {
  const project = new Project({ "a.c": LEAKY, "accepted.json": contents });
  const { status, stderr } = project.tenure("check", ".", ...BASELINE, "--update-baseline");
  expect([status, stderr, project.read("accepted.json")]).toEqual([
    2,
    expect.stringContaining(cause),
    Buffer.from(contents),
  ]);
});

test("a baseline that is not there is an error, and is not made unasked", () => {
  const project = new Project({ "a.c": LEAKY });
  const { status, stderr } = project.tenure("check", ".", ...BASELINE);
  expect([status, stderr]).toEqual([2, expect.stringContaining("add --update-baseline")]);
  expect(existsSync(join(project.root, "accepted.json"))).toBe(false);
});

test("a new fault above a like one that is accepted is not hidden, and the file is rewritten only for a reason", () => {
  const project = new Project({ "a.c": LEAKY });
  project.tenure("check", ".", ...BASELINE, "--update-baseline");
  const saved = project.read("accepted.json").toString().replaceAll("\n", "\r\n");
  project.write({ "accepted.json": saved }).tenure("check", ".", ...BASELINE, "--update-baseline");
  const other = new Project({ "b.c": LEAKY });
  expect(
    other.tenure("check", ".", "--baseline", join(project.root, "accepted.json"), "--update-baseline").stderr,
  ).toContain("another project's");
  expect(project.read("accepted.json").toString()).toBe(saved);

  project.write({
    "a.c": LEAKY.replace("malloc(64);", "malloc(4); if (bad > 9) return 3; free(buf); buf = malloc(64);"),
  });
  const report = project.report("check", ".", ...BASELINE);
  expect([places(report), report.baseline]).toEqual([
    ["leak a.c:4", "leak a.c:7"],
    { accepted: 0, uncertain: 1, unneeded: [] },
  ]);
});

test("a file that a sparse checkout or an absent submodule leaves out is not gone", () => {
  const project = new Project({ "here/a.c": LEAKY, "here/gone.c": LEAKY, "away/b.c": LEAKY, "module/c.c": LEAKY });
  project.tenure("check", ".", ...BASELINE, "--update-baseline");
  project.git(["rm", "--quiet", "-r", "module"]);
  project.git(["update-index", "--add", "--cacheinfo", `160000,${project.git(["rev-parse", "HEAD"])},module`]);
  project.git(["commit", "--quiet", "-m", "Make a submodule"]);
  project.git(["sparse-checkout", "set", "--no-cone", "/*", "!/away/"]);
  rmSync(join(project.root, "here/gone.c"));
  expect(existsSync(join(project.root, "away/b.c"))).toBe(false);
  expect(pathsIn(project.report("check", ".", ...BASELINE).baseline.unneeded)).toEqual(["here/gone.c"]);
});
