/** The outliner must mean the same as WebAssembly as it does as TypeScript. */
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { CodeIndex } from "../../src/index/code-index.js";
import { compiledOutliner, scriptOutliner } from "../../src/index/outliners.js";

const outliners = [compiledOutliner(), scriptOutliner()];

function expectAgreement(bytes: Buffer) {
  const [compiled, script] = outliners.map((outline) => Object.values(outline(bytes)).map((words) => words.join()));
  expect(compiled).toEqual(script);
}

function fileOf(source: string) {
  return new CodeIndex([]).withFiles(new Map([["a.cc", Buffer.from(source)]])).file("a.cc");
}

const functionsIn = (source: string) =>
  fileOf(source)
    .functions()
    .map(({ qualifiedName }) => qualifiedName);

describe("both outliners agree", () => {
  test("on every fixture", () => {
    const folder = new URL("../fixtures/", import.meta.url);
    const paths = readdirSync(folder, { recursive: true }).filter((path) => /\.(c|cc|cpp|cu|h)$/.test(path));
    expect(paths.length).toBeGreaterThan(50);
    for (const path of paths) expectAgreement(readFileSync(new URL(path, folder)));
  });

  test("on broken code, wherever it ends", () => {
    const words = "class enum namespace typedef using operator public const void a B MACRO 0 1'0 é".split(" ");
    const marks = [..."(){}[]<>;,:*=~.\"'\\/# \n", "::", "->", "/*", "*/", "//", 'R"x(', ')x"', "\r\n", "\0"];
    const directives = ["if 0", "ifdef A", "else", "elif", "endif", "define A", "include <a"].map(
      (line) => `\n#${line}`,
    );
    const piece = fc.constantFrom(...words.map((word) => `${word} `), ...words, ...marks, ...directives);
    const soup = fc.array(piece, { maxLength: 80, size: "max" });
    fc.assert(
      fc.property(soup, (pieces) => expectAgreement(Buffer.from(pieces.join("")))),
      { numRuns: 5000 },
    );
  });

  test("on files that outgrow every list, and on a small one after them", () => {
    const numbered = (count: number, text: (at: number) => string) =>
      Buffer.from(Array.from({ length: count }, (_, at) => text(at)).join(""));
    expectAgreement(numbered(30_000, (at) => `#include <h${at}.h>\nint f${at}() { return g${at}(p->m${at}); }\n`));
    expectAgreement(Buffer.concat([Buffer.from("int a"), numbered(30_000, (at) => `, a${at}`), Buffer.from(";")]));
    expectAgreement(numbered(100_000, () => "namespace a {\n#if A\n"));
    expectAgreement(Buffer.from("void f() { g"));
  });
});

test.each(['R"(})"', 'LR"a()"})a"', 'u8R"--(\n})-" })--"', 'uR"(\\)"', 'BAR"(}"', '"R\\"}"'])(
  "the braces in %s end no function",
  (literal) => {
    expect(functionsIn(`void f() { use(${literal}); }\nvoid g() { use(")"); }\n`)).toEqual(["f", "g"]);
  },
);

test("a dead arm is left out, and its alternative is read", () => {
  expect(functionsIn("#if 0 // off\nvoid f() {}\n#else\nvoid g() {}\n#endif\n#if 01\nvoid h() {}\n#endif\n")).toEqual([
    "g",
    "h",
  ]);
});

test("only includes that spell out a name are listed", () => {
  const source = '#include <a/b.h>\n# include "c.h" // d\n#include NAME\n#include ""\n';
  expect(fileOf(source).includes()).toEqual(["<a/b.h", '"c.h']);
});
