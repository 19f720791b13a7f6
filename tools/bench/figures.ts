/** Turns the measurements into ratios, and sets each against its target. */
import type { Growth, Growths, Sample } from "./measure.js";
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

export function commitFigures(samples: Sample[]): Figure[] {
  const times = (cache: "warm" | "cold"): number[] => samples.map((sample) => sample[cache].milliseconds);
  const peer = samples.flatMap(({ cppcheck }) => cppcheck?.milliseconds ?? []);
  const faster = (cache: "warm" | "cold", target: number): Figure => ({
    ...ratio(`Faster than Cppcheck in total, ${cache}`, sum(peer), sum(times(cache)), target),
    bound: "at least",
  });
  const indexed = samples.filter(({ cold }) => cold.stages.index !== undefined);
  const peaks = samples.map(({ cold, warm }) => Math.max(cold.megabytes, warm.megabytes));
  const memory = (measure: string, value: number, target: number): Figure => ({
    measure,
    detail: `${peaks.length} commits`,
    value,
    unit: " MB",
    bound: "at most",
    target,
  });
  return [
    ...(peer.length > 0 ? [faster("warm", 5), faster("cold", 2)] : []),
    ratio("Median warm review against node -e 0", median(times("warm")), median(samples.map((s) => s.bareNode)), 8),
    ratio(
      "Cold index against git cat-file",
      sum(indexed.map(({ cold }) => cold.stages.index ?? 0)),
      sum(indexed.map(({ catFile }) => catFile)),
      3,
    ),
    memory("Peak memory, highest", Math.max(...peaks), 1024),
    memory("Peak memory, median", median(peaks), 300),
  ];
}

export function growthFigures(growths: Growths): Figure[] {
  const { files, changedFunctions, steps, cases, rungs, leakyFunctions, leakySteps } = growths;
  const grown = (measure: string, growth: Growth, of: "milliseconds" | "megabytes", target: number): Figure => {
    const typical = (runs: ReviewRun[]): number => median(runs.map((run) => run[of]));
    return ratio(measure, typical(growth.large), typical(growth.small), target, of === "megabytes" ? "MB" : "ms");
  };
  const both = (measure: string, growth: Growth): Figure[] => [
    grown(`${measure}, time`, growth, "milliseconds", 12),
    grown(`${measure}, memory`, growth, "megabytes", 12),
  ];
  return [
    grown("Ten times the repository, time", files, "milliseconds", 1.5),
    ...both("Ten times the changed functions", changedFunctions),
    ...both("Ten times the functions, each with a leak", leakyFunctions),
    ...both("A function ten times as long", steps),
    ...both("Ten times as long, with a leak", leakySteps),
    ...both("A switch with ten times the cases", cases),
    ...both("A goto ladder ten times as long", rungs),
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
  const cells = (stage: string, cache: "warm" | "cold"): string[] => {
    const times = samples.map((sample) => sample[cache].stages[stage] ?? 0);
    return [median(times), sum(times)].map((time) => time.toFixed(0));
  };
  const rows = [...stages].map((stage) => [stage, ...cells(stage, "warm"), ...cells(stage, "cold")]);
  return table([["Stage (ms)", "Warm median", "Warm total", "Cold median", "Cold total"], ...rows]);
}
