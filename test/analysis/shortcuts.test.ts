/** What is done only for speed or memory must change no result. */
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Meter } from "../../src/analysis/domain/meter.js";
import { Table } from "../../src/analysis/domain/table.js";
import { fresh } from "../../src/analysis/domain/value.js";
import { FileChange } from "../../src/base/diff/file-change.js";
import { CodeIndex } from "../../src/frontend/index/code-index.js";
import { leaky, sound } from "./samples.js";
import { checkFiles, placeOf, reviewFiles } from "./scratch.js";

// A table with many keys is searched through an index that its copies share.
test.each([30, 300])("a table of up to %i keys and its copies behave as maps do, in their order too", (count) => {
  const step = fc.record({
    action: fc.constantFrom("set", "set", "delete", "delete", "clone"),
    table: fc.nat(),
    key: fc.nat(count - 1),
    entry: fc.nat(20),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 400, size: "max" }), (steps) => {
      const keys = Array.from({ length: count }, () => fresh());
      const topics = Array.from({ length: 21 }, () => fresh());
      const about = (table, entry) => {
        const found = [];
        table.forEachAbout(topics[entry], (held, { id }) => held === topics[entry] && found.push(id));
        return found;
      };
      const pairs = [{ table: new Table(new Meter()), map: new Map() }];
      for (const key of keys.slice(0, count / 3)) for (const one of Object.values(pairs[0])) one.set(key, topics[0]);
      for (const { action, table: at, key, entry } of steps) {
        const { table, map } = pairs[at % Math.min(2, pairs.length)];
        if (action === "clone") pairs.push({ table: table.clone(), map: new Map(map) });
        else for (const one of [table, map]) one[action](keys[key], topics[entry]);
        expect(about(table, entry)).toEqual([...map].flatMap(([{ id }, held]) => (held === topics[entry] ? id : [])));
      }
      for (const { table, map } of pairs) {
        const ids = (values) => [...values].map(({ id }) => id);
        expect(ids(table.keys())).toEqual(ids(map.keys()));
        expect([table.size, keys.map((key) => table.get(key))]).toEqual([map.size, keys.map((key) => map.get(key))]);
        const differing = [...map.keys()].filter((key) => map.get(key) !== pairs[0].map.get(key));
        expect(ids(table.differences(pairs[0].table))).toEqual(ids(differing));
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("searching a file's blocks finds what reading them all finds", () => {
  const edit = fc.record({ kept: fc.integer({ min: 1, max: 3 }), removed: fc.nat(2), added: fc.nat(2) });
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 12 }), fc.nat(40), fc.nat(6), (edits, start, length) => {
      const [blocks, toBase] = [[], new Map()];
      let [old, now] = [1, 1];
      for (const { kept, removed, added } of edits) {
        if (removed + added > 0)
          blocks.push({ old: { first: old, last: old + removed - 1 }, new: { first: now, last: now + added - 1 } });
        [old, now] = [old + removed, now + added];
        for (let left = kept; left > 0; left--) toBase.set(now++, old++);
      }
      const file = new FileChange(undefined, undefined, blocks, []);
      for (let line = 1; line < now; line++) expect(file.toBase(line)).toBe(toBase.get(line));
      for (const [line, before] of toBase) expect(file.toHead(before)).toBe(line);
      const range = { first: start + 1, last: start + 1 + length };
      for (const side of ["old", "new"] as const)
        expect(file.blocksIn(range, side)).toEqual(
          blocks.filter((block) => block[side].first <= range.last && block[side].last >= range.first),
        );
    }),
    { seed: 1 },
  );
});

test("among many old ways to lose an object, rewritten or not, only the added one is reported", async () => {
  const exits = Array.from({ length: 30 }, (_, at) => `  if (flags[${at}]) return -1;\n  step();\n`);
  const text = (lines: string[]) =>
    `int work(int *flags) {\n  char *p = malloc(8);\n${lines.join("")}  free(p);\n  return 0;\n}\n`;
  const rewritten = exits.map((exit, at) => (at % 2 ? exit.replace("-1", "-2") : exit));
  const head = rewritten.toSpliced(10, 0, "  more();\n  if (failed()) return -1;\n  less();\n");
  const { findings } = await reviewFiles({ "a.c": text(exits) }, { "a.c": text(head) });
  expect(findings.map(placeOf)).toEqual(["a.c:24 leak"]);
});

test("a change too large to be held in memory whole keeps its findings and their fixes", async () => {
  const statements = "size = size * 3 + 1;\n".repeat(250);
  const filler = Array.from({ length: 90 }, (_, at) => `int fill${at}(int size) {\n${statements}return size; }\n`);
  const base = { "a.c": sound("first"), "z.c": sound("last") };
  const head = { "a.c": leaky("first"), "z.c": leaky("last") };
  const [small, large] = [await reviewFiles(base, head), await reviewFiles(base, { ...head, "m.c": filler.join("") })];
  expect(small.findings.map(({ fix }) => fix?.oneClick)).toEqual([true, true]);
  expect(large.findings).toEqual(small.findings);
  expect(large.coverage).toMatchObject({ functions: 92, analyzed: 92 });
});

test("the outline notes calls and fields, but not those in comments, literals or numbers", () => {
  const text = `void f(int (*hook)(int), list<int> all) {
    long big = 1'000'000; first(p->kept, q.spaced (big), '{'); // hidden(p->unseen)
    puts("quoted(p->unseen)"); make<int>(1.5f);
  }
  int (pointer)(int a, char *b);
  int plain(int a, char *b) { return last(a); }`;
  const index = new CodeIndex([]).withFiles(new Map([["a.cc", Buffer.from(text)]]));
  const names = ["first", "kept", "spaced", "hidden", "unseen", "quoted", "make", "f", "last"];
  expect(names.filter((name) => index.filesCalling(name).length)).toEqual(["first", "spaced", "make", "last"]);
  expect(names.filter((name) => index.filesUsingField(name).length)).toEqual(["kept"]);
  expect(["f", "pointer", "plain"].map((name) => index.globals(name)[0]?.kind)).toEqual([
    "function",
    "variable",
    "function",
  ]);
});

test("a function under thousands of nested conditions is still analysed", async () => {
  const depth = 20_000;
  const { findings } = await checkFiles({ "a.c": `${"#if A\n".repeat(depth)}${leaky()}${"#endif\n".repeat(depth)}` });
  expect(findings.map(placeOf)).toEqual([`a.c:${depth + 4} leak`]);
});
