/** Reads and writes the files of `src/analysis/models/data`. */
import { readFileSync, writeFileSync } from "node:fs";
import { groupBy } from "../../src/base/core/collections.js";
import type { FunctionModel, LibraryModel } from "../../src/base/core/model.js";

const DATA = new URL("../../src/analysis/models/data/", import.meta.url);
const WIDTH = 120;

export function readLibrary(file: string): LibraryModel {
  return JSON.parse(readFileSync(new URL(file, DATA), "utf8")) as LibraryModel;
}

export function namesIn({ functions, borrowers, macros = {} }: LibraryModel): string[] {
  return [...functions.flatMap(({ names }) => names), ...borrowers, ...Object.keys(macros)];
}

function inline(value: unknown): string {
  return JSON.stringify(value, null, 1)
    .replace(/\[\n */g, "[")
    .replace(/\n *\]/g, "]")
    .replace(/\n */g, " ");
}

/** As many names on each line as fit. */
function filled(names: string[], indent: string): string {
  const lines: string[] = [];
  for (const name of names.toSorted()) {
    const longer = `${lines.at(-1)} "${name}",`;
    if (lines.length > 0 && longer.length <= WIDTH) lines[lines.length - 1] = longer;
    else lines.push(`${indent}  "${name}",`);
  }
  return `[\n${lines.join("\n").slice(0, -1)}\n${indent}]`;
}

export function writeLibrary(
  file: string,
  head: Omit<LibraryModel, "functions" | "borrowers">,
  rows: FunctionModel[],
): void {
  const groups = groupBy(rows, ({ name, ...row }) => JSON.stringify(row));
  const namesOf = (group: FunctionModel[] = []): string[] => group.map(({ name }) => name);
  const members = (value: object, indent: string): string[] =>
    Object.entries(value).map(([key, member]) => `${indent}"${key}": ${inline(member)}`);
  const functions = [...groups]
    .filter(([row]) => row !== "{}")
    .map(([row, group]) => {
      const lines = [`      "names": ${filled(namesOf(group), "      ")}`, ...members(JSON.parse(row), "      ")];
      return `    {\n${lines.join(",\n")}\n    }`;
    });
  const parts = [
    ...members(head, "  "),
    `  "functions": [\n${functions.join(",\n")}\n  ]`,
    `  "borrowers": ${filled(namesOf(groups.get("{}")), "  ")}`,
  ];
  writeFileSync(new URL(file, DATA), `{\n${parts.join(",\n")}\n}\n`);
  console.log(`${file}: ${rows.length} functions`);
}
