import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { UsageError } from "../../src/index.js";
import { explain } from "../../src/review/explain.js";
import { ALLOCATOR, CALLER, leaky, sound } from "./samples.js";
import { folderOf } from "./scratch.js";

function explainLine(text: string, line: number) {
  return explain({ path: join(folderOf({ "main.c": text, "block.c": ALLOCATOR }), "main.c"), line });
}

function section(explanation: string, title: string) {
  return explanation.split(/^(?=\S)/m).find((part) => part.startsWith(`${title}:`));
}

test("shows the IR, the callee's summary, the object's fate and the finding", async () => {
  const explanation = await explainLine(CALLER, 2);
  expect(section(explanation, "IR")).toMatch(/make_block[^]*return/);
  expect(section(explanation, "Summaries")).toMatch(/make_block \(block\.c:1\)[^]*returns an owner \(malloc\)/);
  expect(section(explanation, "Objects")).toContain("line 2: `block`: reported as leak on line 3");
  expect(section(explanation, "Findings")).toContain("line 3: leak: `block`");
});

test("takes the function around the line, from its first line to its last", async () => {
  const text = leaky("first") + sound("second");
  expect(section(await explainLine(text, 6), "Findings")).toContain("line 4: leak");
  const second = await explainLine(text, 7);
  expect(section(second, "Objects")).toContain("line 8: `block`: released on line 11");
  expect(section(second, "Findings")).toContain("none");
});

test.each([
  ["stored", "latest = block;", "let go on line 4"],
  ["given to unknown code", "post(block);", "given to code that may keep it"],
  ["returned", "return block;", "returned"],
])("says why an object that is %s draws no finding", async (_, statement, fate) => {
  const text = `char *latest;\nchar *make(void) {\n  char *block = malloc(8);\n  ${statement}\n  return 0;\n}\n`;
  const explanation = await explainLine(text, 3);
  expect(section(explanation, "Objects")).toContain(fate);
  expect(section(explanation, "Findings")).toContain("none");
});

test("shows that a call is assumed never to return", async () => {
  const text = "void f(char *p, int bad) {\n  if (bad) { free(p); give_up(); }\n  *p = 0;\n}\n";
  const explanation = await explainLine(text, 1);
  expect(section(explanation, "Assumptions")).toMatch(/line 2: `give_up`.*may never return/);
  expect(section(explanation, "Findings")).toContain("none");
});

test("says why a function was not analysed", async () => {
  const explanation = await explainLine("int broken(int n) {\n  n = = 1 ? ;\n}\n", 1);
  expect(section(explanation, "Not analysed in full")).toContain("could not parse the code at line 2");
});

test("shows names that are not ASCII as they were written", async () => {
  expect(await explainLine(leaky().replaceAll("block", "größe"), 1)).toContain("`größe`");
});

test("refuses a line outside every function, and a file that does not exist", async () => {
  await expect(explainLine(`int count;\n${leaky()}`, 1)).rejects.toThrow(/^no function at .*main\.c:1; /);
  await expect(explain({ path: join(folderOf(), "absent.c"), line: 1 })).rejects.toBeInstanceOf(UsageError);
});

test("names a call through a table as it is written", async () => {
  const explanation = await explainLine("void f(void (**table)(char *)) {\n  table[0](malloc(8));\n}\n", 1);
  expect(section(explanation, "Not followed")).toContain("line 2: `table[0]`");
  expect(explanation).not.toContain("``");
});

test("gives each clause of a summary once", async () => {
  const text = `char *one, *two;
static void keep(char *p, char **v, int i, int j) { one = v[i]; two = v[j]; free(p); }
void f(char **v, int i, int j) { v[0] = malloc(1); keep(malloc(1), v, i, j); }
`;
  const clauses = section(await explainLine(text, 3), "Summaries").match(/may keep [^,\n]*/g);
  expect(clauses).toEqual(["may keep *part of v"]);
});

test("says why a file cannot be read", async () => {
  await expect(explainLine(leaky().replaceAll("\n", "\r"), 1)).rejects.toThrow("save it with LF or CRLF");
});
