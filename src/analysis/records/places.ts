/** From the addresses on a path to the fields that they are, and to the functions that name those. */
import { uniqueBy } from "../../base/core/collections.js";
import type { Definition } from "../../frontend/index/definition.js";
import { blocksOf, instructionsOf, operandsOf, type FunctionIR, type Operand } from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { mentions } from "../../frontend/sema/mentions.js";
import type { Program } from "../../frontend/sema/program.js";
import type { Type } from "../../frontend/sema/type.js";
import type { Field } from "../contracts/field-flow.js";
import type { Value } from "../domain/value.js";

/** Beyond this, a name is too common to follow out of the files that are nearest to it. */
const MAX_FILES = 30;

/** Undefined for a field whose class is not known. A global has no record. */
export function fieldAt(program: Program, ir: FunctionIR, { kind, name, base }: Value): Field | undefined {
  if (kind === "global") return { name, isGlobal: true };
  const holder = base && typeOf(program, ir, base);
  const declared = holder && program.types.field(holder, name)?.record;
  // The holder may have come as a `void *`.
  const records = new Set(
    declared ? [declared] : fieldsIn(ir).flatMap((one) => (one.name === name ? [one.record] : [])),
  );
  const [record] = records;
  return record && records.size === 1 ? { name, record } : undefined;
}

function typeOf(program: Program, ir: FunctionIR, { kind, name, base }: Value): Type | undefined {
  if (kind === "parameter") return ir.parameters[Number(name)]?.type;
  const outer = base && typeOf(program, ir, base);
  return outer && kind === "field" ? program.types.field(outer, name)?.type : outer;
}

export function typeOfField({ types }: Program, { record, name }: Field): Type | undefined {
  return record && types.field(types.typeOfClass(record), name)?.type;
}

/** Every field that the function's instructions and tests name. */
export function fieldsIn(ir: FunctionIR): Field[] {
  const tests = blocksOf(ir).flatMap(({ terminator }) => (terminator.kind === "branch" ? [terminator.condition] : []));
  return [...instructionsOf(ir).flatMap(operandsOf), ...tests].flatMap(fieldsOf);
}

/** The field or global at an address. */
export function placeOf(address: Operand): Field | undefined {
  if (address.kind === "global") return address.isDeclared ? { name: address.name, isGlobal: true } : undefined;
  return address.kind === "field" && address.record ? address : undefined;
}

/** Outermost first, and last the global that they lie in. */
export function fieldsOf(operand: Operand): Field[] {
  if (operand.kind === "load") return fieldsOf(operand.address);
  if (operand.kind === "global") return [{ name: operand.name, isGlobal: operand.isDeclared }];
  if (operand.kind === "not") return fieldsOf(operand.operand);
  if (operand.kind === "binary") return [...fieldsOf(operand.left), ...fieldsOf(operand.right)];
  return "base" in operand ? [...(operand.kind === "field" ? [operand] : []), ...fieldsOf(operand.base)] : [];
}

/** The functions that name a field or global, from the file of `near` outwards. The list may be incomplete. */
export function usersNear(
  { index }: Program,
  { name, record }: Field,
  near: Definition,
  maxFiles = MAX_FILES,
): Definition[] {
  const others = index.filesUsingField(name);
  const files = [near.file, ...(record ? [record.definition.file] : []), ...(others.length > maxFiles ? [] : others)];
  return uniqueBy(files, ({ path }) => path).flatMap((file) => file.functions().filter((user) => mentions(user, name)));
}

export function sameField(a: Field, b: Field): boolean {
  return a.name === b.name && a.record === b.record;
}

export function ownRecord({ hasReceiver, parameters }: FunctionIR): ClassInfo | undefined {
  return hasReceiver ? parameters[0]?.type.record : undefined;
}
