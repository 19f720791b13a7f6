import { expect, test } from "@jest/globals";
import { DEFAULT_SETTINGS } from "../../src/base/core/settings.js";
import { locationOf } from "../../src/base/core/source.js";
import { CodeIndex } from "../../src/frontend/index/code-index.js";
import { IndexedFile } from "../../src/frontend/index/definition.js";
import { Reader } from "../../src/queries/reader.js";
import { Store } from "../../src/queries/store.js";
import { describeVerdict } from "../../src/review/explain.js";
import { Revision } from "../../src/review/revision.js";
import { pick, seededRandom } from "../../tools/load/random.js";
import { EDITS, FIRST_FILES, type EditKind } from "./repository.js";

type Files = ReadonlyMap<string, string | undefined>;

const seed = process.env.PROPERTY_SEED ?? "1";
const scale = Number(process.env.PROPERTY_SCALE ?? 1);
const KINDS: EditKind[] = ["callee", "macro", "type", "include", "namesake", "deletion"];

const bytesOf = (files: Files) =>
  new Map([...files].map(([path, text]) => [path, text === undefined ? undefined : Buffer.from(text)]));

const freshRevision = (files: Files) =>
  new Revision(new CodeIndex([]).withFiles(bytesOf(files)), new Store(DEFAULT_SETTINGS));

const edited = (revision: Revision, path: string, text: string | undefined) =>
  revision.withFiles(bytesOf(new Map([[path, text]])));

const functionsOf = ({ index }: Revision, paths = [...FIRST_FILES.keys()]) =>
  paths.flatMap((path) => index.file(path)?.functions() ?? []);

/** All that `explain` shows of the functions in some files, and the whole of each fault. */
function resultsOf(revision: Revision, paths?: string[]) {
  return functionsOf(revision, paths).map((definition) => {
    const verdict = revision.examine(definition);
    const faults = verdict.faults.map(({ trace, evidence, restsOn }) => [
      [...trace, ...evidence].map(({ span, note }) => [locationOf(span), span.start, note]),
      restsOn,
    ]);
    return `${definition.name}\n${describeVerdict(verdict)}\n${JSON.stringify(faults)}`;
  });
}

/** How often each query is computed while `revision` is analysed. */
function computationsFor(revision: Revision, paths?: string[]) {
  revision.store.computations.clear();
  resultsOf(revision, paths);
  return (name: string) => revision.store.computations.get(name) ?? 0;
}

test("after any edits, and in any order of questions, a shared store gives what a fresh one gives", () => {
  const random = seededRandom(seed);
  const history = [{ files: FIRST_FILES as Files, revision: freshRevision(FIRST_FILES) }];
  const users = [...FIRST_FILES.keys()].filter((path) => /user|holder/.test(path));
  const telling = new Set<EditKind>();
  for (let step = 0; step < 48 * scale; step++) {
    // An edit of an earlier revision stands for a fix, or for a push that was forced.
    const before = pick(random, history.slice(-3))!;
    const kind = KINDS[step % KINDS.length]!;
    const { path, text } = pick(
      random,
      EDITS.filter((edit) => edit.kind === kind && edit.text !== before.files.get(edit.path)),
    )!;
    const files = new Map(before.files).set(path, text);
    const revision = edited(before.revision, path, text);
    history.push({ files, revision });

    const shuffled = functionsOf(revision).map((definition) => ({ definition, rank: random() }));
    for (const { definition, rank } of shuffled.sort((a, b) => a.rank - b.rank)) {
      if (rank < 0.01) revision.store.shed();
      revision.examine(definition);
    }
    expect(resultsOf(revision)).toEqual(resultsOf(freshRevision(files)));
    if (resultsOf(revision, users).join() !== resultsOf(before.revision, users).join()) telling.add(kind);
  }
  // Each kind of edit altered a function in another file, so a stale result would have shown.
  expect([...telling].sort()).toEqual(KINDS.toSorted());
});

function analysedBase() {
  const base = freshRevision(FIRST_FILES);
  return { base, summaries: computationsFor(base)("summary") };
}

test("an edit of a caller computes none of its callees again, even after their syntax was dropped", () => {
  const { base, summaries } = analysedBase();
  base.store.shed();
  const path = "app/user_1.c";
  const count = computationsFor(edited(base, path, `\n${FIRST_FILES.get(path)}`), [path]);
  expect(summaries).toBeGreaterThan(10);
  expect([count("analysis"), count("syntax"), count("summary")]).toEqual([4, 4, 0]);
});

test("an edit of a callee computes again its own functions and their callers, and no others", () => {
  const { base } = analysedBase();
  const path = "lib/module_2.c";
  const count = computationsFor(edited(base, path, `\n${FIRST_FILES.get(path)}`));
  // `sink_2`, `make_2` and `use_2`, which is not parsed again.
  expect([count("analysis"), count("syntax"), count("summary")]).toEqual([3, 2, 2]);
});

test("a static namesake in another file leaves the callers' syntax, IR and summaries alone", () => {
  const { base } = analysedBase();
  const head = edited(base, "app/extra.c", "static char *make_0(void) { return 0; }\n");
  const count = computationsFor(head, ["app/user_0.c"]);
  expect(count("functions")).toBe(1);
  expect([count("syntax"), count("IR"), count("summary")]).toEqual([0, 0, 0]);
});

test("the results of a base and of a head that differ are both kept", () => {
  const { base } = analysedBase();
  const head = edited(base, "config.h", "#define RELEASE(p) ((void)(p))\n");
  resultsOf(head);
  for (const revision of [base, head]) expect(computationsFor(revision.withFiles(new Map()))("analysis")).toBe(0);
});

test("a shared result holds neither a revision nor a closure that could read through one", () => {
  const { base } = analysedBase();
  const passes = functionsOf(base).flatMap((definition) => base.examine(definition).analysis.passes);
  const reached = new Set<unknown>(passes.map(({ analyzer, program, ...shared }) => shared));
  for (const item of reached) {
    if (typeof item !== "object" || !item || item instanceof IndexedFile || ArrayBuffer.isView(item)) continue;
    for (const part of item instanceof Map || item instanceof Set ? item : Object.values(item)) reached.add(part);
  }
  expect(reached.size).toBeGreaterThan(1000);
  expect([...reached].filter((item) => typeof item === "function" || item instanceof Reader)).toHaveLength(0);
});

test("a field's contract is reused until one of its users changes", () => {
  const { base } = analysedBase();
  const judgedAfter = (path: string, text: string) => computationsFor(edited(base, path, text))("field contract");
  expect(judgedAfter("lib/module_2.c", "")).toBe(0);
  expect(judgedAfter("app/extra.cc", '#include "types.h"\nvoid empty(Box *box) { delete box->item; }')).toBe(1);
});

test("a full store drops the syntax of what is sound, and a verdict with faults stays the same object", () => {
  const revision = freshRevision(FIRST_FILES);
  const [[faulty], [sound, other]] = [functionsOf(revision, ["app/user_0.c"]), functionsOf(revision, ["lib/relays.c"])];
  const [verdict, { syntax }] = [revision.examine(faulty!), revision.examine(sound!).analysis.passes[0]!];
  revision.store.weight = Infinity;
  revision.examine(other!);
  expect(revision.store.weight).toBeLessThan(1000);
  expect(revision.examine(faulty!)).toBe(verdict);
  expect(revision.examine(sound!).analysis.passes[0]!.syntax).not.toBe(syntax);
});

test("classes that inherit from each other have the same bases whichever is asked first", () => {
  const text = "struct A : B::Next {}; struct B : A { typedef C Next; }; struct C : B {};";
  const basesIn = (order: string[]) => {
    const { program, index } = freshRevision(new Map([["a.cc", text]]));
    const basesOf = (name: string) => program.types.bases(program.types.classOf(index.globals(name)[0]!));
    return Object.fromEntries(order.map((name) => [name, basesOf(name).map((base) => base.name)]));
  };
  expect(basesIn(["A", "B", "C"])).toEqual(basesIn(["C", "B", "A"]));
  expect(basesIn(["C"]).C!.slice(0, 2)).toEqual(["B", "A"]);
});
