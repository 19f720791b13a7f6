import { stripVTControlCharacters } from "node:util";
import { expect, test } from "@jest/globals";
import { formatText } from "../../src/hosts/report/text.js";
import { makeReport } from "../github/samples.js";
import { CAVEATS, LEAK, SOURCE, SOURCES } from "./outcome.js";

const PLAIN = { color: false };

test("a finding shows the code, the trace, the evidence and the fix", () => {
  expect(formatText(makeReport([LEAK]), SOURCES, PLAIN)).toBe(`src/io.c:4: warning: \`buf\` leaks on this return. [leak]
  in \`load\`
     2 |   char *buf = grab(64);
       |   ^ 1. \`buf\` is allocated.
     4 |     return -2;
       |     ^ 2. The function returns.
  why: src/grab.c:9: \`grab\` returns \`malloc(n)\`.
  fix: Free \`buf\` first.
    --- a/src/io.c
    +++ b/src/io.c
    @@ -4 +4,2 @@
    -    return -2;
    +    { free(buf);
    +      return -2; }

1 warning. Analysed 1 of 1 function.
`);
});

test("mistakes, suppressions and skips are listed", () => {
  expect(formatText(makeReport([], CAVEATS), SOURCES, PLAIN).split("\n")).toEqual([
    ".github/tenure.yml:2: configuration: `x` is not a known key.",
    "",
    "b.c:3: new suppression: tenure-ignore leak: cached",
    "a.c:7: skipped `f`: does not parse (lines 7 to 9)",
    "No findings (1 suppressed). Analysed 2 of 3 functions.",
    "",
  ]);
});

test("a long list of skips is cut, and keeps the whole files", () => {
  const skipped = Array.from({ length: 12 }, (_, line) => ({ path: "a.c", line, function: "f", reason: "too deep" }));
  const coverage = { functions: 12, analyzed: 0, skipped: [...skipped, { path: "z.c", line: 1, reason: "NUL bytes" }] };
  const lines = formatText(makeReport([], { coverage }), SOURCES, PLAIN).split("\n");
  expect([lines[0], lines[10]]).toEqual(["z.c:1: skipped: NUL bytes", "3 more skipped; --format json lists them."]);
});

test("colour changes no text", () => {
  const report = makeReport([LEAK], CAVEATS);
  const colored = formatText(report, SOURCES, { color: true });
  expect(colored).toContain("\x1b[33mwarning:");
  expect(stripVTControlCharacters(colored)).toBe(formatText(report, SOURCES, PLAIN));
});

test("a byte-order mark and CRLF do not show", () => {
  const saved = new Map([["src/io.c", Buffer.from(`\uFEFF${SOURCE.replaceAll("\n", "\r\n")}`)]]);
  const report = makeReport([{ ...LEAK, anchor: { path: "src/io.c", line: 1 } }]);
  expect(formatText(report, saved, PLAIN)).toBe(formatText(report, SOURCES, PLAIN));
});

test("control characters from the repository never reach the terminal", () => {
  const odd = "\x1b[2J\x9b\r\u202e";
  const step = { path: `${odd}.c`, line: 1, note: odd };
  const fix = { ...LEAK.fix, title: odd, patch: `+${odd}\n` };
  const finding = { ...LEAK, ...step, function: odd, message: odd, trace: [step], evidence: [step], fix };
  const skipped = [{ ...step, reason: odd }];
  const report = makeReport([finding], {
    configurationProblems: [step],
    coverage: { functions: 1, analyzed: 0, skipped },
  });
  const text = formatText(report, new Map([[step.path, Buffer.from(odd)]]), PLAIN);
  expect(text).toContain("     1 | \uFFFD[2J\uFFFD\uFFFD\uFFFD\n");
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});
