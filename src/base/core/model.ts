/** The family of an object whose allocator is out of reach. It matches any releaser. */
export const ANY_FAMILY = "any";

/** An amount of memory, in terms of a call's arguments. Each number is an argument's position. */
export interface Amount {
  /** The argument that gives it, in bytes. */
  size?: number;
  /** `size` is multiplied by this argument, as in `calloc` and `fread`. */
  times?: number;
  /** It is the length of this string and its terminator. Beside `size`, the length is cut to that. */
  string?: number;
  /** It counts `wchar_t`s, and not bytes. */
  isWide?: boolean;
}

/** The memory that a call reads or writes through one argument. */
export interface Access extends Amount {
  argument: number;
  /** `size` is only the most that it may touch, as for `snprintf` and `read`. */
  isLimit?: boolean;
  /** It starts at the end of the string that is already there. */
  appends?: boolean;
}

/** What a library function does to ownership. Arguments count from 0, and a method's receiver is not counted. */
export interface FunctionModel {
  name: string;
  /** Makes an owner: the result, or with `argument` what is stored through that pointer. */
  allocates?: { family: string; argument?: number };
  /** Sets up the caller's own struct, passed by address, which the family's releaser must later be given. */
  initializes?: { family: string; argument: number };
  /** Which results mean that `allocates.argument` or `initializes` took effect. Without it, the call cannot fail. */
  success?: "zero" | "nonzero" | "nonnegative" | "positive";
  /** With `allocates` as well, the call behaves like `realloc`: it releases only when it succeeds. */
  releases?: { family: string; argument: number; acceptsNull?: boolean; counted?: boolean };
  /** Arguments that the callee stores or takes over. Every other argument is only borrowed for the call. */
  keeps?: number[];
  /** The result is this argument itself. */
  returnsArgument?: number;
  /** The result is null or points somewhere into this argument. */
  returnsInto?: number;
  /** Returns the pointer that this argument points to, and moves that pointer on within its block or to null. */
  advances?: number;
  /** The result lies in the caller's stack frame. */
  returnsStack?: boolean;
  /** When the result is null. Without it, that is not known. */
  returnsNull?: "out-of-memory" | "failure" | "absent" | "never";
  /** Arguments that must not be null. Those of `reads` and `writes` may be, where the amount is zero. */
  dereferences?: number[];
  /** How much memory the result points to. */
  resultSize?: Amount;
  reads?: Access[];
  writes?: Access[];
  /**
   * The result is a length. "string": that of the string at `argument`. "count": from 0 to `argument`. "count-or-error": that,
   * or -1. "wanted": what the call would have written with room enough, so it may exceed `argument`.
   */
  returnsLength?: { kind: "string" | "count" | "count-or-error" | "wanted"; argument: number };
  neverReturns?: boolean;
  /** It ends the path only when an argument is written as one of these names, or is a number other than zero. */
  neverReturnsIf?: { argument: number; isOneOf: string[]; isNonzero?: boolean };
}

/** Functions that share one row. */
export type RowGroup = Omit<FunctionModel, "name"> & { names: string[] };

export interface LibraryModel {
  library: string;
  /** Where the rows were checked. */
  documentation: string[];
  /** How all its names begin. The rows are indexed only once such a name is looked up. */
  prefixes?: string[];
  functions: RowGroup[];
  /** Functions that only borrow their arguments and return nothing to release. */
  borrowers: string[];
}
