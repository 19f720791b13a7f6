/** The environment that git runs in: the user's, less what would change its answers. */
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { cached } from "../core/collections.js";
import { gitProgram } from "./program.js";

/** Editors set `GIT_LITERAL_PATHSPECS` for hooks, and with it `*.c` matches no file. */
const CHANGES_OUTPUT = /^GIT_(\w+_PATHSPECS|DIFF_OPTS|EXTERNAL_DIFF|FLUSH|CONFIG|REDIRECT_STD\w+)$/;
/** What git sets for a hook. They describe the hook's repository, which need not be the one that is read. */
const LOCATES_REPOSITORY = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;

const READ_ONLY = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_TERMINAL_PROMPT: "0",
  LC_ALL: "C",
};

const misleading = new Map<string, string[]>();

export function environmentFor(repo: string): NodeJS.ProcessEnv {
  const names = Object.keys(process.env);
  const unwanted = names.filter((name) => CHANGES_OUTPUT.test(name));
  const locating = names.filter((name) => LOCATES_REPOSITORY.test(name));
  if (locating.length === 0) return without(unwanted);
  const key = JSON.stringify([resolve(repo), locating.map((name) => process.env[name])]);
  return without([...unwanted, ...cached(misleading, key, () => misleadingAmong(locating, repo))]);
}

function misleadingAmong(locating: string[], repo: string): string[] {
  const found = gitDirectory(repo, without(locating));
  if (found === undefined) return [];
  // With `GIT_DIR` alone, git takes whichever folder it starts in for the top of the working tree.
  if (found === gitDirectory(".", without([]))) return locating.includes("GIT_WORK_TREE") ? [] : ["GIT_DIR"];
  return resolve(repo) === process.cwd() ? [] : locating;
}

/** Undefined where git finds none. The command that needs one then says why. */
function gitDirectory(folder: string, env: NodeJS.ProcessEnv): string | undefined {
  const args = ["-C", folder, "-c", "safe.bareRepository=all", "rev-parse", "--absolute-git-dir"];
  const { status, stdout } = spawnSync(gitProgram(), args, { env, encoding: "utf8" });
  return status === 0 ? stdout : undefined;
}

function without(names: string[]): NodeJS.ProcessEnv {
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !names.includes(name))), ...READ_ONLY };
}
