/** `npm run fuzz`: fails if any damaged file makes the analysis throw, crash or hang. */
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import workerpool from "workerpool";
import { positiveInteger } from "../../src/hosts/cli/arguments.js";
import type { exercise } from "./exercise.js";
import { loadCorpus, mutatedInput } from "./mutate.js";

const HANG_AFTER_MS = 20_000;

const { seconds, seed } = new Command("npm run fuzz --")
  .description("Analyses mutated copies of the rules' fixtures, and keeps an input for each distinct failure.")
  .option("--seconds <n>", "how long to run", positiveInteger, 180)
  .option("--seed <text>", "chooses the inputs", String(Date.now()))
  .parse()
  .opts<{ seconds: number; seed: string }>();

// In a process of its own, since the parser is native code and a hang cannot be interrupted from within.
const pool = workerpool.pool(fileURLToPath(new URL("worker.ts", import.meta.url)), {
  maxWorkers: 1,
  workerType: "process",
  forkOpts: { execArgv: process.execArgv },
});
const corpus = loadCorpus();
const failures = new Set<string>();
const totals = { inputs: 0, functions: 0, lowered: 0 };
let folder: string | undefined;

console.log(`Seed ${seed}, ${corpus.length} files to mutate, ${seconds} s`);
for (const end = Date.now() + seconds * 1000; Date.now() < end; totals.inputs++) {
  const input = mutatedInput(corpus, `${seed} ${totals.inputs}`);
  try {
    const { functions, lowered } = await pool.exec<typeof exercise>("exercise", [input]).timeout(HANG_AFTER_MS);
    totals.functions += functions;
    totals.lowered += lowered;
  } catch (error) {
    const failure = String((error as Error).stack)
      .split("\n", 3)
      .join("\n");
    if (failures.has(failure)) continue;
    failures.add(failure);
    folder ??= mkdtempSync(join(tmpdir(), "tenure-fuzz-"));
    const path = join(folder, `${totals.inputs}-${input.path}`);
    writeFileSync(path, input.text, "latin1");
    console.log(`\n${path}\n${failure}`);
  }
}
await pool.terminate();
console.log(
  `\n${totals.inputs} inputs, ${totals.functions} functions, ${totals.lowered} lowered, ${failures.size} distinct failures`,
);
process.exitCode = failures.size > 0 ? 1 : 0;
