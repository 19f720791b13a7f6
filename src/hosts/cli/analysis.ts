/** What `review` and `check` share: their flags, their output and their exit code. */
import { availableParallelism } from "node:os";
import { type Command, Option } from "commander";
import { now } from "../../base/core/clock.js";
import type { Outcome } from "../../review/options.js";
import type { Finding, Report } from "../../review/report.js";
import { caveats, place, plural, printable, tally } from "../report/wording.js";
import { nonEmpty, positiveInteger } from "./arguments.js";
import { type OnProgress, withProgress } from "./progress.js";
import { tuneForShortRun } from "./short-run.js";

const FORMATTERS = {
  text: async ({ report, sources, compared }) =>
    (await import("../report/text.js")).formatText(report, sources, { color: wantsColor(), compared }),
  json: ({ report }) => `${JSON.stringify(report, null, 2)}\n`,
  sarif: async ({ report, sources }) => (await import("../report/sarif.js")).formatSarif(report, sources),
  github: async ({ report }) => (await import("../report/annotations.js")).formatAnnotations(report),
  gitlab: async ({ report }) => withAsides(report, (await import("../report/gitlab.js")).formatGitlab(report)),
  rdjson: async ({ report, sources }) =>
    withAsides(report, (await import("../report/rdjson.js")).formatRdjson(report, sources)),
} satisfies Record<string, (outcome: Outcome) => string | Promise<string>>;

/** For each value of `--fail-on`, the levels that fail. */
const FAILING = { note: ["note", "warning", "error"], warning: ["warning", "error"], error: ["error"], never: [] };

export const CONFIG_OPTION = [
  "--config <file>",
  "read the settings from this file, in place of .github/tenure.yml",
  nonEmpty,
] as const;

export interface AnalysisFlags {
  failOn: keyof typeof FAILING;
  config?: string;
  format: keyof typeof FORMATTERS;
  fix?: true;
  jobs: number;
  timings?: true;
}

export function addAnalysisFlags(command: Command): Command {
  return command
    .addOption(new Option("--format <format>", "what to print").choices(Object.keys(FORMATTERS)).default("text"))
    .addOption(
      new Option("--fail-on <level>", "the lowest level that exits with 1")
        .choices(Object.keys(FAILING))
        .default("warning"),
    )
    .option(...CONFIG_OPTION)
    .addOption(
      new Option("--jobs <n>", "the most threads for a large change or check")
        .argParser(positiveInteger)
        .default(availableParallelism(), "one for each core"),
    )
    .addOption(new Option("--fix", "write the fixes into the working tree").conflicts(["head", "staged"]))
    .option("--timings", "print the time of each stage to standard error");
}

export async function runAnalysis(
  flags: AnalysisFlags,
  analyse: (onProgress: OnProgress, onBusy?: () => void) => Promise<Outcome>,
): Promise<void> {
  tuneForShortRun();
  const outcome = await withProgress(analyse);
  process.stdout.write(await FORMATTERS[flags.format](outcome));
  const remaining = flags.fix ? await applyFixes(outcome) : outcome.report.findings;
  if (flags.timings) process.stderr.write(formatTimings(outcome.timings));
  const failing: string[] = FAILING[flags.failOn];
  process.exitCode = remaining.some(({ level }) => failing.includes(level)) ? 1 : 0;
  exitOnceWritten();
}

/** For a format that has room for findings only. The rest goes to standard error. */
function withAsides(report: Report, output: string): string {
  const problems = report.configurationProblems.map((problem) =>
    printable(`${place(problem)}: configuration: ${problem.note}`),
  );
  process.stderr.write([...problems, ...caveats(report), tally(report), ""].join("\n"));
  return output;
}

/** Left alone, Node would take its heap apart and wait for the optimiser. A pipe must first take all the output. */
function exitOnceWritten(): void {
  process.stdout.write("", (error) => error || process.stderr.write("", () => process.exit()));
}

/** Returns the findings that are still there. */
async function applyFixes(outcome: Outcome): Promise<Finding[]> {
  const { writeFixes } = await import("../../review/write-fixes.js");
  const { findings } = outcome.report;
  const { mended, problems } = writeFixes(outcome);
  for (const problem of problems) process.stderr.write(`tenure: ${printable(problem)}\n`);
  process.stderr.write(`Fixed ${mended.length} of ${plural(findings.length, "finding")}.\n`);
  return findings.filter((finding) => !mended.includes(finding));
}

function wantsColor(): boolean {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== "0";
  return process.stdout.isTTY && process.stdout.hasColors();
}

function formatTimings(timings: Outcome["timings"]): string {
  const rows = Object.entries({ ...timings, "whole process": now() });
  const width = Math.max(...rows.map(([stage]) => stage.length));
  return rows.map(([stage, time]) => `${stage.padEnd(width)} ${time.toFixed(1).padStart(9)} ms\n`).join("");
}
