import { suggestsRelease } from "../analysis/facts.js";
import { best } from "../base/core/collections.js";
import type { Location } from "../base/core/report.js";
import { lineOf, type Span } from "../base/core/source.js";
import { size, type Block } from "../base/diff/file-change.js";
import { eventOf, type Fault } from "../faults/fault.js";
import type { Definition } from "../frontend/index/definition.js";
import { linesOf, textOfLines, type Change } from "./change.js";

/** The changed line that causes a fault, or for a deletion the nearest line that is left. `within` is the changed code. */
export function anchorOf(change: Change, fault: Fault, within: Definition): Location | undefined {
  const { path } = within.file;
  const file = change.fileAt(path);
  if (!file) return undefined;
  const event = eventOf(fault);
  const spans = [event, fault.origin, fault.at, ...[...fault.trace, ...fault.evidence].map(({ span }) => span)].filter(
    (span) => span.file.path === path,
  );
  const addedLine = (span: Span): number | undefined => {
    const { first, last } = linesOf(span);
    for (let line = first; line <= last; line++) if (file.isAdded(line) && file.isInHunk(line)) return line;
    return undefined;
  };
  const written = spans.map(addedLine).find((line) => line !== undefined);
  if (written !== undefined) return { path, line: written };

  const old = change.baseFileOf(path)?.source;
  const name = /\w+$/.exec(fault.subject)?.[0] ?? "";
  const blame = (block: Block): number => {
    const removed: string[] = (old && textOfLines(old, block.old).match(/\w+/g)) ?? [];
    const distance = event.file.path === path ? Math.abs(block.new.first - lineOf(event) + 0.4) : 0;
    return Number(removed.includes(name)) * 2e6 + Number(removed.some(suggestsRelease)) * 1e6 - distance;
  };
  const [block] = best(change.blocksIn(within.span), blame);
  if (!block) return undefined;
  const line = [block.new.first, block.new.first - 1].find(
    (candidate) => file.isInHunk(candidate) || size(block.new) > 0,
  );
  return line === undefined ? undefined : { path, line };
}
