import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { LIBRARIES } from "../../src/analysis/models/libraries.js";
import { ANY_FAMILY, type Behaviour, type FunctionModel } from "../../src/base/core/model.js";
import { functionModelSchema, libraryModelSchema } from "../../src/review/config/model-schema.js";

const DATA: URL = new URL("../../src/analysis/models/data/", import.meta.url);
const ROWS: FunctionModel[] = LIBRARIES.flatMap(({ functions }) =>
  functions.flatMap(({ names, ...row }) => names.map((name) => ({ name, ...row }))),
);

function firstReleaser(family: string): string | undefined {
  return ROWS.find((row) => row.releases?.family === family && !row.allocates)?.name;
}

/** The rows of which this holds, in any of their variants. */
function namesWhere(predicate: (row: Behaviour) => boolean): string[] {
  return ROWS.filter((row) => [row, ...(row.when ?? []).map(({ then }) => then)].some(predicate)).map(
    ({ name }) => name,
  );
}

function familiesMadeBy({ allocates, initializes, regrows, extends: list, outputs = [] }: Behaviour): string[] {
  return [allocates, initializes, regrows, list, ...outputs].flatMap((made) => made?.family ?? []);
}

describe("built-in models", () => {
  test.each(readdirSync(DATA))("%s fits the schema and is loaded", (file: string) => {
    const library = libraryModelSchema.parse(JSON.parse(readFileSync(new URL(file, DATA), "utf8")));
    expect(library.documentation).not.toEqual([]);
    expect(LIBRARIES).toContainEqual(library);
  });

  test("every name begins with one of its library's prefixes", () => {
    const strays = LIBRARIES.flatMap(({ prefixes = [""], functions, borrowers, macros, classes }) =>
      [...functions.flatMap(({ names }) => names), ...borrowers, ...Object.keys({ ...macros, ...classes })].filter(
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
    const released = new Set(
      ROWS.flatMap((row) => [row, ...(row.when ?? []).map(({ then }) => then)]).map(
        ({ releases, clears }) => (releases ?? clears)?.family,
      ),
    );
    const isLeft = (family: string): boolean => family !== ANY_FAMILY && !released.has(family);
    expect(namesWhere((row) => familiesMadeBy(row).some(isLeft))).toEqual([]);
  });

  test("a family whose references are counted is never simply freed", () => {
    const counted = new Set(ROWS.flatMap(({ allocates }) => (allocates?.reference ? [allocates.family] : [])));
    expect(namesWhere(({ releases }) => !!releases && counted.has(releases.family) && !releases.counted)).toEqual([]);
  });

  test("what depends on success says which results mean that", () => {
    const dependsOnIt = ({ takes, keepsOnSuccess }: Behaviour): boolean => !!(takes?.onSuccess ?? keepsOnSuccess);
    expect(namesWhere((row) => dependsOnIt(row) && !row.success && !row.allocates)).toEqual([]);
  });

  test.each([
    ["malloc", "free"],
    ["malloc/GLib", "g_free"],
    ["FILE", "fclose"],
    ["popen", "pclose"],
    ["descriptor", "close"],
    ["cuda", "cudaFree"],
    ["cublas", "cublasDestroy"],
    ["PyObject", "Py_DECREF"],
    ["GObject", "g_object_unref"],
    ["GRegex", "g_regex_unref"],
  ])("the first releaser of %s is %s", (family: string, releaser: string) => {
    expect(firstReleaser(family)).toBe(releaser);
  });
});

describe("the row schema", () => {
  test.each([
    ["an unknown key", { name: "f", frees: 0 }],
    ["an unknown nested key", { name: "f", releases: { family: "x", argument: 0, nullable: true } }],
    ["a negative position", { name: "f", keeps: [-1] }],
    ["a release of no argument", { name: "f", releases: { family: "x" } }],
    ["a variant inside a variant", { name: "f", when: [{ argument: 0, is: [0], then: { when: [] } }] }],
  ])("rejects %s", (_: string, row: object) => {
    expect(functionModelSchema.safeParse(row).success).toBe(false);
  });
});
