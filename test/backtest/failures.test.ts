import { expect, test } from "@jest/globals";
import { backtest } from "../../src/hosts/backtest/backtest.js";
import { formatSummary } from "../../src/hosts/backtest/summary.js";
import { Project } from "../cli/project.js";

const project = new Project({ "a.c": "1" });
const [first, second] = ["2", "3"].map((text) => project.commit("Edit", { "a.c": text }));

function backtestFailingOn(failing: string[]) {
  const compare = async ({ head }) =>
    failing.includes(head) ? { failure: "out of memory" } : { functions: 1, analyzed: 1, findings: [] };
  return backtest({ repo: project.root, head: "HEAD", reviewers: { compare }, onProgress: () => {} });
}

test("a review that fails is listed, and is not counted as a quiet commit", async () => {
  const result = await backtestFailingOn([first]);
  expect(result.commits.map(({ id }) => id)).toEqual([second]);
  expect(formatSummary(result)).toContain(`${first.slice(0, 10)} could not be reviewed: out of memory\n`);
});

test("a backtest in which every review fails has no result", async () => {
  await expect(backtestFailingOn([first, second])).rejects.toThrow("no commit could be reviewed: out of memory");
});
