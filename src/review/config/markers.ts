/** Recognises the markers that silence findings, Tenure's own and other analysers', on one line of source. */
import { RULE_IDS, type RuleId, RULES } from "../../rules/list.js";
import { CLANG_TIDY, CODEQL, CPPCHECK, INFER, rulesNamed, SEMGREP } from "./peer-checks.js";

export type Reach =
  | "line"
  | "next-line"
  | "line-and-next"
  /** The line it shares with code, or else the next line of code. */
  | "code"
  | "statement"
  | "macro"
  | "branch"
  | "else-branch"
  | "begin"
  | "end"
  | "file";

export interface Marker {
  text: string;
  reach: Reach;
  rules: RuleId[];
  /** Pairs an `end` with its `begin`. */
  key: string;
}

interface Syntax {
  within: "comment" | "code";
  /** May capture `form`, which picks the reach, and `names`. */
  pattern: RegExp;
  reaches: Record<string, Reach>;
  rules(names: string[]): RuleId[];
}

// A switch that turns a whole analyser off covers the faults that such an analyser looks for.
const faultRules = (): RuleId[] => RULE_IDS.filter((rule) => RULES[rule].kind !== "weakened-check");

const SYNTAXES: Syntax[] = [
  {
    within: "comment",
    pattern: /\btenure-ignore(?![\w-])[ \t]*(?<names>[\w-]+(?:[ \t]*,[ \t]*[\w-]+)*)?.*/g,
    reaches: { "": "code" },
    rules: (names) => RULE_IDS.filter((rule) => names.length === 0 || names.includes(rule)),
  },
  {
    // A bare NOLINT is left alone: cpplint shares it, and it mostly excuses a long line.
    within: "comment",
    pattern: /\bNOLINT(?<form>NEXTLINE|BEGIN|END)?\((?<names>[^()]*)\)/g,
    reaches: { "": "line", NEXTLINE: "next-line", BEGIN: "begin", END: "end" },
    rules: (names) => rulesNamed(names, CLANG_TIDY),
  },
  {
    within: "comment",
    pattern: /\bcppcheck-suppress(?:-(?<form>begin|end|file|macro))?(?:\s*(?=\[)|\s+)(?<names>\[[^[\]]*\]|[\w*]+)/g,
    reaches: { "": "code", begin: "begin", end: "end", file: "file", macro: "macro" },
    rules: (names) => rulesNamed(names, CPPCHECK),
  },
  {
    within: "comment",
    pattern: /@infer-ignore(?:-(?<form>every))?\s+(?<names>\w+(?:\s*,\s*\w+)*)/g,
    reaches: { "": "line-and-next", every: "file" },
    rules: (names) => rulesNamed(names, INFER),
  },
  {
    within: "comment",
    pattern: /\b(?:codeql|lgtm)\s*\[(?<names>[^[\]]*)\]/g,
    reaches: { "": "code" },
    rules: (names) => rulesNamed(names, CODEQL),
  },
  {
    within: "comment",
    pattern: /\bnosem(?:grep)?:\s*(?<names>[\w.-]+(?:\s*,\s*[\w.-]+)*)/g,
    reaches: { "": "code" },
    rules: (names) => rulesNamed(names.map(lastComponent), SEMGREP),
  },
  {
    within: "comment",
    pattern: /\{\{coccinelle:skip_(?<form>start|end)\}\}/g,
    reaches: { start: "begin", end: "end" },
    rules: faultRules,
  },
  {
    within: "code",
    pattern: /\[\[clang::suppress(?:\([^()]*\))?\]\]|__attribute__\(\(suppress\)\)/g,
    reaches: { "": "statement" },
    rules: faultRules,
  },
  {
    within: "code",
    pattern: /#\s*(?:ifndef\s+|if\s*!\s*defined[\s(]+)__clang_analyzer__\)?(?=\s*$)/g,
    reaches: { "": "branch" },
    rules: faultRules,
  },
  {
    within: "code",
    pattern: /#\s*(?:ifdef\s+|if\s+defined[\s(]+)__clang_analyzer__\)?(?=\s*$)/g,
    reaches: { "": "else-branch" },
    rules: faultRules,
  },
];

// Nearly every line fails this test, and needs no further look.
const HINT = /tenure-ignore|NOLINT|suppress|@infer-|codeql|lgtm|nosem|coccinelle|__clang_analyzer__/;

const LITERAL_OR_COMMENT = /"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])'|\/\/(.*)|(?:\/\*|^\s*\*(?=[\s/]|$))(.*?)(?:\*\/|$)/g;

export function markersOn(lineText: string): Marker[] {
  if (!HINT.test(lineText)) return [];
  const parts = splitLine(lineText);
  return SYNTAXES.flatMap((syntax, tool) =>
    [...parts[syntax.within].matchAll(syntax.pattern)].flatMap(({ 0: text, groups }): Marker[] => {
      const names = groups?.names?.match(/[^\s,[\]]+/g) ?? [];
      const rules = syntax.rules(names);
      const reach = syntax.reaches[groups?.form ?? ""];
      return reach && rules.length > 0 ? [{ text: text.trim(), reach, rules, key: `${tool} ${names.join()}` }] : [];
    }),
  );
}

/** A line's code without its literals, and its comments one to a line. A leading `* ` continues a block comment. */
export function splitLine(lineText: string): { code: string; comment: string } {
  const comments: string[] = [];
  const code = lineText.trimEnd().replace(LITERAL_OR_COMMENT, (_, toEnd?: string, block?: string) => {
    const comment = toEnd ?? block;
    if (comment === undefined) return '""';
    comments.push(comment);
    return " ";
  });
  return { code: code.trim(), comment: comments.join("\n") };
}

/** Semgrep's ids start with the path of the rule's file, joined by dots. */
function lastComponent(id: string): string {
  return id.slice(id.lastIndexOf(".") + 1);
}
