import type { FunctionModel } from "../core/model.js";
import cxx from "./data/cxx.json" with { type: "json" };
import exits from "./data/exits.json" with { type: "json" };
import { LIBRARIES } from "./libraries.js";

const standardCpp = new Set([...cxx.borrowers, ...cxx.functions.map(({ name }) => name)]);
const exitNames = new Set(exits.functions.map(({ name }) => name));
const LIBRARY_ROWS = new Map<string, FunctionModel>(
  LIBRARIES.flatMap(({ functions }) => functions).map((row) => [row.name, row]),
);
const LIBRARY_BORROWERS = new Set(LIBRARIES.flatMap(({ borrowers }) => borrowers));

/** The library models together with a repository's own rows, which win. */
export class ModelCatalog {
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

  /** Whether only `std::name` is meant by the row. A project may have its own `find` or `copy`. */
  isInStd(name: string): boolean {
    return standardCpp.has(name) && !this.own.has(name);
  }

  /** Whether any definition in the repository wins over the row. Many projects have an `error` of their own. */
  yields(name: string): boolean {
    return (standardCpp.has(name) || exitNames.has(name)) && !this.own.has(name);
  }

  /** Whether a family's objects are structs that a function sets up, rather than pointers that it returns. */
  isInitialized(family: string): boolean {
    this.initialized ??= new Set(this.rows().flatMap(({ initializes }) => (initializes ? [initializes.family] : [])));
    return this.initialized.has(family);
  }

  /** The function that releases a family, as a fix would call it. */
  releaserOf(family: string): FunctionModel | undefined {
    return this.rows().find((row) => row.releases?.family === family && !row.allocates);
  }

  private rows(): FunctionModel[] {
    return [...this.own.values(), ...LIBRARY_ROWS.values()];
  }
}
