import { expect, test } from "@jest/globals";
import { expectFix, fixed } from "./support.js";

test("follows tabs, and braces on their own lines", () =>
  expectFix(
    "a.c",
    `
 int weigh(int grams)
 {
 \tchar *pan = malloc(8);
 \tif (!pan)
 \t{
 \t\treturn -1;
 \t}
 \tif (grams < 0)
+\t{
+\t\tfree(pan);
 \t\treturn -2;
+\t}
 \tfree(pan);
 \treturn 0;
 }
`,
  ));

test("joins a new closing brace to its else where the file does", () =>
  expectFix(
    "a.c",
    `
 int weigh(int grams) {
     char *pan = malloc(8);
-    if (grams < 0) /* faulty scale */
-        return -2; /* give up */
-    else
+    if (grams < 0) { /* faulty scale */
+        free(pan);
+        return -2; /* give up */
+    } else
         grams++;
     free(pan);
     return grams;
 }
`,
  ));

test("keeps a line with several statements on one line", () =>
  expectFix(
    "a.c",
    `
 int weigh(int grams) {
   char *pan = malloc(8);
-  if (grams < 0) { puts("negative"); return -2; }
+  if (grams < 0) { puts("negative"); free(pan); return -2; }
   free(pan);
   return 0;
 }
`,
  ));

test.each([
  ["NULL", "NULL"],
  ["nullptr", "nullptr"],
])("clears a pointer with %s where the file has it", (own, written) =>
  expectFix(
    "a.cc",
    `
 void Drain(bool early) {
   char* tank = ${own};
   tank = new char[8];
   if (early) {
     delete[] tank;
+    tank = ${written};
   }
   delete[] tank;
 }
`,
  ),
);

test("breaks a line at the limit of the nearest .clang-format", () =>
  expectFix(
    "lib/a.cc",
    `
 #include <string>
 std::string Describe(int depth, int width);
 void Label() {
-  auto text = Describe(1000, 2000).c_str();
+  auto text_string =
+      Describe(1000, 2000);
+  auto text = text_string.c_str();
   puts(text);
 }
`,
    { ".clang-format": "ColumnLimit: 100\n", "lib/.clang-format": "ColumnLimit: 40\n" },
  ));

test("uses neither auto nor a smart pointer in a file that shows no C++11", async () => {
  const source = `#include <string>
std::string Name();
int Greet(int mood) {
  const char* name = Name().c_str();
  int* smiles = new int(mood);
  if (mood < 0) throw 1;
  if (mood > 9) throw 2;
  delete smiles;
  return puts(name);
}
`;
  const result = await fixed("a.cc", { "a.cc": source });
  expect(result).toContain("std::string name_string = Name();");
  expect(result.match(/delete smiles/g)).toHaveLength(3);
  expect(result).not.toMatch(/auto|unique_ptr|nullptr/);
});

test("declares where it is needed in a C file that shows C99", () =>
  expectFix(
    "a.c",
    `
 #include <stdlib.h>
 int vowels(const char *word) {
   char *copy = strdup(word);
   for (int i = 0; copy[i]; i++)
     copy[i] |= 32;
-  return strspn(copy, "aeiou");
+  int result = strspn(copy, "aeiou");
+  free(copy);
+  return result;
 }
`,
  ));

test("picks a name that is free", () =>
  expectFix(
    "a.cc",
    `
 #include <string>
 std::string Name();
 int Greet(int name_string) {
-  auto name = Name().c_str();
+  auto name_string2 = Name();
+  auto name = name_string2.c_str();
   return puts(name) + name_string;
 }
`,
  ));

test("adds an include only if no header has it", async () => {
  const body = `
 void echo(const char *word) {
   char *copy = strdup(word);
   puts(copy);
+  free(copy);
 }
`;
  await expectFix("a.c", `\n #include <stdio.h>\n+#include <stdlib.h>\n #include <string.h>${body}`);
  await expectFix("a.c", `\n #include "all.h"${body}`, { "all.h": "#include <stdlib.h>\n" });
});

test("uses the project's own releaser, as the other callers do", () =>
  expectFix(
    "use.c",
    `
 #include "rope.h"
 void climb(void) {
   struct rope *rope = rope_new();
   if (!rope)
     return;
   rope->knots++;
+  rope_destroy(rope);
 }
`,
    {
      "rope.h": "struct rope { int knots; };\nstruct rope *rope_new(void);\nvoid rope_destroy(struct rope *rope);\n",
      "rope.c": `#include "rope.h"
struct rope *rope_new(void) { return calloc(1, sizeof(struct rope)); }
void rope_destroy(struct rope *rope) { rope->knots = 0; free(rope); }
`,
    },
  ));

test("releases in the reverse order of acquisition", () =>
  expectFix(
    "a.c",
    `
 int stack_up(int height) {
   char *floor = malloc(8);
   char *wall = malloc(8);
   char *roof = malloc(8);
   if (height < 0) {
+    free(roof);
+    free(wall);
     free(floor);
     return -1;
   }
   free(roof);
   free(wall);
   free(floor);
   return 0;
 }
`,
  ));

test("breaks a line that an edit makes too long", () =>
  expectFix(
    "a.cc",
    `
 void Sample(int count_of_samples) {
-  std::shared_ptr<float> samples(new float[count_of_samples]);
+  std::shared_ptr<float> samples(new float[count_of_samples],
+                                 std::default_delete<float[]>());
 }
`,
    { ".clang-format": "ColumnLimit: 70\n" },
  ));
