import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { ALLOCATOR, CALLER, leaky, manyFiles } from "./samples.js";
import { checkFiles, checkPaths, folderOf, placeOf, reviewFiles } from "./scratch.js";
import * as limits from "../../src/base/core/limits.js";

const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");
const hard = (body: string) => `int hard(int n) {\n${body}\nreturn n;\n}\n`;

const macroChain = (depth: number) =>
  `#define STEP0 n\n${lines(depth, (at) => `#define STEP${at + 1} STEP${at}`)}${hard(`n = STEP${depth};`)}`;
const nestedBlocks = (depth: number) => hard(`${"{".repeat(depth)} n++; ${"}".repeat(depth)}`);
const exclusiveBranches = (count: number) =>
  hard(`${lines(count, (at) => `#${at === 0 ? "if" : "elif"} defined(TARGET_${at})\nn += ${at};`)}#endif`);
const waitingPaths = (count: number) =>
  hard(
    lines(count, (at) => `char *p${at} = NULL;`) +
      lines(count, (at) => `if (!(p${at} = malloc(8))) goto out;`) +
      `out:\n${lines(count, (at) => `free(p${at});`)}`,
  );

test.each([
  ["tokens", hard("n++;\n".repeat(limits.MAX_FUNCTION_TOKENS / 3)), `more than ${limits.MAX_FUNCTION_TOKENS} tokens`],
  [
    "tokens from macros",
    `#define TWICE0 n++;\n${lines(40, (at) => `#define TWICE${at + 1} TWICE${at} TWICE${at}`)}${hard("TWICE40")}`,
    `macros expand to more than ${limits.MAX_FUNCTION_TOKENS} tokens`,
  ],
  ["macro depth", macroChain(limits.MAX_MACRO_DEPTH + 1), `macros nest deeper than ${limits.MAX_MACRO_DEPTH}`],
  ["nested blocks", nestedBlocks(limits.MAX_NESTING + 1), `nests deeper than ${limits.MAX_NESTING}`],
  ["nested operators", hard(`n = n${" + n".repeat(20_000)};`), `nests deeper than ${limits.MAX_NESTING}`],
  [
    "configurations",
    exclusiveBranches(limits.MAX_CONFIGURATIONS + 1),
    `more than ${limits.MAX_CONFIGURATIONS} #if configurations`,
  ],
  ["paths", waitingPaths(4000), "too many paths"],
  ["syntax", hard("n = = 1 ? ;"), "could not parse the code at line 8"],
])(
  "a function past the limit on %s is skipped with the reason, and its neighbours are reviewed",
  async (_, text, why) => {
    const { findings, coverage } = await reviewFiles({}, { "a.c": leaky("before") + text + leaky("after") });
    expect(findings.map((finding) => finding.function)).toEqual(["before", "after"]);
    expect(coverage).toMatchObject({
      functions: 3,
      analyzed: 2,
      skipped: [{ path: "a.c", function: "hard", reason: expect.stringContaining(why) }],
    });
  },
);

test.each([
  ["macro depth", macroChain(limits.MAX_MACRO_DEPTH - 2)],
  ["nested blocks", nestedBlocks(limits.MAX_NESTING - 10)],
  ["nested operators", hard(`n = n${" + n".repeat(limits.MAX_NESTING - 10)};`)],
  ["configurations", exclusiveBranches(limits.MAX_CONFIGURATIONS - 1)],
  ["paths", waitingPaths(400)],
])("a function within the limit on %s is analysed", async (_, text) => {
  expect((await checkFiles({ "a.c": text })).coverage).toEqual({ functions: 1, analyzed: 1, skipped: [] });
});

test("a leak is found among hundreds of paths that meet at one place, each with an object of its own", async () => {
  // The answer of an unknown query keeps its object in the path's state, so no two paths agree.
  const cases = lines(300, (at) => `case ${at}: { char *p = malloc(8); n = length_of(p); free(p); break; }`);
  const last = "default: kept = malloc(8);";
  const { findings, coverage } = await checkFiles({
    "a.c": hard(`char *kept = NULL;\nswitch (n) {\n${cases}${last}\n}`),
  });
  expect([findings.map(placeOf), coverage.skipped]).toEqual([["a.c:306 leak"], []]);
});

test("a callee past a limit is unknown code, and its caller is still analysed", async () => {
  const callee = `void keep(char *block) ${"{".repeat(limits.MAX_NESTING + 1)}${"}".repeat(limits.MAX_NESTING + 1)}\n`;
  const caller = "void give(void) { keep(malloc(8)); }\n";
  const report = await reviewFiles({ "keep.c": callee }, { "keep.c": callee, "give.c": caller });
  expect(report).toMatchObject({ findings: [], coverage: { functions: 1, analyzed: 1, skipped: [] } });
});

test("a file at the size limit is skipped, and one a byte smaller is analysed", async () => {
  const files = {
    "at.c": leaky("at").padEnd(limits.MAX_FILE_BYTES),
    "under.c": leaky("under").padEnd(limits.MAX_FILE_BYTES - 1),
  };
  for (const { findings, coverage } of [await reviewFiles({}, files), await checkFiles(files)]) {
    expect(findings.map(placeOf)).toEqual(["under.c:4 leak"]);
    expect(coverage.skipped).toEqual([
      { path: "at.c", line: 1, endLine: expect.any(Number), reason: expect.stringContaining("4 MiB or larger") },
    ]);
  }
});

test("a UTF-16 file is skipped with advice", async () => {
  const { findings, coverage } = await reviewFiles({}, { "a.c": leaky(), "wide.c": Buffer.from(leaky(), "utf16le") });
  expect(findings.map(placeOf)).toEqual(["a.c:4 leak"]);
  expect(coverage.skipped).toEqual([
    { path: "wide.c", line: 1, endLine: expect.any(Number), reason: expect.stringContaining("save it as UTF-8") },
  ]);
});

test("the files of a change beyond the limit are listed as skipped", async () => {
  const files = {
    "a.c": leaky("first"),
    ...manyFiles(limits.MAX_REVIEWED_FILES - 1, () => "\n"),
    "z.c": leaky("last"),
  };
  const { findings, coverage } = await reviewFiles({}, files);
  expect(findings.map(placeOf)).toEqual(["a.c:4 leak"]);
  expect(coverage.skipped).toEqual([
    { path: "z.c", line: 1, endLine: 6, reason: `the change has more than ${limits.MAX_REVIEWED_FILES} source files` },
  ]);
});

test("outside a repository, only the nearest files supply definitions, and a named file is still checked", async () => {
  const root = folderOf({
    ...manyFiles(limits.MAX_FOLDER_FILES, () => ""),
    "lib/deep/block.c": ALLOCATOR,
    "main.c": leaky() + CALLER,
  });
  const findingsIn = async (...paths: string[]) =>
    (await checkPaths(...paths.map((path) => join(root, path)))).findings.map(placeOf);
  expect(await findingsIn("main.c")).toEqual(["main.c:4 leak"]);
  expect(await findingsIn("main.c", "lib/deep/block.c")).toEqual(["main.c:4 leak", "main.c:9 leak"]);
});
