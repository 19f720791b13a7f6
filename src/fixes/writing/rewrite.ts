/** Edits said in terms of statements. Those of several fixes on one statement are joined before they become text. */
import { groupBy, uniqueBy } from "../../base/core/collections.js";
import { textOf, type SourceFile, type Span } from "../../base/core/source.js";
import { tokenize } from "../../frontend/syntax/tokens.js";
import type { Place } from "../reading/body.js";
import { indentAt } from "../reading/style.js";
import { insert, keyOf, replace, type Splice } from "./patch.js";

/** Statements are given without indentation, and may have several lines. */
export interface StatementRewrite {
  place: Place;
  /** Goes ahead of what any fix puts `before`. */
  first?: string[];
  before?: string[];
  /** Follows what any fix puts `before`. */
  last?: string[];
  /** An empty list removes the statement. */
  instead?: string[] | undefined;
  after?: string[];
}

export type Rewrite = Splice | StatementRewrite;

interface Joined {
  place: Place;
  before: string[];
  instead: string[] | undefined;
  after: string[];
}

/** Undefined if the rewrites contradict each other, or the code is laid out in a way that they cannot keep. */
export function render(rewrites: Rewrite[]): Splice[] | undefined {
  const splices = uniqueBy(
    rewrites.filter((rewrite) => "text" in rewrite),
    keyOf,
  );
  const groups = groupBy(
    rewrites.filter((rewrite) => "place" in rewrite),
    ({ place: { span } }) => `${span.file.path} ${span.start}`,
  );
  // Where two statements meet, what follows the inner or earlier one comes first.
  for (const group of [...groups.values()].sort(([a], [b]) => a.place.span.end - b.place.span.end)) {
    const all = (part: "first" | "before" | "last" | "after"): string[] => [
      ...new Set(group.flatMap((one) => one[part] ?? [])),
    ];
    const [instead, ...others] = group.flatMap((one) => (one.instead ? [one.instead] : []));
    if (others.some((other) => other.join() !== instead?.join())) return undefined;
    const joined = {
      place: group[0].place,
      before: [...all("first"), ...all("before"), ...all("last")],
      instead,
      after: all("after"),
    };
    const own = joined.place.block ? inBlock(joined) : asBareBody(joined);
    // A directive needs a line of its own.
    if (!own || own.some(({ text }) => /\S.*#(if|endif)|#endif./.test(text))) return undefined;
    splices.push(...own);
  }
  return splices;
}

function lineStart({ file, start }: Span): number {
  return file.offsetOf(file.lineAt(start));
}

export function startsLine(span: Span): boolean {
  return span.file.text.slice(lineStart(span), span.start).trim() === "";
}

/** The end of the line, if only a comment stands between `offset` and it. */
function lineEndAfter(file: SourceFile, offset: number): number | undefined {
  const line = file.lineAt(offset);
  const end = file.offsetOf(line) + file.lineText(line).length;
  return /^\s*(\/\/.*|\/\*((?!\*\/).)*\*\/\s*)?$/.test(file.text.slice(offset, end)) ? end : undefined;
}

function inline(statements: string[]): string {
  return statements.join(" ").replace(/\s*\n\s*/g, " ");
}

function inBlock({ place, before, instead, after }: Joined): Splice[] {
  const { span, body } = place;
  const { file, style } = body;
  const lineEnd = lineEndAfter(file, span.end);
  const isAlone = startsLine(span) && lineEnd !== undefined;
  const indent = indentAt(file, span.start);
  if (instead) {
    const all = [...before, ...instead, ...after];
    if (!isAlone) return [replace(span, inline(all))];
    if (all.length > 0) return [replace(span, style.layOut(all, indent).slice(indent.length))];
    return [{ file, start: lineStart(span), end: file.offsetOf(file.lineAt(span.end) + 1), text: "" }];
  }
  const splices: Splice[] = [];
  if (before.length > 0)
    splices.push(
      startsLine(span)
        ? insert(file, lineStart(span), `${style.layOut(before, indent)}\n`)
        : insert(file, span.start, `${inline(before)} `),
    );
  if (after.length > 0)
    splices.push(
      isAlone ? insert(file, lineEnd, `\n${style.layOut(after, indent)}`) : insert(file, span.end, ` ${inline(after)}`),
    );
  return splices;
}

/** The body of an `if` or a loop that has no braces gets them. */
function asBareBody({ place, before, instead, after }: Joined): Splice[] | undefined {
  const { span, body, ancestors } = place;
  const { file, style } = body;
  if (instead?.length === 1 && before.length + after.length === 0 && !instead[0]?.includes("\n"))
    return [replace(span, inline(instead))];
  const tokens = tokenize(body.definition.span);
  const head = tokens.findLast(({ end }) => end <= span.start);
  const next = tokens.find(({ start }) => start >= span.end);
  const parent = ancestors.at(-1);
  if (!head || !parent || head.kind === "directive" || (instead?.length === 0 && before.length === 0)) return undefined;

  const indent = indentAt(file, head.text === ")" ? parent.span.start : head.start);
  const { open, inner, close } = style.braces(indent);
  const lineEnd = lineEndAfter(file, span.end);
  const own = instead ?? [body.copyOf(place)];
  const isBelow = startsLine(span);
  if (lineEnd === undefined || (!isBelow && file.text.slice(head.end, span.start).trim() !== ""))
    return [replace(span, `{ ${inline([...before, ...(instead ?? [textOf(span)]), ...after])} }`)];

  const isInPlace = isBelow && !open.includes("\n");
  const depth = isInPlace ? indentAt(file, span.start) : inner;
  const opening = isInPlace ? head.end : isBelow ? (lineEndAfter(file, head.end) ?? head.end) : undefined;
  const start = opening === undefined ? head.end : lineStart(span);
  const lead = opening === undefined ? `${open}\n` : "";
  const isKept = !instead && (isInPlace || !textOf(span).includes("\n"));
  const text = isKept
    ? lead + (before.length > 0 ? `${style.layOut(before, depth)}\n` : "") + depth
    : lead + style.layOut([...before, ...own], depth);
  const joinsElse = style.cuddlesElse && next?.text === "else" && file.text.slice(lineEnd, next.start).trim() === "";
  const tail = (after.length > 0 ? `\n${style.layOut(after, depth)}` : "") + close + (joinsElse ? " " : "");
  return [
    ...(opening === undefined ? [] : [insert(file, opening, open)]),
    { file, start, end: isKept ? span.start : span.end, text },
    { file, start: lineEnd, end: joinsElse ? next.start : lineEnd, text: tail },
  ];
}
