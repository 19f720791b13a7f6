import { execSync } from "node:child_process";
import { expect } from "@jest/globals";
import { emptyFolder, ENV, Project } from "./project.js";
import { LEAKY, SOUND } from "./samples.js";

/** A project on its default branch. The branch `topic` makes `a.c` leak, and then adds a sound file. */
export function withLeakOnTopic(defaultBranch = "main") {
  const project = new Project({ "a.c": SOUND, "b.c": `${SOUND}\n`, "lib/c.c": "int c;\n" });
  project.git(["branch", "--move", defaultBranch]);
  project.git(["config", "uploadpack.allowFilter", "true"]);
  project.git(["switch", "--quiet", "--create", "topic"]);
  project.commit("Leak", { "a.c": LEAKY });
  project.commit("Add", { "new.c": "int added(void) { return 1; }\n" });
  project.git(["switch", "--quiet", defaultBranch]);
  return project;
}

export function cloneOf(project: Project, ...flags: string[]) {
  const clone = emptyFolder();
  project.git(["clone", "--quiet", ...flags, `file://${project.root}`, clone]);
  return clone;
}

export function expectLeak({ status, stdout, stderr }, path = "a.c") {
  expect({ status, stderr }).toEqual({ status: 1, stderr: "" });
  expect(stdout.match(/^\S+(?=: warning: )/gm)).toEqual([`${path}:7`]);
  return stdout;
}

export function expectRefusal({ status, stdout, stderr }, cause: string) {
  expect({ status, stdout, stderr }).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(/^tenure: .*\n$/),
  });
  expect(stderr).toContain(cause);
  return stderr;
}

/** Runs the command that a refusal names. */
export function followRemedy(clone: string, refusal: string) {
  execSync(/run `(git .*?)`/.exec(refusal)![1], { cwd: clone, env: ENV, stdio: "pipe" });
}
