import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { expect, test } from "@jest/globals";
import { CodeIndex } from "../../src/frontend/index/code-index.js";
import { Session } from "../../src/review/session.js";
import { digestOf, emptyBoard, ShareDone, SharedWork } from "../../src/review/threads.js";
import { leaky } from "./samples.js";
import { bareRepository, folderOf } from "./scratch.js";

const THREAD = fileURLToPath(new URL("../../dist/thread.js", import.meta.url));
const TENURE = fileURLToPath(new URL("../../bin/tenure.js", import.meta.url));
const [OPEN, CLEARED, REFERRED] = [0, 2, 3];
const cacheDir = folderOf();

const sound = (name: string, filler = "") => `int ${name}(int n) { ${filler} return n; }\n`;
const SOURCE = sound("a") + leaky("b") + sound("c") + "int d(int n) { n = = 1 ? ; }\n";
const functionsOf = (text: string) =>
  new CodeIndex([])
    .withFiles(new Map([["a.c", Buffer.from(text)]]))
    .file("a.c")!
    .functions();

async function statusesAfter(errand: object, digest: number) {
  const board = emptyBoard(4);
  await once(
    new Worker(THREAD, { workerData: { ...errand, seat: { board, digest, first: 2 } }, execArgv: [] }),
    "exit",
  );
  return [...board.statuses];
}

test("another thread clears the sound functions, and refers the faulty and the unreadable", async () => {
  const check = { command: "check", options: { paths: [join(folderOf({ "a.c": SOURCE }), "a.c")], cacheDir } };
  const repo = bareRepository({}, { "a.c": SOURCE });
  const review = { command: "review", options: { repo, base: "main^", head: "main", cacheDir } };
  for (const errand of [check, review])
    expect(await statusesAfter(errand, digestOf(functionsOf(SOURCE)))).toEqual([CLEARED, REFERRED, CLEARED, REFERRED]);
});

test("it touches nothing if a file has changed since the main thread read it", async () => {
  const errand = { command: "check", options: { paths: [folderOf({ "a.c": SOURCE })], cacheDir } };
  const before = functionsOf(SOURCE.replace(sound("a"), leaky("a")));
  expect(await statusesAfter(errand, digestOf(before))).toEqual([OPEN, OPEN, OPEN, OPEN]);
});

test("the main thread examines what is referred, and what a thread took and never finished", async () => {
  const functions = functionsOf(["a", "b", "c", "d", "e"].map((name) => sound(name)).join(""));
  const errand = { command: "check", options: { paths: [] } } as const;
  const work = (examine: (name: string) => string) => ({
    examine: ({ name }) => examine(name),
    isClear: (result: string) => result !== "d",
    cleared: () => "cleared",
  });
  const diesAtE = (name: string) => {
    if (name === "e") throw new ShareDone();
    return name;
  };
  const results = await Session.run({ cacheDir }, async (session) => {
    const main = new SharedWork(session, functions, work(String), errand);
    const seat = { board: main.board, digest: digestOf(functions), first: 2 };
    const other = Session.run({ cacheDir, seat }, async (own) => new SharedWork(own, functions, work(diesAtE), errand));
    await expect(other).rejects.toThrow(ShareDone);
    return main.results("analysis");
  });
  expect(results).toEqual(["a", "b", "cleared", "d", "e"]);
});

test("a large check gives the same report on one thread and on three", () => {
  const filler = `/* ${"-".repeat(1000)} */ if (n > 1) n++;`;
  const functions = Array.from({ length: 700 }, (_, at) => (at % 100 ? sound(`f${at}`, filler) : leaky(`f${at}`)));
  const cwd = folderOf({ "a.c": functions.join("") });
  const reportWith = (jobs: string) =>
    execFileSync(process.execPath, [TENURE, "check", ".", "--format", "json", "--fail-on", "never", "--jobs", jobs], {
      cwd,
      env: { ...process.env, TENURE_CACHE_DIR: cacheDir },
      encoding: "utf8",
    });
  const alone = reportWith("1");
  expect(JSON.parse(alone).findings).toHaveLength(7);
  expect(reportWith("3")).toBe(alone);
});
