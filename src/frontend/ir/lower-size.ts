/** Lowers `sizeof` and the lengths of arrays, and notes each array and subscript for the check of bounds. */
import { elementSizeOf } from "../sema/sizes.js";
import { categoryOf, pointee, type Type } from "../sema/type.js";
import type { Context } from "../sema/types.js";
import { plainName, type Expression, type Name } from "../syntax/ast.js";
import { typeNamed } from "../syntax/declarations.js";
import { measuredBy } from "../syntax/measured.js";
import { numberValue } from "../syntax/tokens.js";
import { spell, walk } from "../syntax/walk.js";
import { addressOf, type Operand, type Variable } from "./ir.js";
import type { Lowered, Lowering } from "./lowering.js";

const PRECEDENCE: Record<string, number> = { "<<": 1, "+": 2, "-": 2, "*": 3, "/": 3 };
const TAGS = /^(struct|union|enum|class|const)$/;
const BUILTIN_WORD = /^(int|char|long|short|unsigned|signed|float|double)$/;
/** Class constants that are defined by each other are followed this far. */
const MAX_CONSTANT_DEPTH = 3;

function binary(operator: string, left: Operand, right: Operand): Operand {
  return { kind: "binary", operator, left, right };
}

/** A size that cannot be worked out is still the same wherever it is written the same. */
export function lowerSizeof(lowering: Lowering, node: Name): Operand {
  const tokens = measuredBy(node.name) ?? [];
  const type = measuredType(lowering, tokens);
  if (type) lowering.layout.measured.set(node, type);
  return (
    (type && sizeOf(lowering, type, tokens.join("").replace(/[()]/g, ""))) ?? {
      kind: "symbol",
      name: node.name,
      isPositive: true,
    }
  );
}

/** Passes `lowered` on. A parameter that is declared as an array counts as one. */
export function noteArray(lowering: Lowering, lowered: Lowered, source: Expression): Lowered {
  const { type, operand } = lowered;
  const length = type.lengths && lengthOf(lowering, type, 0, spell(source));
  if (length) lowering.layout.arrays.set(operand, { length, type, source });
  return lowered;
}

export function noteSubscript(lowering: Lowering, source: Expression, of: Type, base: Operand, index: Operand): void {
  lowering.layout.subscripts.set(source, { of, base, index });
}

function sizeOf(lowering: Lowering, type: Type, name: string): Operand | undefined {
  const element = elementSizeOf(type);
  if (element === undefined || (type.isArray && !type.lengths)) return undefined;
  let size: Operand | undefined =
    typeof element === "number"
      ? { kind: "constant", value: element }
      : { kind: "symbol", name: element, isPositive: true };
  for (let at = 0; size && type.isArray && at < (type.lengths?.tokens.length ?? 0); at++) {
    const length = lengthOf(lowering, type, at, name);
    size = length && (element === 1 && at === 0 ? length : binary("*", length, size));
  }
  return size;
}

function lengthOf(
  lowering: Lowering,
  { lengths, isArray }: Type,
  dimension: number,
  name: string,
): Operand | undefined {
  const tokens = lengths?.tokens[dimension];
  // A length that is left to the initializer is still the same wherever it is asked for.
  if (isArray && tokens?.length === 0) return { kind: "symbol", name: `length of ${name}`, isPositive: true };
  return lengths && tokens && constantOf(lowering, tokens, lengths.context, 0);
}

/** The value of a sum or product of numbers and constants. */
function constantOf(lowering: Lowering, tokens: string[], context: Context, depth: number): Operand | undefined {
  let at = 0;
  const operand = (): Operand | undefined => {
    const text = tokens[at++] ?? "";
    if (text === "(") {
      const inner = expression(0);
      return tokens[at++] === ")" ? inner : undefined;
    }
    if (!/^\d/.test(text)) return /^\w/.test(text) ? constantNamed(lowering, text, context, depth) : undefined;
    const value = numberValue(text);
    return value === undefined ? undefined : { kind: "constant", value };
  };
  const expression = (above: number): Operand | undefined => {
    let left = operand();
    for (let rank; left && (rank = PRECEDENCE[tokens[at] ?? ""] ?? 0) > above;) {
      const operator = tokens[at++] as string;
      const right = expression(rank);
      left = right && binary(operator, left, right);
    }
    return left;
  };
  const value = expression(0);
  return at === tokens.length ? value : undefined;
}

function constantNamed(lowering: Lowering, name: string, context: Context, depth: number): Operand | undefined {
  const { types, globals } = lowering.program;
  const isLocal = context === lowering.context;
  const source = plainName({ name, span: lowering.definition.nameSpan });
  // An array in its own length, as in `int n[sizeof(n)]`, must not be followed for ever.
  if (measuredBy(name)) return undefined;
  const local = isLocal ? lowering.names.get(name) : undefined;
  if (local) {
    if (!("variable" in local) || !keepsItsValue(lowering, local.variable)) return undefined;
    local.variable.lastBlock = Infinity;
    return { kind: "load", address: addressOf(local.variable), source };
  }
  if (context.bindings.has(name)) return undefined;
  const member = context.record?.named(name).find(({ kind }) => kind === "variable");
  if (member) {
    const tokens = types.declarationOf(member).initializer?.map(({ text }) => text);
    return tokens && depth < MAX_CONSTANT_DEPTH ? constantOf(lowering, tokens, { ...context }, depth + 1) : undefined;
  }
  const global = globals.find(name, undefined, context.file);
  if (global.kind === "constant") return { kind: "constant", value: global.value };
  if (global.kind === "symbol") return { kind: "symbol", name, isPositive: global.isFailure };
  const isConstant = global.kind === "variable" && global.type.isConst;
  return isConstant ? { kind: "load", address: { kind: "global", name, isDeclared: true }, source } : undefined;
}

function keepsItsValue({ body }: Lowering, { name, type }: Variable): boolean {
  let isChanged = false;
  if (!type.isConst)
    walk(body, (node) => {
      const isTaken = node.kind === "update" || (node.kind === "unary" && node.operator === "&");
      const target = node.kind === "assign" ? node.target : isTaken ? node.operand : undefined;
      isChanged ||= target !== undefined && spell(target) === name;
    });
  return !isChanged;
}

function measuredType(lowering: Lowering, tokens: string[]): Type | undefined {
  return typeOfPlace(lowering, tokens) ?? writtenType(lowering, tokens);
}

function writtenType(lowering: Lowering, tokens: string[]): Type | undefined {
  const words = tokens.filter((text) => text !== "*" && !TAGS.test(text));
  const [name = ""] = words;
  const isBuiltin = words.every((word) => BUILTIN_WORD.test(word));
  if (!/^\w+$/.test(name) || tokens[0] === "*" || (words.length > 1 && !isBuiltin)) return undefined;
  const pointers = tokens.filter((text) => text === "*").length;
  const isTagged = tokens.includes("struct") || tokens.includes("union");
  const type = lowering.resolve(
    typeNamed(name, { pointers, isTagged, builtin: isBuiltin ? words.join(" ") : undefined }),
  );
  // A name that nothing declares may as well be an array.
  const isKnown = type.record !== undefined || type.name !== name || isBuiltin || name.endsWith("_t");
  return isKnown || pointers > 0 || tokens.length > 1 ? type : undefined;
}

/** The type of a variable, or of what `*`, `[]`, `.` and `->` reach from one. */
function typeOfPlace(lowering: Lowering, tokens: string[]): Type | undefined {
  const { types } = lowering.program;
  let at = 0;
  const inside = (type: Type | undefined): Type | undefined =>
    type && /^(pointer|array)$/.test(categoryOf(type)) && (!type.isArray || type.lengths?.tokens.length === 1)
      ? pointee(type)
      : undefined;
  const place = (): Type | undefined => {
    const text = tokens[at++] ?? "";
    if (text === "*") return inside(place());
    let type = text === "(" ? place() : typeOfName(lowering, text);
    if (text === "(" && tokens[at++] !== ")") return undefined;
    for (let next = tokens[at]; type && (next === "[" || next === "." || next === "->"); next = tokens[at]) {
      const holder: Type | undefined = next === "." ? type : inside(type);
      type = next === "[" ? holder : holder && types.field(holder, tokens[at + 1] ?? "")?.type;
      at = next === "[" ? tokens.indexOf("]", at) + 1 || tokens.length + 1 : at + 2;
    }
    return type;
  };
  const type = place();
  return at === tokens.length ? type : undefined;
}

function typeOfName({ names, context, program }: Lowering, name: string): Type | undefined {
  const local = names.get(name);
  if (local) return ("variable" in local ? local.variable : local).type;
  if (!/^\w+$/.test(name) || TAGS.test(name) || BUILTIN_WORD.test(name)) return undefined;
  const field = context.record && program.types.field(program.types.typeOfClass(context.record), name);
  if (field) return field.type;
  const global = program.globals.find(name, undefined, context.file);
  return global.kind === "variable" && global.isDeclared ? global.type : undefined;
}
