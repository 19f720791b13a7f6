import { existsSync } from "node:fs";
import { win32 } from "node:path";
import { UsageError } from "../core/errors.js";

export const INSTALL_GIT = "git was not found; install it, and put it on PATH";

let found: string | undefined;

/** What to start as git. Windows would look in the current folder first, where the repository may keep a `git.exe`. */
export function gitProgram(): string {
  return (found ??= process.platform === "win32" ? findOnWindows(process.env.PATH ?? "", existsSync) : "git");
}

export function findOnWindows(path: string, exists: (file: string) => boolean): string {
  const folders = path.split(win32.delimiter).map((folder) => folder.replaceAll('"', ""));
  const program = folders
    .filter((folder) => win32.isAbsolute(folder))
    .map((folder) => win32.join(folder, "git.exe"))
    .find((file) => exists(file));
  if (!program) throw new UsageError(INSTALL_GIT);
  return program;
}
