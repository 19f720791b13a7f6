/** An allocator behind a function pointer is believed by its name, when the repository also calls its twin. */
import { ANY_FAMILY, type FunctionModel } from "../../core/model.js";
import type { CallInstruction } from "../../ir/ir.js";
import type { Program } from "../../sema/program.js";

const HEAP_FUNCTION = /^(.*?)(malloc|calloc|strn?dup|realloc|free)$/;

export function heapVerbOf(name: string): "allocate" | "reallocate" | "free" | undefined {
  const verb = HEAP_FUNCTION.exec(name.toLowerCase())?.[2];
  return verb === "free" ? verb : verb === "realloc" ? "reallocate" : (verb && "allocate") || undefined;
}

export function rowFromTwins({ index }: Program, { callee, args, source }: CallInstruction): FunctionModel | undefined {
  const { name } = callee;
  if (callee.bodies.length > 0 || callee.isMethod || !heapVerbOf(name)) return undefined;
  // A macro may be all that the repository's functions ever write.
  const [, prefix, verb] = HEAP_FUNCTION.exec(source.span.macro ?? "") ?? HEAP_FUNCTION.exec(name) ?? [];
  if (!prefix || index.filesCalling(`${prefix}free`).length === 0 || index.filesCalling(`${prefix}malloc`).length === 0)
    return undefined;
  const [allocates, releases] = [{ family: ANY_FAMILY }, { family: ANY_FAMILY, argument: 0 }];
  if (verb === "free") return args.length === 1 ? { name, releases } : undefined;
  const takesHeap = verb !== "realloc" && !verb?.endsWith("dup") && args[0] !== undefined && args[0].type.pointers > 0;
  return takesHeap ? undefined : verb === "realloc" ? { name, allocates, releases } : { name, allocates };
}
