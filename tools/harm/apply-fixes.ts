/** Runs a build of Tenure with `--fix` on programs, as a user would. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Program } from "./generate.js";

/** Few enough that one run's budget of failed tries is not spent on the programs that come first. */
const PROGRAMS_PER_RUN = 40;

/** The source of each program that a fix changed. */
export function applyFixes(tenure: string, programs: Program[], scratch: string): Map<Program, string> {
  const changes = programs.filter(({ base }) => base !== undefined);
  const wholes = programs.filter(({ base }) => base === undefined);
  return new Map(
    [...batchesOf(wholes, PROGRAMS_PER_RUN), ...batchesOf(changes, PROGRAMS_PER_RUN)].flatMap((batch) =>
      fixBatch(tenure, batch, scratch),
    ),
  );
}

export function batchesOf<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

function fixBatch(tenure: string, programs: Program[], scratch: string): [Program, string][] {
  const cwd = mkdtempSync(join(scratch, "fix-"));
  const isChange = programs.some(({ base }) => base !== undefined);
  if (isChange) commitBases(programs, cwd);
  for (const { file, faulty } of programs) writeFileSync(join(cwd, file), faulty);

  const command = isChange ? ["review", "--base", "HEAD"] : ["check", "."];
  const env = { ...process.env, TENURE_CACHE_DIR: join(scratch, "cache") };
  const { status, stderr } = spawnSync(process.execPath, [tenure, ...command, "--fix", "--format", "json"], {
    cwd,
    env,
    encoding: "utf8",
    stdio: ["ignore", "ignore", "pipe"],
  });
  // Node also ends with 1 when it cannot load the script.
  if ((status !== 0 && status !== 1) || /^Node\.js v/m.test(stderr))
    throw new Error(`tenure ${command.join(" ")} failed:\n${stderr}`);

  return programs
    .map((program): [Program, string] => [program, readFileSync(join(cwd, program.file), "utf8")])
    .filter(([{ faulty }, fixed]) => fixed !== faulty);
}

function commitBases(programs: Program[], cwd: string): void {
  for (const { file, base = "" } of programs) writeFileSync(join(cwd, file), base);
  const settings = ["user.name=Harm", "user.email=harm@example.com", "commit.gpgSign=false"].flatMap((one) => [
    "-c",
    one,
  ]);
  for (const command of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-q", "-m", "Base"],
  ])
    execFileSync("git", [...settings, ...command], { cwd, stdio: "pipe" });
}
