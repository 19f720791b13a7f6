import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { parseSettings } from "../../src/review/config/settings-file.js";
import { settingsJsonSchema } from "../../src/review/config/settings-schema.js";

const manual = ["docs/configuration.md", "docs/library-models.md"].map((path) => readFileSync(path, "utf8")).join("\n");

test("the manual's examples hold no mistake", () => {
  const examples = manual.match(/(?<=```yaml\n).*?(?=```)/gs);
  expect(examples.flatMap((example) => parseSettings(Buffer.from(example)).problems)).toEqual([]);
});

test("the manual has a row for every key", () => {
  const { properties } = settingsJsonSchema();
  const keys = [...Object.keys(properties), ...Object.keys(properties.functions.items.properties)];
  expect(keys.filter((key) => !manual.includes(`| \`${key}`))).toEqual([]);
});
