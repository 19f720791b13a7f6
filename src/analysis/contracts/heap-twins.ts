/** An allocator behind a function pointer, or too involved to follow, is believed by its name, when the repository also calls its twin. */
import { ANY_FAMILY, type FunctionModel } from "../../base/core/model.js";
import type { CallInstruction } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import type { Value } from "../domain/value.js";
import { isAbsent, type Refusal, type Summary } from "../summary/summary.js";

const HEAP_FUNCTION = /^(.*?)([Mm]alloc|[Cc]alloc|[Ss]trn?dup|[Rr]ealloc|[Ff]ree)$/;

export function heapVerbOf(name: string): "allocate" | "reallocate" | "free" | undefined {
  const verb = HEAP_FUNCTION.exec(name)?.[2]?.toLowerCase();
  if (verb === undefined) return undefined;
  return verb === "free" ? verb : verb === "realloc" ? "reallocate" : "allocate";
}

/** An allocator's own `free` takes any block, and puts it into a list or a tree where it is lost sight of. */
export function leavesBlockOpen({ callee }: CallInstruction, body: Summary | Refusal, block: Value): boolean {
  const [only, other] = callee.signature?.parameters ?? [];
  if (heapVerbOf(callee.name) !== "free" || only?.type.name !== "void" || other) return false;
  return typeof body === "string"
    ? body === "too-long" || body === "too-many-paths" || body === "too-deep"
    : body.cases.some(({ retains }) => retains.has(block)) &&
        body.cases.every((one) => one.retains.has(block) || isAbsent(one, block));
}

export function rowFromTwins(
  { index, models }: Program,
  { callee, args, source }: CallInstruction,
): FunctionModel | undefined {
  if (callee.isMethod || args.length === 0 || (callee.name !== "" && !heapVerbOf(callee.name))) return undefined;
  // A macro may be all that the repository's functions ever write.
  const [name = "", prefix, verb = ""] =
    HEAP_FUNCTION.exec(source.span.macro ?? "") ?? HEAP_FUNCTION.exec(callee.name) ?? [];
  const twins = /^[A-Z]/.test(verb) ? ["Free", "Malloc"] : ["free", "malloc"];
  if (!prefix || twins.some((twin) => index.filesCalling(prefix + twin).length === 0)) return undefined;
  // A project that declares its own `kmalloc`, and no `kfree`, has nothing to release the result with.
  const isDeclared = (twin: string): boolean =>
    index.globals(prefix + twin).length + index.macros(prefix + twin).length > 0;
  if (callee.declaration && models.find(name) && !twins.every(isDeclared)) return undefined;
  const [allocates, releases] = [{ family: ANY_FAMILY }, { family: ANY_FAMILY, argument: 0 }];
  if (heapVerbOf(name) === "free") return args.length === 1 ? { name, releases } : undefined;
  if (heapVerbOf(name) === "reallocate") return { name, allocates, releases };
  const takesHeap = !verb.endsWith("dup") && args[0] !== undefined && args[0].type.pointers > 0;
  return takesHeap ? undefined : { name, allocates };
}
