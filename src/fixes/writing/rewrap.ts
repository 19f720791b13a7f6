/** Breaks the lines that an edit inside them has pushed past the file's limit. */
import { groupBy } from "../../base/core/collections.js";
import type { SourceFile } from "../../base/core/source.js";
import type { Style } from "../reading/style.js";
import { spliced, type Splice } from "./patch.js";

export function rewrap(splices: Splice[], styleOf: (file: SourceFile) => Style | undefined): Splice[] {
  const byLine = groupBy(splices, ({ file, start }) => `${file.path} ${file.lineAt(start)}`);
  return [...byLine.values()].flatMap((own) => {
    const [{ file, start }] = own;
    const old = file.lineText(file.lineAt(start));
    const from = file.offsetOf(file.lineAt(start));
    const style = styleOf(file);
    const sorted = own.toSorted((a, b) => a.start - b.start);
    const isInline = ({ start, end, text }: Splice, at: number): boolean =>
      end <= from + old.length && !text.includes("\n") && (sorted[at - 1]?.end ?? 0) <= start;
    // Only a whole statement is broken, and only if the author kept it within the limit.
    if (!style || !sorted.every(isInline) || !/^\s*[^#\s][^;]*;$/.test(old) || style.wrap(old) !== old) return own;
    const line = spliced(file.text, sorted, from, from + old.length);
    const wrapped = style.wrap(line);
    return wrapped === line ? own : [difference(file, from, old, wrapped)];
  });
}

/** The proof tells the author's code from the fix's by the splices, so they stay as short as they can. */
function difference(file: SourceFile, from: number, old: string, now: string): Splice {
  let [head, tail] = [0, 0];
  while (head < old.length && old[head] === now[head]) head++;
  while (head + tail < Math.min(old.length, now.length) && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  return { file, start: from + head, end: from + old.length - tail, text: now.slice(head, now.length - tail) };
}
