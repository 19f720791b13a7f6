/** `npm run bench`: speed and memory as ratios within one run, each beside its target. */
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { Command, Option } from "commander";
import { positiveInteger } from "../../src/hosts/cli/arguments.js";
import { type Commit, listedCommits, sourceCommits } from "./commits.js";
import { commitFigures, formatFigures, formatStages, growthFigures } from "./figures.js";
import { generateRepository, USUAL_SHAPE } from "./generate.js";
import { measureCommit, measureGrowths } from "./measure.js";
import { cppcheckVersion } from "./processes.js";

interface Options {
  repo?: string[];
  commits?: string;
  clones: string;
  sample: number;
  files: number;
  repeats: number;
  cppcheck: boolean;
  growth: boolean;
  json?: string;
}

const program = new Command("npm run bench --")
  .description("Times cold and warm reviews of real commits, or of generated ones if none are given.")
  .addOption(new Option("--repo <dir...>", "review the latest commits of these clones").conflicts("commits"))
  .option("--commits <file>", 'review listed commits: JSON lines of {"repo", "commit"}')
  .option("--clones <pattern>", "where the clone of a listed owner/name is", "{owner}/{name}")
  .option("--sample <n>", "how many commits, from the list or from each clone", positiveInteger, 20)
  .option("--files <n>", "files in the smaller generated repository", positiveInteger, USUAL_SHAPE.files)
  .option("--repeats <n>", "runs of each tenfold comparison", positiveInteger, 3)
  .option("--no-cppcheck", "leave Cppcheck out even if it is installed")
  .option("--no-growth", "leave the tenfold comparisons out")
  .option("--json <file>", "also write every measurement to this file")
  .parse();
const options = program.opts<Options>();

function chooseCommits({ repo, commits, clones, sample, files }: Options): Commit[] {
  if (commits) return listedCommits(commits, clones, sample);
  const repos = repo ?? [generateRepository({ ...USUAL_SHAPE, files, changes: Math.min(files, sample + 1) })];
  return repos.flatMap((path) => sourceCommits(path, "HEAD", sample));
}

const commits = chooseCommits(options);
if (commits.length === 0) program.error("There is no commit to review.");
const peer = options.cppcheck ? cppcheckVersion() : undefined;
console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}, ${peer ?? "without Cppcheck"}`);

const samples = commits.map((commit, at) => {
  const sample = measureCommit(commit, peer !== undefined);
  const times = `warm ${sample.warm.milliseconds.toFixed(0)} ms, cold ${sample.cold.milliseconds.toFixed(0)} ms`;
  console.error(`${at + 1}/${commits.length} ${commit.commit.slice(0, 10)}: ${times}`);
  return sample;
});
const growths = options.growth ? measureGrowths(options.files, options.repeats) : undefined;
const figures = [...commitFigures(samples), ...(growths ? growthFigures(growths) : [])];

console.log(`\n${formatFigures(figures)}\n\n${formatStages(samples)}`);
const timeouts = samples.reduce((total, { cppcheck }) => total + (cppcheck?.timeouts ?? 0), 0);
if (timeouts > 0) console.log(`\nCppcheck was stopped on ${timeouts} files, so its time is a lower bound.`);
if (options.json) writeFileSync(options.json, JSON.stringify({ figures, samples, growths }, null, 2));
