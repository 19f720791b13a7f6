import { isIndexedPath } from "../core/languages.js";
import type { Changes, FileEntry } from "../core/snapshot.js";

/** One row of `git diff --raw -z`. A side is absent when there is no regular file on it. */
export interface RawChange {
  before: FileEntry | undefined;
  after: FileEntry | undefined;
  /** True for a file that became, or ceased to be, a symbolic link. Git prints two patches for it. */
  changedType: boolean;
}

export function isRegularFile(mode: string): boolean {
  return mode.startsWith("100");
}

function side(mode: string, id: string, path: string): FileEntry | undefined {
  return isRegularFile(mode) ? { path, id: /^0+$/.test(id) ? "" : id } : undefined;
}

/** Parses the rows at the start of `output`, and says where they end. */
export function parseRawDiff(output: Buffer): { changes: RawChange[]; end: number } {
  let at = 0;
  const field = (): string => {
    const start = at;
    at = output.indexOf(0, start) + 1;
    return output.toString("utf8", start, at - 1);
  };
  const changes: RawChange[] = [];
  while (output[at] === ":".charCodeAt(0)) {
    const [oldMode = "", newMode = "", oldId = "", newId = "", status = ""] = field().slice(1).split(" ");
    const oldPath = field();
    const newPath = /^[RC]/.test(status) ? field() : oldPath;
    if (status === "U") continue;
    const [before, after] = [side(oldMode, oldId, oldPath), side(newMode, newId, newPath)];
    changes.push({ before, after, changedType: status === "T" });
  }
  return { changes, end: at + 1 };
}

export function indexedChanges(changes: Pick<RawChange, "before" | "after">[]): Changes {
  return {
    written: changes.flatMap(({ after }) => (after && isIndexedPath(after.path) ? [after] : [])),
    removed: changes.flatMap(({ before, after }) =>
      before && before.path !== after?.path && isIndexedPath(before.path) ? [before.path] : [],
    ),
  };
}
