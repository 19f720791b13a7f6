import { expect, test } from "@jest/globals";
import { formatAnnotations } from "../../src/hosts/report/annotations.js";
import { makeReport } from "../github/samples.js";
import { CAVEATS, LEAK } from "./outcome.js";

test("a finding is annotated at its anchor, with the rest of the report after it", () => {
  expect(formatAnnotations(makeReport([LEAK], CAVEATS)).split("\n")).toEqual([
    "::warning file=src/io.c,line=2,title=Tenure%3A leak::`buf` leaks on this return." +
      "%0A1. src/io.c:2: `buf` is allocated.%0A2. src/io.c:4: The function returns." +
      "%0AWhy: src/grab.c:9: `grab` returns `malloc(n)`.%0AFix: Free `buf` first.",
    "::warning file=.github/tenure.yml,line=2,title=Tenure%3A configuration::`x` is not a known key.",
    "::notice title=Tenure%3A not reported::b.c:3: new suppression: tenure-ignore leak: cached" +
      "%0Aa.c:7: skipped `f`: does not parse (lines 7 to 9)",
    "1 warning (1 suppressed). Analysed 2 of 3 functions.",
    "",
  ]);
});

test("a path or a message cannot start a command of its own", () => {
  const bare = { ...LEAK, level: "note", anchor: undefined, trace: [], evidence: [], fix: null };
  const [line] = formatAnnotations(makeReport([{ ...bare, path: "a,b::\n.c", message: "5%0A\n::error::x" }])).split(
    "\n",
  );
  expect(line).toBe("::notice file=a%2Cb%3A%3A%0A.c,line=4,title=Tenure%3A leak::5%250A\uFFFD::error::x");
});
