/** Runs and times the programs that the benchmark compares. */
import { execFileSync, spawnSync, type SpawnSyncOptions, type SpawnSyncReturns } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isIndexedPath, isSourcePath } from "../../src/base/core/languages.js";
import type { Report } from "../../src/review/report.js";

export interface Revisions {
  repo: string;
  base: string;
  head: string;
}

export interface ReviewRun {
  milliseconds: number;
  megabytes: number;
  stages: Record<string, number>;
  report: Report;
}

const TENURE = fileURLToPath(new URL("../../bin/tenure.js", import.meta.url));
const PEAK_MEMORY = fileURLToPath(new URL("peak-memory.cjs", import.meta.url));
const CPPCHECK = ["-q", "--enable=warning", "--inconclusive", "--library=posix,gnu", "-I."];
/** A file that takes Cppcheck longer counts as this long, which favours Cppcheck. */
const CPPCHECK_LIMIT_MS = 40_000;

const scratch = mkdtempSync(join(tmpdir(), "tenure-bench-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.once("SIGINT", () => process.exit(130));

// These slow the start of every Node.js process alike, which would flatter the ratio to a bare one.
delete process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_OPTIONS;

export function emptyFolder(): string {
  return mkdtempSync(join(scratch, "folder-"));
}

export function inEmptyFolder<T>(work: (folder: string) => T): T {
  const folder = emptyFolder();
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function git(repo: string, args: string[], input?: string): Buffer {
  return execFileSync("git", ["-C", repo, ...args], { input, stdio: "pipe", maxBuffer: Infinity });
}

function timed(
  command: string,
  args: string[],
  options: SpawnSyncOptions = {},
): SpawnSyncReturns<string> & { milliseconds: number } {
  const start = performance.now();
  const done = spawnSync(command, args, { maxBuffer: Infinity, ...options, encoding: "utf8" });
  return { ...done, milliseconds: performance.now() - start };
}

export function timeReview({ repo, base, head }: Revisions, cacheDir: string): ReviewRun {
  const args = ["review", "--repo", repo, "--base", base, "--head", head, "--format", "json", "--timings"];
  const { status, stdout, stderr, milliseconds } = timed(process.execPath, ["-r", PEAK_MEMORY, TENURE, ...args], {
    env: { ...process.env, TENURE_CACHE_DIR: cacheDir },
  });
  if (status === null || status > 1 || !stdout) throw new Error(`The review of ${head} failed:\n${stderr}`);
  const stages = [...stderr.matchAll(/^(\S.*?) +([\d.]+) ms$/gm)].map(([, stage, time]) => [stage, Number(time)]);
  return {
    milliseconds,
    megabytes: Number(/^peak (\d+) KiB$/m.exec(stderr)?.[1]) / 1024,
    stages: Object.fromEntries(stages),
    report: JSON.parse(stdout),
  };
}

export function timeBareNode(): number {
  return timed(process.execPath, ["-e", "0"]).milliseconds;
}

/** How long git takes to deliver the blobs that the index of a revision reads. */
export function timeCatFile(repo: string, revision: string): number {
  const rows = git(repo, ["ls-tree", "-r", "-z", revision]).toString().split("\0");
  const ids = rows.flatMap((row) => (row.startsWith("100") && isIndexedPath(row) ? [row.split(/\s/)[2]] : []));
  return timed("git", ["-C", repo, "cat-file", "--batch"], { input: ids.join("\n"), stdio: ["pipe", "ignore", "pipe"] })
    .milliseconds;
}

export function cppcheckVersion(): string | undefined {
  const { status, stdout } = timed("cppcheck", ["--version"]);
  return status === 0 ? stdout.trim() : undefined;
}

/** Cppcheck's own time for each changed file, with no other file to include: the fastest that it can be. */
export function timeCppcheck({ repo, base, head }: Revisions): { milliseconds: number; timeouts: number } {
  const listing = git(repo, ["diff", "--name-only", "-z", "--no-renames", "--diff-filter=AM", base, head]);
  const paths = listing.toString().split("\0").filter(isSourcePath);
  return inEmptyFolder((cwd) => {
    for (const path of paths) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), git(repo, ["cat-file", "blob", `${head}:${path}`]));
    }
    const runs = paths.map((path) => {
      const language = `--language=${path.endsWith(".c") ? "c" : "c++"}`;
      const run = timed("cppcheck", [...CPPCHECK, language, `./${path}`], { cwd, timeout: CPPCHECK_LIMIT_MS });
      if (run.status) throw new Error(`Cppcheck failed on ${path}:\n${run.stdout}${run.stderr}`);
      return run;
    });
    return {
      milliseconds: runs.reduce((total, { milliseconds }) => total + milliseconds, 0),
      timeouts: runs.filter(({ error }) => error).length,
    };
  });
}
