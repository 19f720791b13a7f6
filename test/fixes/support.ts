import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@jest/globals";
import type { Edit } from "../../src/base/core/report.js";
import { check } from "../../src/review/check.js";
import { review } from "../../src/review/review.js";
import { writeFixes } from "../../src/review/write-fixes.js";
import { folderOf, workTreeOf, writeFiles, type Files } from "../analysis/scratch.js";

const cacheDir = folderOf();

/** A file before and after its fix, from lines that start with `-` (before only), `+` (after only) or a space. */
export function sidesOf(diff: string) {
  const side = (dropped: string) =>
    diff
      .replace(/^\n/, "")
      .split("\n")
      .filter((line) => !line.startsWith(dropped))
      .map((line) => line.slice(1))
      .join("\n");
  return { before: side("+"), after: side("-") };
}

export function checkFolder(root: string) {
  return check({ paths: [root], cacheDir });
}

/** Reviews `head`, as a working tree, against `base`. */
export function reviewWorkTree(base: Files, head: Files) {
  const repo = workTreeOf(base);
  writeFiles(repo, head);
  return review({ repo, base: "main", cacheDir });
}

/** What `check --fix` makes of the file at `path`, which must have a fault. */
export async function fixed(path: string, files: Files) {
  const outcome = await checkFolder(folderOf(files));
  expect(outcome.report.findings).not.toEqual([]);
  expect(writeFixes(outcome).problems).toEqual([]);
  return readFileSync(join(outcome.root, path), "latin1");
}

export async function expectFix(path: string, diff: string, others: Files = {}) {
  const { before, after } = sidesOf(diff);
  expect(await fixed(path, { ...others, [path]: before })).toBe(after);
}

/** Applies edits as GitHub applies a batch of suggestions. */
export function applyEdits(text: string, edits: Edit[]) {
  const lines = text.split("\n");
  for (const edit of edits.toSorted((a, b) => b.startLine - a.startLine))
    lines.splice(edit.startLine - 1, edit.endLine - edit.startLine + 1, ...(edit.text ? edit.text.split("\n") : []));
  return lines.join("\n");
}
