/** A failure that the user can mend. Its message is one line, and is shown without a stack. */
export class UsageError extends Error {
  override name = "UsageError";
}
