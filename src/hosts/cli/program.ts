/** The commands and their flags. Each action imports its own code, so that no command pays for another's start-up. */
import { Command, Option } from "commander";
import { UsageError } from "../../base/core/errors.js";
import type { Outcome, ReviewOptions } from "../../review/options.js";
import { VERSION } from "../report/version.js";
import { type AnalysisFlags, addAnalysisFlags, CONFIG_OPTION, runAnalysis } from "./analysis.js";
import { count, isoDay, nonEmpty, positiveInteger, webAddress } from "./arguments.js";
import type { BacktestFlags } from "./backtest.js";
import type { ExplainFlags } from "./explain.js";

type ReviewFlags = AnalysisFlags & Pick<ReviewOptions, "repo" | "base" | "head" | "staged">;
type CheckFlags = AnalysisFlags & { baseline?: string; updateBaseline?: true };

const DEFAULT_BACKTEST_COMMITS = 200;
const DEFAULT_BACKTEST_BUGS = 25;

const EPILOGUE = `
Examples:
  tenure review                             this branch and its uncommitted edits
  tenure review --base HEAD~1 --head HEAD   the last commit
  tenure review --base main...topic         a branch, since it left main
  tenure review --staged                    what is about to be committed
  tenure check src/io.c                     every fault in a file, old or new
  tenure explain src/io.c:42                why Tenure spoke there, or did not
  tenure backtest --last 500                whether it would have helped in the past

Exit codes: 0 passed, 1 a finding reaches --fail-on (by default a warning), 2 could not run.`;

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
    .description("say what Tenure believes about a function's pointers, or what a rule finds")
    .argument("<file:line|rule>", "a line of the function, or a rule's id")
    .option("--ir", "also show the function's IR, and the summaries of its callees")
    .option(...CONFIG_OPTION)
    .action(async (subject: string, flags: ExplainFlags) => (await import("./explain.js")).runExplain(subject, flags));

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
    .option(
      "--base <rev>",
      "the revision before the change, or A..B or A...B (default: the merge base with the default branch)",
      nonEmpty,
    )
    .option("--head <rev>", "the revision after the change (default: the working tree)", nonEmpty)
    .addOption(new Option("--staged", "review what is staged, against HEAD").conflicts("head"));
  addAnalysisFlags(command).action(async (flags: ReviewFlags) => {
    const { repo, base, head, staged, config, jobs: threads } = flags;
    if (flags.fix && base && /^[^{]*\.\./.test(base))
      throw new UsageError(
        `--fix writes into the working tree, and ${base} names another head; give --base one revision`,
      );
    const { review } = await import("../../review/review.js");
    await runAnalysis(flags, (onProgress, onBusy) =>
      review({ repo, base, head, staged, config, threads, onProgress, onBusy }),
    );
  });
}

function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("report every fault in whole files or folders")
    .argument("<path...>")
    .option("--baseline <file>", "leave out the findings that this file accepts", nonEmpty)
    .addOption(
      new Option("--update-baseline", "accept every finding, and drop the entries that are no longer needed").conflicts(
        "fix",
      ),
    );
  addAnalysisFlags(command).action(async (paths: string[], flags: CheckFlags) => {
    const { check } = await import("../../review/check.js");
    const sift = await baselineStep(paths, flags);
    await runAnalysis(flags, async (onProgress, onBusy) =>
      sift(await check({ paths, config: flags.config, threads: flags.jobs, onProgress, onBusy })),
    );
  });
}

/** The file is read now, so that a mistake in it shows before a long analysis. */
async function baselineStep(
  paths: string[],
  { baseline: path, updateBaseline: isUpdating }: CheckFlags,
): Promise<(outcome: Outcome) => Outcome> {
  if (path === undefined && isUpdating) throw new UsageError("--update-baseline needs --baseline FILE");
  if (path === undefined) return (outcome) => outcome;
  const { applyBaseline, readBaseline, updateBaseline } = await import("./baseline.js");
  const entries = readBaseline(path, isUpdating === true);
  return (outcome) =>
    applyBaseline({ outcome, paths }, isUpdating ? updateBaseline(path, { outcome, paths }, entries) : entries);
}

function addBacktest(program: Command): void {
  program
    .command("backtest")
    .description("show which past bugs Tenure would have caught, and how often it would have spoken")
    .option("--repo <dir>", "a git directory, bare or not", ".")
    .option("--head <rev>", "the newest commit", "HEAD")
    .addOption(
      new Option("--last <n>", "this many commits that change source")
        .argParser(positiveInteger)
        .default(DEFAULT_BACKTEST_COMMITS)
        .conflicts("since"),
    )
    .option("--since <date>", "the commits from this day on, as YYYY-MM-DD", isoDay)
    .option("--bugs <n>", "trace this many of the latest memory fixes", count, DEFAULT_BACKTEST_BUGS)
    .option("--commit-url <url>", "link commits to this address and their id (default: by the remote)", webAddress)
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
