import { expect, test } from "@jest/globals";
import { formatSarif } from "../../src/hosts/report/sarif.js";
import { makeReport } from "../github/samples.js";
import { CAVEATS, LEAK, SOURCES } from "./outcome.js";
import { sarifErrors } from "./sarif-schema.js";

const logOf = (report, sources = SOURCES) => JSON.parse(formatSarif(report, sources));
const resultOf = (finding, sources = SOURCES) => logOf(makeReport([finding]), sources).runs[0].results[0];
const lineOf = (location) => location.physicalLocation.region.startLine;
const replacementsOf = (result) => result.fixes[0].artifactChanges[0].replacements;

test.each([
  ["nothing", makeReport([])],
  ["everything", makeReport([LEAK], CAVEATS)],
  [
    "a bare finding",
    makeReport([{ ...LEAK, path: "a b/é#.c", anchor: undefined, trace: [], evidence: [], fix: null }]),
  ],
])("a log of %s fits the official schema", (_, report) => {
  expect(sarifErrors(logOf(report))).toEqual([]);
});

test("the schema does refuse a bad log", () => {
  expect(sarifErrors(logOf(makeReport([{ ...LEAK, level: "fatal" }])))).toHaveLength(1);
});

test("a result has its rule, anchor, code flow, fix and fingerprint", () => {
  const [{ tool, results }] = logOf(makeReport([LEAK])).runs;
  const [result] = results;
  expect(tool.driver.rules[result.ruleIndex].id).toBe("leak");
  expect(result.locations.map(lineOf)).toEqual([2]);
  expect(result.relatedLocations.map(lineOf)).toEqual([4, 9]);
  expect(result.codeFlows[0].threadFlows[0].locations.map(({ location }) => lineOf(location))).toEqual([2, 4]);
  expect(result.partialFingerprints).toEqual({ "tenure/v1": LEAK.fingerprint });
  expect(replacementsOf(result)).toEqual([
    { deletedRegion: { startLine: 4, endLine: 4 }, insertedContent: { text: "    { free(buf);\n      return -2; }" } },
  ]);
});

test("a fix takes the file's line ends, and a deletion takes the line's end with it", () => {
  const edits = [...LEAK.fix.edits, { path: "src/io.c", startLine: 5, endLine: 5, text: "" }];
  const result = resultOf({ ...LEAK, fix: { ...LEAK.fix, edits } }, new Map([["src/io.c", Buffer.from("a\r\n")]]));
  const [insertion, deletion] = replacementsOf(result);
  expect(insertion.insertedContent.text).toBe("    { free(buf);\r\n      return -2; }");
  expect(deletion).toEqual({ deletedRegion: { startLine: 5, startColumn: 1, endLine: 6, endColumn: 1 } });
});

test("code in a message is neither a link nor a placeholder", () => {
  expect(resultOf({ ...LEAK, message: "`f[i](1)` and `T{0}`" }).message.text).toBe("`f\\[i\\](1)` and `T{{0}}`");
});

test("every rule has a weakness, a severity and its page as help", () => {
  const { rules } = logOf(makeReport([])).runs[0].tool.driver;
  for (const { id, properties, help } of rules) {
    expect(properties.tags).toEqual(
      expect.arrayContaining(["security", expect.stringMatching(/^external\/cwe\/cwe-\d+$/)]),
    );
    expect(properties["security-severity"]).toMatch(/^[1-9]\.\d$/);
    expect(help.markdown).toMatch(new RegExp(`^## What it finds[^]*## Bad[^]*tenure-ignore ${id}:`));
    expect(help.markdown).not.toMatch(/\]\([\w./-]+\.md/);
    expect(help.text).not.toContain("```");
  }
  expect(rules.find(({ id }) => id === "use-after-free").properties.tags).toContain("external/cwe/cwe-416");
});
