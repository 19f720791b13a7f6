/** Compiles programs under the sanitizers, many to a translation unit, and runs every path of each. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { batchesOf } from "./apply-fixes.js";
import type { Language } from "./draft.js";
import type { Program } from "./generate.js";

export interface Run {
  path: string;
  /** What it printed, and then what its files hold. */
  output: string;
  /** Absent when it did not run to its end. */
  left?: { errno: number; bytes: number; descriptors: number };
}

export type Behaviour = { runs: Run[] } | { compileError: string };

export type Runnable = Pick<Program, "name" | "file" | "language" | "driver" | "paths" | "hasOwnHeaders">;

type Sources<T = Runnable> = [T, string][];

const DRIVER = fileURLToPath(new URL("driver.h", import.meta.url));
const PROGRAMS_PER_UNIT = 200;

/** What is only a warning to some compilers is an error to others. */
const COMPILERS: Record<Language, [string, ...string[]]> = {
  c: [
    "gcc",
    "-std=gnu11",
    "-Werror=implicit-function-declaration",
    "-Werror=incompatible-pointer-types",
    "-Werror=int-conversion",
  ],
  cc: ["g++", "-std=c++17", "-Werror=delete-incomplete"],
};
const FLAGS = [
  ...["-O0", "-fno-builtin", "-Werror=return-type", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
  // An unset pointer must not happen to be null.
  "-ftrivial-auto-var-init=pattern",
  ...["malloc", "calloc", "realloc", "strdup", "fopen", "opendir"].map((name) => `-Wl,--wrap=${name}`),
];
/** The driver counts what is left over, which is far cheaper than a search for leaks. */
const ENV = { ASAN_OPTIONS: "detect_leaks=0:symbolize=0:print_legend=0:detect_stack_use_after_return=1" };

export function execute<T extends Runnable>(sources: Sources<T>, scratch: string): Map<T, Behaviour> {
  const behaviours = new Map<T, Behaviour>();
  for (const [program, source] of sources) {
    const errors = program.hasOwnHeaders ? errorsAlone(program, source) : undefined;
    if (errors) behaviours.set(program, { compileError: /error: .*/.exec(errors)?.[0] ?? errors });
  }
  const units = Object.keys(COMPILERS).flatMap((language) =>
    batchesOf(
      sources.filter(([program]) => program.language === language && !behaviours.has(program)),
      PROGRAMS_PER_UNIT,
    ),
  );
  return new Map([...behaviours, ...units.flatMap((unit) => executeUnit(unit, scratch))]);
}

function executeUnit<T extends Runnable>(unit: Sources<T>, scratch: string): [T, Behaviour][] {
  if (unit.length === 0) return [];
  const programs = unit.map(([program]) => program);
  const cwd = mkdtempSync(join(scratch, "run-"));
  const errors = compile(unit, cwd);
  const printed = errors
    ? ""
    : execFileSync(join(cwd, "main"), { cwd, env: ENV, encoding: "latin1", maxBuffer: 2 ** 28 });
  rmSync(cwd, { recursive: true });
  if (!errors) {
    const runs = runsIn(printed);
    return programs.map((program) => [program, { runs: runs.get(program.name)! }]);
  }

  const broken = programs.flatMap((program): [T, Behaviour][] => {
    const compileError = new RegExp(`^${program.file}:\\d+:\\d+: +(error:|required from).*`, "m").exec(errors)?.[0];
    return compileError ? [[program, { compileError }]] : [];
  });
  if (broken.length === 0 && unit.length === 1) return [[programs[0]!, { compileError: errors }]];
  // The linker names no source file, so its errors are found by halving.
  const rest = unit.filter(([program]) => !broken.some(([other]) => other === program));
  const parts = broken.length > 0 ? [rest] : batchesOf(rest, Math.ceil(rest.length / 2));
  return [...broken, ...parts.flatMap((part) => executeUnit(part, scratch))];
}

/** The compiler's errors, if it fails. */
function compile(unit: Sources, cwd: string): string | undefined {
  for (const [{ file, driver }, source] of unit) writeFileSync(join(cwd, file), source + driver);
  const { language } = unit[0]![0];
  const main = [
    ...unit.map(([{ file }]) => `#include "${file}"`),
    "int main(void) {",
    "begin_runs();",
    ...unit.map(([{ name, paths }]) => `run_program("${name}", ${name}_drive, ${paths});`),
    "}",
  ];
  writeFileSync(join(cwd, `main.${language}`), main.join("\n"));
  return errorsOf(language, [...FLAGS, "-include", DRIVER, `main.${language}`, "-o", "main"], { cwd });
}

function errorsAlone({ language }: Runnable, source: string): string | undefined {
  return errorsOf(language, ["-fsyntax-only", "-x", language === "c" ? "c" : "c++", "-"], { input: source });
}

function errorsOf(language: Language, args: string[], options: { cwd?: string; input?: string }): string | undefined {
  const [compiler, ...own] = COMPILERS[language];
  const env = { ...process.env, LC_ALL: "C" };
  const { error, status, stderr } = spawnSync(compiler, [...own, ...args], {
    ...options,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (error) throw error;
  return status === 0 ? undefined : stderr;
}

function runsIn(printed: string): Map<string, Run[]> {
  const runs = new Map<string, Run[]>();
  const pattern = /([^]*?)(?:@left (\d+) (-?\d+) (\d+)\n)?@end (\w+) (\d+) (\d+)\n/gy;
  for (const [, output = "", errno, bytes, descriptors, name = "", path, refused] of printed.matchAll(pattern)) {
    const run = {
      path: refused === "0" ? `path ${path}` : `path ${path} with acquisition ${refused} refused`,
      output,
      left: errno ? { errno: Number(errno), bytes: Number(bytes), descriptors: Number(descriptors) } : undefined,
    };
    runs.set(name, [...(runs.get(name) ?? []), run]);
  }
  return runs;
}
