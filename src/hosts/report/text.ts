/** The report for a terminal, laid out as a compiler's diagnostics are. */
import { styleText } from "node:util";
import type { Fix } from "../../base/core/report.js";
import type { Compared } from "../../review/options.js";
import type { Finding, Report } from "../../review/report.js";
import { type Excerpt, excerptsOf, patchLines } from "./excerpts.js";
import { caveats, place, printable, tally } from "./wording.js";

type Style = Parameters<typeof styleText>[0];

/** Every piece of the repository's text passes through one of these, which also makes it safe to print. */
type Paint = (style: Style, text: string) => string;

const LEVEL_STYLES = { error: "red", warning: "yellow", note: "cyan" } as const;
const PATCH_STYLES: Record<string, Style> = { header: "dim", removed: "red", added: "green" };
const GUTTER_WIDTH = 6;

interface TextOptions {
  color: boolean;
  compared?: Compared;
}

export function formatText(report: Report, sources: Map<string, Buffer>, { color, compared }: TextOptions): string {
  const paint: Paint = (style, text) =>
    color ? styleText(style, printable(text), { validateStream: false }) : printable(text);
  const paragraphs = [
    report.configurationProblems.map(
      (problem) =>
        `${paint("bold", `${place(problem)}:`)} ${paint("yellow", "configuration:")} ${printable(problem.note)}`,
    ),
    ...report.findings.map((finding) => findingLines(finding, sources, paint)),
    [
      ...(compared ? [paint("dim", `Compared ${compared.base} with ${compared.head}.`)] : []),
      ...caveats(report).map((line) => paint("dim", line)),
      paint("bold", tally(report)),
    ],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? [`${lines.join("\n")}\n`] : [])).join("\n");
}

function findingLines(finding: Finding, sources: Map<string, Buffer>, paint: Paint): string[] {
  const style = LEVEL_STYLES[finding.level];
  const headline = [
    paint("bold", `${place(finding)}:`),
    paint(["bold", style], `${finding.level}:`),
    paint("bold", finding.message),
    paint("dim", `[${finding.rule}]`),
  ];
  return [
    headline.join(" "),
    ...excerptsOf(finding, sources, 0).flatMap((excerpt) => [
      paint("dim", `  in ${excerpt.path === finding.path ? `\`${finding.function}\`` : excerpt.path}`),
      ...excerptLines(excerpt, style, paint),
    ]),
    ...finding.evidence.map((step) => `  ${paint("cyan", "why:")} ${printable(`${place(step)}: ${step.note}`)}`),
    ...(finding.fix ? fixLines(finding.fix, paint) : []),
  ];
}

function excerptLines({ lines }: Excerpt, style: Style, paint: Paint): string[] {
  const gutter = (label: string): string => paint("dim", `${label.padStart(GUTTER_WIDTH)} |`);
  return lines.flatMap(({ line, text, notes }) => {
    const indent = /^[ \t]*/.exec(text)?.[0] ?? "";
    return [
      `${gutter(String(line))} ${printable(text)}`,
      ...notes.map((note) => `${gutter("")} ${indent}${paint(style, `^ ${note}`)}`),
    ];
  });
}

function fixLines(fix: Fix, paint: Paint): string[] {
  return [
    `  ${paint("green", fix.undoesEdit ? "fix (undoes the edit):" : "fix:")} ${printable(fix.title)}`,
    ...patchLines(fix.patch).map(({ kind, text }) => `    ${paint(PATCH_STYLES[kind] ?? [], text)}`),
  ];
}
