/** Classes that are known by their shape: a project's own views and function objects. */
import type { Definition } from "../index/definition.js";
import { codeOf } from "../syntax/code.js";
import type { Declared } from "../syntax/declarations.js";
import type { ClassInfo } from "./class-info.js";
import type { Program } from "./program.js";

const LENGTH = /size|len|count|num|^_?n_?$/i;
const INTEGER = /size|int|long|unsigned|^[ui]\d+$/;
const MANAGES_MEMORY = /[=({]\s*new\b|\bdelete\s*(\[\]\s*)?\w+;|(alloc|free)\w*\(|\bvirtual\b/;
const END = /end|last|limit/i;

export interface Members {
  /** The class, and the base that holds its fields if it has none of its own. */
  classes: ClassInfo[];
  fields: (Declared & { definition: Definition })[];
}

/** A pointer with a length or an end, which the class neither allocates nor releases. */
export function isView({ frontEnd }: Program, { classes, fields }: Members): boolean {
  const pointers = fields.filter(({ type }) => type.pointers === 1 && !type.isArray);
  const length = fields.find(({ type }) => type.pointers === 0 && !type.isArray && INTEGER.test(type.name));
  const methods = (name: (record: ClassInfo) => string): Definition[] =>
    classes.flatMap((record) => record.methods(name(record)));
  if (methods(({ name }) => `~${name}`).some((one) => !frontEnd.signature(one).specifiers.has("default"))) return false;
  if (fields.length === 2 && pointers.length === 1 && length && methods(() => "data").length > 0) return true;
  const isBounded = length
    ? pointers.length === fields.length - 1 && LENGTH.test(length.definition.name)
    : fields.length === 2 && pointers.length === 2 && END.test(pointers[1]?.definition.name ?? "");
  const element = pointers.map(({ type }) => type).find(({ name }) => /char|int8|^u8$|byte|^[A-Z]$/.test(name));
  const isMadeFromOthers = methods(({ name }) => name).some((constructor) => {
    const given = frontEnd.signature(constructor).parameters[0]?.type;
    return given && (given.pointers === 1 ? given.name === element?.name : /string|vector/i.test(given.name));
  });
  return (
    isBounded &&
    element !== undefined &&
    isMadeFromOthers &&
    fields.every(({ definition }) => definition.isHidden) &&
    !classes.some(({ definition }) => MANAGES_MEMORY.test(codeOf(definition)))
  );
}

/** Like `std::function`: a template that can be called, is made from any callable, and destroys its copy of that. */
export function isFunctionObject({ frontEnd }: Program, record: ClassInfo, isTemplate: boolean): boolean {
  return (
    isTemplate &&
    record.methods("operator()").length > 0 &&
    record.methods(`~${record.name}`).length > 0 &&
    record.methods("operator=").length > 0 &&
    record.methods(record.name).some((constructor) => {
      const { parameters, templateParameters } = frontEnd.signature(constructor);
      return parameters.length === 1 && templateParameters.includes(parameters[0]?.type.name ?? "");
    })
  );
}
