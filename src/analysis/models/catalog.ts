import { memoize } from "../../base/core/memoize.js";
import { ANY_FAMILY, type FunctionModel, type LibraryModel } from "../../base/core/model.js";
import type { Settings } from "../../base/core/settings.js";
import type { Models } from "../../frontend/sema/models.js";
import { EXITS, LIBRARIES, STANDARD_CPP } from "./libraries.js";

type Row = Omit<FunctionModel, "name">;

const rowsOf = memoize(({ functions, borrowers, callsBack }: LibraryModel) => {
  const rows = new Map<string, Row>();
  const borrower = callsBack ? { callsBack } : {};
  for (const name of borrowers) rows.set(name, borrower);
  for (const { names, ...own } of functions) {
    const row = { ...borrower, ...own };
    for (const name of names) rows.set(name, row);
  }
  return rows;
});

/** What a library has under one name. */
interface Entry {
  library: LibraryModel;
  row: FunctionModel | undefined;
  macro: string | undefined;
  likeClass: string | undefined;
}

function valueIn(table: Record<string, string> | undefined, name: string): string | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

const builtIn = memoize((name: string): Entry | undefined => {
  for (const library of LIBRARIES) {
    if (library.prefixes?.some((prefix) => name.startsWith(prefix)) === false) continue;
    const row = rowsOf(library).get(name);
    const [macro, likeClass] = [valueIn(library.macros, name), valueIn(library.classes, name)];
    if (row || macro !== undefined || likeClass) return { library, row: row && { name, ...row }, macro, likeClass };
  }
  return undefined;
});

function isReleaserOf(family: string, { releases, allocates }: Row): boolean {
  return releases?.family === family && !allocates && family !== ANY_FAMILY;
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

  landmarksFor(name: string): readonly string[] | undefined {
    return this.libraryOf(name)?.landmarks;
  }

  macro(name: string): string | undefined {
    return this.own.has(name) ? undefined : builtIn(name)?.macro;
  }

  likeClass(name: string): string | undefined {
    return builtIn(name)?.likeClass;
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
