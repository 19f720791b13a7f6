import type { Block, LineRange } from "./file-change.js";

const HUNK_HEADER = /@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/y;

/** Where one file's patch changes lines. Only the first character of a line matters, so none is copied. */
export function readHunks(patch: string): { blocks: Block[]; hunks: LineRange[] } {
  const blocks: Block[] = [];
  const hunks: LineRange[] = [];
  let oldLine = 0;
  let newLine = 0;
  let open: Block | undefined;
  for (let at = patch.indexOf("\n@@ ") + 1; at > 0 && at < patch.length; at = patch.indexOf("\n", at) + 1) {
    const mark = patch[at];
    if (mark === "@") {
      HUNK_HEADER.lastIndex = at;
      const [, oldStart, oldCount, newStart, newCount = "1"] = HUNK_HEADER.exec(patch) ?? [];
      hunks.push({ first: Number(newStart), last: Number(newStart) + Number(newCount) - 1 });
      // An empty side is named by the line before it.
      oldLine = Number(oldStart) + Number(oldCount === "0");
      newLine = Number(newStart) + Number(newCount === "0");
      open = undefined;
    } else if (mark === "-" || mark === "+") {
      if (!open) {
        open = { old: { first: oldLine, last: oldLine - 1 }, new: { first: newLine, last: newLine - 1 } };
        blocks.push(open);
      }
      if (mark === "-") open.old.last = oldLine++;
      else open.new.last = newLine++;
    } else if (mark !== "\\") {
      open = undefined;
      oldLine++;
      newLine++;
    }
  }
  return { blocks, hunks };
}
