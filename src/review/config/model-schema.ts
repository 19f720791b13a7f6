import { z } from "zod";
import type { FunctionModel, LibraryModel } from "../../base/core/model.js";

const name = z.string().min(1);
const family = z
  .string()
  .min(1)
  .describe("Names a set of interchangeable releasers. `malloc` is what `free` releases.");
const argument = z.int().nonnegative().describe("An argument's position, from 0. A method's receiver is not counted.");

const amount = {
  size: argument.optional().describe("The argument that gives the amount, in bytes."),
  times: argument.optional().describe("`size` is multiplied by this argument."),
  string: argument.optional().describe("The amount is the length of this string and its terminator."),
  isWide: z.boolean().optional().describe("The amount counts `wchar_t`s."),
};
const access = z.strictObject({
  argument,
  ...amount,
  isLimit: z.boolean().optional().describe("`size` is only the most that it may touch, as for `snprintf`."),
  appends: z.boolean().optional().describe("It starts at the end of the string that is already there."),
});

const positions = z.array(argument);
const reference = z
  .enum(["sole", "shared", "floating"])
  .optional()
  .describe("It is one reference to a counted object: the only one, one of several, or a floating one.");
const mayStay = z.boolean().optional().describe("Losing it counts only if another path releases it.");
const counted = z.boolean().optional().describe("Drops one reference, so the object may live on.");
const length = argument.optional().describe("The length of what can be released in parts, as with `munmap`.");
const storage = z.strictObject({ argument: argument.optional(), name: name.optional() });
const output = z.strictObject({
  argument,
  family: family.optional(),
  reference,
  count: z.int().min(1).max(8).optional().describe("It is an array of this many owners, as for `pipe`."),
  into: argument.optional().describe("It points into this argument."),
  mayBeNull: z.boolean().optional().describe("It may be null although the call succeeds."),
  ifEmpty: z.boolean().optional().describe("An owner that is there already stays."),
  onFailure: z.boolean().optional().describe("It is stored only when the call fails."),
});

const behaviour = z.strictObject({
  allocates: z
    .strictObject({ family, argument: argument.optional(), reference, mayStay, length })
    .optional()
    .describe("Makes an owner: the result, or with `argument` what is stored through that pointer."),
  initializes: z
    .strictObject({ family, argument })
    .optional()
    .describe("Sets up the caller's own struct, passed by address, which the family's releaser must later be given."),
  outputs: z.array(output).optional().describe("What it stores through its pointer arguments."),
  success: z
    .enum(["zero", "nonzero", "nonnegative", "positive", "length", "not-error", "pointer", "not-error-pointer"])
    .optional()
    .describe("Which results mean that the call took effect."),
  releases: z
    .strictObject({
      family,
      argument,
      acceptsNull: z.boolean().optional().describe("Passing null is documented to be harmless."),
      counted,
      length,
    })
    .optional()
    .describe("Releases an argument. With `allocates` as well, it does so only when it succeeds, like `realloc`."),
  keeps: z
    .array(argument)
    .optional()
    .describe("Arguments that the callee stores or takes over. Every other argument is only borrowed for the call."),
  clears: z
    .strictObject({ family, argument, counted })
    .optional()
    .describe("Releases what this argument points to, if anything, and leaves null there."),
  regrows: z
    .strictObject({ family, argument })
    .optional()
    .describe("Fills or enlarges the buffer that this argument points to, like `getline`."),
  extends: z
    .strictObject({ family, argument })
    .optional()
    .describe("Returns this argument, or a new owner in place of null, like `g_list_append`."),
  reportsFailure: family.optional().describe("Tells whether an earlier call failed to make an owner of this family."),
  sweeps: z.array(family).optional().describe("Releases every object of these families."),
  keepsReceiver: z.boolean().optional().describe("A method or a constructor that keeps its own object."),
  keepsOnSuccess: positions.optional().describe("Arguments that it keeps only when it succeeds."),
  mayKeep: positions.optional().describe("Arguments that callers may or may not leave to it."),
  takes: z
    .strictObject({
      arguments: positions,
      onSuccess: z.boolean().optional().describe("After a failure they are still the caller's."),
      by: z
        .union([argument, z.literal("result")])
        .optional()
        .describe("The object that they end with."),
    })
    .optional()
    .describe("Takes arguments over, or steals a reference to each, so that the caller must not release them."),
  references: argument.optional().describe("Adds a reference to this argument."),
  sinks: positions.optional().describe("Arguments that it takes over if they are floating, and otherwise borrows."),
  claims: argument.optional().describe("Makes a floating reference to this argument a full one."),
  needs: positions.optional().describe("Arguments that must outlive the owner that it makes."),
  retains: z
    .strictObject({
      arguments: positions,
      until: z.array(name),
      family: family.optional(),
      holders: positions.optional(),
    })
    .optional()
    .describe("It goes on using these arguments after it returns, until one of these functions is called."),
  callsBack: z.boolean().optional().describe("It may write what its arguments lead to, and run the project's code."),
  format: z
    .strictObject({
      language: z.enum([
        "python-build",
        "python-parse",
        "gvariant-new",
        "gvariant-get",
        "jansson-pack",
        "sqlite-printf",
      ]),
      argument,
      first: argument.optional().describe("The first argument that it speaks of, if that is not the next."),
    })
    .optional()
    .describe("This argument is a format, which says what becomes of the later ones."),
  returnsBorrowed: z
    .strictObject({ from: argument.optional() })
    .optional()
    .describe("The result is a counted object without a reference, which lives as long as `from` does."),
  returnsStorage: storage.optional().describe("The result points into storage that some call `overwrites`."),
  overwrites: storage.optional().describe("Reuses the storage inside an argument, or the static one of this name."),
  returnsClass: name.optional().describe("The result is an object of this class."),
  returnsArgument: argument.optional().describe("The result is this argument itself."),
  returnsInto: argument.optional().describe("The result is null or points somewhere into this argument."),
  advances: argument
    .optional()
    .describe("Returns the pointer that this argument points to, and moves that pointer on, like `strsep`."),
  returnsStack: z.boolean().optional().describe("The result lies in the caller's stack frame, like that of `alloca`."),
  returnsNull: z.enum(["out-of-memory", "failure", "absent", "never"]).optional().describe("When the result is null."),
  dereferences: z.array(argument).optional().describe("Arguments that must not be null."),
  resultSize: z.strictObject(amount).optional().describe("How much memory the result points to."),
  reads: z.array(access).optional().describe("The memory that it reads through its arguments."),
  writes: z.array(access).optional().describe("The memory that it writes through its arguments."),
  returnsLength: z
    .strictObject({ kind: z.enum(["string", "count", "count-or-error", "wanted"]), argument })
    .optional()
    .describe("The result is a length, like that of `strlen`, `fread`, `read` or `snprintf` in turn."),
  neverReturns: z.boolean().optional().describe("The call ends the path, like `abort`."),
  neverReturnsIf: z
    .strictObject({
      argument,
      isOneOf: z.array(name).describe("The names that end the path, as they are written at a call."),
      isNonzero: z.boolean().optional().describe("Any number but zero ends it too."),
    })
    .optional()
    .describe("The call ends the path for some values of an argument, like GNU `error`."),
});

const variant = z.strictObject({
  argument,
  is: z
    .array(z.union([name, z.int()]))
    .optional()
    .describe("Names, flags or numbers. `0` is any null pointer, and `&` the address of a local."),
  hasType: z.array(name).optional().describe("The names of its type."),
  then: behaviour,
});

const row = z
  .strictObject({
    name: name.describe("The function or macro as it is written at a call, or `Class::method`."),
    ...behaviour.shape,
    arity: z.int().nonnegative().optional().describe("The row is meant only by a call with this many arguments."),
    when: z.array(variant).optional().describe("What it does instead when an argument is written in some way."),
  })
  .describe("What a function does to ownership.");

export const functionModelSchema: z.ZodType<FunctionModel> = row;

export const libraryModelSchema: z.ZodType<LibraryModel> = z
  .strictObject({
    library: name.describe("The library's name."),
    documentation: z.array(z.string().min(1)).describe("Where the rows were checked."),
    prefixes: z.array(name).optional().describe("How all its names begin."),
    landmarks: z.array(name).optional().describe("What only the library itself defines."),
    callsBack: z.boolean().optional().describe("The default for its rows."),
    macros: z.record(name, z.string()).optional().describe("What follows each macro's name in a `#define`."),
    classes: z.record(name, name).optional().describe("The standard class that each of its classes is like."),
    functions: z.array(row.omit({ name: true }).extend({ names: z.array(name).min(1) })),
    borrowers: z.array(name).describe("Functions that only borrow their arguments and return nothing to release."),
  })
  .describe("The models of one library's functions.");
