/** `<` for `<=` is offered only where the value that it keeps out served nothing but the overrun. */
import { expect, test } from "@jest/globals";
import { folderOf } from "../analysis/scratch.js";
import { checkFolder } from "./support.js";

async function fixOfFirstFinding(body: string) {
  const source = `#include <stdlib.h>\nint run(int n) {\n  int a[8], b[9], i;\n${body}\n}\n`;
  const [finding] = (await checkFolder(folderOf({ "run.c": source }))).report.findings;
  expect(finding?.rule).toBe("out-of-bounds");
  return finding?.fix?.title ?? null;
}

test("a loop that does nothing else gets the fix", async () => {
  expect(await fixOfFirstFinding("for (i = 0; i <= 8; i++) a[i] = 0;\nreturn a[0];")).toBe("Compare with `<`.");
});

test.each([
  ["another array needs the last turn", "for (i = 0; i <= 8; i++) { b[i] = 0; a[i] = 0; }\nreturn b[8];"],
  ["the counter is read afterwards", "for (i = 0; i <= 8; i++) a[i] = 0;\nreturn i;"],
  ["the loop counts from 1", "for (i = 1; i <= 8; i++) a[i] = 0;\nreturn a[1];"],
  ["another array takes the same index", "if (n < 0 || n > 8) return 0;\nb[n] = 0;\na[n] = 0;\nreturn b[0];"],
  [
    "the block may be what is too small",
    "int *c = malloc(n * sizeof *c);\nif (!c) return 0;\nfor (i = 0; i <= n; i++) c[i] = 0;\nfree(c);\nreturn 0;",
  ],
])("there is none where %s", async (_, body) => {
  expect(await fixOfFirstFinding(body)).toBeNull();
});
