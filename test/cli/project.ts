import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "@jest/globals";

export const BIN = fileURLToPath(new URL("../../bin/tenure.js", import.meta.url));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "tenure-cli-")));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** Free of the user's own git configuration, colours and cache. */
export const ENV = {
  PATH: process.env.PATH,
  TENURE_CACHE_DIR: join(scratch, "cache"),
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

export type Files = Record<string, string | Buffer>;

export function emptyFolder() {
  return mkdtempSync(join(scratch, "folder-"));
}

export function runTenure(cwd: string, args: string[], env = {}) {
  return spawnSync(process.execPath, [BIN, ...args], {
    cwd,
    env: { ...ENV, ...env },
    encoding: "utf8",
    maxBuffer: Infinity,
  });
}

/** A git repository on `main` whose first commit holds `files`. */
export class Project {
  readonly root = emptyFolder();

  constructor(files: Files = {}, date?: string) {
    this.git(["init", "--quiet", "--initial-branch=main"]);
    this.commit("Start", files, date);
  }

  git(args: string[], env = {}) {
    return execFileSync("git", args, { cwd: this.root, env: { ...ENV, ...env }, encoding: "utf8" }).trim();
  }

  write(files: Files, root = this.root) {
    for (const [path, contents] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), contents);
    }
    return this;
  }

  read(path: string) {
    return readFileSync(join(this.root, path));
  }

  commit(subject: string, files: Files = {}, date?: string) {
    this.write(files).git(["add", "--all"]);
    this.git(["commit", "--quiet", "--allow-empty", "-m", subject], {
      GIT_AUTHOR_DATE: date,
      GIT_COMMITTER_DATE: date,
    });
    return this.git(["rev-parse", "HEAD"]);
  }

  tenure(...args: string[]) {
    return runTenure(this.root, args);
  }

  report(...args: string[]) {
    const { stdout, stderr } = this.tenure(...args, "--format", "json");
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout);
  }
}
