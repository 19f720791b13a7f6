/** The commits that the benchmark reviews. */
import { existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import { SOURCE_EXTENSIONS } from "../../src/base/core/languages.js";
import { git, type Revisions } from "./processes.js";

export interface Commit {
  repo: string;
  commit: string;
}

const Row = z.object({ repo: z.string().regex(/^[^/]+\/[^/]+$/, "Expected owner/name"), commit: z.string() });

/** The latest commits up to `revision` that changed source and have a parent, newest first. */
export function sourceCommits(repo: string, revision: string, count: number): Commit[] {
  const paths = SOURCE_EXTENSIONS.map((extension) => `*.${extension}`);
  const log = git(repo, ["rev-list", "--first-parent", `--max-count=${count}`, revision, "--", ...paths]);
  const commits = log.toString().match(/^\w+/gm) ?? [];
  const hasParent = (commit: string): boolean => git(repo, ["rev-parse", `${commit}^@`]).length > 0;
  return commits.filter(hasParent).map((commit) => ({ repo, commit }));
}

export function changeOf({ repo, commit }: Commit): Revisions {
  return { repo, base: `${commit}^`, head: commit };
}

/** The change whose review leaves the cache as a user would find it. */
export function changeBefore({ repo, commit }: Commit): Revisions | undefined {
  return sourceCommits(repo, `${commit}^`, 1).map(changeOf)[0];
}

/** Reads JSON lines of `repo` and `commit`, and takes `count` of those that have a clone, evenly spaced. */
export function listedCommits(list: string, clones: string, count: number): Commit[] {
  const lines = readFileSync(list, "utf8").match(/^.*\S.*$/gm) ?? [];
  const rows = lines.flatMap((line) => {
    const { repo: fullName, commit } = Row.parse(JSON.parse(line));
    const [owner = "", name = ""] = fullName.split("/");
    const repo = clones.replace("{owner}", owner).replace("{name}", name);
    return existsSync(repo) ? [{ repo, commit }] : [];
  });
  if (rows.length < lines.length) console.error(`${lines.length - rows.length} listed commits have no clone.`);
  const taken = Math.min(count, rows.length);
  return Array.from({ length: taken }, (_, at) => rows[Math.floor((at * rows.length) / taken)] as Commit);
}
