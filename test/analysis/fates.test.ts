import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { review } from "../../src/review/review.js";
import { LEAKY, MENDED, SOUND } from "../cli/samples.js";
import { ALLOCATOR, CALLER } from "./samples.js";
import { bareRepository, type Files, folderOf, git, reviewFiles } from "./scratch.js";

const BASE = { "a.c": SOUND };
const cacheDir = folderOf();
const { findings } = await reviewFiles(BASE, { "a.c": LEAKY });

async function fateIn(repo: string, earlier = findings) {
  const { fates } = await review({ repo, base: "main^", head: "main", cacheDir, earlier });
  return fates?.[earlier[0].fingerprint];
}

const fateAt = (head: Files, base: Files = {}) => fateIn(bareRepository({ ...BASE, ...base }, head));
const under = (settings: string) => {
  const file = { ".github/tenure.yml": settings };
  return [{ "a.c": LEAKY, ...file }, file] as const;
};
const BROKEN = "int broken(void) { return 1 +* / ]; }\n";

test.each([
  ["its fix is applied", "mended", { "a.c": MENDED }],
  ["the edit is taken back", "mended", { ...BASE, "notes.txt": "" }],
  ["it is fixed in a renamed file", "mended", { "lib/b.c": MENDED }],
  ["it is fixed beside a function that is skipped", "mended", { "a.c": MENDED + BROKEN }],
  ["its function is deleted", "deleted", { "a.c": "/* load() was here. */\nint load(int bad);\n" }],
  ["its file is deleted", "deleted", {}],
  ["it is ignored", "suppressed", { "a.c": LEAKY.replace("-2;", "-2; // tenure-ignore leak: wanted") }],
])("a finding is closed when %s: %s", async (_, fate, head) => {
  expect(await fateAt(head)).toBe(fate);
});

test.each<[string, Files, Files?]>([
  ["it is still reported", { "a.c": LEAKY }],
  ["its rule is turned off", ...under("rules:\n  leak: off\n")],
  ["its file is excluded", ...under("exclude: [a.c]\n")],
  ["its file moves among vendored code", { "vendor/a.c": LEAKY }],
  ["its function moves there", { "a.c": "int other;\n".repeat(20), "vendor/b.c": LEAKY }],
  ["its function no longer parses", { "a.c": LEAKY.replace("buf[0] = 0;", "buf[0 = ) 0;") }],
  ["its function drops out of the outline", { "a.c": LEAKY.replace("bad) {", "bad) BEGIN").replace(/}\n$/, "END\n") }],
  ["its file is saved as UTF-16", { "a.c": Buffer.from(LEAKY, "utf16le") }],
  ["its file grows past the limit", { "a.c": LEAKY + " ".repeat(2 ** 22) }],
  ["the base has taken the fault in", { "a.c": LEAKY, "b.c": "int b;\n" }, { "a.c": LEAKY }],
])("a finding stays open when %s", async (_, head, base = {}) => {
  expect(await fateAt(head, base)).toBeUndefined();
});

test("a finding stays open when git cannot deliver its file", async () => {
  const repo = bareRepository(BASE, { "a.c": MENDED, "b.c": "int b;\n" });
  const id = git(repo, ["rev-parse", "main:a.c"]);
  rmSync(join(repo, "objects", id.slice(0, 2), id.slice(2)));
  expect(await fateIn(repo)).toBeUndefined();
});

test("a finding stays open when its allocator can no longer be read", async () => {
  const [base, caller] = [{ "pool.c": ALLOCATOR }, { "a.c": CALLER }];
  const earlier = (await reviewFiles(base, { ...base, ...caller })).findings;
  const repo = bareRepository(base, { "pool.c": Buffer.from(ALLOCATOR, "utf16le"), ...caller });
  expect(await fateIn(repo, earlier)).toBeUndefined();
});

test("one more way to lose an object is mended although the old way remains", async () => {
  const withOldLeak = (text: string) => ({ "a.c": text.replace("  buf[0]", "  if (rand()) return -9;\n  buf[0]") });
  const earlier = (await reviewFiles(withOldLeak(SOUND), withOldLeak(LEAKY))).findings;
  expect(await fateIn(bareRepository(withOldLeak(SOUND), withOldLeak(MENDED)), earlier)).toBe("mended");
});
