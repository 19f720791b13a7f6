import assert from "node:assert";
import { cpSync, existsSync } from "node:fs";
import { changeBefore, changeOf, sourceCommits, type Commit } from "./commits.js";
import { CROWDS, type Crowd } from "./crowded.js";
import { generateRepository, repositoryAdding, type Shape, USUAL_SHAPE } from "./generate.js";
import { emptyFolder, inEmptyFolder, type ReviewRun, timeCheck, timeCppcheck, timeReview } from "./processes.js";
import { pushesOf } from "./second-push.js";
import { WarmWorker } from "./worker.js";

export interface Sample extends Commit {
  /** A fresh process with an empty cache, and one with the cache that the previous commit's review left. */
  cold: ReviewRun;
  cached: ReviewRun;
  /** Milliseconds in a worker that has reviewed the previous commit. */
  worker: number;
  cppcheck: ReturnType<typeof timeCppcheck> | undefined;
}

/** Reviews of a generated change, and of one that is ten times as large in one respect. */
export interface Growth {
  title: string;
  /** The most that the time may grow. */
  target: number;
  small: ReviewRun[];
  large: ReviewRun[];
}

export interface Pushes extends Commit {
  first: number;
  second: number;
}

export interface Endurance {
  reviews: number;
  limit: number;
  peak: number;
  /** Resident megabytes after each review. */
  resident: number[];
}

/** Each program runs right after the others, so that a busy machine slows both sides of a ratio. */
export function measureCommit(commit: Commit, worker: WarmWorker, withCppcheck: boolean): Promise<Sample> {
  return inEmptyFolder(async (folder) => {
    const [change, before] = [changeOf(commit), changeBefore(commit)];
    const [own, copy, empty] = ["own", "copy", "empty"].map((name) => `${folder}/${name}`) as [string, string, string];
    // First, so that nothing that is timed pays for reading the packs from disk.
    if (before) await worker.review(before, own);
    if (existsSync(own)) cpSync(own, copy, { recursive: true });
    const warm = await worker.review(change, own);
    const [cached, cold] = [timeReview(change, copy), timeReview(change, empty)];
    assert.equal(JSON.stringify(warm.report), JSON.stringify(cold.report), `The worker differs on ${commit.commit}`);
    assert.deepStrictEqual(cached.report, cold.report, `The cache changed the report on ${commit.commit}`);
    const cppcheck = withCppcheck ? timeCppcheck(change) : undefined;
    return { ...commit, cold, cached, worker: warm.milliseconds, cppcheck };
  });
}

/** The first review finds its base indexed, so that the second is not flattered by it. */
export function measurePushes(commit: Commit, worker: WarmWorker): Promise<Pushes | undefined> {
  return inEmptyFolder(async (cacheDir) => {
    const pushes = await pushesOf(commit, cacheDir);
    if (!pushes) return undefined;
    const [first, second] = [await worker.review(pushes[0], cacheDir), await worker.review(pushes[1], cacheDir)];
    return { ...commit, first: first.milliseconds, second: second.milliseconds };
  });
}

type Dimension = "files" | "changedFunctions" | "steps";

/** Ten times, and a fifth for the noise. */
const LINEAR = 12;

interface Generated {
  repo: string;
  leaks: number;
}

function measureGrowth(title: string, target: number, make: (scale: number) => Generated, repeats: number): Growth {
  const sizes = { small: make(1), large: make(10) };
  const growth: Growth = { title, target, small: [], large: [] };
  for (const size of ["small", "large"] as const) {
    const { repo, leaks } = sizes[size];
    const [commit, cacheDir] = [{ repo, commit: "main" }, emptyFolder()];
    // It changes nothing in a function, and leaves the base's index in the cache.
    timeReview({ repo, base: "main^", head: "index" }, cacheDir);
    for (let turn = 0; turn < repeats; turn++) {
      const run = timeReview(changeOf(commit), cacheDir);
      // A review that gave up would look fast.
      const { coverage, findings } = run.report;
      assert.deepEqual(coverage.skipped, [], `Something was skipped among the ${title}`);
      assert.deepEqual([findings.length, findings.filter(({ fix }) => fix).length], [leaks, leaks], title);
      growth[size].push(run);
      console.error(`${title}, ${size}: ${run.milliseconds.toFixed(0)} ms`);
    }
  }
  return growth;
}

function measureShape(title: string, shape: Shape, dimension: Dimension, repeats: number, target = LINEAR): Growth {
  const make = (scale: number): Generated => {
    const grown = { ...shape, [dimension]: shape[dimension] * scale };
    return { repo: generateRepository(grown), leaks: grown.isLeaky ? grown.changedFunctions : 0 };
  };
  return measureGrowth(title, target, make, repeats);
}

/** A larger repository, and more of one thing in a file. */
export function measureGrowths(files: number, repeats: number): Growth[] {
  const crowded = ({ title, path, count, write, isLeaky }: Crowd): Growth =>
    measureGrowth(
      `${title} (${count} to ${count * 10})`,
      LINEAR,
      (scale) => ({ repo: repositoryAdding(path, write(count * scale)), leaks: isLeaky ? count * scale : 0 }),
      repeats,
    );
  return [measureShape("repository", { ...USUAL_SHAPE, files }, "files", repeats, 1.2), ...CROWDS.map(crowded)];
}

/** Larger changes to ordinary code. They start out large enough for the analysis to outweigh the start of the process. */
export function measureShapes(repeats: number): Growth[] {
  const wide = { ...USUAL_SHAPE, files: 10, changedFunctions: 50 };
  const long = { ...wide, changedFunctions: 1, steps: 30 };
  const shapes: [string, Shape, Dimension][] = [
    ["changed functions", wide, "changedFunctions"],
    // Few enough that every leak gets its fix, in the larger change too.
    ["functions, each with a leak", { ...wide, changedFunctions: 20, isLeaky: true }, "changedFunctions"],
    ["length of a function", long, "steps"],
    ["length of a function with a leak", { ...long, isLeaky: true }, "steps"],
    ["cases of a switch", { ...long, form: "switch" }, "steps"],
    ["rungs of a goto ladder", { ...long, form: "ladder" }, "steps"],
  ];
  return shapes.map((shape) => measureShape(...shape, repeats));
}

/** Elapsed time, whichever the clock. The run on two cores comes first, and so pays for any reading from disk. */
export function measureCores(folder: string): Promise<{ one: ReviewRun; two: ReviewRun }> {
  return inEmptyFolder(async (cacheDir) => {
    const two = timeCheck(folder, 2, `${cacheDir}/two`);
    const one = timeCheck(folder, 1, `${cacheDir}/one`);
    assert.deepStrictEqual(two.report, one.report, "The number of cores changed the report");
    return { one, two };
  });
}

/** The latest commits of the repositories, oldest first, taking turns. */
export function measureEndurance(repos: string[], reviews: number, megabytes: number): Promise<Endurance> {
  const histories = repos.map((repo) => sourceCommits(repo, "HEAD", Math.ceil(reviews / repos.length)).reverse());
  const commits = histories
    .flatMap((history) => history.map((commit, turn) => ({ commit, turn })))
    .sort((a, b) => a.turn - b.turn);
  const cacheDir = emptyFolder();
  return WarmWorker.use(async (worker) => {
    const resident: number[] = [];
    for (const { commit } of commits) {
      await worker.review(changeOf(commit), cacheDir);
      resident.push(worker.memory().now);
    }
    return { reviews: resident.length, limit: megabytes, peak: worker.memory().peak, resident };
  }, megabytes);
}
