/** ESLint sees to the direction of imports between the parts of src/. This sees to it within a part. */
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";

const { preProcessFile } = createRequire(import.meta.url)("typescript");

/** Each file of a folder, with the files that it imports: for their types, lazily, or to export again. */
function importsIn(folder: string): Map<string, string[]> {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  return new Map(
    files.map((name) => {
      const path = join(folder, name);
      const { importedFiles } = preProcessFile(readFileSync(path, "utf8"));
      return [path, importedFiles.map(({ fileName }) => join(dirname(path), fileName.replace(/\.js$/, ".ts")))];
    }),
  );
}

function cyclesOf(imports: Map<string, string[]>): string[] {
  const seen = new Set<string>();
  const visit = (file: string, trail: string[]): string[] => {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(" > ")];
    if (seen.has(file)) return [];
    seen.add(file);
    return (imports.get(file) ?? []).flatMap((next) => visit(next, [...trail, file]));
  };
  return [...imports.keys()].flatMap((file) => visit(file, []));
}

test.each(["analysis", "fixes", "rules", "review"])("no import cycle runs through src/%s", (part) => {
  const imports = importsIn(join("src", part));
  expect([...imports.values()].flat().some((file) => imports.has(file))).toBe(true);
  expect(cyclesOf(imports)).toEqual([]);
});

test("a cycle is named by its files", () => {
  expect(cyclesOf(new Map(Object.entries({ a: ["b"], b: ["c", "d"], c: ["d"], d: ["b"] })))).toEqual(["b > c > d > b"]);
});
