/** `npm run bench`: speed and memory as ratios within one run, each beside its target. */
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { Command, Option } from "commander";
import { positiveInteger } from "../../src/hosts/cli/arguments.js";
import { chooseClock, CLOCKS } from "./clock.js";
import { type Commit, listedCommits, sourceCommits } from "./commits.js";
import * as show from "./figures.js";
import { checkOut, generateRepository, USUAL_SHAPE } from "./generate.js";
import * as measure from "./measure.js";
import { cppcheckVersion } from "./processes.js";
import { WarmWorker } from "./worker.js";

const PARTS = ["commits", "pushes", "growth", "shapes", "cores", "endurance"] as const;
/** These read /proc, or start `taskset`. */
const LINUX_PARTS = ["cores", "endurance"];
const GENERATED_TENANTS = 10;

interface Options {
  only: (typeof PARTS)[number][];
  clock: (typeof CLOCKS)[number];
  repo?: string[];
  commits?: string;
  pulls?: string;
  clones: string;
  sample: number;
  check?: string;
  reviews: number;
  workerMb: number;
  files: number;
  repeats: number;
  cppcheck: boolean;
  growth: boolean;
  json?: string;
}

const program = new Command("npm run bench --")
  .description("Times reviews of real commits, or of generated ones if none are given.")
  .addOption(new Option("--only <parts...>", "what to measure").choices(PARTS).default(PARTS))
  .addOption(new Option("--clock <clock>", "cpu suits a busy machine").choices(CLOCKS).default("elapsed"))
  .addOption(new Option("--repo <dir...>", "review the latest commits of these clones").conflicts("commits"))
  .option("--commits <file>", 'review listed commits: JSON lines of {"repo", "commit"}')
  .option("--pulls <file>", "commits listed likewise, to which a second push is added (default: the reviewed ones)")
  .option("--clones <pattern>", "where the clone of a listed owner/name is", "{owner}/{name}")
  .option("--sample <n>", "how many commits, from a list or from each clone", positiveInteger, 20)
  .option("--check <dir>", "the folder to check on one core and on two (default: a generated one)")
  .option("--reviews <n>", "reviews over which a worker's memory is watched", positiveInteger, 1000)
  .option("--worker-mb <n>", "that worker's limit", positiveInteger, 2048)
  .option("--files <n>", "files in the smaller generated repository", positiveInteger, USUAL_SHAPE.files)
  .option("--repeats <n>", "runs of each tenfold comparison", positiveInteger, 3)
  .option("--no-cppcheck", "leave Cppcheck out even if it is installed")
  .option("--no-growth", "leave the tenfold comparisons out")
  .option("--json <file>", "also write every measurement to this file")
  .parse();
const options = program.opts<Options>();
const { sample, files } = options;

function chooseCommits(list: string | undefined): Commit[] {
  const repos = (): string[] =>
    options.repo ?? [generateRepository({ ...USUAL_SHAPE, files, changes: Math.min(files, sample + 1) })];
  const commits = list
    ? listedCommits(list, options.clones, sample)
    : repos().flatMap((path) => sourceCommits(path, "HEAD", sample));
  return commits.length > 0 ? commits : program.error("There is no commit to review.");
}

/** One worker takes all the commits, as in the App. */
function measureEach<T>(commits: Commit[], one: (commit: Commit, worker: WarmWorker) => Promise<T>): Promise<T[]> {
  return WarmWorker.use(async (worker) => {
    const results: T[] = [];
    for (const commit of commits) {
      results.push(await one(commit, worker));
      console.error(`${results.length}/${commits.length} ${commit.commit.slice(0, 10)}`);
    }
    return results;
  });
}

const peer = options.cppcheck ? cppcheckVersion() : undefined;

const MEASURES: Record<Options["only"][number], () => Promise<{ data: unknown; figures: show.Figure[] }>> = {
  async commits() {
    const commits = chooseCommits(options.commits);
    const data = await measureEach(commits, (commit, worker) => measure.measureCommit(commit, worker, Boolean(peer)));
    console.log(`\n${show.formatStages(data)}`);
    const timeouts = data.reduce((total, { cppcheck }) => total + (cppcheck?.timeouts ?? 0), 0);
    if (timeouts > 0) console.log(`\nCppcheck was stopped on ${timeouts} files, so its time is a lower bound.`);
    return { data, figures: show.commitFigures(data) };
  },
  async pushes() {
    const all = await measureEach(chooseCommits(options.pulls ?? options.commits), measure.measurePushes);
    const data = all.filter((pushes) => pushes !== undefined);
    return { data, figures: data.length > 0 ? [show.pushFigure(data)] : [] };
  },
  async growth() {
    const data = options.growth ? measure.measureGrowths(files, options.repeats) : [];
    return { data, figures: data.map(show.growthFigure) };
  },
  async shapes() {
    const data = options.growth ? measure.measureShapes(options.repeats) : [];
    return { data, figures: data.map(show.growthFigure) };
  },
  async cores() {
    const data = await measure.measureCores(options.check ?? checkOut(generateRepository({ ...USUAL_SHAPE, files })));
    return { data, figures: [show.coreFigure(data)] };
  },
  async endurance() {
    const changes = Math.ceil(options.reviews / GENERATED_TENANTS);
    const tenant = (): string => generateRepository({ ...USUAL_SHAPE, files: changes, changes });
    const repos = options.repo ?? Array.from({ length: GENERATED_TENANTS }, tenant);
    const data = await measure.measureEndurance(repos, options.reviews, options.workerMb);
    return { data, figures: show.enduranceFigures(data) };
  },
};

chooseClock(options.clock);
const machine = `${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}`;
console.log(`${machine}, ${peer ?? "without Cppcheck"}, ${options.clock} time`);
const figures: show.Figure[] = [];
const measurements: Record<string, unknown> = {};
for (const part of options.only) {
  if (process.platform !== "linux" && LINUX_PARTS.includes(part)) {
    console.log(`${part} is left out, as it needs Linux.`);
    continue;
  }
  const result = await MEASURES[part]();
  figures.push(...result.figures);
  measurements[part] = result.data;
}
console.log(`\n${show.formatFigures(figures)}`);
if (options.json) writeFileSync(options.json, JSON.stringify({ figures, ...measurements }, null, 2));
