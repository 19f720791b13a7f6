import { memoize } from "../../base/core/memoize.js";
import type { FunctionModel } from "../../base/core/model.js";
import type { Settings } from "../../base/core/settings.js";
import type { Models } from "../../frontend/sema/models.js";
import { LIBRARIES } from "./libraries.js";
import cxx from "./data/cxx.json" with { type: "json" };
import exits from "./data/exits.json" with { type: "json" };

const standardCpp = new Set([...cxx.borrowers, ...cxx.functions.map(({ name }) => name)]);
const exitNames = new Set(exits.functions.map(({ name }) => name));
const LIBRARY_ROWS = new Map<string, FunctionModel>(
  LIBRARIES.flatMap(({ functions }) => functions).map((row) => [row.name, row]),
);
const LIBRARY_BORROWERS = new Set(LIBRARIES.flatMap(({ borrowers }) => borrowers));

/** The library models together with a repository's own rows, which win. */
class ModelCatalog implements Models {
  private readonly own: Map<string, FunctionModel>;
  private initialized: Set<string> | undefined;

  constructor(rows: FunctionModel[]) {
    this.own = new Map(rows.map((row) => [row.name, row]));
  }

  find(name: string): FunctionModel | undefined {
    return this.own.get(name) ?? LIBRARY_ROWS.get(name) ?? (LIBRARY_BORROWERS.has(name) ? { name } : undefined);
  }

  isConfigured(name: string): boolean {
    return this.own.has(name);
  }

  isInStd(name: string): boolean {
    return standardCpp.has(name) && !this.own.has(name);
  }

  yields(name: string): boolean {
    return (standardCpp.has(name) || exitNames.has(name)) && !this.own.has(name);
  }

  isInitialized(family: string): boolean {
    this.initialized ??= new Set(this.rows().flatMap(({ initializes }) => (initializes ? [initializes.family] : [])));
    return this.initialized.has(family);
  }

  releaserOf(family: string): FunctionModel | undefined {
    return this.rows().find((row) => row.releases?.family === family && !row.allocates);
  }

  private rows(): FunctionModel[] {
    return [...this.own.values(), ...LIBRARY_ROWS.values()];
  }
}

export const modelsFor = memoize(({ functions }: Settings): Models => new ModelCatalog(functions));
