/** `npm run heap`: fails if a generated program that runs clean draws a finding, and counts the faults that are found. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { groupBy } from "../../src/base/core/collections.js";
import { positiveInteger } from "../../src/hosts/cli/arguments.js";
import { generate } from "./generate.js";
import { isFalseAlarm, judge, type Verdict } from "./judge.js";
import { fileOf, sourceOf } from "./program.js";

const options = new Command("npm run heap --")
  .description("Runs generated programs under AddressSanitizer, and compares Tenure's findings with what happens.")
  .option("--programs <n>", "how many to generate", positiveInteger, 2000)
  .option("--seed <text>", "chooses the programs", "1")
  .option("--keep <dir>", "write there each program that draws a false alarm, or whose fault is missed")
  .parse()
  .opts<{ programs: number; seed: string; keep?: string }>();

const scratch = mkdtempSync(join(tmpdir(), "tenure-heap-"));
try {
  const verdicts = await judge(generate(options.seed, options.programs), scratch);
  const faulty = verdicts.filter(({ truth }) => truth !== "clean");
  const alarms = verdicts.filter(isFalseAlarm);
  console.table(tally(faulty, ({ program }) => program.fault!.mistake));
  console.table({
    ...tally(
      faulty,
      ({ truth, program }) => `${truth} ${program.fault!.crossesCall ? "across a call" : "in one function"}`,
    ),
    ...tally(faulty, () => "all"),
  });
  for (const { path, line, message } of alarms.flatMap(({ findings }) => findings))
    console.log(`False alarm at ${path}:${line}: ${message}`);
  console.log(`${alarms.length} of ${verdicts.length - faulty.length} clean programs drew a finding.`);
  console.log(`${verdicts.filter(({ isSkipped }) => isSkipped).length} programs were not analysed in full.`);
  if (options.keep) keep(options.keep, [...alarms, ...faulty.filter(({ isFound }) => !isFound)]);
  process.exitCode = alarms.length > 0 ? 1 : 0;
} finally {
  rmSync(scratch, { recursive: true });
}

function tally(verdicts: Verdict[], rowOf: (verdict: Verdict) => string): Record<string, Record<string, number>> {
  const rows = [...groupBy(verdicts, rowOf)].map(([row, members]) => {
    const found = members.filter(({ isFound }) => isFound).length;
    return [row, { programs: members.length, found, "%": Math.round((100 * found) / members.length) }] as const;
  });
  return Object.fromEntries(rows.sort(([a], [b]) => a.localeCompare(b)));
}

function keep(folder: string, verdicts: Verdict[]): void {
  for (const { program } of verdicts) {
    const kind = join(folder, program.fault?.mistake.replace(/\W+/g, "-") ?? "false-alarm");
    mkdirSync(kind, { recursive: true });
    writeFileSync(join(kind, fileOf(program)), sourceOf(program));
  }
}
