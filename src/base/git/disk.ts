import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { isIndexedPath } from "../core/languages.js";
import { MAX_FILE_BYTES } from "../core/limits.js";

function isUnreadable(error: unknown): boolean {
  return ["EACCES", "ENOENT", "ENOTDIR", "EPERM"].includes((error as NodeJS.ErrnoException).code ?? "");
}

/** Reads a regular file. A symbolic link is never followed, since it may lead out of the tree. */
export function readDiskFile(root: string, path: string): Buffer | undefined {
  try {
    const stats = lstatSync(join(root, path));
    return stats.isFile() && stats.size < MAX_FILE_BYTES ? readFileSync(join(root, path)) : undefined;
  } catch (error) {
    if (isUnreadable(error)) return undefined;
    throw error;
  }
}

/** Source files under `folder`, nearest first, relative to `root`. Hidden folders are passed over. */
export function listDiskFiles(root: string, folder: string, limit = Infinity): string[] {
  const files: string[] = [];
  const folders = [folder];
  for (let next = 0; next < Math.min(folders.length, limit) && files.length < limit; next++) {
    const current = folders[next] as string;
    try {
      for (const entry of readdirSync(join(root, current), { withFileTypes: true })) {
        const path = posix.join(current, entry.name);
        if (entry.isDirectory() && !entry.name.startsWith(".")) folders.push(path);
        else if (entry.isFile() && isIndexedPath(path)) files.push(path);
      }
    } catch (error) {
      if (!isUnreadable(error)) throw error;
    }
  }
  return files;
}
