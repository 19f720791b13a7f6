import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { SourceCache } from "../../src/hosts/app/cache.js";

let root;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), "tenure-cache-"))));
afterEach(() => rmSync(root, { recursive: true }));

function fill(folder) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "pack"), Buffer.alloc(1000));
  return folder;
}

const useRepository = (cache, id, installation = 1) => cache.use(installation, id, async ({ folder }) => fill(folder));

test("past the cap, the least recently used repository goes", async () => {
  const cache = await SourceCache.open(root, 2500);
  const [first, second] = [await useRepository(cache, 1), await useRepository(cache, 2)];
  await new Promise((resolve) => setTimeout(resolve, 5));
  expect(await useRepository(cache, 1)).toBe(first);
  const third = await useRepository(cache, 3);
  expect([first, second, third].map(existsSync)).toEqual([true, false, true]);
});

test("a folder in use outlives its discarding, and is not handed out again", async () => {
  const cache = await SourceCache.open(root, 10_000);
  const discarded = await cache.use(1, 1, async ({ folder, discard }) => {
    fill(folder);
    discard();
    expect(await useRepository(cache, 1)).not.toBe(folder);
    expect(existsSync(folder)).toBe(true);
    return folder;
  });
  expect(existsSync(discarded)).toBe(false);
});

test("another installation does not get the same repository's folder", async () => {
  const cache = await SourceCache.open(root, 10_000);
  expect(await useRepository(cache, 1, 1)).not.toBe(await useRepository(cache, 1, 2));
});

test("a dead process's cache is taken over, less what is a week old, and a living one's is left alone", async () => {
  const dead = join(root, "service-v1", String(spawnSync("true").pid));
  const living = fill(join(root, "service-v1", String(process.ppid), "1-1.theirs"));
  fill(join(dead, "1-1.recent"));
  utimesSync(fill(join(dead, "1-2.old")), 0, 0);
  const cache = await SourceCache.open(root, 10_000);
  expect(await useRepository(cache, 1)).toMatch(/1-1\.recent$/);
  expect(await useRepository(cache, 2)).not.toMatch(/old$/);
  expect(existsSync(living)).toBe(true);
});
