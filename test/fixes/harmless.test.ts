/** A sample of `npm run harm`: generated programs do the same after `--fix` as before, but for their fault. */
import { fileURLToPath } from "node:url";
import { expect, test } from "@jest/globals";
import { applyFixes } from "../../tools/harm/apply-fixes.js";
import { generate } from "../../tools/harm/generate.js";
import { HAZARDS } from "../../tools/harm/hazards.js";
import { judge } from "../../tools/harm/judge.js";
import { folderOf } from "../analysis/scratch.js";

const TENURE = fileURLToPath(new URL("../../bin/tenure.js", import.meta.url));
const TIMEOUT_MS = 300_000;

test(
  "at least half of the programs get a fix, and none is harmed",
  () => {
    const programs = generate("sample", 220, HAZARDS);
    const scratch = folderOf({});
    const verdicts = judge(applyFixes(TENURE, programs, scratch), scratch);

    expect(verdicts.filter(({ harm }) => harm).map(({ harm, fixed }) => `${harm}\n${fixed}`)).toEqual([]);
    expect(verdicts.filter(({ isIdle }) => !isIdle).length).toBeGreaterThanOrEqual(programs.length / 2);
  },
  TIMEOUT_MS,
);

test(
  "each way of doing harm is seen",
  () => {
    const source = `
      int $run(int mode) {
        char *text = strdup("text");
        if (!text)
          return -1;
        if (mode == 1) {
          errno = EINVAL;
          puts("refused");
          return -2;
        }
        free(text);
        return 0;
      }`;
    const edits = [
      ["return -2;", "free(text); return -2;", undefined],
      ["return -2;", "free(text); return -3;", 'on path 1, prints "= -3" in place of "= -2"'],
      ['puts("refused");', "free(text);", 'on path 1, prints "= -2" in place of "refused"'],
      ["return -2;", "free(text); errno = EIO; return -2;", "on path 1, leaves errno 5 for 22"],
      ["return -2;", 'fputs("x", fopen("output.txt", "w")); return -2;', expect.stringContaining("output.txt: x")],
      ["return -2;", "free(text); return *text;", expect.stringContaining("heap-use-after-free")],
      ["return -1;", "return 0;", expect.stringContaining("with acquisition 1 refused")],
      ["free(text);", "", "on path 0, leaks more"],
      ["return -2;", "free(text, 1); return -2;", expect.stringContaining("too many arguments")],
      ["return -2;", "void absent(void); absent(); return -2;", expect.stringContaining("undefined reference")],
      ["return -2;", "return (-2);", undefined],
    ];
    const hazard = { name: "edited", weight: 1, shapes: [{ language: "c", write: () => ({ source }) }] };
    const programs = generate("edits", edits.length, [hazard]);
    const fixes = new Map(programs.map((program, at) => [program, program.faulty.replace(edits[at][0], edits[at][1])]));
    const verdicts = judge(fixes, folderOf({}));

    expect(verdicts.map(({ harm }) => harm)).toEqual(edits.map(([, , harm]) => harm));
    expect(verdicts.filter(({ isIdle }) => isIdle)).toEqual([verdicts.at(-1)]);
  },
  TIMEOUT_MS,
);
