import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { writeFixes } from "../../src/review/write-fixes.js";
import { folderOf, git } from "../analysis/scratch.js";
import { applyEdits, checkFolder, reviewWorkTree, sidesOf } from "./support.js";

const LEAK = sidesOf(`
 int pour(int cups) {
   char *jug = malloc(8);
-  if (cups < 0)
+  if (cups < 0) {
+    free(jug);
     return -1;
+  }
   free(jug);
   return 0;
 }
`);
const FILLER = "  cups++;\n".repeat(12);

/** Reviews a change that is given as a diff. */
async function reviewDiff(diff: string) {
  const { before, after } = sidesOf(diff.replaceAll("...\n", FILLER.replace(/^(?=.)/gm, " ")));
  const outcome = await reviewWorkTree({ "a.c": before }, { "a.c": after });
  return { outcome, head: after, fixes: outcome.report.findings.map(({ fix }) => fix!) };
}

async function faultsIn(source: string) {
  return (await checkFolder(folderOf({ "a.c": source }))).report.findings;
}

describe("in a review", () => {
  test("a fix inside the hunk is one edit, and one click", async () => {
    const { head, fixes } = await reviewDiff(`
 int pour(int cups) {
   char *jug = malloc(8);
+  if (cups < 0)
+    return -1;
   free(jug);
   return 0;
 }
`);
    expect(fixes).toMatchObject([{ oneClick: true, undoesEdit: false, edits: [{ startLine: 3, endLine: 4 }] }]);
    expect(applyEdits(head, fixes[0].edits)).toBe(LEAK.after);
  });

  test("a fix that reaches outside the hunk is a patch that git applies", async () => {
    const { outcome, head, fixes } = await reviewDiff(`
 int pour(int cups) {
+  char *jug = malloc(8);
+  if (cups < 0)
+    return -1;
...
   if (cups > 99)
     return -2;
...
+  free(jug);
   return 0;
 }
`);
    expect(fixes).toMatchObject([{ oneClick: false }]);
    expect(fixes[0].edits).toHaveLength(2);
    git(outcome.root, ["apply"], fixes[0].patch);
    const patched = readFileSync(join(outcome.root, "a.c"), "utf8");
    expect(patched).toBe(applyEdits(head, fixes[0].edits));
    expect(await faultsIn(patched)).toEqual([]);
  });

  test("of two good fixes, the one that fits the hunk is taken", async () => {
    const { fixes } = await reviewDiff(`
 #include <stdlib.h>
 void pour(int cups, const char *name) {
+  char *label = strdup(name);
+  puts(label);
...
 }
`);
    expect(fixes).toMatchObject([{ oneClick: true, edits: [{ text: "  free(label);\n  cups++;" }] }]);
  });

  test("a removed release is put back, and the fix says that it undoes the edit", async () => {
    const { fixes } = await reviewDiff(`
 int pour(int cups) {
   char *jug = malloc(8);
   jug[0] = 1;
-  free(jug);
   return cups;
 }
`);
    expect(fixes).toMatchObject([{ oneClick: true, undoesEdit: true, title: "Put back `free(jug)`." }]);
  });

  test("a release that is put back on one path does not pass for the others", async () => {
    const { fixes } = await reviewDiff(`
 struct text { char *bytes; };
 void text_put(struct text *text, const char *more);
 char *text_detach(struct text *text);
 void text_free(struct text *text);
 int is_valid(const char *name);
 void remember(char *name);
 int collect(const char **names, int count) {
   struct text name = {0};
   for (int at = 0; at < count; at++) {
     text_put(&name, names[at]);
     int valid = is_valid(name.bytes);
     if (valid < 0)
-      break;
+      return valid;
     if (!valid)
       continue;
     remember(text_detach(&name));
     printf("%d", at);
     fflush(stdout);
   }
-  text_free(&name);
   return 0;
 }
`);
    expect(fixes).toEqual([null]);
  });

  test("an old fault may stay", async () => {
    const { head, fixes } = await reviewDiff(`
 int pour(int cups) {
   char *jug = malloc(8);
   if (cups < 0)
     return -1;
...
+  if (cups > 99)
+    return -2;
   free(jug);
   return 0;
 }
`);
    expect(fixes).toMatchObject([{ oneClick: true }]);
    expect(await faultsIn(applyEdits(head, fixes[0].edits))).toMatchObject([{ line: 4 }]);
  });

  test("faults on the same lines share one fix, with one button", async () => {
    const { head, fixes } = await reviewDiff(`
 int pour(int cups) {
   char *jug = malloc(8);
   char *lid = malloc(8);
+  if (cups < 0)
+    return -1;
   free(lid);
   free(jug);
   return 0;
 }
`);
    expect(fixes.map(({ oneClick }) => oneClick)).toEqual([true, false]);
    expect(fixes[1].patch).toBe(fixes[0].patch);
    expect(await faultsIn(applyEdits(head, fixes[0].edits))).toEqual([]);
  });

  test("suggestions are safe alone and in one batch", async () => {
    const { head, fixes } = await reviewDiff(`
 int pour(int cups) {
   char *jug = malloc(8);
+  if (cups < 0)
+    return -1;
   free(jug);
   char *lid = malloc(8);
+  if (cups > 9)
+    return -2;
   free(lid);
   return 0;
 }
`);
    expect(fixes.map(({ oneClick }) => oneClick)).toEqual([true, true]);
    for (const { edits } of fixes) expect(await faultsIn(applyEdits(head, edits))).toHaveLength(1);
    expect(
      await faultsIn(
        applyEdits(
          head,
          fixes.flatMap(({ edits }) => edits),
        ),
      ),
    ).toEqual([]);
  });

  test("a line that is not UTF-8 is never one click", async () => {
    const source = (test: string) =>
      Buffer.from(`int pour(int cups) {\n  char *jug = malloc(8);\n${test}  free(jug);\n  return 0;\n}\n`, "latin1");
    const outcome = await reviewWorkTree(
      { "a.c": source("") },
      { "a.c": source("  if (cups < 0) return -1; /* caf\xE9 */\n") },
    );
    expect(outcome.report.findings).toMatchObject([{ fix: { oneClick: false } }]);
  });

  test("nothing is timed for fixes when there is no finding", async () => {
    const clean = await reviewWorkTree({ "a.c": LEAK.before }, { "a.c": LEAK.after });
    const faulty = await reviewWorkTree({ "a.c": LEAK.after }, { "a.c": LEAK.before });
    expect([clean, faulty].map(({ timings }) => "fixes" in timings)).toEqual([false, true]);
  });
});

describe("writing fixes", () => {
  const odd = (text: string) =>
    Buffer.from(`/* caf\xE9 */\n\n\n\n${text}`.trimEnd().replaceAll("\n", "\r\n"), "latin1");

  test("keeps the mode, CRLF, Latin-1 and a missing final newline, and a second run changes nothing", async () => {
    const root = folderOf({ "a.c": odd(LEAK.before) });
    chmodSync(join(root, "a.c"), 0o750);
    const outcome = await checkFolder(root);
    expect(outcome.report.findings).toMatchObject([{ fix: { oneClick: false } }]);
    expect(writeFixes(outcome)).toEqual({ mended: outcome.report.findings, problems: [] });
    expect(readFileSync(join(root, "a.c"))).toEqual(odd(LEAK.after));
    expect(statSync(join(root, "a.c")).mode & 0o777).toBe(0o750);
    expect(writeFixes(await checkFolder(root))).toEqual({ mended: [], problems: [] });
  });

  test("git applies the patch to such a file too, whatever its name", async () => {
    const root = folderOf({ "tea pot/é.c": odd(LEAK.before) });
    const [{ fix }] = (await checkFolder(root)).report.findings;
    git(root, ["apply", "--whitespace=nowarn"], fix!.patch);
    expect(readFileSync(join(root, "tea pot/é.c"))).toEqual(odd(LEAK.after));
    expect(fix!.edits[0].text).not.toContain("\r");
  });

  test("leaves a file alone that changed since it was read", async () => {
    const root = folderOf({ "a.c": LEAK.before, "b.c": LEAK.before });
    const outcome = await checkFolder(root);
    writeFileSync(join(root, "a.c"), `// edited\n${LEAK.before}`);
    expect(writeFixes(outcome)).toMatchObject({
      mended: [{ path: "b.c" }],
      problems: ["a.c was left alone: it has changed since it was analysed"],
    });
    expect(readFileSync(join(root, "a.c"), "utf8")).toBe(`// edited\n${LEAK.before}`);
    expect(readFileSync(join(root, "b.c"), "utf8")).toBe(LEAK.after);
  });

  test("writes an include once for two fixes that need it", async () => {
    const leak = (name: string) => `void ${name}(void) {\n  char *copy = strdup("x");\n  puts(copy);\n}\n`;
    const root = folderOf({ "a.c": `#include <string.h>\n\n${leak("one")}\n${leak("two")}` });
    expect(writeFixes(await checkFolder(root)).mended).toHaveLength(2);
    expect(readFileSync(join(root, "a.c"), "utf8").match(/stdlib|free/g)).toEqual(["stdlib", "free", "free"]);
  });
});
