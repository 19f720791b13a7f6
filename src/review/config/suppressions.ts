/** Works out which lines each marker covers. Lines count from 1 in the exports and from 0 below them. */
import { memoize } from "../../base/core/memoize.js";
import type { RuleId } from "../../rules/list.js";
import { type Marker, markersOn, splitLine } from "./markers.js";

type Lines = readonly string[];

interface PlacedMarker extends Marker {
  index: number;
}

const markersIn = memoize((lines: Lines): PlacedMarker[] =>
  lines.flatMap((text, index) => markersOn(text).map((marker) => ({ ...marker, index }))),
);

/** The marker that silences `rule` on `line`, and the line it is written on. */
export function suppressionAt(lines: Lines, line: number, rule: RuleId): { line: number; marker: string } | undefined {
  const found = markersIn(lines).find((marker) => marker.rules.includes(rule) && covers(marker, line - 1, lines));
  return found && { line: found.index + 1, marker: found.text };
}

/** The marker on this line, if it silences any of Tenure's rules. */
export function markerOn(lineText: string): string | undefined {
  return markersOn(lineText).find(({ reach }) => reach !== "end")?.text;
}

function covers({ reach, index, key }: PlacedMarker, target: number, lines: Lines): boolean {
  if (target < index) return reach === "file";
  switch (reach) {
    case "file":
      return true;
    case "line":
      return target === index;
    case "next-line":
      return target === index + 1;
    case "line-and-next":
      return target <= index + 1;
    case "code":
      return target === firstCodeFrom(lines, index);
    case "statement":
      return target <= endOfStatement(lines, index);
    case "macro": {
      const name = /^#\s*define\s+(\w+)/.exec(codeAt(lines, firstCodeFrom(lines, index)))?.[1];
      return name !== undefined && codeAt(lines, target).split(/\W+/).includes(name);
    }
    case "branch":
    case "else-branch":
      return branchHolding(lines, index, target) === reach;
    case "begin": {
      // An unclosed range covers nothing, so that one typo cannot silence the rest of a file.
      const end = markersIn(lines).find((other) => other.reach === "end" && other.key === key && other.index >= index);
      return end !== undefined && target <= end.index;
    }
    case "end":
      return false;
  }
}

function codeAt(lines: Lines, index: number): string {
  return splitLine(lines[index] ?? "").code;
}

function firstCodeFrom(lines: Lines, start: number): number {
  let index = start;
  while (index < lines.length && codeAt(lines, index) === "") index++;
  return index;
}

function endOfStatement(lines: Lines, start: number): number {
  let depth = 0;
  for (let index = start; index < lines.length; index++) {
    const code = codeAt(lines, index);
    depth += (code.match(/[({]/g)?.length ?? 0) - (code.match(/[)}]/g)?.length ?? 0);
    if (depth <= 0 && /[;}]$/.test(code)) return index;
  }
  return start;
}

/** Which side of the conditional that opens at `start` holds `target`, if either does. */
function branchHolding(lines: Lines, start: number, target: number): "branch" | "else-branch" | undefined {
  let side: "branch" | "else-branch" = "branch";
  let depth = 0;
  for (const text of lines.slice(start + 1, target)) {
    const directive = /^\s*#\s*(if|el|endif)/.exec(text)?.[1];
    if (directive === "if") depth++;
    if (directive === "el" && depth === 0) side = "else-branch";
    if (directive === "endif" && depth-- === 0) return undefined;
  }
  return side;
}
