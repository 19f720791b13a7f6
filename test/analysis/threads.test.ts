import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { expect, test } from "@jest/globals";
import { DEFAULT_SETTINGS } from "../../src/base/core/settings.js";
import { CodeIndex } from "../../src/frontend/index/code-index.js";
import { KnownFiles } from "../../src/frontend/index/known-files.js";
import { Layer } from "../../src/frontend/index/layer.js";
import { Store } from "../../src/queries/store.js";
import { Revision } from "../../src/review/revision.js";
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
const HEADER = "#define SIZE 8\n";

/** The index that `check` makes of a folder outside any repository. */
function revisionOf(text: string, header = HEADER) {
  const files = new Map([
    ["a.c", Buffer.from(text)],
    ["a.h", Buffer.from(header)],
  ]);
  const revision = new Revision(new CodeIndex([]).withFiles(files), new Store(DEFAULT_SETTINGS));
  const functions = revision.index.file("a.c")!.functions();
  return { revision, functions, digest: digestOf(revision.index, functions) };
}

async function statusesAfterCheck(digest: string) {
  const options = { paths: [folderOf({ "a.c": SOURCE, "a.h": HEADER })], cacheDir };
  const seat = { board: emptyBoard(4), digest, settings: DEFAULT_SETTINGS, first: 2 };
  await once(new Worker(THREAD, { workerData: { command: "check", options, seat }, execArgv: [] }), "exit");
  return [...seat.board.statuses];
}

test("another thread clears the sound functions, and refers the faulty and the unreadable", async () => {
  expect(await statusesAfterCheck(revisionOf(SOURCE).digest)).toEqual([CLEARED, REFERRED, CLEARED, REFERRED]);
});

test.each([
  ["a function", revisionOf(SOURCE.replace(sound("a"), leaky("a")))],
  ["a header without functions", revisionOf(SOURCE, "#define SIZE 9\n")],
])("it touches nothing if %s has changed since the main thread read it", async (_, { digest }) => {
  expect(await statusesAfterCheck(digest)).toEqual([OPEN, OPEN, OPEN, OPEN]);
});

test("in a review it finds the main thread's functions, and goes by the main thread's settings", async () => {
  const user = "int user(int n) { char *p = pool_take(n); return p ? n : 0; }\n";
  const repo = bareRepository({}, { "a.c": user + sound("c") });
  const options = { repo, base: "main^", head: "main", cacheDir };
  const digest = await Session.run(options, async (session) => {
    const repository = session.open(repo);
    const base = (await session.locateIndex(repository, repository.treeOf("main^")))();
    const written = repository.snapshot(repository.treeOf("main")).list();
    const head = base.withLayer(Layer.ofChanges({ written, removed: [] }, repository.read, new KnownFiles()));
    return digestOf(head, head.file("a.c")!.functions());
  });
  const settings = { ...DEFAULT_SETTINGS, functions: [{ name: "pool_take", allocates: { family: "pool" } }] };
  const seat = { board: emptyBoard(2), digest, settings, first: 0 };
  await once(new Worker(THREAD, { workerData: { command: "review", options, seat }, execArgv: [] }), "exit");
  expect([...seat.board.statuses]).toEqual([REFERRED, CLEARED]);
});

test("the main thread examines what is referred, and what a thread took and never finished", async () => {
  const { revision, functions, digest } = revisionOf(["a", "b", "c", "d", "e"].map((name) => sound(name)).join(""));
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
    const main = new SharedWork(session, revision, functions, work(String), errand);
    const seat = { board: main.board, digest, settings: DEFAULT_SETTINGS, first: 2 };
    const other = Session.run(
      { cacheDir, seat },
      async (own) => new SharedWork(own, revision, functions, work(diesAtE), errand),
    );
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
}, 300_000);
