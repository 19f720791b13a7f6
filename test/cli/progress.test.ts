import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { withProgress } from "../../src/hosts/cli/progress.js";
import { check } from "../../src/index.js";
import { leaky } from "../analysis/samples.js";
import { folderOf } from "../analysis/scratch.js";

beforeEach(() => {
  jest.useFakeTimers();
  jest.replaceProperty(process, "env", { TERM: "xterm", PATH: process.env.PATH });
});
afterEach(() => {
  jest.useRealTimers();
  jest.restoreAllMocks();
});

/** Moves the clock without running timers, as a synchronous analysis does. */
async function drawn(isTTY: boolean, millisecondsPerStep: number) {
  let written = "";
  const stream = { isTTY, columns: 80, write: (text: string) => (written += text) };
  await withProgress(async (onProgress) => {
    for (const done of [1, 2, 3]) {
      jest.setSystemTime(Date.now() + millisecondsPerStep);
      onProgress({ stage: "analyse", done, total: 4 });
    }
  }, stream);
  return written;
}

test("a slow task gets a bar after its first second, which is then cleared", async () => {
  const written = await drawn(true, 600);
  expect(written.match(/\d\/4 analyse/g)).toEqual(["2/4 analyse", "3/4 analyse"]);
  expect(written.endsWith("\x1b[2K")).toBe(true);
});

test("a quick task gets none, and nor does a pipe", async () => {
  expect([await drawn(true, 100), await drawn(false, 600)]).toEqual(["", ""]);
});

test("one long step gets a bar too", async () => {
  let written = "";
  const stream = { isTTY: true, columns: 80, write: (text: string) => (written += text) };
  const paths = [folderOf({ "a.c": leaky() })];
  await withProgress(async (onProgress, draw) => {
    const onBusy = () => {
      jest.setSystemTime(Date.now() + 600);
      draw();
    };
    await check({ paths, onProgress, onBusy });
  }, stream);
  expect([...new Set(written.match(/\d\/1 \w+/g))]).toEqual(["0/1 analysis", "0/1 fixes"]);
});
