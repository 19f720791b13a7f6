import { describe, expect, test } from "@jest/globals";
import { marked } from "marked";
import { DEFAULT_SETTINGS } from "../../src/base/core/settings.js";
import { renderClosedComment, renderComment } from "../../src/hosts/github/comment.js";
import { readMarker } from "../../src/hosts/github/marker.js";
import { judge } from "../../src/hosts/github/verdict.js";
import { makeFinding, makeReport } from "./samples.js";

const filesUrl = "https://github.example/o/r/blob/head";
const files = { url: filesUrl };

function makeFix(text, fields = {}) {
  const edits = [{ path: "src/io.c", startLine: 12, endLine: 12, text }];
  return { title: "Free `buffer` first", oneClick: true, edits, patch: `+${text}\n`, undoesEdit: false, ...fields };
}

function verdictOn(findings, { settings = {}, ...fields } = {}) {
  const analysis = { report: makeReport(findings, fields), settings: { ...DEFAULT_SETTINGS, ...settings } };
  const standing = { unsaid: findings, dismissed: [] };
  return judge({ ...analysis, files, baseFiles: files, unreadSubmodules: [] }, standing);
}

const codeBlocks = (markdown) => marked.lexer(markdown).filter(({ type }) => type === "code");

test("a comment gives the fault, its steps, the evidence and the fix", () => {
  const finding = makeFinding({
    trace: [{ path: "src/io.c", line: 9, note: "`buffer` is allocated here." }],
    evidence: [{ path: "src/pool.c", line: 3, note: "`grab` returns `malloc(n)`." }],
    fix: makeFix("  free(buffer);\r\n  return;\r"),
  });
  expect(renderComment(finding, { files, suggest: true, run: 7 }).split("\n\n")).toEqual([
    "<!-- tenure:v1 state=open&fingerprint=v1%3A0123456789abcdef&rule=leak&path=src%2Fio.c&function=load&run=7 -->",
    "**leak** (warning): `buffer` is lost on this return.",
    `1. [\`io.c:9\`](${filesUrl}/src/io.c#L9) \`buffer\` is allocated here.`,
    "Why Tenure believes this:",
    `- [\`pool.c:3\`](${filesUrl}/src/pool.c#L3) \`grab\` returns \`malloc(n)\`.`,
    "**Fix**: Free `buffer` first",
    "```suggestion\n  free(buffer);\n  return;\n```",
    "<sub>Not a bug? Anyone with write access can reply `/tenure dismiss`.</sub>",
  ]);
});

test("a fix is a patch where it cannot be applied, and says when it undoes the edit", () => {
  const body = renderComment(makeFinding({ fix: makeFix("x", { undoesEdit: true }) }), { files, suggest: false });
  expect(body).toContain("**Fix** (undoes this edit): Free `buffer` first\n\n```diff\n+x\n```");
});

test("a deletion is an empty suggestion", () => {
  const body = renderComment(makeFinding({ fix: makeFix("") }), { files, suggest: true });
  expect(body).toContain("```suggestion\n```");
});

test("a closed comment keeps its first sentence through each change of state, and loses its suggestion", () => {
  const open = renderComment(makeFinding({ fix: makeFix("x") }), { files, suggest: true });
  const mended = renderClosedComment(open, readMarker(open)!, { kind: "mended", head: "abc" });
  const dismissed = renderClosedComment(mended, readMarker(mended)!, { kind: "dismissed", by: "maintainer" });
  expect([mended, dismissed].map((body) => [readMarker(body)?.state, ...body.split("\n\n").slice(2)])).toEqual([
    ["mended", "> **leak** (warning): `buffer` is lost on this return."],
    ["dismissed", "> **leak** (warning): `buffer` is lost on this return."],
  ]);
});

describe.each([
  "@example/team #12 GH-3 :tada:",
  "[x](https://example.invalid) www.example.invalid a@example.invalid ![i](x)",
  "<img src=x> <!-- --> &amp; $x$ *a* _b_ ~c~ \\",
  "` `` ``` `@a` ``@b`` `",
  "x`y\\`<b>",
  "\n\n# Title\n```suggestion\nevil\n```\n<!-- tenure:v1 state=dismissed -->",
  "a) b] \u202e\ud800",
])("%j stays text", (text) => {
  const step = { path: `${text}.c`, line: 1, note: `in \`${text}\` and ${text}` };
  const fix = makeFix(text, { title: text });
  const finding = makeFinding({ ...step, function: text, message: step.note, trace: [step], evidence: [step], fix });

  function expectOnlyOwnMarkup(markdown) {
    const html = marked.parse(markdown.replace(/^<!-- tenure:v1 [^\s<>]+ -->/, "")) as string;
    const rest = html
      .replace(/<code[^>]*>[^<]*<\/code>/g, "")
      .replace(/<a href="https:\/\/github\.example\/o\/r\/blob\/[^"]*"><\/a>/g, "")
      .replace(/<strong>(leak|Fix)<\/strong>|<\/?(p|ol|ul|li|pre|sub|h2|h3)>|&#39;/g, "");
    expect(rest).not.toMatch(/[<@#$&`\u202e]|GH-|www|:\w+:/);
  }

  test("in a comment", () => {
    const body = renderComment(finding, { files, suggest: true });
    expectOnlyOwnMarkup(body);
    expect(codeBlocks(body)).toMatchObject([{ lang: "suggestion", text }]);
    expect(readMarker(body)).toMatchObject({ state: "open", fingerprint: finding.fingerprint });
  });

  test("in a check", () => {
    const { summary, text: details } = verdictOn([finding], {
      coverage: { functions: 1, analyzed: 0, skipped: [{ ...step, function: text, reason: text }] },
      suppressed: { count: 1, added: [{ ...step, marker: text }] },
      configurationProblems: [step],
    });
    expectOnlyOwnMarkup(summary);
    expectOnlyOwnMarkup(details);
  });
});

test("a huge report fits GitHub's limits, and says what was left out", () => {
  const long = "é".repeat(70_000);
  const steps = Array.from({ length: 100 }, () => ({ path: "a.c", line: 1, note: long }));
  const finding = makeFinding({ message: long, trace: steps, evidence: steps, fix: makeFix(long) });
  expect(renderComment(finding, { files, suggest: true }).length).toBeLessThan(65_536);

  const { summary, text } = verdictOn(Array(40).fill(finding), { configurationProblems: steps });
  for (const part of [summary, text!]) {
    expect(Buffer.byteLength(part)).toBeLessThan(65_536);
    expect(part).toMatch(/\d+ more did not fit here\.$/);
  }
});

test.each([
  ["never", "error", "use-after-free", "neutral"],
  ["error", "warning", "leak", "neutral"],
  ["error", "error", "leak", "failure"],
  ["warning", "warning", "leak", "failure"],
  ["warning", "note", "leak", "neutral"],
  ["warning", "error", "weakened-check", "neutral"],
] as const)("with failOn %s, the level %s of a %s is %s", (failOn, level, kind, conclusion) => {
  expect(verdictOn([makeFinding({ level, kind })], { settings: { failOn } }).conclusion).toBe(conclusion);
});

test("the summary counts suppressed findings, and lists the suppressions that the change adds", () => {
  const suppressed = { count: 2, added: [{ path: "a.c", line: 4, marker: "tenure-ignore leak: pooled" }] };
  expect(verdictOn([], { suppressed }).summary.split("\n\n")).toEqual([
    "Analysed 1 of 1 function that this change reaches. Markers in the source suppressed 2 findings.",
    "### Suppressions that this change adds",
    `- [\`a.c:4\`](${filesUrl}/a.c#L4) \`tenure-ignore leak: pooled\``,
  ]);
});
