import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { marked, type Tokens } from "marked";
import { RULE_IDS, RULES } from "../../src/rules/list.js";
import { FIXTURES, fixturesOf, withoutMarkers, type Fixture } from "./fixture.js";
import { verify } from "./verify.js";

const SECTIONS = ["What it finds", "Why it matters", "Bad", "Good", "Fix safety", "Known limits"];
const EXTENSIONS: Record<string, string> = { c: "c", cpp: "cc", cuda: "cu", diff: "cc" };

const inProject = (path: string) => new URL(`../../${path}`, import.meta.url);
const readPage = (name: string) => marked.lexer(readFileSync(inProject(`docs/rules/${name}.md`), "utf8"));

/** A `diff` block is reviewed as a change, and any other is checked as a file. */
function exampleOf(rule: string, heading: string): Fixture {
  const page = readPage(rule);
  const section = page.slice(page.findIndex((token) => token.type === "heading" && token.text === heading));
  const { lang = "", text } = section.find(({ type }) => type === "code") as Tokens.Code;
  const name = `example.${EXTENSIONS[lang]}`;
  const source = `${text.replaceAll("// reported", `// expect: ${rule}`)}\n`;
  if (lang !== "diff") return { name, ...withoutMarkers({ [name]: source }) };
  const without = (lines: RegExp) => ({ [name]: source.replace(lines, "").replace(/^./gm, "") });
  return { name, base: without(/^\+.*\n/gm), ...withoutMarkers(without(/^-.*\n/gm)) };
}

describe.each(RULE_IDS)("%s", (rule) => {
  test("has a folder, and a fixture that draws it", () => {
    expect(existsSync(inProject(`src/rules/${rule}/rule.ts`))).toBe(true);
    const markers = fixturesOf(rule).flatMap((fixture) => fixture.markers);
    expect(markers).toContainEqual(expect.objectContaining({ kind: "expect", rule }));
  });

  test("has a page with the usual sections", () => {
    const headings = readPage(rule).flatMap((token) => (token.type === "heading" ? [token.text] : []));
    expect(headings).toEqual([rule, ...SECTIONS]);
  });

  test("reports its page's bad example, and not the good one", async () => {
    const [bad, good] = [exampleOf(rule, "Bad"), exampleOf(rule, "Good")];
    expect([bad.markers.length, good.markers.length]).toEqual([1, 0]);
    await verify(bad);
    await verify(good);
  });
});

test("the overview lists each rule with its level and summary", () => {
  const { rows } = readPage("README").find(({ type }) => type === "table") as Tokens.Table;
  expect(rows.map((cells) => cells.map(({ text }) => text))).toEqual(
    RULE_IDS.map((rule) => [`[\`${rule}\`](${rule}.md)`, RULES[rule].level, RULES[rule].summary]),
  );
});

test("no folder of code or of fixtures, and no page, is left out of the list of rules", () => {
  const folders = readdirSync(inProject("src/rules"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).sort()).toEqual(RULE_IDS.toSorted());
  expect(readdirSync(FIXTURES).sort()).toEqual(RULE_IDS.toSorted());
  expect(readdirSync(inProject("docs/rules")).sort()).toEqual(
    ["README", ...RULE_IDS].map((name) => `${name}.md`).sort(),
  );
});
