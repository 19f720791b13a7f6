/** Runs and times the programs that the benchmark compares. */
import { execFileSync, spawnSync, type SpawnSyncOptions, type SpawnSyncReturns } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isSourcePath } from "../../src/base/core/languages.js";
import type { Report } from "../../src/review/report.js";
import { readClock } from "./clock.js";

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
const USAGE_AT_EXIT = fileURLToPath(new URL("usage-at-exit.cjs", import.meta.url));
const CPPCHECK = ["-q", "--enable=warning", "--inconclusive", "--library=posix,gnu", "-I."];
/** A file that takes Cppcheck longer counts as this long, which favours Cppcheck. */
const CPPCHECK_LIMIT_MS = 40_000;

const scratch = mkdtempSync(join(tmpdir(), "tenure-bench-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.once("SIGINT", () => process.exit(130));

// These slow the start of every Node.js process, which would flatter each tenfold comparison.
delete process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_OPTIONS;

export function emptyFolder(): string {
  return mkdtempSync(join(scratch, "folder-"));
}

export async function inEmptyFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = emptyFolder();
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function git(repo: string, args: string[], input?: string | Buffer): Buffer {
  return execFileSync("git", ["-C", repo, ...args], { input, stdio: "pipe", maxBuffer: Infinity });
}

function timed(
  command: string,
  args: string[],
  options: SpawnSyncOptions = {},
  clock = readClock,
): SpawnSyncReturns<string> & { milliseconds: number } {
  const start = clock();
  const done = spawnSync(command, args, { maxBuffer: Infinity, ...options, encoding: "utf8" });
  return { ...done, milliseconds: clock() - start };
}

function runOf({ status, stdout, stderr, milliseconds, error }: ReturnType<typeof timed>): ReviewRun {
  if (status === null || status > 1 || !stdout) throw new Error(`Tenure failed:\n${error?.message ?? stderr}`);
  const stages = [...stderr.matchAll(/^(\S.*?) +([\d.]+) ms$/gm)].map(([, stage, time]) => [stage, Number(time)]);
  const [, peak, unreaped] = /^peak (\d+) KiB, unreaped (\d+)$/m.exec(stderr) ?? [];
  return {
    milliseconds: milliseconds + Number(unreaped),
    megabytes: Number(peak) / 1024,
    stages: Object.fromEntries(stages),
    report: JSON.parse(stdout),
  };
}

const tenure = (...args: string[]): string[] => ["-r", USAGE_AT_EXIT, TENURE, ...args, "--format", "json", "--timings"];

export function timeReview({ repo, base, head }: Revisions, cacheDir: string): ReviewRun {
  const env = { ...process.env, TENURE_CACHE_DIR: cacheDir };
  return runOf(timed(process.execPath, tenure("review", "--repo", repo, "--base", base, "--head", head), { env }));
}

/** The elapsed time of `check`, on the first few cores alone. Tenure sees only those. */
export function timeCheck(folder: string, cores: number, cacheDir: string): ReviewRun {
  const env = { ...process.env, TENURE_CACHE_DIR: cacheDir, BENCH_CLOCK: "elapsed" };
  const args = ["--cpu-list", `0-${cores - 1}`, process.execPath, ...tenure("check", folder)];
  return runOf(timed("taskset", args, { env }, () => performance.now()));
}

export function cppcheckVersion(): string | undefined {
  const { status, stdout } = timed("cppcheck", ["--version"]);
  return status === 0 ? stdout.trim() : undefined;
}

/** Cppcheck's own time for each changed file, with no other file to include: the fastest that it can be. */
export function timeCppcheck({ repo, base, head }: Revisions): { milliseconds: number; timeouts: number } {
  const listing = git(repo, ["diff", "--name-only", "-z", "--no-renames", "--diff-filter=AM", base, head]);
  const paths = listing.toString().split("\0").filter(isSourcePath);
  const cwd = emptyFolder();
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
  rmSync(cwd, { recursive: true });
  return {
    milliseconds: runs.reduce((total, { milliseconds }) => total + milliseconds, 0),
    timeouts: runs.filter(({ error }) => error).length,
  };
}
