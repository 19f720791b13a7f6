/** Every budget is a count, never a clock, so that the same input always gives the same output. */

/** Larger source files are amalgamations or data. */
export const MAX_FILE_BYTES = 4 * 1024 * 1024;
/** Changed source files that one review analyses; the rest are listed as skipped. */
export const MAX_REVIEWED_FILES = 3000;
/** Files read for definitions from a folder that is no repository. */
export const MAX_FOLDER_FILES = 5000;
/** Tokens of one function after macro expansion. */
export const MAX_FUNCTION_TOKENS = 150_000;
export const MAX_MACRO_DEPTH = 64;
/** Depth of a function's syntax tree. The stages after the parser recurse over it. */
export const MAX_NESTING = 500;
/** Work on the paths of one function, as `Meter` counts it, and as much again for its fixes. */
export const MAX_FUNCTION_WORK = 300_000_000;
/** Nodes, instructions and tokens that one check of a function may look at, counted each time. */
export const MAX_SCANNED = 50_000_000;
/** `#if` configurations tried for one function. */
export const MAX_CONFIGURATIONS = 8;

/** Thrown when one function passes a limit. It is skipped with this message, and the review goes on. */
export class LimitExceeded extends Error {
  override name = "LimitExceeded";
}
