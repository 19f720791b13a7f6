/** The row that holds at one call, once its variants and its format have been read against the arguments. */
import type { FunctionModel, Variant } from "../../base/core/model.js";
import type { Callee } from "../sema/callees.js";
import { readFormat } from "../sema/format-languages.js";
import type { Program } from "../sema/program.js";
import type { Expression, Member } from "../syntax/ast.js";
import { spell, withoutCasts } from "../syntax/walk.js";
import type { Argument } from "./ir.js";

export function withRowAt(callee: Callee, args: Argument[]): Callee {
  const { model } = callee;
  if (!model || !(model.when ?? model.format ?? model.takes)) return callee;
  const { name, arity, callsBack } = model;
  const variant = model.when?.find((one) => fits(one, args[one.argument]));
  const row = variant ? { name, arity, callsBack, ...variant.then } : model;
  return { ...callee, model: withTakes(withFormat(row, args), args) };
}

/** `GFP_KERNEL | __GFP_NOFAIL` is written as each of its names. */
function flagsIn(source: Expression): (string | false | undefined)[] {
  const plain = withoutCasts(source);
  const isUnion = plain.kind === "binary" && plain.operator === "|";
  const parts = isUnion ? [plain.left, plain.right].flatMap(flagsIn) : [];
  return [source.span.macro, plain.kind === "name" && plain.name, ...parts];
}

function fits({ is = [], hasType = [] }: Variant, argument: Argument | undefined): boolean {
  if (!argument) return false;
  const { value, source, type } = argument;
  const isAddress = value.kind === "variable" && withoutCasts(source).kind === "unary";
  const spellings = [...flagsIn(source), isAddress && "&", value.kind === "constant" && value.value];
  const isSpelled = (way: string | number): boolean =>
    spellings.some((spelling) => spelling !== false && String(spelling) === String(way));
  return hasType.includes(type.name) || is.some(isSpelled);
}

/** A format that cannot be read may do anything with the later arguments. */
function withFormat(row: FunctionModel, args: Argument[]): FunctionModel {
  if (!row.format) return row;
  const { language, argument, first = argument + 1 } = row.format;
  const source = args[argument] && withoutCasts(args[argument].source);
  const read = source?.kind === "string" ? readFormat(language, source.text.slice(1, -1), first) : undefined;
  const { keeps, takes, sinks, outputs } =
    read?.next === args.length ? read : { keeps: [...args.keys()].slice(first), takes: [], sinks: [], outputs: [] };
  return {
    ...row,
    keeps: [...(row.keeps ?? []), ...keeps],
    sinks: [...(row.sinks ?? []), ...sinks],
    outputs: [...(row.outputs ?? []), ...outputs],
    takes: takes.length > 0 ? { arguments: takes } : row.takes,
  };
}

/** `SSL_set_bio(ssl, bio, bio)` takes one reference. In `fdopen(dup(fd), "r")` the author has nothing left to release. */
function withTakes(row: FunctionModel, args: Argument[]): FunctionModel {
  if (!row.takes || row.format) return row;
  const sources = row.takes.arguments.map((at) => args[at] && withoutCasts(args[at].source));
  const spellings = sources.map((source) => (source?.kind === "name" ? source.name : source));
  const distinct = row.takes.arguments.filter((_, at) => spellings.indexOf(spellings[at]) === at);
  const onSuccess = row.takes.onSuccess && sources.some((source) => source?.kind !== "call");
  return { ...row, takes: { ...row.takes, arguments: distinct, onSuccess } };
}

/** C spells a method as `(*env)->FindClass(env, name)`. */
export function tableMethod(
  { callees }: Program,
  { object, name }: Member,
  [self, ...args]: Argument[],
): { callee: Callee; args: Argument[] } | undefined {
  const isTable =
    self && object.kind === "unary" && object.operator === "*" && spell(object.operand) === spell(self.source);
  const callee = isTable ? callees.libraryMethod(self.type, name) : undefined;
  return callee && { callee, args };
}
