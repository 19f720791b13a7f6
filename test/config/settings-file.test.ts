import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Ajv } from "ajv";
import { format, resolveConfig } from "prettier";
import { parse } from "yaml";
import { DEFAULT_SETTINGS } from "../../src/base/core/settings.js";
import { parseSettings } from "../../src/review/config/settings-file.js";
import { settingsJsonSchema } from "../../src/review/config/settings-schema.js";

const FULL = `# Café
exclude:
  - tests/
rules:
  leak: error
  use-after-move: off
failOn: error
maxComments: 5
reviewDrafts: true
defines: { USE_GPU: true, MODE: 010, NAME: abc, LEGACY: false }
functions:
  - name: pool_take
    allocates: { family: pool }
owners: [Handle]
`;

const FULL_SETTINGS = {
  exclude: ["tests/"],
  rules: { leak: "error", "use-after-move": "off" },
  failOn: "error",
  maxComments: 5,
  reviewDrafts: true,
  defines: { USE_GPU: "1", MODE: "010", NAME: "abc", LEGACY: false },
  functions: [{ name: "pool_take", allocates: { family: "pool" } }],
  owners: ["Handle"],
};

test.each([
  ["UTF-8", Buffer.from(FULL)],
  ["a byte-order mark", Buffer.from(`\uFEFF${FULL}`)],
  ["CRLF", Buffer.from(FULL.replaceAll("\n", "\r\n"))],
  ["CR alone", Buffer.from(FULL.replaceAll("\n", "\r"))],
  ["Latin-1 in a comment", Buffer.from(FULL, "latin1")],
  ["no final newline", Buffer.from(FULL.trimEnd())],
])("every key is read from a file with %s", (_, bytes) => {
  expect(parseSettings(bytes)).toEqual({ settings: FULL_SETTINGS, problems: [] });
});

test.each(["", "# nothing yet\n", "---\n", "exclude:\n#  - tests/\n"])("%j gives the defaults", (text) => {
  expect(parseSettings(Buffer.from(text))).toEqual({ settings: DEFAULT_SETTINGS, problems: [] });
});

test.each([
  ["\nfail-on: error", 2, "`fail-on` is not a known key. Did you mean `failOn`?"],
  ["rules:\n  leek: off", 2, "`rules.leek` is not a known key. Did you mean `leak`?"],
  ["failOn: warn", 1, "`failOn` must be one of `never`, `warning`, `error`. Did you mean `warning`?"],
  ["rules:\n  leak: ERROR", 2, expect.stringContaining("Did you mean `error`?")],
  ["rules:\n  leak: false", 2, "`rules.leak` must be one of `off`, `note`, `warning`, `error`."],
  ["maxComments: 500", 1, "`maxComments` must be at most 50."],
  ["maxComments: -1", 1, "`maxComments` must be at least 0."],
  ["maxComments: 1.5", 1, "`maxComments` must be a whole number."],
  ["reviewDrafts: yes", 1, "`reviewDrafts` must be `true` or `false`."],
  ["exclude: tests", 1, "`exclude` must be a list."],
  ["exclude:\n  - src\\gen", 2, "`exclude[0]` has a backslash. Separate folders with `/`."],
  ["exclude:\n  - café", 2, "`exclude[0]` holds bytes that are not UTF-8. Save the file as UTF-8."],
  ["defines:\n  A=1: 1", 2, "`defines.A=1` is not a macro's name."],
  ["defines:\n  A:", 2, "`defines.A` must be text, a number, `true` or `false`."],
  ["functions:\n  - name: f\n    releases:\n      family: x", 3, "`functions[0].releases.argument` is missing."],
  ["functions:\n  - name: f\n    keep: [0]", 3, "`functions[0].keep` is not a known key. Did you mean `keeps`?"],
  ["- a", 1, "The file must be a set of `key: value` lines."],
  ['"a`\\n@b": 1', 1, expect.stringContaining("`a  @b` is not a known key.")],
  ["rules:\n\tleak: off", 2, "The file is not valid YAML: Tabs are not allowed as indentation. The defaults apply."],
  ["failOn: error\nfailOn: never", 2, "The file is not valid YAML: Map keys must be unique. The defaults apply."],
  ["exclude:\n  - *.pb.cc", 2, expect.stringContaining("Quote text that starts with `*`.")],
])("%j is a mistake on line %d", (text, line, note) => {
  expect(parseSettings(Buffer.from(text, "latin1"))).toEqual({
    settings: DEFAULT_SETTINGS,
    problems: [{ path: ".github/tenure.yml", line, note }],
  });
});

test.each([
  ["NUL bytes, as UTF-16 does", Buffer.from(`\uFEFF${FULL}`, "utf16le")],
  ["larger than 256 KiB", Buffer.from(FULL.padEnd(256 * 1024 + 1))],
])("a file is refused with the cause: %s", (cause, bytes) => {
  const { settings, problems } = parseSettings(bytes);
  expect(settings).toEqual(DEFAULT_SETTINGS);
  expect(problems.map(({ note }) => note)).toEqual([expect.stringContaining(cause)]);
});

test("a mistake costs only its own entry", () => {
  const text = FULL.replace("rules:", "colour: red\nrules:\n  leek: off").replace(
    "functions:",
    "functions:\n  - { name: f, allocates: { family: x }, succes: zero }",
  );
  const { settings, problems } = parseSettings(Buffer.from(text));
  expect(settings).toEqual(FULL_SETTINGS);
  expect(problems.map(({ line }) => line)).toEqual([4, 6, 14]);
});

test("the published schema is current (UPDATE_SCHEMA=1 rewrites it) and accepts a full file", async () => {
  const path = "schema/tenure.schema.json";
  if (process.env.UPDATE_SCHEMA) {
    const style = { ...(await resolveConfig(path)), parser: "json" };
    writeFileSync(path, await format(JSON.stringify(settingsJsonSchema()), style));
  }
  const published = JSON.parse(readFileSync(path, "utf8"));
  expect(published).toEqual(settingsJsonSchema());
  const validate = new Ajv({ allowUnionTypes: true }).compile(published);
  expect(validate(parse(FULL))).toBe(true);
  expect(validate({ rules: { leek: "off" } })).toBe(false);
});
