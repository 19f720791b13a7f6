import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { LIBRARIES } from "../../src/analysis/models/libraries.js";
import type { FunctionModel } from "../../src/base/core/model.js";
import { functionModelSchema, libraryModelSchema } from "../../src/review/config/model-schema.js";

const DATA: URL = new URL("../../src/analysis/models/data/", import.meta.url);
const ROWS: FunctionModel[] = LIBRARIES.flatMap(({ functions }) =>
  functions.flatMap(({ names, ...row }) => names.map((name) => ({ name, ...row }))),
);

function firstReleaser(family: string): string | undefined {
  return ROWS.find((row) => row.releases?.family === family && !row.allocates)?.name;
}

function namesWhere(predicate: (row: FunctionModel) => boolean): string[] {
  return ROWS.filter(predicate).map((row) => row.name);
}

describe("built-in models", () => {
  test.each(readdirSync(DATA))("%s fits the schema and is loaded", (file: string) => {
    const library = libraryModelSchema.parse(JSON.parse(readFileSync(new URL(file, DATA), "utf8")));
    expect(library.documentation).not.toEqual([]);
    expect(LIBRARIES).toContainEqual(library);
  });

  test("every name begins with one of its library's prefixes", () => {
    const strays = LIBRARIES.flatMap(({ prefixes = [""], functions, borrowers }) =>
      [...functions.flatMap(({ names }) => names), ...borrowers].filter(
        (name) => !prefixes.some((prefix) => name.startsWith(prefix)),
      ),
    );
    expect(strays).toEqual([]);
  });

  test("no name appears twice", () => {
    const names = [...ROWS.map((row) => row.name), ...LIBRARIES.flatMap((library) => library.borrowers)].sort();
    expect(names.filter((name, index) => name === names[index - 1])).toEqual([]);
  });

  test("every acquired family has a releaser", () => {
    expect(
      namesWhere((row) => {
        const family = (row.allocates ?? row.initializes)?.family;
        return family !== undefined && firstReleaser(family) === undefined;
      }),
    ).toEqual([]);
  });

  test("only a row that acquires says what success is", () => {
    expect(namesWhere((row) => row.success !== undefined && !row.allocates && !row.initializes)).toEqual([]);
  });

  test.each([
    ["malloc", "free"],
    ["FILE", "fclose"],
    ["popen", "pclose"],
    ["descriptor", "close"],
    ["cuda", "cudaFree"],
    ["cublas", "cublasDestroy"],
    ["PyObject", "Py_DECREF"],
  ])("the first releaser of %s is %s", (family: string, releaser: string) => {
    expect(firstReleaser(family)).toBe(releaser);
  });

  test("a function that allocates only sometimes makes no owner", () => {
    const sometimes = ["realpath", "getcwd", "getline", "getdelim", "BN_bin2bn", "d2i_X509"];
    expect(namesWhere((row) => sometimes.includes(row.name) && row.allocates !== undefined)).toEqual([]);
  });
});

describe("the row schema", () => {
  test.each([
    ["an unknown key", { name: "f", frees: 0 }],
    ["an unknown nested key", { name: "f", releases: { family: "x", argument: 0, nullable: true } }],
    ["a negative position", { name: "f", keeps: [-1] }],
    ["a release of no argument", { name: "f", releases: { family: "x" } }],
  ])("rejects %s", (_: string, row: object) => {
    expect(functionModelSchema.safeParse(row).success).toBe(false);
  });
});
