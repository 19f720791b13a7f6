/**
 * Puts untrusted text into Markdown. Backslashes do not stop GitHub's mentions and links, but a code span
 * stops everything, so each word that is not plain prose goes into one.
 */
import type { Location } from "../../base/core/report.js";

const MAX_INLINE_CHARACTERS = 1000;
const PLAIN_WORD = /^(?!.*GH-\d)[("']*[\p{L}\p{N}',-]*[)"'.,;:?!%]*$/iu;
// Line breaks would end a span, and the direction marks would reorder what the reader sees.
const INVISIBLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Renders a message in which `backticks` mark code. The result is one line, not to be put at a line's start. */
export function prose(message: string): string {
  const pieces = oneLine(message)
    .split("`")
    .flatMap((part, index) =>
      index % 2 === 1
        ? [{ text: part, isCode: true }]
        : part.split(/( )/).map((word) => ({ text: word, isCode: word !== " " && !PLAIN_WORD.test(word) })),
    );
  let markdown = "";
  // Spans that touch are joined, or their delimiters would run together.
  let span = "";
  for (const { text, isCode } of pieces) {
    if (isCode) span += text;
    else if (text !== "") [markdown, span] = [markdown + code(span) + text, ""];
  }
  return markdown + code(span);
}

export function code(text: string): string {
  const content = oneLine(text);
  if (content === "") return "";
  const delimiter = delimiterFor(content, 1);
  const padding = content.includes("`") ? " " : "";
  return delimiter + padding + content + padding + delimiter;
}

export function codeBlock(language: string, text: string): string {
  const fence = delimiterFor(text, 3);
  return `${fence}${language}\n${text === "" ? "" : `${text}\n`}${fence}`;
}

/** Where one commit's files can be seen. */
export interface FileLinks {
  /** Such as `https://github.com/o/r/blob/SHA`. */
  url: string;
  /** GitHub does not show a submodule's files under its parent's address. */
  submodules?: { path: string; url: string }[];
}

export function link(files: FileLinks, { path, line }: Location, label = path): string {
  const submodule = files.submodules?.find((candidate) => path.startsWith(`${candidate.path}/`));
  const segments = path
    .slice(submodule ? submodule.path.length + 1 : 0)
    .split("/")
    .map((segment) => encodeURIComponent(Buffer.from(segment).toString()));
  const target = segments.join("/").replaceAll("(", "%28").replaceAll(")", "%29");
  return `[${code(`${label}:${line}`)}](${(submodule ?? files).url}/${target}#L${line})`;
}

/** Joins as many whole items as fit into `maxBytes`, and counts the others. */
export function joinWithin(items: string[], separator: string, maxBytes: number): string {
  let bytes = 0;
  const fitting = items.filter((item) => (bytes += Buffer.byteLength(item + separator)) <= maxBytes);
  const left = items.length - fitting.length;
  return fitting.join(separator) + (left > 0 ? `\n\n${left} more did not fit here.` : "");
}

function oneLine(text: string): string {
  const clipped = text.length > MAX_INLINE_CHARACTERS ? `${text.slice(0, MAX_INLINE_CHARACTERS)}…` : text;
  return clipped.replace(INVISIBLE, " ");
}

function delimiterFor(text: string, shortest: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length: number, run: string) => Math.max(length, run.length + 1), shortest));
}
