import type { FunctionModel } from "../core/model.js";
import cxx from "./data/cxx.json" with { type: "json" };
import { LIBRARIES } from "./libraries.js";

const standardCpp = new Set([...cxx.borrowers, ...cxx.functions.map(({ name }) => name)]);
let libraryRows: Map<string, FunctionModel> | undefined;

function library(): Map<string, FunctionModel> {
  if (libraryRows) return libraryRows;
  const rows = new Map<string, FunctionModel>();
  for (const { functions, borrowers } of LIBRARIES) {
    borrowers.forEach((name) => rows.set(name, { name }));
    functions.forEach((row) => rows.set(row.name, row));
  }
  return (libraryRows = rows);
}

/** The library models together with a repository's own rows, which win. */
export class ModelCatalog {
  private readonly own: Map<string, FunctionModel>;
  private initialized: Set<string> | undefined;

  constructor(rows: FunctionModel[]) {
    this.own = new Map(rows.map((row) => [row.name, row]));
  }

  find(name: string): FunctionModel | undefined {
    return this.own.get(name) ?? library().get(name);
  }

  /** Whether only `std::name` is meant by the row. A project may have its own `find` or `copy`. */
  isInStd(name: string): boolean {
    return standardCpp.has(name) && !this.own.has(name);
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
    return [...this.own.values(), ...library().values()];
  }
}
