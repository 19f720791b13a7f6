import type { FunctionModel } from "../../base/core/model.js";

/** What is known of the functions of libraries, and of those that a repository's configuration describes. */
export interface Models {
  find(name: string): FunctionModel | undefined;
  isConfigured(name: string): boolean;
  /** Whether only `std::name` is meant by the row. A project may have its own `find` or `copy`. */
  isInStd(name: string): boolean;
  /** Whether any definition in the repository wins over the row. Many projects have an `error` of their own. */
  yields(name: string): boolean;
  /** What a repository defines if it is, or vendors, the library that has this name. */
  landmarksFor(name: string): readonly string[] | undefined;
  /** What follows the name in the `#define` of a library's macro. */
  macro(name: string): string | undefined;
  /** The standard class that a library's class is like. */
  likeClass(name: string): string | undefined;
  /** A repository's row for `g_free` may call the family something else, and the library's other rows then do too. */
  renamed(family: string): string;
  /** Whether a family's objects are structs that a function sets up, rather than pointers that it returns. */
  isInitialized(family: string): boolean;
  /** The function that releases a family, as a fix would call it. */
  releaserOf(family: string): FunctionModel | undefined;
}
