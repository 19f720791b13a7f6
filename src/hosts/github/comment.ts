/** The Markdown of an inline comment. */
import { posix } from "node:path";
import type { Fix, Step } from "../../base/core/report.js";
import type { Finding } from "../../review/report.js";
import { code, codeBlock, type FileLinks, joinWithin, link, prose } from "./markdown.js";
import { type Marker, writeMarker } from "./marker.js";

// Together these keep a comment below GitHub's 65,536 characters.
const MAX_STEPS_BYTES = 10_000;
const MAX_FIX_CHARACTERS = 8_000;

export interface CommentOptions {
  files: FileLinks;
  /** Whether the comment sits on exactly the lines of the fix, so that GitHub can apply it. */
  suggest: boolean;
  /** The check run that posts the comment. */
  run?: number;
}

export function renderComment(finding: Finding, options: CommentOptions): string {
  const { fingerprint, rule, path } = finding;
  const run = options.run ?? 0;
  return [
    writeMarker({ state: "open", fingerprint, rule, path, function: finding.function, run }),
    describeFinding(finding, options),
    "<sub>Not a bug? Anyone with write access can reply `/tenure dismiss`.</sub>",
  ].join("\n\n");
}

/** What goes wrong, the steps that lead there, why Tenure believes the ownership, and the fix. */
export function describeFinding(finding: Finding, { files, suggest }: CommentOptions): string {
  const list = (steps: Step[], bullet: (index: number) => string): string => {
    const items = steps.map(
      (step, index) => `${bullet(index)} ${link(files, step, posix.basename(step.path))} ${prose(step.note)}`,
    );
    return joinWithin(items, "\n", MAX_STEPS_BYTES);
  };
  const paragraphs = [
    `**${finding.rule}** (${finding.level}): ${prose(finding.message)}`,
    list(finding.trace, (index) => `${index + 1}.`),
    ...(finding.evidence.length > 0 ? ["Why Tenure believes this:", list(finding.evidence, () => "-")] : []),
    ...(finding.fix ? describeFix(finding.fix, suggest) : []),
  ];
  return paragraphs.filter((paragraph) => paragraph !== "").join("\n\n");
}

function describeFix(fix: Fix, suggest: boolean): string[] {
  const title = `**Fix**${fix.undoesEdit ? " (undoes this edit)" : ""}: ${prose(fix.title)}`;
  const edit = suggest ? fix.edits[0] : undefined;
  const text = edit ? edit.text : fix.patch.replace(/\n$/, "");
  if (text.length > MAX_FIX_CHARACTERS) return [title, "The fix is too long to show. `tenure review` prints it."];
  // A carriage return in a suggestion ends up in the file, whichever line ends the file has.
  return [title, edit ? codeBlock("suggestion", text.replaceAll("\r", "")) : codeBlock("diff", text)];
}

export type Closing =
  { kind: "mended"; head: string } | { kind: "suppressed"; head: string } | { kind: "dismissed"; by: string };

/** Rewrites a posted comment to say why it no longer applies. Its first sentence stays, and its suggestion goes. */
export function renderClosedComment(body: string, marker: Marker, closing: Closing): string {
  const headline = body.split(/\r?\n/).find((line) => /^(> )?\*\*[a-z-]+\*\* \(/.test(line)) ?? "";
  const state = closing.kind === "dismissed" ? "dismissed" : "mended";
  return [writeMarker({ ...marker, state }), describeClosing(closing), headline.replace(/^(> )?/, "> ")].join("\n\n");
}

function describeClosing(closing: Closing): string {
  switch (closing.kind) {
    case "mended":
      return `**Mended.** Tenure no longer finds this as of ${closing.head}.`;
    case "suppressed":
      return `**No longer reported** as of ${closing.head}, in which this function has a suppression.`;
    case "dismissed":
      return `**Dismissed** by ${code(closing.by)}. Tenure will not raise this again on this pull request.`;
  }
}
