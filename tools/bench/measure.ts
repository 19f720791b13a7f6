import assert from "node:assert";
import { changeBefore, changeOf, type Commit } from "./commits.js";
import { generateRepository, type Shape, USUAL_SHAPE } from "./generate.js";
import { inEmptyFolder, type ReviewRun, timeBareNode, timeCatFile, timeCppcheck, timeReview } from "./processes.js";

export interface Sample extends Commit {
  cold: ReviewRun;
  warm: ReviewRun;
  bareNode: number;
  catFile: number;
  cppcheck: ReturnType<typeof timeCppcheck> | undefined;
}

/** Warm reviews of a generated change, and of one that is ten times as large in one respect. */
export interface Growth {
  small: ReviewRun[];
  large: ReviewRun[];
}

export type Growths = Record<
  "files" | "changedFunctions" | "steps" | "cases" | "rungs" | "leakyFunctions" | "leakySteps",
  Growth
>;

function warmReview(commit: Commit): ReviewRun {
  return inEmptyFolder((cacheDir) => {
    const before = changeBefore(commit);
    if (before) timeReview(before, cacheDir);
    return timeReview(changeOf(commit), cacheDir);
  });
}

/** Each program runs right after the others, so that a busy machine slows both sides of a ratio. */
export function measureCommit(commit: Commit, withCppcheck: boolean): Sample {
  const change = changeOf(commit);
  // First, so that neither git nor the cold review pays for reading the packs from disk.
  const warm = warmReview(commit);
  const cold = inEmptyFolder((cacheDir) => timeReview(change, cacheDir));
  assert.deepStrictEqual(warm.report, cold.report, `The cache changed the report on ${commit.commit}`);
  return {
    ...commit,
    cold,
    warm,
    bareNode: timeBareNode(),
    catFile: timeCatFile(change.repo, change.base),
    cppcheck: withCppcheck ? timeCppcheck(change) : undefined,
  };
}

function measureGrowth(shape: Shape, dimension: "files" | "changedFunctions" | "steps", repeats: number): Growth {
  const shapes = { small: shape, large: { ...shape, [dimension]: shape[dimension] * 10 } };
  const repos = { small: generateRepository(shapes.small), large: generateRepository(shapes.large) };
  const growth: Growth = { small: [], large: [] };
  for (let turn = 0; turn < repeats; turn++) {
    for (const size of ["small", "large"] as const) {
      const run = warmReview({ repo: repos[size], commit: "main" });
      // A review that gave up would look fast.
      const { analyzed, skipped } = run.report.coverage;
      assert.equal(analyzed, shapes[size].changedFunctions, `A generated function was skipped: ${skipped[0]?.reason}`);
      assert.equal(run.report.findings.length, shape.isLeaky ? analyzed : 0, "The generated leaks were miscounted");
      growth[size].push(run);
    }
  }
  return growth;
}

/** The changes start out large enough for the analysis to outweigh the start of the process. */
export function measureGrowths(files: number, repeats: number): Growths {
  const wide = { ...USUAL_SHAPE, files: 10, changedFunctions: 50 };
  const long = { ...wide, changedFunctions: 1, steps: 30 };
  return {
    files: measureGrowth({ ...USUAL_SHAPE, files }, "files", repeats),
    changedFunctions: measureGrowth(wide, "changedFunctions", repeats),
    steps: measureGrowth(long, "steps", repeats),
    cases: measureGrowth({ ...long, form: "switch" }, "steps", repeats),
    rungs: measureGrowth({ ...long, form: "ladder" }, "steps", repeats),
    // Few enough that every leak gets its fix, in the larger change too.
    leakyFunctions: measureGrowth({ ...wide, changedFunctions: 20, isLeaky: true }, "changedFunctions", repeats),
    leakySteps: measureGrowth({ ...long, isLeaky: true }, "steps", repeats),
  };
}
