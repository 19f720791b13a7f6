import { expect, test } from "@jest/globals";
import { markerOn, suppressionAt } from "../../src/review/config/suppressions.js";
import type { RuleId } from "../../src/rules/list.js";

function silenced(source: string, rule: RuleId) {
  const lines = source.split("\n");
  return lines.map((_, index) => index + 1).filter((line) => suppressionAt(lines, line, rule));
}

test.each<[string, RuleId, number[]]>([
  ["a();\nb(); // tenure-ignore leak: kept until exit\nc();", "leak", [2]],
  ["// tenure-ignore leak: a reason that\n// takes two lines\na();\nb();", "leak", [3]],
  ["/* tenure-ignore leak: why\n * and more\n */\n*out = a();\nb();", "leak", [4]],
  ["// tenure-ignore leak: why\r\na();\r\nb();\r", "leak", [2]],
  ["\uFEFF// tenure-ignore leak: why\na();", "leak", [2]],
  ["a(); /* tenure-ignore leak, double-free: why */", "double-free", [1]],
  ["a(); // tenure-ignore: why", "reuse-check-weakened", [1]],
  ["a(); // tenure-ignore leak: not a double-free", "double-free", []],
  ["a(); // tenure-ignore leek: why", "leak", []],
  ['puts("// tenure-ignore leak: why");', "leak", []],
  ["a('\"'); // tenure-ignore leak: why", "leak", [1]],
  ["a();\n} // NOLINT(readability-braces, clang-analyzer-unix.Malloc)\nb();", "leak", [2]],
  ["// NOLINTNEXTLINE(bugprone-use-after-move)\na();\nb();", "use-after-move", [2]],
  ["// NOLINTNEXTLINE(bugprone-use-after-move)\na();", "leak", []],
  ["a(); // NOLINT(clang-analyzer-*)", "dangling-scope", [1]],
  ["a(); // NOLINT\nb(); // NOLINT(*)\nc(); // NOLINT(runtime/int)", "leak", []],
  ["a();\n// NOLINTBEGIN(*.Malloc)\nb();\n// NOLINTEND(*.Malloc)\nc();", "leak", [2, 3, 4]],
  ["// NOLINTBEGIN(*.Malloc)\na();\n// NOLINTEND(*.Move)", "leak", []],
  ["// cppcheck-suppress memleak symbolName=p\n\na();\nb();", "field-leak", [3]],
  ["a(); // cppcheck-suppress[memleak, doubleFree]", "double-free", [1]],
  ["a(); // cppcheck-suppress nullPointer ; not a memleak", "leak", []],
  [
    "// cppcheck-suppress-begin deallocuse\na();\n// cppcheck-suppress-end deallocuse\nb();",
    "use-after-free",
    [1, 2, 3],
  ],
  ["a();\n// cppcheck-suppress-file memleak\nb();", "leak", [1, 2, 3]],
  ["// cppcheck-suppress-macro memleak\n#define KEEP(n) malloc(n)\nKEEPER();\nKEEP(1);", "leak", [2, 4]],
  ["a(); // @infer-ignore USE_AFTER_FREE,MEMORY_LEAK_C\nb();\nc();", "leak", [1, 2]],
  ["a();\n// @infer-ignore-every USE_AFTER_DELETE", "double-free", [1, 2]],
  ["// codeql[cpp/use-after-free]\na();\nb(); // lgtm [cpp/use-after-free]", "use-after-free", [2, 3]],
  ["// nosemgrep: c.lang.security.double-free.double-free\na();\nb(); // nosemgrep", "double-free", [2]],
  ["/* {{coccinelle:skip_start}} */\na();\n/* {{coccinelle:skip_end}} */\nb();", "leak", [1, 2, 3]],
  ["[[clang::suppress]] p = make(1,\n  2);\nb();", "leak", [1, 2]],
  ['[[clang::suppress]]\n{\n  a("}");\n  b();\n}\nc();', "leak", [1, 2, 3, 4, 5]],
  ["[[clang::suppress]] a();", "release-guard-removed", []],
  ["#ifndef __clang_analyzer__\n#if A\n#else\n#endif\na();\n#else\nb();\n#endif\nc();", "leak", [1, 2, 3, 4, 5, 6]],
  ["#if defined(__clang_analyzer__)\na();\n#else\nb();\n#endif\nc();", "leak", [4, 5]],
])("%j silences %s on lines %j", (source, rule, lines) => {
  expect(silenced(source, rule)).toEqual(lines);
});

test("a suppression names its marker and the line that holds it", () => {
  expect(suppressionAt(["  /* tenure-ignore leak: one per process */", "  p = make();"], 2, "leak")).toEqual({
    line: 1,
    marker: "tenure-ignore leak: one per process",
  });
});

test.each([
  ["free(p); // tenure-ignore double-free: counted\r", "tenure-ignore double-free: counted"],
  ["// NOLINTBEGIN(clang-analyzer-unix.Malloc)", "NOLINTBEGIN(clang-analyzer-unix.Malloc)"],
  ["#ifndef __clang_analyzer__", "#ifndef __clang_analyzer__"],
  ["// NOLINTEND(clang-analyzer-unix.Malloc)", undefined],
  ["int x; // NOLINT(readability-identifier-naming)", undefined],
  ["free(p);", undefined],
])("the marker on %j is %j", (text, marker) => {
  expect(markerOn(text)).toBe(marker);
});
