import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { check } from "../../src/review/check.js";
import { explain } from "../../src/review/explain.js";
import { folderOf } from "./scratch.js";

const HELPERS = `struct conn { char *buf; };
static char *make(void) { return malloc(3); }
static void drop(struct conn *c) { free(c->buf); }
static void look(char *p) { p[0] = 1; }
`;

function sample(body: string) {
  const folder = folderOf({ "main.c": `${HELPERS}void work(struct conn *c) {\n${body}\n}\n` });
  const [path, config] = [join(folder, "main.c"), join(folder, "rows.yml")];
  return {
    plainly: () => explain({ path, line: 5 }, { isBrief: true }),
    async rulesWith(rows: string) {
      writeFileSync(config, `functions:\n${rows}`);
      const { report } = await check({ paths: [path], config });
      expect(report.configurationProblems).toEqual([]);
      return report.findings.map(({ rule }) => rule);
    },
  };
}

test.each([
  [
    "char *p = malloc(8); post(p);",
    "`post` is not followed, since it has no body in reach",
    "`post` neither",
    [],
    ["leak"],
  ],
  [
    "char *p; p = fetch(); p[0] = 0;",
    "`p` comes from `fetch` on line 6. Tenure knows of no duty",
    "`free` must",
    [],
    ["leak"],
  ],
  [
    "pool_release(pool, c); c->buf = 0;",
    "`c` goes to `pool_release` on line 6",
    "`pool_release` releases",
    [],
    ["use-after-free"],
  ],
  [
    "conn_destroy(c); c->buf[0] = 0;",
    "to release `c`, going by its name",
    "`conn_destroy` neither",
    ["use-after-free"],
    [],
  ],
  ["char *p = make();", "`p` comes from `make` on line 6, which leaves its release", "`make` leaves", ["leak"], []],
  ["char *p = make(); look(p);", "Tenure reports it as `leak` on line 7", "`look` takes", ["leak"], []],
  [
    "drop(c); c->buf[0] = 0;",
    "The `buf` of `c` is released by `drop` on line 6",
    "`drop` neither",
    ["use-after-free"],
    [],
  ],
])(
  "of `%s` it gives the belief, and rows that do change the verdict",
  async (body, belief, condition, before, after) => {
    const { plainly, rulesWith } = sample(body);
    const text = await plainly();
    expect(text).toContain(belief);
    const rows = new RegExp(`If ${condition}.*:\n((?: +- .*\n)+)`).exec(text)![1];
    expect([await rulesWith(""), await rulesWith(rows)]).toEqual([before, after]);
  },
);

test("it offers no row for a library's function, and shows nothing of the engine", async () => {
  expect(await sample("char *p = malloc(8);\nfree(p);").plainly()).toBe(
    "Tenure finds no fault in `work`.\n\n" +
      "`p` comes from `malloc` on line 6, which leaves its release to the caller, as its documentation says. It is released on line 7.\n",
  );
});

test("it says when a comment silences a finding", async () => {
  const text = await sample("char *p = malloc(8); // tenure-ignore leak: once").plainly();
  expect(text).toContain("[leak] A comment in the source silences this.");
});

test("a method's row names its class, and a pointer to a function gets none", async () => {
  const text = `struct Queue { void push(char *); };
void work(Queue &queue, void (*done)(char *)) {
  char *one = (char *)malloc(8);
  queue.push(one);
  char *two = (char *)malloc(8);
  done(two);
}
`;
  const plainly = await explain({ path: join(folderOf({ "main.cc": text }), "main.cc"), line: 2 }, { isBrief: true });
  expect(plainly.match(/- \{.*/g)).toEqual(['- { name: "Queue::push", keeps: [] }']);
});

test("an object without a name goes by its maker, once", async () => {
  expect(await sample("make();").plainly()).toContain("What `make` returns on line 6 is the caller's to release, as");
});

test("it reports a mistake in the row that is tried out", async () => {
  const folder = folderOf({ "main.c": "void work(void) {}\n", "rows.yml": "functions: [{ name: post, keep: [] }]\n" });
  const text = await explain({ path: join(folder, "main.c"), line: 1 }, { config: join(folder, "rows.yml") });
  expect(text).toMatch(/^.*rows\.yml:1: configuration: .*Did you mean `keeps`/);
});
