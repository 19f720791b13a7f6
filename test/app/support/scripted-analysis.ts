/**
 * An analysis process whose findings the source spells out, so that the service's tests do not depend on the rules.
 * `// fault NAME [RULE]` on a line that the base lacks is a finding in the function NAME, and `// skip NAME` skips it.
 * `script.c` names a misbehaviour. With a path after the name, it happens only once.
 */
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { hostReviewer } from "../../../src/hosts/github/analysis-host.js";
import { parseSettings } from "../../../src/review/config/settings-file.js";
import { RULES } from "../../../src/rules/list.js";
import { makeFinding, makeReport } from "../../github/samples.js";

function git(repo, ...args) {
  return execFileSync("git", ["-C", repo, ...args], { stdio: "pipe" }).toString();
}

function read(repo, commit, path) {
  return git(repo, "ls-tree", commit, "--", path) ? git(repo, "cat-file", "blob", `${commit}:${path}`) : "";
}

function misbehave(script, options) {
  const [action, flag] = script.split(" ");
  if (flag && action !== "tell") {
    if (existsSync(flag)) return;
    writeFileSync(flag, "");
  }
  const kept = [];
  if (action === "crash") process.kill(process.pid, "SIGSEGV");
  if (action === "throw") throw new TypeError("cannot read\n    at secret_source_text");
  while (action === "hang");
  while (action === "hog") kept.push(Buffer.alloc(2 ** 20, 1));
  if (action === "tell") {
    const submodules = options.submodules.map(({ path, repo, commit }) => [path, read(repo, commit, "lib.h")]);
    writeFileSync(flag, JSON.stringify({ env: process.env, argv: process.argv, options, submodules }));
  }
}

hostReviewer(async (options) => {
  const { repo, base, head } = options;
  const { settings, problems } = parseSettings(Buffer.from(read(repo, base, ".github/tenure.yml")));
  const report = makeReport([], { configurationProblems: problems });
  for (const path of git(repo, "diff-tree", "-r", "-z", "--name-only", base, head).split("\0")) {
    if (!path.endsWith(".c")) continue;
    const [before, after] = [read(repo, base, path), read(repo, head, path)];
    if (path === "script.c") misbehave(after, options);
    after.split("\n").forEach((text, index) => {
      const [, word, name, rule = "leak"] = /\/\/ (fault|skip) (\S+)(?: (\S+))?/.exec(text) ?? [];
      const at = { path, line: index + 1 };
      if (word === "skip")
        report.coverage.skipped.push({ ...at, endLine: at.line + 2, function: name, reason: "it does not parse" });
      if (word !== "fault" || before.includes(text)) return;
      const { kind, level } = RULES[rule];
      const edits = [{ path, startLine: at.line, endLine: at.line, text: "mended();" }];
      const fix = { title: "Mend it", oneClick: true, edits, patch: "", undoesEdit: false };
      const identity = { function: name, fingerprint: `v1:${name}`, message: `\`${name}\` is at fault.` };
      report.findings.push(makeFinding({ ...at, ...identity, anchor: at, rule, kind, level, fix }));
    });
  }
  const isSkipped = (name) => report.coverage.skipped.some((skip) => skip.function === name);
  const mended = (options.earlier ?? []).filter((finding) => !isSkipped(finding.function));
  return { report, settings, fates: Object.fromEntries(mended.map(({ fingerprint }) => [fingerprint, "mended"])) };
});
