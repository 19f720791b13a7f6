export type Level = "note" | "warning" | "error";

/** The defect, as SARIF's tags and other tools' suppressions name it. */
export type Kind =
  | "leak"
  | "use-after-free"
  | "double-free"
  | "bad-free"
  | "dangling"
  | "use-after-move"
  | "null"
  | "bounds"
  | "weakened-check";

export interface RuleInfo {
  kind: Kind;
  level: Level;
  summary: string;
}
