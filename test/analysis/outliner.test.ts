import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { CodeIndex } from "../../src/frontend/index/code-index.js";

function fileOf(source: string) {
  return new CodeIndex([]).withFiles(new Map([["a.cc", Buffer.from(source)]])).file("a.cc");
}

const functionsIn = (source: string) =>
  fileOf(source)
    .functions()
    .map(({ qualifiedName }) => qualifiedName);

test("broken code gives an outline that lies inside the file, wherever it ends", () => {
  const words = "class enum namespace typedef using operator public const void a B MACRO 0 1'0 é".split(" ");
  const marks = [..."(){}[]<>;,:*=~.\"'\\/# \n", "::", "->", "/*", "*/", "//", 'R"x(', ')x"', "\r\n", "\0"];
  const directives = ["if 0", "ifdef A", "else", "elif", "endif", "define A", "include <a"].map((line) => `\n#${line}`);
  const spaced = [...words, "try", "catch", "requires", "export"].map((word) => `${word} `);
  const soup = fc.array(fc.constantFrom(...spaced, ...words, ...marks, ...directives), { maxLength: 80, size: "max" });
  fc.assert(
    fc.property(soup, (pieces) => {
      const file = fileOf(pieces.join(""));
      return file
        .functions()
        .every(
          ({ span, bodyStart }) =>
            span.start <= bodyStart && bodyStart < span.end && span.end <= file.source.text.length,
        );
    }),
    { seed: 1, numRuns: 3000 },
  );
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

test.each([
  "class Dialer SEALED : public Base",
  "class Dialer SEALED",
  "class NET_API Dialer final : public Base",
  "class net_export Dialer sealed",
  "class VISIBLE(default) Dialer : Base",
  "class Dialer ALIGNED(8) : public Base",
  "class Dialer aligned_to(8) : public Base",
  "struct Dialer ALIGNED(8)",
  "class alignas(16) Dialer SEALED",
  'class [[nodiscard, deprecated("old")]] Dialer [[gnu::packed]] SEALED',
  "class __attribute__((packed)) NET_API net::Dialer SEALED : Base<int>",
  "template <class T> class Dialer<T *> SEALED : public Base",
  "template <class T> class Dialer ALIGNED(8) : public Base",
  "#define last_one final\nclass Dialer last_one : Base",
])("the class of `%s` is found by its name", (head) => {
  expect(functionsIn(`${head} { int open() { return 0; } };`)).toEqual(["Dialer::open"]);
});

test("a function with a macro for its name may return a struct", () => {
  expect(functionsIn("struct point ORIGIN(int n) { return make(n); }\nint after() {}")).toEqual(["ORIGIN", "after"]);
});
