import * as fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "@jest/globals";
import { ALLOCATOR, CALLER, LENDER, manyFiles } from "./samples.js";
import { bareRepository, folderOf, git, placeOf, reviewRepository } from "./scratch.js";

const FILE_COUNT = 60;
const helpers = (count: number, version: number) =>
  manyFiles(count, (at) => `int helper${at}(void) { return callee${at}(${version}); }\n`);

function leakingRepository(version = 0) {
  const base = { ...helpers(FILE_COUNT, version), "block.c": ALLOCATOR };
  return bareRepository(base, { ...base, "probe.c": CALLER });
}

const repo = leakingRepository();

/** The findings, and how many files had to be outlined. */
async function reviewWith(cacheDir: string, options = {}, from = repo) {
  let outlined = 0;
  const report = await reviewRepository(from, {
    ...options,
    cacheDir,
    onProgress: ({ stage, done }) => (outlined += Number(stage === "index" && done > 0)),
  });
  return { report, places: report.findings.map(placeOf), outlined };
}

function filesOf(cacheDir: string, suffix = "") {
  const folder = join(cacheDir, "index");
  return fs.readdirSync(folder).flatMap((name) => (name.endsWith(suffix) ? [join(folder, name)] : []));
}

const COLD = { places: ["probe.c:3 leak"], outlined: FILE_COUNT + 1 };
const WARM = { ...COLD, outlined: 0 };

afterEach(() => void delete process.env.TENURE_INDEX_CACHE_MB);

test("a second review outlines nothing again, and the cache holds no source", async () => {
  const cacheDir = folderOf();
  expect(await reviewWith(cacheDir)).toMatchObject(COLD);
  expect(await reviewWith(cacheDir)).toMatchObject(WARM);
  expect(
    filesOf(cacheDir)
      .map((path) => fs.readFileSync(path, "latin1"))
      .join(),
  ).not.toContain("make_block");
});

test.each<[string, (bytes: Buffer) => Uint8Array]>([
  ["emptied", () => Buffer.alloc(0)],
  ["truncated", (bytes) => bytes.subarray(0, 100)],
  ["zeroed", (bytes) => Buffer.alloc(bytes.length)],
  ["sprinkled with flipped bits", (bytes) => bytes.map((byte, at) => (at % 500 === 499 ? byte ^ 4 : byte))],
])("a cache whose files were %s is rebuilt", async (_, damage) => {
  const cacheDir = folderOf();
  await reviewWith(cacheDir);
  for (const path of filesOf(cacheDir)) fs.writeFileSync(path, damage(fs.readFileSync(path)));
  expect(await reviewWith(cacheDir)).toMatchObject(COLD);
  expect(await reviewWith(cacheDir)).toMatchObject(WARM);
});

test("a cache that cannot be created only costs time", async () => {
  const cacheDir = join(folderOf({ file: "" }), "file");
  expect(await reviewWith(cacheDir)).toMatchObject(COLD);
  expect(await reviewWith(cacheDir)).toMatchObject(COLD);
});

test("a damaged entry that cannot be read, removed or replaced only costs time", async () => {
  const cacheDir = folderOf();
  await reviewWith(cacheDir);
  // Unlike a read-only mode, a folder in the file's place stops root too.
  for (const path of filesOf(cacheDir)) {
    fs.rmSync(path);
    fs.mkdirSync(path);
  }
  expect(await reviewWith(cacheDir)).toMatchObject(COLD);
});

test("a read-only cache is used", async () => {
  const cacheDir = folderOf();
  await reviewWith(cacheDir);
  const paths = [join(cacheDir, "index"), ...filesOf(cacheDir)];
  for (const path of paths) fs.chmodSync(path, 0o555);
  try {
    expect(await reviewWith(cacheDir)).toMatchObject(WARM);
    expect(await reviewWith(cacheDir, {}, leakingRepository(1))).toMatchObject(COLD);
  } finally {
    for (const path of paths) fs.chmodSync(path, 0o755);
  }
});

test("an index layered over earlier commits gives the same report as a cold one", async () => {
  // `make_block` changes its meaning, moves and disappears, in changes both large enough to be stored and too small.
  const homes = [{ "a.c": ALLOCATOR }, { "a.c": LENDER }, { "b.c": ALLOCATOR }, {}];
  const commits = Array.from({ length: 11 }, (_, at) => ({
    ...helpers(FILE_COUNT, 0),
    ...helpers(15, at - Number(at % 5 === 4)),
    ...homes[at % homes.length],
  }));
  const history = bareRepository(...commits.flatMap((files) => [files, { ...files, "probe.c": CALLER }]));
  const cacheDir = folderOf();
  const outlined = [];
  for (const at of commits.keys()) {
    const head = `main~${2 * (commits.length - 1 - at)}`;
    const layered = await reviewWith(cacheDir, { base: `${head}^`, head }, history);
    expect(layered.report).toEqual((await reviewWith(folderOf(), { base: `${head}^`, head }, history)).report);
    expect(layered.places).toEqual(at % 2 === 0 ? COLD.places : []);
    outlined.push(layered.outlined);
  }
  expect(outlined.slice(0, 5)).toEqual([FILE_COUNT + 1, 16, 16, 15, 1]);
  // A full stack is folded onto the whole tree beneath it, which is not outlined again.
  expect(Math.max(...outlined.slice(1))).toBe(16);
});

test("a layer whose parent is gone is not taken for the whole index", async () => {
  const first = { ...helpers(FILE_COUNT, 0), "block.c": ALLOCATOR };
  const second = { ...first, ...helpers(15, 1) };
  const history = bareRepository(first, second, { ...second, "probe.c": CALLER });
  const cacheDir = folderOf();
  await reviewWith(cacheDir, { base: "main~2" }, history);
  const [parent] = filesOf(cacheDir, ".segment");
  expect(await reviewWith(cacheDir, {}, history)).toMatchObject({ ...COLD, outlined: 15 });
  expect(filesOf(cacheDir, ".segment")).toHaveLength(2);
  fs.rmSync(parent);
  expect(await reviewWith(cacheDir, {}, history)).toMatchObject(COLD);
});

test("TENURE_INDEX_CACHE_MB caps the size, and the index that was used longest ago goes first", async () => {
  const cacheDir = folderOf();
  const size = () => filesOf(cacheDir).reduce((sum, path) => sum + fs.statSync(path).size, 0);
  await reviewWith(cacheDir);
  const cap = 2.5 * size();
  process.env.TENURE_INDEX_CACHE_MB = String(cap / 2 ** 20);
  const [second, third] = [leakingRepository(1), leakingRepository(2)];
  for (const next of [second, repo, third]) await reviewWith(cacheDir, {}, next);
  expect(size()).toBeLessThanOrEqual(cap);
  expect(await reviewWith(cacheDir)).toMatchObject(WARM);
  expect(await reviewWith(cacheDir, {}, second)).toMatchObject(COLD);
});

test("what a killed writer left behind is cleared away in time", async () => {
  const cacheDir = folderOf({ "index/old.draft": "", "index/recent.draft": "" });
  fs.utimesSync(join(cacheDir, "index/old.draft"), 1, 1);
  await reviewWith(cacheDir);
  expect(filesOf(cacheDir, ".draft")).toEqual([join(cacheDir, "index/recent.draft")]);
});

test("a blob that was absent when the index was built is read once it has arrived", async () => {
  const cacheDir = folderOf();
  const partial = leakingRepository();
  const id = git(partial, ["rev-parse", "main:block.c"]);
  fs.rmSync(join(partial, "objects", id.slice(0, 2), id.slice(2)));
  expect((await reviewWith(cacheDir, {}, partial)).places).toEqual([]);
  expect((await reviewWith(cacheDir)).places).toEqual(COLD.places);
});

test("a damaged cache and an absent blob in the diff do not disturb each other", async () => {
  const base = { ...helpers(FILE_COUNT, 0), "block.c": ALLOCATOR };
  const partial = bareRepository(base, { ...base, "probe.c": CALLER, "gone.c": "int gone;\n" });
  const id = git(partial, ["rev-parse", "main:gone.c"]);
  fs.rmSync(join(partial, "objects", id.slice(0, 2), id.slice(2)));
  const cacheDir = folderOf();
  const cold = await reviewWith(cacheDir, {}, partial);
  for (const path of filesOf(cacheDir, ".segment")) fs.writeFileSync(path, Buffer.alloc(fs.statSync(path).size));
  expect(cold.places).toEqual(COLD.places);
  expect(await reviewWith(cacheDir, {}, partial)).toEqual(cold);
});
