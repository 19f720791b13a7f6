/** `npm run harm`: fails if a fix changes anything about a generated program but its fault. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, Option } from "commander";
import { positiveInteger } from "../../src/hosts/cli/arguments.js";
import { applyFixes } from "./apply-fixes.js";
import { generate, type Program } from "./generate.js";
import { HAZARDS } from "./hazards.js";
import { judge, type Verdict } from "./judge.js";

const options = new Command("npm run harm --")
  .description("Runs generated programs before and after --fix, and compares what they do.")
  .option("--programs <n>", "how many to generate", positiveInteger, 2000)
  .option("--seed <text>", "chooses the programs", "1")
  .addOption(new Option("--hazard <name...>", "generate only these").choices(HAZARDS.map(({ name }) => name)))
  .option("--tenure <script>", "the build to test", fileURLToPath(new URL("../../bin/tenure.js", import.meta.url)))
  .option("--keep <dir>", "write each program there, and beside it what --fix made of it")
  .parse()
  .opts<{ programs: number; seed: string; hazard?: string[]; tenure: string; keep?: string }>();

const hazards = HAZARDS.filter(({ name }) => options.hazard?.includes(name) ?? true);
const programs = generate(options.seed, options.programs, hazards);
const scratch = mkdtempSync(join(tmpdir(), "tenure-harm-"));
try {
  const verdicts = judge(applyFixes(resolve(options.tenure), programs, scratch), scratch);
  const harmed = verdicts.filter(({ harm }) => harm);
  for (const { program, harm } of harmed) console.log(`${program.hazard}/${program.file}: ${harm}`);
  console.table({
    ...Object.fromEntries(hazards.map(({ name }) => [name, tally(verdicts, ({ hazard }) => hazard === name)])),
    all: tally(verdicts, () => true),
  });
  if (options.keep) keep(options.keep, verdicts);
  process.exitCode = harmed.length > 0 ? 1 : 0;
} finally {
  rmSync(scratch, { recursive: true });
}

function tally(verdicts: Verdict[], counts: (program: Program) => boolean): Record<string, number> {
  const own = verdicts.filter(({ program }) => counts(program));
  return {
    programs: programs.filter(counts).length,
    fixed: own.length,
    harmed: own.filter(({ harm }) => harm).length,
    "still leaking": own.filter(({ isIdle }) => isIdle).length,
  };
}

function keep(folder: string, verdicts: Verdict[]): void {
  for (const { name } of hazards) mkdirSync(join(folder, name), { recursive: true });
  for (const { hazard, file, faulty, base } of programs) {
    writeFileSync(join(folder, hazard, file), faulty);
    if (base) writeFileSync(join(folder, hazard, `${file}.base`), base);
  }
  for (const { program, fixed } of verdicts)
    writeFileSync(join(folder, program.hazard, `${program.file}.fixed`), fixed);
}
