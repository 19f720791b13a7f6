import { memoize } from "../../base/core/memoize.js";
import type { FunctionModel, LibraryModel } from "../../base/core/model.js";
import type { Settings } from "../../base/core/settings.js";
import type { Models } from "../../frontend/sema/models.js";
import { EXITS, LIBRARIES, STANDARD_CPP } from "./libraries.js";

type Row = Omit<FunctionModel, "name">;

const BORROWER: Row = {};

const rowsOf = memoize(({ functions, borrowers }: LibraryModel) => {
  const rows = new Map<string, Row>();
  for (const name of borrowers) rows.set(name, BORROWER);
  for (const { names, ...row } of functions) for (const name of names) rows.set(name, row);
  return rows;
});

const builtIn = memoize((name: string): { row: FunctionModel; library: LibraryModel } | undefined => {
  for (const library of LIBRARIES) {
    if (library.prefixes?.some((prefix) => name.startsWith(prefix)) === false) continue;
    const row = rowsOf(library).get(name);
    if (row) return { row: { name, ...row }, library };
  }
  return undefined;
});

function isReleaserOf(family: string, { releases, allocates }: Row): boolean {
  return releases?.family === family && !allocates;
}

/** A family's first releaser, and whether that library's objects of the family are structs. */
const builtInFamily = memoize((family: string) => {
  for (const { functions } of LIBRARIES) {
    const [name] = functions.find((row) => isReleaserOf(family, row))?.names ?? [];
    if (name === undefined) continue;
    return { releaser: builtIn(name)?.row, isInitialized: functions.some((row) => row.initializes?.family === family) };
  }
  return undefined;
});

/** The library models together with a repository's own rows, which win. */
class ModelCatalog implements Models {
  private readonly own: Map<string, FunctionModel>;

  constructor(rows: FunctionModel[]) {
    this.own = new Map(rows.map((row) => [row.name, row]));
  }

  find(name: string): FunctionModel | undefined {
    return this.own.get(name) ?? builtIn(name)?.row;
  }

  isConfigured(name: string): boolean {
    return this.own.has(name);
  }

  isInStd(name: string): boolean {
    return this.libraryOf(name) === STANDARD_CPP;
  }

  yields(name: string): boolean {
    return this.isInStd(name) || this.libraryOf(name) === EXITS;
  }

  isInitialized(family: string): boolean {
    for (const { initializes } of this.own.values()) if (initializes?.family === family) return true;
    return builtInFamily(family)?.isInitialized ?? false;
  }

  releaserOf(family: string): FunctionModel | undefined {
    return [...this.own.values()].find((row) => isReleaserOf(family, row)) ?? builtInFamily(family)?.releaser;
  }

  private libraryOf(name: string): LibraryModel | undefined {
    return this.own.has(name) ? undefined : builtIn(name)?.library;
  }
}

export const modelsFor = memoize(({ functions }: Settings): Models => new ModelCatalog(functions));
