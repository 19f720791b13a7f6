/** Turns the measurements into ratios, and sets each against its target. */
import type { Endurance, Growth, Pushes, Sample } from "./measure.js";
import type { ReviewRun } from "./processes.js";

export interface Figure {
  measure: string;
  /** What the value was computed from. */
  detail: string;
  value: number;
  unit: "x" | " MB";
  bound: "at least" | "at most";
  target: number;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1);
  return sum(middle) / middle.length;
}

function ratio(measure: string, over: number, under: number, target: number, unit = "ms"): Figure {
  const detail = `${over.toFixed(0)} / ${under.toFixed(0)} ${unit}`;
  return { measure, detail, value: over / under, unit: "x", bound: "at most", target };
}

function atLeast(figure: Figure): Figure {
  return { ...figure, bound: "at least" };
}

function memory(measure: string, detail: string, value: number, target: number): Figure {
  return { measure, detail, value, unit: " MB", bound: "at most", target };
}

export function commitFigures(samples: Sample[]): Figure[] {
  const peer = sum(samples.map(({ cppcheck }) => cppcheck?.milliseconds ?? 0));
  const faster = (who: string, time: (sample: Sample) => number, target: number): Figure[] =>
    peer > 0 ? [atLeast(ratio(`Faster than Cppcheck: ${who}`, peer, sum(samples.map(time)), target))] : [];
  const peaks = samples.map(({ cold, cached }) => Math.max(cold.megabytes, cached.megabytes));
  return [
    ...faster("a warm worker", ({ worker }) => worker, 6),
    ...faster("a fresh process with a cache", ({ cached }) => cached.milliseconds, 2.2),
    ...faster("a fresh process without one", ({ cold }) => cold.milliseconds, 1.6),
    memory(
      "Peak memory of a review",
      `${peaks.length} commits, median ${median(peaks).toFixed(0)}`,
      Math.max(...peaks),
      1024,
    ),
  ];
}

export function pushFigure(pushes: Pushes[]): Figure {
  const total = (push: "first" | "second"): number => sum(pushes.map((one) => one[push]));
  const figure = ratio("A second push against the first", total("second"), total("first"), 0.2);
  const typical = median(pushes.map(({ first, second }) => second / first));
  return { ...figure, detail: `${figure.detail}, median ${typical.toFixed(2)}` };
}

export function growthFigure({ title, target, small, large }: Growth): Figure {
  const time = (runs: ReviewRun[]): number => median(runs.map(({ milliseconds }) => milliseconds));
  const figure = ratio(`Ten times the ${title}`, time(large), time(small), target);
  return { ...figure, detail: `${figure.detail}, ${Math.max(...large.map((run) => run.megabytes)).toFixed(0)} MB` };
}

export function coreFigure({ one, two }: { one: ReviewRun; two: ReviewRun }): Figure {
  const measure = `check of ${one.report.coverage.functions} functions, two cores against one`;
  return atLeast(ratio(measure, one.milliseconds, two.milliseconds, 1.6));
}

export function enduranceFigures({ reviews, limit, peak, resident }: Endurance): Figure[] {
  const highest = (quarter: number): number =>
    Math.max(...resident.slice((reviews * quarter) / 4, (reviews * (quarter + 1)) / 4));
  return [
    memory("Peak memory of a worker", `${reviews} reviews`, peak, limit),
    ratio("Its memory in the last quarter against the third", highest(3), highest(2), 1.1, "MB"),
  ];
}

function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(width(column)) : cell.padStart(width(column));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

export function formatFigures(figures: Figure[]): string {
  const rows = figures.map(({ measure, detail, value, unit, bound, target }) => [
    measure,
    detail,
    `${value.toFixed(unit === "x" ? 2 : 0)}${unit}`,
    `${bound} ${target}${unit}`,
    (bound === "at least" ? value >= target : value <= target) ? "met" : "MISSED",
  ]);
  return table([["Measure", "From", "Result", "Target"], ...rows]);
}

export function formatStages(samples: Sample[]): string {
  const stages = new Set(samples.flatMap(({ cold }) => Object.keys(cold.stages)));
  const cells = (stage: string, cache: "cached" | "cold"): string[] => {
    const times = samples.map((sample) => sample[cache].stages[stage] ?? 0);
    return [median(times), sum(times)].map((time) => time.toFixed(0));
  };
  const rows = [...stages].map((stage) => [stage, ...cells(stage, "cached"), ...cells(stage, "cold")]);
  return table([["Stage (elapsed ms)", "Cached median", "Cached total", "Cold median", "Cold total"], ...rows]);
}
