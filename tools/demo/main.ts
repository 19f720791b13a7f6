/** `npm run demo`: a pull request goes through the stand-in GitHub and the real App. */
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { Command } from "commander";
import { Deployment } from "../harness/deployment.js";
import { waitFor } from "../harness/wait.js";
import type { HostedPull } from "../stand-in/hosted-pull.js";
import { StandIn } from "../stand-in/stand-in.js";
import { printReview } from "./print.js";
import { DEMO_CHANGE, SAMPLE_BASE } from "./sample.js";

const REVIEW_TIMEOUT_MS = 900_000;

interface LocalChange {
  gitDirectory: string;
  base: string;
  head: string;
}

const command = new Command("npm run demo --")
  .description("Starts a stand-in GitHub and the App, opens a pull request, and prints the review.")
  .option("--repo <dir>", "a local repository to take the pull request from, instead of the sample")
  .option("--base <rev>", "the commit that it would be merged into", "HEAD^")
  .option("--head <rev>", "its last commit", "HEAD")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();

const localChange = readLocalChange(command.opts());
const github = await StandIn.start();
const app = new Deployment(github);
try {
  await app.start();
  console.log(`A stand-in GitHub is at ${github.url}, and Tenure takes its webhooks at ${github.webhooks.url}.`);
  await (localChange ? reviewLocal(localChange) : reviewSample());
} finally {
  await app.stop("SIGTERM");
  await github.stop();
}

async function reviewSample(): Promise<void> {
  const repository = await github.createRepository(SAMPLE_BASE, { name: "camera" });
  const pull = await repository.openPull(DEMO_CHANGE);
  const [file] = await pull.files();
  console.log(`\nA pull request changes ${file?.filename}:\n\n${file?.patch}`);
  await showReview(pull);

  const suggestion = pull.comments.find(({ body }) => body.includes("```suggestion"));
  if (!suggestion) return;
  console.log('\nIts author presses "Commit suggestion".');
  await pull.applySuggestion(suggestion);
  await showReview(pull);
}

async function reviewLocal({ gitDirectory, base, head }: LocalChange): Promise<void> {
  const repository = await github.createRepository(undefined, { name: "local" });
  await repository.git.borrow(gitDirectory);
  repository.branches.set("main", base);
  console.log(`\nA pull request asks to merge ${head} into ${base}.`);
  await showReview(await repository.openPull(head));
}

async function showReview(pull: HostedPull): Promise<void> {
  const started = performance.now();
  await waitFor("the review", () => pull.checks.at(-1)?.conclusion, REVIEW_TIMEOUT_MS);
  console.log(`\nTenure answers after ${((performance.now() - started) / 1000).toFixed(1)} s.`);
  printReview(pull);
  if (pull.checks.at(-1)?.output.title !== "Not reviewed") return;
  console.error(app.log);
  process.exitCode = 1;
}

function readLocalChange({ repo, base, head }: { repo?: string; base: string; head: string }): LocalChange | undefined {
  const isAsked = ["repo", "base", "head"].some((option) => command.getOptionValueSource(option) === "cli");
  if (!isAsked) return undefined;
  // npm runs scripts in the package's folder, and records where it was called.
  const folder = resolve(process.env.INIT_CWD ?? ".", repo ?? ".");
  const git = (problem: string, ...args: string[]): string => {
    const { status, stdout } = spawnSync("git", ["-C", folder, ...args], { encoding: "utf8" });
    return status === 0 ? stdout.trim() : command.error(problem);
  };
  const commit = (revision: string): string =>
    git(
      `${revision} is not a commit in ${folder}`,
      "rev-parse",
      "--verify",
      "--end-of-options",
      `${revision}^{commit}`,
    );
  const gitDirectory = git(
    `${folder} is not a git repository`,
    "rev-parse",
    "--path-format=absolute",
    "--git-common-dir",
  );
  const change = { gitDirectory, base: commit(base), head: commit(head) };
  const mergeBase = git(`${base} and ${head} share no history`, "merge-base", change.base, change.head);
  if (mergeBase === change.head) command.error(`${base} already contains ${head}, so there is no pull request to open`);
  return change;
}
