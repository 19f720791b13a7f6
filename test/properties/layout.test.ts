import { basename } from "node:path";
import { expect, test } from "@jest/globals";
import type { Report } from "../../src/index.js";
import { checkFiles, reviewFiles } from "../analysis/scratch.js";
import { allFixtures } from "../rules/fixture.js";
import { reformat, widen } from "./rewrites.js";

/** Where a macro is out of reach or braces do not pair, the line breaks are the only sign of what was meant. */
const NEEDS_ITS_LINES = /\/(macros-out-of-reach|unusual-heads)\./;

const fixtures = allFixtures().filter(({ name, base, files }) => !base && basename(name) in files);

function mapTexts(files: Record<string, string>, edit: (text: string) => string) {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, edit(text)]));
}

const faultsOf = ({ findings }: Report) => findings.map((finding) => `${finding.function} ${finding.rule}`);
const fingerprintsOf = ({ findings }: Report) => findings.map(({ fingerprint }) => fingerprint);

test.each(fixtures)("no layout or comment changes the findings of $name", async ({ name, files }) => {
  const plain = await checkFiles(files);
  expect(faultsOf(await checkFiles(mapTexts(files, widen)))).toEqual(faultsOf(plain));
  if (NEEDS_ITS_LINES.test(name)) return;
  const tall = mapTexts(files, (text) => reformat(text, ["\r\n\t"]));
  const report = await checkFiles(tall);
  expect(faultsOf(report)).toEqual(faultsOf(plain));
  expect(fingerprintsOf(report)).toEqual(fingerprintsOf(plain));
  expect(faultsOf(await reviewFiles(files, tall))).toEqual([]);
});
