import type { FunctionModel } from "./model.js";
import type { Level } from "./rule-info.js";

/** A repository's choices, as plain data. */
export interface Settings {
  /** Globs of paths that get no findings. They still supply definitions. */
  exclude: string[];
  /** By the rule's id. */
  rules: Partial<Record<string, Level | "off">>;
  /** The lowest level that fails the check run. */
  failOn: "warning" | "error" | "never";
  maxComments: number;
  reviewDrafts: boolean;
  /** Macros for `#if`: a value, or false for one that is never defined. */
  defines: Record<string, string | false>;
  /** The project's own allocators, releasers and sinks. They win over inference. */
  functions: FunctionModel[];
  /** Class templates that own a pointer as `std::unique_ptr` does. */
  owners: string[];
}

export const DEFAULT_SETTINGS: Settings = {
  exclude: [],
  rules: {},
  failOn: "never",
  maxComments: 20,
  reviewDrafts: false,
  defines: {},
  functions: [],
  owners: [],
};
