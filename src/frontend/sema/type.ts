import { NONE } from "../../base/core/collections.js";
import type { IndexedFile } from "../index/definition.js";
import type { TypeName } from "../syntax/ast.js";
import type { ClassInfo } from "./class-info.js";

/** What a type means for lifetimes. */
export type Category =
  | "scalar"
  | "pointer"
  | "array"
  /** Refers to memory that something else owns: `string_view`, `span`, or a class shaped like them. */
  | "view"
  | "iterator"
  /** A result code wrapped in a class. It is zero when all went well. */
  | "status"
  | "unique"
  | "shared"
  | "string"
  | "vector"
  | "deque"
  /** A container whose elements never move: lists, maps and sets. */
  | "nodes"
  | "optional"
  | "function"
  | "record"
  | "unknown";

/** A type with its aliases followed. */
export interface Type extends Pick<TypeName, "name" | "pointers" | "reference" | "isArray" | "isConst" | "builtin"> {
  /** The category of the innermost type, under any pointers. */
  base: Category;
  args: Type[];
  record: ClassInfo | undefined;
  /** The lengths of an array as they are written, and where. */
  lengths?: { tokens: string[][]; context: Context } | undefined;
}

/** Where a name is written. */
export interface Context {
  file: IndexedFile;
  /** The enclosing class. */
  record: ClassInfo | undefined;
  /** Template parameters and local aliases. */
  bindings: ReadonlyMap<string, Type>;
}

export function plainType(name: string, base: Category, changes: Partial<Type> = {}): Type {
  const { args = NONE, pointers = 0, reference = "", isArray = false, isConst = false, record } = changes;
  return { name, base, args, pointers, reference, isArray, isConst, record, builtin: undefined, lengths: undefined };
}

export function withDeclarator(type: Type, pointers: number, reference: Type["reference"], isArray: boolean): Type {
  const { name, base, args, isConst, record, builtin } = type;
  const lengths = isArray ? type.lengths : undefined;
  return { name, base, args, pointers, reference, isArray, isConst, record, builtin, lengths };
}

export const UNKNOWN = plainType("", "unknown");
export const INTEGER = plainType("int", "scalar");
const CHARACTER = plainType("char", "scalar");
export const TEXT = plainType("char", "scalar", { pointers: 1, isConst: true });
export const RAW_POINTER = plainType("void", "scalar", { pointers: 1 });
export const STRING = plainType("string", "string");

export function categoryOf(type: Type): Category {
  return type.isArray ? "array" : type.pointers > 0 ? "pointer" : type.base;
}

const VALUES = new Set<Category>(["scalar", "pointer", "view", "iterator", "status", "unknown"]);
const CONTAINERS = new Set<Category>(["string", "vector", "deque", "nodes"]);

/** An object is handled by its address; anything else is one value. */
export function isObject(type: Type): boolean {
  return !VALUES.has(categoryOf(type));
}

export function isContainer(type: Type): boolean {
  return CONTAINERS.has(categoryOf(type));
}

export function isMap({ name }: Type): boolean {
  return /map$/i.test(name);
}

export function isSmartPointer(type: Type): boolean {
  return categoryOf(type) === "unique" || categoryOf(type) === "shared";
}

export function pointerTo(type: Type): Type {
  return withDeclarator(type, type.pointers + 1, "", false);
}

export function referenceTo(type: Type): Type {
  return withDeclarator(type, type.pointers, "&", type.isArray);
}

export function withoutReference(type: Type): Type {
  return type.reference ? withDeclarator(type, type.pointers, "", type.isArray) : type;
}

export function elementOf(type: Type): Type {
  if (type.base === "string" || (type.base === "view" && type.args.length === 0)) return CHARACTER;
  return isMap(type) ? plainType("pair", "record", { args: type.args }) : (type.args[0] ?? UNKNOWN);
}

/** What `*`, `->` or `[]` gives. */
export function pointee(type: Type): Type {
  if (type.isArray) return withDeclarator(type, type.pointers, "", false);
  if (type.pointers > 0) return withDeclarator(type, type.pointers - 1, "", false);
  if (type.base === "record" || type.base === "scalar") return UNKNOWN;
  const element = isMap(type) ? (type.args[1] ?? UNKNOWN) : elementOf(type);
  return element.isArray ? withDeclarator(element, element.pointers, element.reference, false) : element;
}

export function showType(type: Type): string {
  const args = type.args.length > 0 ? `<${type.args.map(showType).join(", ")}>` : "";
  return `${type.name || "?"}${args}${"*".repeat(type.pointers)}${type.isArray ? "[]" : ""}${type.reference}`;
}
