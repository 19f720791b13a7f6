import { expect, test } from "@jest/globals";
import { LimitExceeded } from "../../src/base/core/limits.js";
import { SourceFile } from "../../src/base/core/source.js";
import { parseTokens } from "../../src/frontend/syntax/parser.js";
import { tokenize } from "../../src/frontend/syntax/tokens.js";

function parse(body: string) {
  const file = new SourceFile("a", Buffer.from(`void f() { ${body} }`));
  return parseTokens(tokenize({ file, start: 0, end: file.text.length }), "cpp");
}

const SOUND = "for (auto &item : items) total += weigh<int>(item);";

test("code that makes the parser recurse deeply spoils no later parse", () => {
  const before = parse(SOUND);
  expect(before?.damagedAt).toBe(-1);
  expect(parse("( a , < ".repeat(3000))).toBeUndefined();
  expect(parse(SOUND)).toEqual(before);
  expect(() => parse("( a , < ".repeat(30_000))).toThrow(LimitExceeded);
  expect(parse(SOUND)).toEqual(before);
});
