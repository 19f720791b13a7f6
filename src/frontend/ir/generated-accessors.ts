/** The methods that protobuf generates for each field. Their classes are seldom in the repository. */
import type { IndexedFile } from "../index/definition.js";
import type { Callee } from "../sema/callees.js";
import type { Program } from "../sema/program.js";
import type { Type } from "../sema/type.js";
import type { Call } from "../syntax/ast.js";
import { walk } from "../syntax/walk.js";
import type { Lowering } from "./lowering.js";

const ACCESSOR = /^(release_|set_allocated_)(\w+)$/;

function seesGeneratedCode({ includes }: Program, file: IndexedFile): boolean {
  return [file, ...includes.of(file)].some((one) => one.includes().some((name) => name.includes(".pb.h")));
}

/** `release_date()` may be the getter of a field of that name, but no getter gives a pointer. */
function initializesPointer({ body }: Lowering, call: Call): boolean {
  let isFound = false;
  walk(body, (node) => {
    if (node.kind === "declaration")
      isFound ||= node.declarators.some(({ initializer, type }) => initializer === call && type.pointers > 0);
  });
  return isFound;
}

/** The callee with its row, where the call can be to such a method. */
export function asGeneratedAccessor(lowering: Lowering, callee: Callee, receiver: Type, call: Call): Callee {
  const [, verb, field] = ACCESSOR.exec(callee.name) ?? [];
  if (!verb || receiver.record || callee.model || callee.declaration) return callee;
  const { program, context, definition } = lowering;
  if (program.index.methods(callee.name).length > 0 || !seesGeneratedCode(program, context.file)) return callee;
  const isRelease = verb === "release_";
  // A function that calls both only lends the field to the message.
  if (definition.text.includes(`${isRelease ? "set_allocated_" : "release_"}${field}`)) return callee;
  const fits = isRelease ? call.args.length === 0 && initializesPointer(lowering, call) : call.args.length === 1;
  return fits ? { ...callee, model: program.models.find(`*::${verb}*`) } : callee;
}
