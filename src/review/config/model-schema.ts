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

const row = z
  .strictObject({
    name: name.describe("The function or macro, as it is written at a call."),
    allocates: z
      .strictObject({ family, argument: argument.optional() })
      .optional()
      .describe("Makes an owner: the result, or with `argument` what is stored through that pointer."),
    initializes: z
      .strictObject({ family, argument })
      .optional()
      .describe("Sets up the caller's own struct, passed by address, which the family's releaser must later be given."),
    success: z
      .enum(["zero", "nonzero", "nonnegative", "positive"])
      .optional()
      .describe("Which results mean that `allocates` or `initializes` took effect."),
    releases: z
      .strictObject({
        family,
        argument,
        acceptsNull: z.boolean().optional().describe("Passing null is documented to be harmless."),
        counted: z.boolean().optional().describe("Drops one reference, so the object may live on."),
      })
      .optional()
      .describe("Releases an argument. With `allocates` as well, it does so only when it succeeds, like `realloc`."),
    keeps: z
      .array(argument)
      .optional()
      .describe("Arguments that the callee stores or takes over. Every other argument is only borrowed for the call."),
    returnsArgument: argument.optional().describe("The result is this argument itself."),
    returnsInto: argument.optional().describe("The result is null or points somewhere into this argument."),
    advances: argument
      .optional()
      .describe("Returns the pointer that this argument points to, and moves that pointer on, like `strsep`."),
    returnsStack: z
      .boolean()
      .optional()
      .describe("The result lies in the caller's stack frame, like that of `alloca`."),
    returnsNull: z
      .enum(["out-of-memory", "failure", "absent", "never"])
      .optional()
      .describe("When the result is null."),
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
  })
  .describe("What a function does to ownership.");

export const functionModelSchema: z.ZodType<FunctionModel> = row;

export const libraryModelSchema: z.ZodType<LibraryModel> = z
  .strictObject({
    library: name.describe("The library's name."),
    documentation: z.array(z.string().min(1)).describe("Where the rows were checked."),
    prefixes: z.array(name).optional().describe("How all its names begin."),
    functions: z.array(row.omit({ name: true }).extend({ names: z.array(name).min(1) })),
    borrowers: z.array(name).describe("Functions that only borrow their arguments and return nothing to release."),
  })
  .describe("The models of one library's functions.");
