/**
 * `npm run libraries -- [NAME...]`: builds each library's fixture against the real library, runs every function in it,
 * and fails where Tenure's verdict differs from what happens. A library that is not installed is listed and left out.
 */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { check } from "../../src/index.js";

const FIXTURES = fileURLToPath(new URL("../../test/fixtures/rules/leak/", import.meta.url));
const DRIVER = fileURLToPath(new URL("driver.c", import.meta.url));
/** The pools of GLib and Python would hide their blocks from the checkers. */
const ENVIRONMENT = { ...process.env, G_SLICE: "always-malloc", G_DEBUG: "fatal-criticals", PYTHONMALLOC: "malloc" };
const VALGRIND = ["-q", "--error-exitcode=1", "--undef-value-errors=no", "--leak-check=no"];

/** Undefined if a package that the fixture's `// runs with:` line names is missing. */
function flagsFor(line: string): string[] | undefined {
  const words = line.split(" ").filter((word) => word !== "libc");
  const packages = words.filter((word) => !word.startsWith("-"));
  if (packages.length === 0) return words;
  const { status, stdout } = spawnSync("pkg-config", ["--cflags", "--libs", ...packages], { encoding: "utf8" });
  return status === 0 ? [...stdout.trim().split(/\s+/), ...words.filter((word) => word.startsWith("-"))] : undefined;
}

function build(source: string, flags: string[], program: string): string {
  const compiler = extname(source) === ".c" ? "cc" : "c++";
  const inputs = [source, "-x", "c", DRIVER, "-x", "none"];
  execFileSync(compiler, ["-g", "-w", "-fPIC", "-Wl,--wrap=close", "-o", program, ...inputs, ...flags]);
  return program;
}

function fails(command: string, args: string[], cwd: string): boolean {
  const env = { ...ENVIRONMENT, ASAN_OPTIONS: "detect_stack_use_after_return=1:symbolize=0" };
  const { status, error } = spawnSync(command, args, { env, cwd });
  if (error) throw error;
  return status !== 0;
}

async function compare(file: string, text: string, flags: string[]): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), "tenure-rows-"));
  try {
    const source = join(folder, file);
    writeFileSync(source, text);
    const { report } = await check({ paths: [source], cacheDir: join(folder, "cache") });
    const names = [...text.matchAll(/^void ((?:sound|faulty)_\w+)\(int/gm)].map(([, name]) => name!);
    const linkage = extname(file) === ".c" ? "" : 'extern "C" ';
    writeFileSync(source, `${text}\n${linkage}void (*const uses[])(int) = {${names.join(", ")}};\n`);
    const sanitized = build(source, ["-fsanitize=address", ...flags], join(folder, "sanitized"));
    let plain: string | undefined;
    const disagreements = names.flatMap((name, at) => {
      const isReported = report.findings.some((finding) => finding.function === name);
      // The sanitizer sees no access that is made inside a library, so Valgrind gets a second look.
      const isFaulty =
        fails(sanitized, [String(at)], folder) ||
        (isReported &&
          fails(
            "valgrind",
            [...VALGRIND, (plain ??= build(source, flags, join(folder, "plain"))), String(at)],
            folder,
          ));
      if (isFaulty === isReported && isFaulty === name.startsWith("faulty")) return [];
      return [`${file}: ${name} ${isFaulty ? "fails" : "runs clean"}, and is ${isReported ? "" : "not "}reported`];
    });
    console.log(`${file}: ${names.length - disagreements.length} of ${names.length} agree`);
    return disagreements;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const wanted = process.argv.slice(2);
const disagreements: string[] = [];
for (const file of readdirSync(FIXTURES).filter((name) => name.startsWith("library-") && extname(name) !== "")) {
  if (wanted.length > 0 && !wanted.some((name) => file.includes(name))) continue;
  const text = readFileSync(join(FIXTURES, file), "utf8");
  const line = /^\/\/ runs with: (.*)/.exec(text)?.[1];
  const flags = line === undefined ? undefined : flagsFor(line);
  if (flags) disagreements.push(...(await compare(file, text, flags)));
  else if (line !== undefined) console.log(`${file}: not run, for want of ${line}`);
}
for (const line of disagreements) console.log(line);
process.exitCode = disagreements.length > 0 ? 1 : 0;
