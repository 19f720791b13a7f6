/** The family of an object whose allocator is out of reach. It matches any releaser. */
export const ANY_FAMILY = "any";

/** `malloc/GLib` has a releaser of its own, `g_free`, and yet lies on the heap that `free` releases. */
export function heapOf(family: string): string {
  return /^(malloc|hip|kmalloc|av_malloc)(?=\/)/.exec(family)?.[0] ?? family;
}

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

/**
 * One reference to a counted object. With "sole" nothing else holds one yet, and with "shared" something may.
 * A "floating" one goes to the first call that `sinks` it.
 */
export type Reference = "sole" | "shared" | "floating";

/** What a call stores through a pointer argument. With neither `family` nor `into`, it is a borrowed reference. */
export interface Output {
  argument: number;
  /** It is an owner of this family. */
  family?: string;
  reference?: Reference;
  /** It is an array of this many owners, as for `pipe`. */
  count?: number;
  /** It points into this argument. */
  into?: number;
  /** It may be null although the call succeeds. */
  mayBeNull?: boolean;
  /** It is stored only when the call fails, as a `GError` is. */
  onFailure?: boolean;
  /** An owner that is there already stays, and the new one is dropped. */
  ifEmpty?: boolean;
}

/** Memory that a library reuses: inside an argument, or in static storage of this name. */
export interface Storage {
  argument?: number;
  name?: string;
}

export type FormatLanguage =
  "python-build" | "python-parse" | "gvariant-new" | "gvariant-get" | "jansson-pack" | "sqlite-printf";

/** What a call does. Arguments count from 0, and a method's receiver is not counted. */
export interface Behaviour {
  /** Makes an owner: the result, or with `argument` what is stored through that pointer. */
  allocates?: {
    family: string;
    argument?: number;
    reference?: Reference;
    /** Many programs keep it for good, as they do a loaded library. Losing it counts only if another path releases it. */
    mayStay?: boolean;
    /** The argument that gives its length, where it can be released in parts. */
    length?: number;
  };
  /** Sets up the caller's own struct, passed by address, which the family's releaser must later be given. */
  initializes?: { family: string; argument: number };
  outputs?: Output[];
  /** Which results mean that the call took effect. Without it, only a null owner is a failure. */
  success?: "zero" | "nonzero" | "nonnegative" | "positive" | "length" | "not-error" | "pointer" | "not-error-pointer";
  /** With `allocates` as well, the call behaves like `realloc`: it releases only when it succeeds. */
  releases?: {
    family: string;
    argument: number;
    acceptsNull?: boolean;
    counted?: boolean;
    /** A `counted` release ends the object if this argument is the length that it was made with. */
    length?: number;
  };
  /** Releases what this argument points to, if anything, and leaves null there. */
  clears?: { family: string; argument: number; counted?: boolean };
  /** Fills or enlarges the buffer that this argument points to, as `getline` does. */
  regrows?: { family: string; argument: number };
  /** Returns this argument, or a new owner in place of null, as appending to a list does. */
  extends?: { family: string; argument: number };
  /** Releases every object of these families, as the end of their heap or device does. */
  sweeps?: string[];
  /** It tells whether an earlier call failed, in place of a test of that call's owner of this family. */
  reportsFailure?: string;
  /** Arguments that the callee stores or takes over. Every argument that the row does not name is only borrowed. */
  keeps?: number[];
  /** A method or a constructor that keeps its own object, as one that gives it a parent does. */
  keepsReceiver?: boolean;
  /** Arguments that it keeps only when it succeeds. */
  keepsOnSuccess?: number[];
  /** Arguments that stay in use after the call, and that callers may or may not leave to it. */
  mayKeep?: number[];
  /** Arguments that it takes over, or steals a reference to, so that the caller must not release them. They end with `by`. */
  takes?: { arguments: number[]; onSuccess?: boolean; by?: number | "result" };
  /** Adds a reference to this argument. */
  references?: number;
  /** Arguments that it takes over if they are floating, and otherwise borrows. */
  sinks?: number[];
  /** Makes a floating reference to this argument a full one, as `g_variant_ref_sink` does. Any other it may keep. */
  claims?: number;
  /** Arguments that must outlive the owner that it makes. */
  needs?: number[];
  /** It goes on using these arguments after it returns, until one of these functions is called. */
  retains?: {
    arguments: number[];
    until: string[];
    /** It does so only for memory of this family, and copies any other at once. */
    family?: string;
    /** The work is withdrawn when one of these arguments ends. */
    holders?: number[];
  };
  /** It may write whatever its arguments lead to, and run the project's own code. */
  callsBack?: boolean;
  /** This argument is a format, which says what becomes of the arguments from `first` on. */
  format?: { language: FormatLanguage; argument: number; first?: number };
  /** The result is this argument itself. */
  returnsArgument?: number;
  /** The result is null or points somewhere into this argument. */
  returnsInto?: number;
  /** The result is a counted object that comes without a reference. It lives as long as the argument `from` does. */
  returnsBorrowed?: { from?: number };
  /** The result points into storage that some call `overwrites`. */
  returnsStorage?: Storage;
  overwrites?: Storage;
  /** The result is an object of this class. */
  returnsClass?: string;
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

/** What a call does instead when an argument is written in one of these ways. */
export interface Variant {
  argument: number;
  /** Names, or numbers. A name may be one of several flags. `0` is any null pointer or false, and `&` a local's address. */
  is?: (string | number)[];
  /** The names of its type. */
  hasType?: string[];
  then: Behaviour;
}

/** What a library function does. */
export interface FunctionModel extends Behaviour {
  /** A method's is `Class::method`, or `*::method` for any class that is out of reach. */
  name: string;
  /** It is meant only by a call with this many arguments. */
  arity?: number;
  /** The first that fits a call takes the place of the row. */
  when?: Variant[];
}

/** Whether the call leaves something behind that may still need this argument. */
export function outlastsCall(row: Behaviour, position: number): boolean {
  const { keeps, keepsOnSuccess, mayKeep, takes, sinks, needs, retains, references, claims } = row;
  const lists = [keeps, keepsOnSuccess, mayKeep, takes?.arguments, sinks, needs, retains?.arguments];
  return references === position || claims === position || lists.some((list) => list?.includes(position));
}

/** Whether a call is to library code that touches nothing but what its row says. */
export function isSelfContained(row: Behaviour | undefined): boolean {
  return row !== undefined && row.callsBack !== true;
}

/** Functions that share one row. */
export type RowGroup = Omit<FunctionModel, "name"> & { names: string[] };

export interface LibraryModel {
  library: string;
  /** Where the rows were checked. */
  documentation: string[];
  /** How all its names begin. The rows are indexed only once such a name is looked up. */
  prefixes?: string[];
  /**
   * Functions or macros that only the library itself defines. Its rows yield to a repository's own definitions, unless the
   * repository has all of these; with none listed, always. Without the key, as for the C library, a namesake is taken for a stand-in.
   */
  landmarks?: string[];
  /** The default for its rows. */
  callsBack?: boolean;
  /** What follows each macro's name in a `#define`. They are written to show ownership, and are not the library's text. */
  macros?: Record<string, string>;
  /** The standard class that each of its classes is like, or the base that has its rows. */
  classes?: Record<string, string>;
  functions: RowGroup[];
  /** Functions that only borrow their arguments and return nothing to release. */
  borrowers: string[];
}
