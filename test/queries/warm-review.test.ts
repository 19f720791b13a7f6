import { expect, test } from "@jest/globals";
import { CodeIndex } from "../../src/frontend/index/code-index.js";
import { Memories } from "../../src/review/memory.js";
import { review } from "../../src/review/review.js";
import { pick, seededRandom, type Random } from "../../tools/load/random.js";
import { bareRepository, folderOf, type Files } from "../analysis/scratch.js";
import { allFixtures, type Fixture } from "../rules/fixture.js";
import { EDITS, FIRST_FILES } from "./repository.js";

const seed = process.env.PROPERTY_SEED ?? "1";
const scale = Number(process.env.PROPERTY_SCALE ?? 1);
const cacheDir = folderOf();
const ROOMY = 2 ** 30;

const SETTINGS_PATH = ".github/tenure.yml";
const SETTINGS = [
  undefined,
  "functions:\n  - { name: make_1, allocates: { family: pool } }\n  - { name: sink_0, releases: { family: pool, argument: 0 } }\n",
  "functions:\n  - { name: drop }\n  - { name: sink_1, releases: { family: pool, argument: 0 } }\nowners: [Handle]\n",
];
const ALL_EDITS = [...EDITS, ...SETTINGS.map((text) => ({ kind: "configuration", path: SETTINGS_PATH, text }))];
const KINDS = [...new Set(ALL_EDITS.map(({ kind }) => kind))];

const present = (files: Iterable<[string, string | undefined]>): Files =>
  Object.fromEntries([...files].filter((file): file is [string, string] => file[1] !== undefined));

/** A repository with a base and a head for each change, and a way to review one of them. */
function changesOf(changes: [base: Files, head: Files][]) {
  const repo = bareRepository(...changes.flat());
  const reportOn = async (at: number, memories?: Memories) => {
    const head = `main~${2 * (changes.length - 1 - at)}`;
    return JSON.stringify((await review({ repo, base: `${head}^`, head, cacheDir }, memories)).report);
  };
  return { repo, reportOn };
}

/** A memory that fails is dropped, and the review is then begun again. That would hide what these tests look for. */
const storeOf = (memories: Memories, repo: string) => memories.use(repo, async ({ store }) => store);

async function computedFor(memories: Memories, repo: string, work: () => Promise<unknown>) {
  const store = await storeOf(memories, repo);
  store?.computations.clear();
  await work();
  const computations = new Map((await storeOf(memories, repo))!.computations);
  return (name: string) => computations.get(name) ?? 0;
}

/** The change that adds the users to the rest. Its findings rest on every other file. */
function addingUsers(files: ReadonlyMap<string, string | undefined>): [Files, Files] {
  return [present([...files].filter(([path]) => !/user|holder/.test(path))), present(files)];
}

test("after any edits, a warm review's report is a fresh one's, byte for byte", async () => {
  const random = seededRandom(seed);
  const steps = [{ kind: "", files: FIRST_FILES }];
  for (let step = 0; step < 35 * scale; step++) {
    const [{ files }, kind] = [steps.at(-1)!, KINDS[step % KINDS.length]!];
    const { path, text } = pick(
      random,
      ALL_EDITS.filter((edit) => edit.kind === kind && edit.text !== files.get(edit.path)),
    )!;
    steps.push({ kind, files: new Map(files).set(path, text) });
  }
  // After each edit come a pull request that is open all along, and the edit itself.
  const { repo, reportOn } = changesOf(
    steps.flatMap(({ files }, at) => [addingUsers(files), [present(steps[at - 1]?.files ?? files), present(files)]]),
  );
  const memories = new Memories(ROOMY);
  const telling = new Set<string>();
  let previous: string | undefined;
  for (const [at, { kind }] of steps.entries()) {
    const store = await storeOf(memories, repo);
    if (random() < 0.1) store?.shed();
    const report = await reportOn(2 * at, memories);
    expect(report).toBe(await reportOn(2 * at));
    if (store && kind !== "configuration" && steps[at - 1]?.kind !== "configuration")
      expect(await storeOf(memories, repo)).toBe(store);
    expect(await reportOn(2 * at + 1, memories)).toBe(await reportOn(2 * at + 1));
    if (previous !== undefined && report !== previous) telling.add(kind);
    previous = report;
  }
  // Each kind of edit altered a finding in another file, so a stale result would have shown.
  expect([...telling].sort()).toEqual(KINDS.toSorted());
}, 600_000);

/** A fixture cut in two at a function, and pushes that each take a statement out of the first half alone. */
function pushesFrom({ files }: Fixture, random: Random): [Files, Files][] {
  const [[path, text]] = Object.entries(files) as [[string, string]];
  const file = new CodeIndex([]).withFiles(new Map([[path, Buffer.from(text, "latin1")]])).file(path)!;
  const starts = file.functions().flatMap(({ parent, condition, span }) => (parent || condition ? [] : span.start));
  const cut = pick(random, starts.slice(0, Math.ceil(starts.length / 2))) ?? 0;
  const lines = text.slice(0, cut).split("\n");
  const statements = [...lines.keys()].filter((at) => /^[^{}]*;\s*$|^\s+\S.*\{.*\}$|^#define.*[^\\]$/.test(lines[at]!));
  return [undefined, pick(random, statements), pick(random, statements), undefined].map((removed) => {
    const base = { "half.h": lines.filter((_, at) => at !== removed).join("\n") };
    return [base, { ...base, [path]: `#include "half.h"\n${text.slice(cut)}` }];
  });
}

test("so it is for the rules' fixtures, when what their functions rest on changes", async () => {
  const random = seededRandom(seed);
  const fixtures = allFixtures().filter(({ base, files }) => !base && Object.keys(files).length === 1);
  const chosen = fixtures.filter(() => random() < (20 * scale) / fixtures.length);
  let altered = 0;
  for (const fixture of chosen) {
    const pushes = pushesFrom(fixture, random);
    const { repo, reportOn } = changesOf(pushes);
    const memories = new Memories(ROOMY);
    const first = await reportOn(0, memories);
    const store = await storeOf(memories, repo);
    for (const at of [1, 2]) {
      const report = await reportOn(at, memories);
      expect([fixture.name, report]).toEqual([fixture.name, await reportOn(at)]);
      if (report !== first) altered++;
    }
    expect([fixture.name, await reportOn(3, memories)]).toEqual([fixture.name, first]);
    expect(await storeOf(memories, repo)).toBe(store);
  }
  expect(altered).toBeGreaterThan(0);
}, 600_000);

const SOUND = "int sound(int n) { char *p = make_0(); free(p); return n; }\n";

function twoPushes() {
  const [base, head] = addingUsers(FIRST_FILES);
  return changesOf([
    [base, { ...head, "app/sound.c": SOUND }],
    [base, { ...head, "app/sound.c": SOUND.replace("return n", "return n + 1") }],
  ]);
}

test("a second push is analysed only in the file that it edits", async () => {
  const { repo, reportOn } = twoPushes();
  const memories = new Memories(ROOMY);
  const first = await computedFor(memories, repo, () => reportOn(0, memories));
  const second = await computedFor(memories, repo, () => reportOn(1, memories));
  expect(first("analysis")).toBeGreaterThan(10);
  expect(second("analysis")).toBe(1);
});

test("a repository gets nothing from another one with the same files", async () => {
  const [one, other] = [twoPushes(), twoPushes()];
  const memories = new Memories(ROOMY);
  const first = await computedFor(memories, one.repo, () => one.reportOn(0, memories));
  const second = await computedFor(memories, other.repo, () => other.reportOn(0, memories));
  expect(["analysis", "summary", "macros"].map(second)).toEqual(["analysis", "summary", "macros"].map(first));
  expect(await storeOf(memories, one.repo)).not.toBe(await storeOf(memories, other.repo));
});

test("past the limit, the repository that was reviewed longest ago is forgotten", async () => {
  const [a, b, c] = [twoPushes(), twoPushes(), twoPushes()];
  const alone = new Memories(ROOMY);
  await a.reportOn(0, alone);
  const memories = new Memories(alone.bytes * 2.5);
  for (const { reportOn } of [a, b, c]) await reportOn(0, memories);
  expect(memories.folders).toEqual([b.repo, c.repo]);

  const tiny = new Memories(1000);
  await a.reportOn(0, tiny);
  expect(tiny.folders).toEqual([]);
});

test("a review that fails leaves nothing behind", async () => {
  const { repo, reportOn } = twoPushes();
  const memories = new Memories(ROOMY);
  await reportOn(0, memories);
  await expect(review({ repo, base: "main", head: "unknown", cacheDir }, memories)).rejects.toThrow("unknown revision");
  expect(memories.folders).toEqual([]);
});
