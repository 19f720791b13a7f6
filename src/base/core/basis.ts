/** What a belief about ownership rests on. */
export type Basis =
  /** A row under `functions` in the repository's configuration. */
  | "configuration"
  /** The language's own rules, or a built-in row for a library. */
  | "model"
  | "attribute"
  /** Code in the repository that was followed. */
  | "body"
  /** What the function did before the change. */
  | "base"
  /** What nearly all other callers do. */
  | "callers"
  /** What this function does on another of its paths. */
  | "other-path"
  | "name";

const GUESSES: readonly Basis[] = ["callers", "other-path", "name"];

export function isGuess(basis: Basis): boolean {
  return GUESSES.includes(basis);
}

/** A body that wraps a guess is no better than the guess. */
export function throughBody(inner: Basis): Basis {
  return isGuess(inner) ? inner : "body";
}
