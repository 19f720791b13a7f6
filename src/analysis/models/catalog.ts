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

/** Every name in a function is asked whether it is one of these few. */
function tableOf(part: "macros" | "classes"): Map<string, { text: string; library: LibraryModel }> {
  return new Map(
    LIBRARIES.flatMap((library) =>
      Object.entries(library[part] ?? {}).map(([name, text]) => [name, { text, library }]),
    ),
  );
}

const MACROS = tableOf("macros");
const CLASSES = tableOf("classes");

const librariesFor = memoize((initial: string) =>
  LIBRARIES.filter(({ prefixes }) => prefixes?.some((prefix) => prefix.startsWith(initial)) ?? true),
);

const builtIn = memoize((name: string): { row: FunctionModel; library: LibraryModel } | undefined => {
  for (const library of librariesFor(name.charAt(0))) {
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
  for (const { functions } of family === ANY_FAMILY ? [] : LIBRARIES) {
    const [name] = functions.find((row) => isReleaserOf(family, row))?.names ?? [];
    if (name === undefined) continue;
    return { releaser: builtIn(name)?.row, isInitialized: functions.some((row) => row.initializes?.family === family) };
  }
  return undefined;
});

function familyOf(row: Row | undefined): string | undefined {
  return (row?.allocates ?? row?.releases ?? row?.when?.[0]?.then.releases)?.family;
}

/** The library models together with a repository's own rows, which win. */
class ModelCatalog implements Models {
  private readonly own: Map<string, FunctionModel>;
  private readonly renamings = new Map<string, string>();

  constructor(rows: FunctionModel[]) {
    this.own = new Map(rows.map((row) => [row.name, row]));
    for (const row of rows) {
      const [theirs, ours] = [familyOf(builtIn(row.name)?.row), familyOf(row)];
      const releaser = theirs && builtInFamily(theirs)?.releaser;
      // The families of the C library and CUDA go by their documented names.
      if (theirs && ours && releaser && builtIn(releaser.name)?.library.landmarks) this.renamings.set(theirs, ours);
    }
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
    return this.own.has(name) ? undefined : MACROS.get(name)?.text;
  }

  likeClass(name: string): string | undefined {
    return CLASSES.get(name)?.text;
  }

  renamed(family: string): string {
    return this.renamings.get(family) ?? family;
  }

  isInitialized(family: string): boolean {
    for (const { initializes } of this.own.values()) if (initializes?.family === family) return true;
    return builtInFamily(family)?.isInitialized ?? false;
  }

  releaserOf(family: string): FunctionModel | undefined {
    const { releaser } = builtInFamily(family) ?? {};
    // `free` is declared everywhere, which a module's own wrapper of it is not.
    const isUniversal = releaser && !this.own.has(releaser.name) && !this.landmarksFor(releaser.name);
    return isUniversal ? releaser : ([...this.own.values()].find((row) => isReleaserOf(family, row)) ?? releaser);
  }

  private libraryOf(name: string): LibraryModel | undefined {
    return this.own.has(name) ? undefined : (builtIn(name) ?? MACROS.get(name))?.library;
  }
}

export const modelsFor = memoize(({ functions }: Settings): Models => new ModelCatalog(functions));
