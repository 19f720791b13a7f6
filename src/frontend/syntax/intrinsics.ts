/** Functions that the front end writes into the code, and that lowering understands. */
export const Intrinsic = {
  /** The path goes on only if the argument is true. */
  assume: "__tenure_assume",
  /** The path ends here, with nothing to report. */
  stop: "__tenure_stop",
  /** Reads its arguments and keeps none. */
  read: "__tenure_read",
  /** The head of a loop macro that has no definition in reach. */
  each: "__tenure_each",
  /** Leads the arguments of a kernel launch, with those of its `<<<...>>>`. */
  launch: "__tenure_launch",
  unknown: "__tenure_unknown",
  /** A size, which is positive. The spelling of what was measured follows. */
  size: "__tenure_size_",
  /** Stands before a variable with `__attribute__((cleanup(f)))`. The function's name follows. */
  cleanup: "__tenure_cleanup_",
} as const;
