import { accessSync, closeSync, constants, existsSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../base/core/errors.js";
import { backtest } from "../backtest/backtest.js";
import type { Range } from "../backtest/history.js";
import { renderPage } from "../backtest/page.js";
import { startReviewers } from "../backtest/pool.js";
import { formatSummary } from "../backtest/summary.js";
import { withProgress } from "./progress.js";

export interface BacktestFlags extends Range {
  repo: string;
  out: string;
  jobs?: number;
  bugs: number;
  commitUrl?: string;
}

export async function runBacktest({ out, jobs, ...range }: BacktestFlags): Promise<void> {
  const [page, data] = [join(out, "tenure-backtest.html"), join(out, "tenure-backtest.json")];
  // Found out now rather than after a long run.
  prepareFolder(out, [page, data]);
  const reviewers = startReviewers(jobs);
  try {
    const result = await withProgress((onProgress) => backtest({ ...range, reviewers, onProgress }));
    process.stdout.write(formatSummary(result));
    writeFileSync(data, `${JSON.stringify(result, null, 2)}\n`);
    writeFileSync(page, renderPage(result));
    process.stdout.write(`Wrote ${page} and ${data}.\n`);
  } finally {
    await reviewers.close();
  }
}

function prepareFolder(folder: string, files: string[]): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
    for (const file of files) if (existsSync(file)) closeSync(openSync(file, "r+"));
  } catch (error) {
    throw new UsageError(`cannot write to ${folder}: ${(error as Error).message}; give --out another folder`);
  }
}
