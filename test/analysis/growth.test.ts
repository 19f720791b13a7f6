/** Work is counted, never timed: ten times the code may take about ten times as many computations. */
import { expect, test } from "@jest/globals";
import { MAX_FUNCTION_WORK, MAX_SCANNED } from "../../src/base/core/limits.js";
import { DEFAULT_SETTINGS } from "../../src/base/core/settings.js";
import { CodeIndex } from "../../src/frontend/index/code-index.js";
import { Store } from "../../src/queries/store.js";
import { Memories } from "../../src/review/memory.js";
import { review } from "../../src/review/review.js";
import { Revision } from "../../src/review/revision.js";
import { bareRepository, checkFiles, folderOf } from "./scratch.js";

const cacheDir = folderOf();
const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");
const task = (body: string) => `#include <stdlib.h>\nint task(int n) {\n${body}  return 0;\n}\n`;
const acquire = (at: number) => `  char *p${at} = malloc(n);\n  if (!p${at}) return -1;\n`;
const leakAtExit = (at: number) => `${acquire(at)}  if (n == ${at}) return -2;\n  free(p${at});`;

/** Each proof parses the function once more. */
async function fixesOf(text: string) {
  const repo = bareRepository({}, { "a.c": text });
  const memories = new Memories(Infinity);
  const { findings, coverage } = (await review({ repo, base: "main^", head: "main", cacheDir }, memories)).report;
  const parses = await memories.use(repo, async ({ store }) => store!.computations.get("syntax")!);
  return { fixes: findings.map(({ fix }) => fix), skipped: coverage.skipped, proofs: parses - 1 };
}

test("leaks at different returns get a fix each from one proof", async () => {
  const { fixes, proofs } = await fixesOf(task(lines(30, leakAtExit)));
  expect(proofs).toBe(1);
  expect(fixes.map((fix) => [fix?.oneClick, fix?.edits[0]?.text.match(/free\(\w+\)/g)])).toEqual(
    Array.from({ length: 30 }, (_, at) => [true, [`free(p${at})`]]),
  );
});

test("leaks at one return get one fix from one proof", async () => {
  const body = `${lines(6, (at) => `  char *p${at} = malloc(n);`)}  if (n > 9) return -2;\n${lines(6, (at) => `  free(p${at});`)}`;
  const { fixes, proofs } = await fixesOf(task(body));
  expect(proofs).toBe(1);
  expect(new Set(fixes.map((fix) => fix?.patch)).size).toBe(1);
  expect(fixes[0]?.patch.match(/^\+\s*free/gm)).toHaveLength(6);
});

test("fixes that one path runs through are each proved alone", async () => {
  const { fixes, proofs } = await fixesOf(task(lines(5, (at) => `  {\n${acquire(at)}  p${at}[0] = 1;\n  }`)));
  expect(fixes.filter(Boolean)).toHaveLength(5);
  expect(proofs).toBeGreaterThanOrEqual(5);
});

test("a fix that would do harm is not accepted along with sound ones", async () => {
  // `q` is unset on one of the paths to its return.
  const risky = "  char *q;\n  if (n > 50) q = malloc(n);\n  if (rand()) return -3;\n  if (n > 50) free(q);\n";
  const { fixes } = await fixesOf(task(lines(8, leakAtExit) + risky + lines(8, (at) => leakAtExit(at + 8))));
  expect(fixes).toHaveLength(17);
  expect(fixes.flatMap((fix, at) => (fix ? [] : at))).toEqual([8]);
});

test("fixes past a function's budget are not tried, and the function is listed", async () => {
  // A table makes each proof dear by the count, and not by the clock.
  const padding = `  static const char table[] = {${"0,".repeat(MAX_FUNCTION_WORK / 16_000)}};\n`;
  const { fixes, skipped } = await fixesOf(
    task(padding + lines(5, (at) => `  {\n${acquire(at)}  p${at}[0] = 1;\n  }`)),
  );
  expect(fixes.filter(Boolean).length).toBeGreaterThan(0);
  expect(fixes).toContain(null);
  expect(skipped).toMatchObject([{ function: "task", reason: expect.stringContaining(`${MAX_FUNCTION_WORK} units`) }]);
});

test("a function whose few paths know too much is listed as skipped", async () => {
  // Each unknown call may concern every released object.
  const body =
    "  struct wide *all = wide();\n" + lines(9000, (at) => `  free(all->f${at});`) + lines(16_000, () => "  note(n);");
  const { findings, coverage } = await checkFiles({ "a.c": task(body) });
  expect(findings).toEqual([]);
  expect(coverage.skipped).toMatchObject([{ reason: `its paths take more than ${MAX_FUNCTION_WORK} units of work` }]);
}, 300_000);

test("a function whose checks look at too much is listed as skipped, and its neighbour is not", async () => {
  // Each release is held against every other.
  const releases = lines(11_000, (at) => `  free(all->f${at});`);
  const source = `void empty(struct wide *all) {\n${releases}}\nvoid lose(void) { malloc(1); }\n`;
  const { findings, coverage } = await checkFiles({ "a.c": source });
  expect(findings).toMatchObject([{ function: "lose" }]);
  expect(coverage.skipped).toMatchObject([
    { function: "empty", reason: expect.stringContaining(`${MAX_SCANNED} pieces`) },
  ]);
}, 300_000);

function analysed(path: string, text: string) {
  const revision = new Revision(
    new CodeIndex([]).withFiles(new Map([[path, Buffer.from(text)]])),
    new Store(DEFAULT_SETTINGS),
  );
  const verdicts = revision.index
    .file(path)!
    .functions()
    .map((definition) => revision.examine(definition));
  return { verdicts, store: revision.store };
}

test("a loop leaves nothing behind for the next one to carry", () => {
  const loop = () => `  for (int i = 0; i < n; i++) {\n${acquire(0)}  p0[i] = 1;\n  free(p0);\n  }`;
  const workFor = (count: number) => analysed("a.c", task(lines(count, loop))).verdicts[0]!.analysis.meter.work;
  expect(workFor(1000) / workFor(100)).toBeLessThan(12);
});

test.each([
  [
    "objects",
    (count) =>
      lines(count, (at) => `  char *p${at} = malloc(n);\n  show(p${at});`) + lines(count, (at) => `  free(p${at});`),
  ],
  ["fields", (count) => lines(count, (at) => `  all->f${at} = malloc(n);`)],
])("a step costs the same among ten times the %s", (_, write) => {
  const workFor = (count: number) => {
    const text = `void show(const char *);\nvoid task(struct wide *all, int n) {\n${write(count)}}\n`;
    return analysed("a.c", text).verdicts[0]!.analysis.meter.work;
  };
  expect(workFor(2000) / workFor(200)).toBeLessThan(11);
});

test("an object that is lost among very many is still found", () => {
  const body =
    lines(300, (at) => `  char *p${at} = malloc(n);`) +
    "  p7 = p8;\n" +
    lines(300, (at) => (at === 7 ? "" : `  free(p${at});`));
  const [{ faults }] = analysed("a.c", task(body)).verdicts;
  expect(faults.map(({ subject, cause }) => [subject, cause.how])).toEqual([["p7", "overwrite"]]);
});

test("a call finds its own overload among many, and does not read the others again", () => {
  // Every third overload frees what it is given, so its caller does so twice.
  const overload = (at: number) => `struct T${at} { int v; };
void put(Stream &out, T${at} *t) { ${at % 3 === 0 ? "delete t;" : "t->v = 1;"} }
void call${at}(Stream &out) { T${at} *t = new T${at}; put(out, t); delete t; }`;
  const [few, many] = [12, 120].map((count) => analysed("a.cc", `struct Stream {};\n${lines(count, overload)}`));
  const faulty = many!.verdicts.flatMap(({ analysis, faults }) => (faults.length > 0 ? analysis.definition.name : []));
  expect(faulty).toEqual(Array.from({ length: 40 }, (_, at) => `call${3 * at}`));
  expect(many!.store.bytes / few!.store.bytes).toBeLessThan(10.2);
});
