/** The commands and their flags. Each action imports its own code, so that no command pays for another's start-up. */
import { Command, Option } from "commander";
import type { Location } from "../../base/core/report.js";
import type { ReviewOptions } from "../../review/options.js";
import { VERSION } from "../report/version.js";
import { printable } from "../report/wording.js";
import { type AnalysisFlags, addAnalysisFlags, runAnalysis } from "./analysis.js";
import { fileAndLine, isoDay, positiveInteger } from "./arguments.js";
import type { BacktestFlags } from "./backtest.js";
import { withProgress } from "./progress.js";

type ReviewFlags = AnalysisFlags & Pick<ReviewOptions, "repo" | "base" | "head" | "staged">;

const DEFAULT_BACKTEST_COMMITS = 200;

const EPILOGUE = `
Examples:
  tenure review                             this branch and its uncommitted edits
  tenure review --base HEAD~1 --head HEAD   the last commit
  tenure review --staged                    what is about to be committed
  tenure check src/io.c                     every fault in a file, old or new
  tenure backtest --last 500                what Tenure would have said in the past

Exit codes: 0 nothing above a note, 1 a warning or an error, 2 could not run.`;

export function createProgram(): Command {
  const program = new Command("tenure")
    .description("Reviews C, C++ and CUDA changes for memory-safety regressions, without a build.")
    .version(VERSION)
    .addHelpText("after", EPILOGUE)
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  addReview(program);
  addCheck(program);
  addBacktest(program);

  program
    .command("explain")
    .description("show how Tenure reads the function at a line")
    .argument("<file:line>", "a line of the function", fileAndLine)
    .action(async (location: Location) => {
      const { explain } = await import("../../review/explain.js");
      const lines = (await withProgress((onProgress) => explain(location, onProgress))).trimEnd().split(/\r?\n/);
      process.stdout.write(`${lines.map(printable).join("\n")}\n`);
    });

  program
    .command("rules")
    .description("list the rules and their default levels")
    .action(async () => void process.stdout.write(await ruleTable()));

  program
    .command("serve")
    .description("run the GitHub App, registering it first if need be")
    .action(async () => (await import("../app/serve.js")).serve());

  program
    .command("worker")
    .description("review the pull requests that `serve` queues in Redis")
    .action(async () => (await import("../app/worker.js")).work());

  return program;
}

function addReview(program: Command): void {
  const command = program
    .command("review")
    .description("report the faults that a change introduces")
    .option("--repo <dir>", "a git directory, bare or not", ".")
    .option("--base <rev>", "the revision before the change (default: the merge base with the default branch)")
    .option("--head <rev>", "the revision after the change (default: the working tree)")
    .addOption(new Option("--staged", "review what is staged, against HEAD").conflicts("head"));
  addAnalysisFlags(command).action(async (flags: ReviewFlags) => {
    const { repo, base, head, staged } = flags;
    const { review } = await import("../../review/review.js");
    await runAnalysis(flags, (onProgress, onBusy) => review({ repo, base, head, staged, onProgress, onBusy }));
  });
}

function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("report every fault in whole files or folders")
    .argument("<path...>");
  addAnalysisFlags(command).action(async (paths: string[], flags: AnalysisFlags) => {
    const { check } = await import("../../review/check.js");
    await runAnalysis(flags, (onProgress, onBusy) => check({ paths, onProgress, onBusy }));
  });
}

function addBacktest(program: Command): void {
  program
    .command("backtest")
    .description("review past commits, and find which findings a later commit mended")
    .option("--repo <dir>", "a git directory, bare or not", ".")
    .option("--head <rev>", "the newest commit", "HEAD")
    .addOption(
      new Option("--last <n>", "this many commits that change source")
        .argParser(positiveInteger)
        .default(DEFAULT_BACKTEST_COMMITS)
        .conflicts("since"),
    )
    .option("--since <date>", "the commits from this day on, as YYYY-MM-DD", isoDay)
    .option("--out <dir>", "where to write tenure-backtest.html and tenure-backtest.json", ".")
    .option("--jobs <n>", "reviews to run at once (default: one for each core)", positiveInteger)
    .action(async (flags: BacktestFlags) => {
      const { runBacktest } = await import("./backtest.js");
      await runBacktest({ ...flags, last: flags.since ? undefined : flags.last });
    });
}

async function ruleTable(): Promise<string> {
  const { RULE_IDS, RULES } = await import("../../rules/list.js");
  const width = Math.max(...RULE_IDS.map((id) => id.length));
  return RULE_IDS.map((id) => `${id.padEnd(width)}  ${RULES[id].level.padEnd(7)}  ${RULES[id].summary}\n`).join("");
}
