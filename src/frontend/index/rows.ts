export enum Kind {
  function,
  prototype,
  class,
  enum,
  enumerator,
  alias,
  variable,
  macro,
  namespace,
  include,
  condition,
  lambda,
  /** An arm of an `#if` that was passed over: it is dead, or would open or close a brace a second time. */
  omitted,
}

/** A row is numbers only, mostly offsets into the file, so that the index stores no code. */
export const enum Column {
  kind = 0,
  nameStart = 1,
  nameEnd = 2,
  start = 3,
  /** The opening brace, or -1. */
  body = 4,
  end = 5,
  /** The enclosing class, enum or namespace. For an `#else` or `#elif`, the arm before it. */
  parent = 6,
  /** The `A` of `A::f`. */
  qualifierStart = 7,
  qualifierEnd = 8,
  /** The `#if` arm that holds the row. */
  condition = 9,
  /** 1 for a private or protected member. */
  hidden = 10,
}

export const ROW_WIDTH = 11;

/** The row of a key that only says that the file mentions a name. */
export const NO_ROW = -1;
