/** The family of an object whose allocator is out of reach. It matches any releaser. */
export const ANY_FAMILY = "any";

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
  neverReturns?: boolean;
  /** It ends the path only when an argument is written as one of these names, or is a number other than zero. */
  neverReturnsIf?: { argument: number; isOneOf: string[]; isNonzero?: boolean };
}

export interface LibraryModel {
  library: string;
  /** Where the rows were checked. */
  documentation: string[];
  functions: FunctionModel[];
  /** Functions that only borrow their arguments and return nothing to release. */
  borrowers: string[];
}
