/** Every changed line of code is inside something analysed, inside a declaration, or listed as skipped. */
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { audit } from "../../tools/unread/audit.js";
import { bareRepository, checkFiles, folderOf, reviewFiles } from "./scratch.js";

const RELEASE = "free(block);\n";
const BODY = `char *block = (char *)malloc(8);\n${RELEASE}`;

/** Places for statements. `$` is a name of its own, and `@` the statements. */
const READ = [
  "void $(int n) {\n@}",
  "void $(n, m) int n; char *m; {\n@}",
  "#ifdef WIDE\nvoid $(long n) {\n#else\nvoid $(int n) {\n#endif\n@}",
  "#ifdef WIDE\nvoid $(long n) {\n#else\nvoid $(int n) {\n@#endif\n}",
  "void $(int n) {\n#ifdef WIDE\nif (n) {\n#endif\n#ifndef WIDE\n{\n#endif\n}\n@}",
  "void (*$(int n))(int) {\n@return 0;\n}",
  "export {\nvoid $() {\n@}\n}",
  "OPEN_NAMESPACE(a) {\nvoid $() {\n@}\n}",
  "template <class T> void $(T a) requires requires { a + 1; } {\n@}",
  "void $() try {\n@} catch (...) {\n}",
  "class $ SEALED : public Base {\npublic slots:\nvoid run() {\n@}\n};",
  "Entry $[] = {{1, [] {\n@}}};",
  "void $() {\nstruct Local {\nvoid run() {\n@}\n};\n}",
];
const LISTED = [
  "void $(int n)\n<%\n@%>",
  "void $(int n) BEGIN\n@END",
  "START($)\n@FINISH",
  "ON_START {\n@}",
  "REGISTER($, {\n@});",
  "#if 0\nvoid $() {\n@}\n#endif",
  "if (ready) {\n@}",
  'const char *$ = "\\";\nvoid after_$() {\n@}',
];
const DECLARATIONS = [
  "struct $ { int a; char *b; };",
  "enum $ { FIRST_$ = 1, SECOND_$ };",
  "static const int $[] = {1, 2};",
  "int $(int n);",
  "module_init($);",
  "int $(int n,\n#ifdef WIDE\nlong m);\n#else\nint m);\n#endif",
  "TEST_LIST = {{1, $}};",
  "PACKED(struct $ { int a; });",
  "template <class T> concept $ = requires(T a) { a + 1; { a.size() } -> Small; };",
  'extern "C" {\nint $;\n}',
  "class $ { $(int n); ~$(); int n = 0; };",
];
const MACROS =
  "#define BEGIN {\n#define END }\n#define START(name) void name(void) { if (!ready()) { return; }\n#define FINISH }\n";

const fill = (shape: string, name: string, body: string) => `${shape.replaceAll("$", name).replace("@", body)}\n`;
const lineOf = (text: string, offset: number) => text.slice(0, offset).split("\n").length;
const lists = ({ coverage }, line: number) =>
  coverage.skipped.some((skip) => skip.line <= line && line <= skip.endLine);

/** Removes the release from one of the shapes, and gives the line before the gap. */
function withoutRelease(shapes: string[], chosen: number) {
  const parts = shapes.map((shape, at) => fill(shape, `name${at}`, BODY));
  const base = MACROS + parts.join("");
  const offset = base.indexOf(RELEASE, (MACROS + parts.slice(0, chosen).join("")).length);
  return { base, head: base.slice(0, offset) + base.slice(offset + RELEASE.length), line: lineOf(base, offset) - 1 };
}

test.each(READ)("a release removed from %j is a finding", async (shape) => {
  const { base, head } = withoutRelease([shape], 0);
  const { findings, coverage } = await reviewFiles({ "a.cc": base }, { "a.cc": head });
  expect([findings.map(({ rule }) => rule), coverage.skipped]).toEqual([["leak"], []]);
});

test.each(LISTED)("a release removed from %j is listed", async (shape) => {
  const { base, head, line } = withoutRelease([shape], 0);
  expect(lists(await reviewFiles({ "a.cc": base }, { "a.cc": head }), line)).toBe(true);
  expect(lists(await checkFiles({ "a.cc": head }), line)).toBe(true);
});

test("among any neighbours, a removed release is a finding or is listed", async () => {
  const anything = fc.array(fc.constantFrom(...READ, ...LISTED, ...DECLARATIONS), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(anything, fc.constantFrom(...READ, ...LISTED), anything, async (before, shape, after) => {
      const { base, head, line } = withoutRelease([...before, shape, ...after], before.length);
      const report = await reviewFiles({ "a.cc": base }, { "a.cc": head });
      return report.findings.length === 1 || lists(report, line);
    }),
    { seed: Number(process.env.PROPERTY_SEED ?? 1), numRuns: 60 * Number(process.env.PROPERTY_SCALE ?? 1) },
  );
}, 600_000);

test("declarations are not listed", async () => {
  const text = DECLARATIONS.map((shape, at) => fill(shape, `name${at}`, "")).join("");
  expect((await reviewFiles({}, { "a.cc": text })).coverage.skipped).toEqual([]);
});

test("unread code is not listed for a change to a comment in it, or to a function beside it", async () => {
  const text = (word: string) => `ON_START {\n// ${word}\n${BODY}}\nint answer() { return ${word}; }\n`;
  const { coverage } = await reviewFiles({ "a.c": text("one") }, { "a.c": text("two") });
  expect(coverage).toEqual({ functions: 1, analyzed: 1, skipped: [] });
});

test("a fragment is listed when it loses its last line, and not when it is deleted whole", async () => {
  const base = { "a.inc": `char *block = make();\n${RELEASE}` };
  expect((await reviewFiles(base, { "a.inc": "char *block = make();\n" })).coverage.skipped).toEqual([
    { path: "a.inc", line: 1, endLine: 1, reason: expect.stringContaining("no function") },
  ]);
  expect((await reviewFiles(base, { "a.inc": "// empty\n" })).coverage.skipped).toEqual([]);
});

test("the grammar's own reading finds no statement that is neither analysed nor listed", async () => {
  const files = Object.fromEntries(
    [...READ, ...LISTED].map((shape, at) => [`${at}.cc`, MACROS + fill(shape, "name", BODY)]),
  );
  const { statementLines, unseen } = await audit(bareRepository({}, files), "main", folderOf());
  expect(statementLines).toBeGreaterThan(READ.length * 2);
  expect(unseen).toEqual([]);
});
