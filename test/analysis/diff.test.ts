import { describe, expect, test } from "@jest/globals";
import { readDiff } from "../../src/base/diff/read-diff.js";
import { Repository } from "../../src/base/git/repository.js";
import { bareRepository, type Files } from "./scratch.js";

async function diffOf(base: Files, head: Files) {
  const repository = new Repository(bareRepository(base, head));
  try {
    return (await readDiff(repository, repository.treeOf("main^"), { tree: repository.treeOf("main") })).files;
  } finally {
    repository.close();
  }
}

const range = (first: number, last: number) => ({ first, last });
const LINES = Array.from({ length: 30 }, (_, at) => `int line${at + 1};\n`);

const edited = LINES.toSpliced(26, 1).toSpliced(14, 1, "int other;\n").toSpliced(2, 0, "int a;\n", "int b;\n");
const [file] = await diffOf({ "a.c": LINES.join("") }, { "a.c": edited.join("") });

describe("a file with an insertion after line 2, a rewrite of line 15 and a deletion of line 27", () => {
  test("has a block and a hunk for each", () => {
    expect(file.blocks).toEqual([
      { old: range(3, 2), new: range(3, 4) },
      { old: range(15, 15), new: range(17, 17) },
      { old: range(27, 27), new: range(29, 28) },
    ]);
    expect(file.hunks).toEqual([range(1, 7), range(14, 20), range(26, 31)]);
  });

  test("maps each line to the line with the same text, and a changed line to none", () => {
    const numberIn = (lines: string[]) => (text: string) => lines.indexOf(text) + 1 || undefined;
    expect(edited.map((_, at) => file.toBase(at + 1))).toEqual(edited.map(numberIn(LINES)));
    expect(LINES.map((_, at) => file.toHead(at + 1))).toEqual(LINES.map(numberIn(edited)));
  });

  test.each([
    ["added lines and their context", range(2, 5), true],
    ["a rewritten line", range(17, 17), true],
    ["lines outside every hunk", range(9, 9), false],
    ["lines of two hunks", range(7, 14), false],
    ["lines with a deleted one between them", range(28, 29), false],
  ])("knows whether a suggestion may replace %s", (_, lines, accepted) => {
    expect(file.acceptsSuggestion(lines)).toBe(accepted);
  });
});

test("source that looks like a patch is taken as source", async () => {
  const base = { "a.c": "-- a/x.c\nkept\n", "b.c": "one\n" };
  const head = { "a.c": "++ b/x.c\ndiff --git a/x.c b/x.c\n@@ -1 +1 @@\n\\ odd\nkept\n", "b.c": "two\n" };
  expect((await diffOf(base, head)).map(({ after, blocks }) => [after?.path, blocks])).toEqual([
    ["a.c", [{ old: range(1, 1), new: range(1, 4) }]],
    ["b.c", [{ old: range(1, 1), new: range(1, 1) }]],
  ]);
});

test("only a line feed ends a line, and the last line needs none", async () => {
  const [file] = await diffOf({ "a.c": "a\rb\fc\r\nlast" }, { "a.c": "a\rb\fc\r\nlast\nmore" });
  expect(file.blocks).toEqual([{ old: range(2, 2), new: range(2, 3) }]);
});

test("tells added, deleted, empty and renamed files apart, and leaves out what is not source", async () => {
  const base = { "deleted.c": "int gone;\n", "old.c": LINES.join(""), "notes.md": "old\n" };
  const head = { "added.cu": "float fresh;\n", "empty.h": "", "new.c": LINES.join(""), "notes.md": "new\n" };
  expect(
    (await diffOf(base, head)).map(({ before, after, hunks }) => [before?.path, after?.path, hunks.length]),
  ).toEqual([
    [undefined, "added.cu", 1],
    ["deleted.c", undefined, 1],
    [undefined, "empty.h", 0],
    ["old.c", "new.c", 0],
  ]);
});
