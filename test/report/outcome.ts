import type { Finding, Report } from "../../src/review/report.js";

export const SOURCE = `int load(int bad) {
  char *buf = grab(64);
  if (bad)
    return -2;
  free(buf);
  return 0;
}
`;

export const SOURCES = new Map([["src/io.c", Buffer.from(SOURCE)]]);

export const LEAK: Finding = {
  rule: "leak",
  kind: "leak",
  level: "warning",
  fingerprint: "v1:0123456789abcdef",
  path: "src/io.c",
  line: 4,
  function: "load",
  message: "`buf` leaks on this return.",
  anchor: { path: "src/io.c", line: 2 },
  trace: [
    { path: "src/io.c", line: 2, note: "`buf` is allocated." },
    { path: "src/io.c", line: 4, note: "The function returns." },
  ],
  evidence: [{ path: "src/grab.c", line: 9, note: "`grab` returns `malloc(n)`." }],
  restsOn: ["body"],
  fix: {
    title: "Free `buf` first.",
    oneClick: true,
    undoesEdit: false,
    edits: [{ path: "src/io.c", startLine: 4, endLine: 4, text: "    { free(buf);\n      return -2; }" }],
    patch: "--- a/src/io.c\n+++ b/src/io.c\n@@ -4 +4,2 @@\n-    return -2;\n+    { free(buf);\n+      return -2; }\n",
  },
};

export const CAVEATS: Partial<Report> = {
  coverage: {
    functions: 3,
    analyzed: 2,
    skipped: [{ path: "a.c", line: 7, endLine: 9, function: "f", reason: "does not parse" }],
  },
  suppressed: { count: 1, added: [{ path: "b.c", line: 3, marker: "tenure-ignore leak: cached" }] },
  configurationProblems: [{ path: ".github/tenure.yml", line: 2, note: "`x` is not a known key." }],
};
