import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { SOURCE_EXTENSIONS } from "../../src/base/core/languages.js";
import { RULE_IDS } from "../../src/rules/list.js";
import { BIN, emptyFolder, ENV, Project, runTenure } from "./project.js";
import { LEAKY, SOUND } from "./samples.js";

const project = new Project({ "io.c": SOUND }).write({ "io.c": LEAKY });

test.each([
  ["reveiw", "unknown command 'reveiw' (Did you mean review?)"],
  ["review --formt json", "unknown option '--formt'"],
  ["review --format xml", "Allowed choices are text, json, sarif, github, gitlab, rdjson."],
  ["review io.c", "too many arguments"],
  ["review --base nowhere", "nowhere"],
  ["review --head --output=x", "--output=x"],
  ["review --base=", "If it comes from a variable"],
  ["check . --baseline= --update-baseline", "If it comes from a variable"],
  ["review --repo missing", "missing"],
  ["review --staged --head HEAD", "cannot be used with"],
  ["check", "missing required argument 'path'"],
  ["check missing.c", "missing.c"],
  ["explain io.c", "such as src/io.c:42"],
  ["explain missing.c:3", "missing.c"],
  ["explain .:3", "is a folder"],
  ["backtest --last 0", "whole number"],
  ["backtest --since 01/02/2024", "YYYY-MM-DD"],
  ["backtest --since 2024-02-30", "YYYY-MM-DD"],
  ["backtest --last 5 --since 2024-02-01", "cannot be used with"],
  ["backtest --head nowhere", "nowhere"],
  ["backtest --out io.c/pages", "cannot write to io.c/pages"],
  ["backtest", "no commit in that range"],
  ["worker", "REDIS_URL"],
])("`tenure %s` gets one line and exit 2", (line, cause) => {
  const { status, stdout, stderr } = project.tenure(...line.split(" "));
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(/^tenure: .*\n$/);
  expect(stderr).toContain(cause);
});

test.each(["review", "backtest"])("%s refuses a folder that is no repository", (command) => {
  expect(runTenure(emptyFolder(), [command])).toMatchObject({
    status: 2,
    stderr: "tenure: not a git repository: .; run this in a clone, or name one with --repo\n",
  });
});

test("backtest finds out at once that it cannot replace an earlier result", () => {
  const { status, stderr } = new Project({ "tenure-backtest.json/kept": "" }).tenure("backtest");
  expect([status, stderr]).toEqual([2, expect.stringMatching(/tenure-backtest\.json.*give --out another folder\n$/)]);
});

test("--version prints the package's version", () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(project.tenure("--version")).toMatchObject({ status: 0, stdout: `${version}\n` });
});

test("help has examples, and is an error only when no command was given", () => {
  const { status, stdout } = project.tenure("--help");
  expect(status).toBe(0);
  expect(stdout).toContain("Examples:\n  tenure review");
  expect(project.tenure()).toMatchObject({ status: 2, stdout: "", stderr: stdout });
});

test("the manual has every command and flag", () => {
  const manual = ["command-line", "backtest"].map((page) => readFileSync(`docs/${page}.md`, "utf8")).join();
  const commands = /Commands:\n(.*?)\n {2}help /s.exec(project.tenure("--help").stdout)[1].match(/(?<=^ {2})\w+/gm);
  const flags = commands.flatMap((command) => project.tenure(command, "--help").stdout.match(/(?<= )--\w+/g));
  expect(commands).toContain("backtest");
  expect([...commands.map((name) => `tenure ${name}`), ...flags].filter((word) => !manual.includes(word))).toEqual([]);
});

test("rules lists every rule", () => {
  expect(project.tenure("rules").stdout.match(/^\S+/gm)).toEqual(RULE_IDS);
});

test.each([
  [{}, false],
  [{ FORCE_COLOR: "1" }, true],
  [{ FORCE_COLOR: "1", NO_COLOR: "1" }, false],
])("with %j a pipe gets colour: %s", (env, colored) => {
  const { stdout } = runTenure(project.root, ["review"], env);
  expect(stdout).toContain("[leak]");
  expect(stdout.includes("\x1b[")).toBe(colored);
});

test("review loads none of the libraries that it does not need", () => {
  const { status, stderr } = runTenure(project.root, ["review"], { NODE_DEBUG: "esm,module" });
  const loaded = new Set(stderr.match(/(?<=node_modules\/)[\w@-]+/g));
  const heavy = ["probot", "@octokit", "bullmq", "workerpool", "zod", "yaml", "picomatch", "cli-progress"];
  expect(status).toBe(1);
  expect(heavy.filter((name) => loaded.has(name))).toEqual([]);
});

test("a check loads the grammar of its language alone", () => {
  const spy = `WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct: (Module, [bytes]) => (console.error(Module.exports(new Module(bytes))), new Module(bytes)),
  });`;
  const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(spy)}`;
  const { status, stderr } = runTenure(project.root, ["check", "io.c"], { NODE_OPTIONS });
  expect([status, stderr.match(/tree_sitter_\w+/g)]).toEqual([1, ["tree_sitter_c"]]);
});

test("help loads no analysis, which `rules` does", () => {
  const loadsAnalysis = (command: string) => {
    const { stderr } = runTenure(project.root, [command], { NODE_DEBUG: "esm" });
    const chunks = [...new Set(stderr.match(/dist\/[\w-]+\.js/g))];
    return chunks.some((chunk) => readFileSync(chunk, "utf8").includes("// src/analysis/"));
  };
  expect(["--help", "rules"].map(loadsAnalysis)).toEqual([false, true]);
});

test("large JSON arrives whole through a slow pipe, and a closed pipe is no error", () => {
  const many = Array.from({ length: 300 }, (_, index) => LEAKY.replace("load", `load${index}`)).join("");
  const { root } = new Project({ "many.c": many });
  const pipeTo = (reader: string) =>
    spawnSync("sh", ["-c", `"$0" "$1" check many.c --format json | ${reader}`, process.execPath, BIN], {
      cwd: root,
      env: ENV,
      encoding: "utf8",
    });
  const { stdout } = pipeTo("(read -r first; sleep 1; echo $first; cat)");
  expect(stdout.length).toBeGreaterThan(2 * 65_536);
  expect(JSON.parse(stdout).findings).toHaveLength(300);
  expect(pipeTo("head -n 1")).toMatchObject({ stdout: "{\n", stderr: "" });
});

test("the pre-commit hook runs for every kind of source file, and stops a staged fault", () => {
  const [{ entry, files }] = parse(readFileSync(".pre-commit-hooks.yaml", "utf8"));
  const pattern = new RegExp(files.replace("(?i)", ""), "i");
  expect(SOURCE_EXTENSIONS.filter((extension) => !pattern.test(`a.${extension}`))).toEqual([]);

  const hooked = new Project({ "io.c": SOUND });
  const script = `#!/bin/sh\nexec "${process.execPath}" "${BIN}" ${entry.replace(/^tenure /, "")}\n`;
  writeFileSync(join(hooked.root, ".git/hooks/pre-commit"), script, { mode: 0o755 });
  hooked.write({ "io.c": LEAKY });
  const commit = spawnSync("git", ["commit", "--all", "-m", "Leak"], { cwd: hooked.root, env: ENV, encoding: "utf8" });
  expect(commit).toMatchObject({ status: 1, stderr: expect.stringContaining("io.c:7: warning:") });
});
