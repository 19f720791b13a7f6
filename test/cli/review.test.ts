import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { sarifErrors } from "../report/sarif-schema.js";
import { BIN, emptyFolder, ENV, Project, runTenure } from "./project.js";
import { LEAKY, places, SOUND } from "./samples.js";

describe("a commit that adds a leak", () => {
  const project = new Project({ "src/io.c": SOUND });
  project.commit("Add an early return", { "src/io.c": LEAKY });
  const last = ["review", "--base", "HEAD~1", "--head", "HEAD"];

  test("is shown as a compiler would, with exit 1", () => {
    const { status, stdout, stderr } = project.tenure(...last);
    expect({ status, stderr }).toEqual({ status: 1, stderr: "" });
    expect(stdout).toMatch(/^src\/io\.c:7: warning: .*`buf`.* \[leak\]\n/);
    expect(stdout).toContain("     4 |   char *buf = malloc(64);\n       |   ^ 1. ");
    expect(stdout).toMatch(/\n1 warning\. Analysed 1 of 1 function\.\n$/);
  });

  test("is clean in the other direction, with exit 0", () => {
    const [base, head] = ["HEAD", "HEAD~1"].map((name) => `${project.git(["rev-parse", name]).slice(0, 10)} (${name})`);
    expect(project.tenure("review", "--base", "HEAD", "--head", "HEAD~1")).toMatchObject({
      status: 0,
      stdout: `Compared ${base} with ${head}.\nNo findings. Analysed 1 of 1 function.\n`,
    });
  });

  test("comes as JSON from a bare clone, with the timings kept apart", () => {
    const bare = emptyFolder();
    project.git(["clone", "--quiet", "--bare", ".", bare]);
    const { stdout, stderr } = runTenure(emptyFolder(), [...last, "--repo", bare, "--format", "json", "--timings"]);
    expect(JSON.parse(stdout)).toMatchObject({
      version: 1,
      findings: [{ rule: "leak", path: "src/io.c", line: 7, function: "load", anchor: { path: "src/io.c" } }],
      coverage: { functions: 1, analyzed: 1, skipped: [] },
    });
    expect(stderr).toMatch(/^(.+ +\d+\.\d ms\n){2,}$/);
  });

  test("comes as valid SARIF", () => {
    const log = JSON.parse(project.tenure(...last, "--format", "sarif").stdout);
    expect(sarifErrors(log)).toEqual([]);
    expect(log.runs[0].results.map(({ ruleId }) => ruleId)).toEqual(["leak"]);
  });

  test("comes as an annotation", () => {
    expect(project.tenure(...last, "--format", "github").stdout).toMatch(/^::warning file=src\/io\.c,line=[67],/);
  });

  test("is found by check from a subfolder, without an anchor", () => {
    const report = JSON.parse(runTenure(join(project.root, "src"), ["check", ".", "--format", "json"]).stdout);
    expect(places(report)).toEqual(["leak src/io.c:7"]);
    expect(report.findings[0]).not.toHaveProperty("anchor");
  });

  test("is found under a limit on the address space", () => {
    const limited = (...args: string[]) =>
      spawnSync("sh", ["-c", 'ulimit -v 4000000; exec "$@"', "sh", process.execPath, ...args], {
        cwd: project.root,
        env: { ...ENV, TENURE_CACHE_DIR: emptyFolder() },
        encoding: "utf8",
      });
    expect(limited(BIN, ...last)).toMatchObject({ status: 1, stderr: "", stdout: project.tenure(...last).stdout });
  });

  test("can be explained", () => {
    const { status, stdout } = project.tenure("explain", "src/io.c:7");
    expect(status).toBe(0);
    expect(stdout).toMatch(/load.*malloc/s);
  });
});

test("review takes the branch with its uncommitted edits, and --staged only the index", () => {
  const project = new Project({ "a.c": SOUND, "b.c": SOUND, "c.c": SOUND });
  project.git(["switch", "--quiet", "--create", "topic"]);
  project.commit("Leak", { "a.c": LEAKY });
  project.write({ "b.c": LEAKY, "c.c": LEAKY }).git(["add", "b.c"]);
  expect(places(project.report("review"))).toEqual(["leak a.c:7", "leak b.c:7", "leak c.c:7"]);
  expect(places(project.report("review", "--staged"))).toEqual(["leak b.c:7"]);
});
