/** Lowers what gives a view or a reference without being followed as a call. */
import { standardMethodType } from "../sema/standard-types.js";
import { categoryOf, isObject, type Type } from "../sema/type.js";
import type { Call, Expression, Member } from "../syntax/ast.js";
import { addressOf, LENT_SLOT, UNKNOWN_VALUE, type Argument } from "./ir.js";
import { shapeOf } from "./lower-call.js";
import { lower, lvalue, NOTHING, rvalue, valueOf } from "./lower-expression.js";
import type { Lowered, Lowering } from "./lowering.js";

const MEASURES = /^(size|length|(is_?)?(empty|null)|remove_\w+)$/i;
const REPOINTS = /^(clear|reset|assign|set|init|swap)/i;

function isView(type: Type): boolean {
  return categoryOf(type) === "view";
}

/** A view is one value, the pointer in it. Its methods read through that, or give a pointer into the same place. */
export function lowerViewMethod(
  lowering: Lowering,
  view: Lowered,
  node: Call,
  member: Member,
  args: Argument[],
): Lowered {
  const { builder, program } = lowering;
  const { name, span } = member;
  const value = valueOf(view, member.object);
  const standard = standardMethodType(view.type, name);
  if (["pointer", "iterator", "view"].includes(categoryOf(standard))) return rvalue(value, standard);
  const { returns } = view.type.record ? program.callees.method(view.type, shapeOf(name, args)) : { returns: standard };
  const isPart = !returns.reference && (isView(returns) || (returns.pointers === 1 && returns.base === "scalar"));
  if (isPart && !args.some(({ type }) => type.pointers > 0 && !type.isConst)) return rvalue(value, returns);
  if (REPOINTS.test(name)) lowering.assign(view.operand, UNKNOWN_VALUE, span);
  else if (!MEASURES.test(name)) builder.emit({ kind: "read", value, source: member.object });
  for (const argument of args)
    builder.emit({ kind: "escape", value: argument.value, contents: isObject(argument.type), span });
  if (!isObject(returns) || returns.reference) return NOTHING;
  const made = builder.temporary(returns, node);
  if (returns.args.some(isView))
    lowering.assign({ kind: "field", base: addressOf(made), name: LENT_SLOT }, value, span);
  return lvalue(addressOf(made), returns, made);
}

/** As in `name.toStdString().c_str()` or `node.as<std::string>().c_str()`: a conversion to text makes a new string. */
export function readsConvertedText({ name, object, isArrow }: Member): boolean {
  const method = object.kind === "call" && object.callee.kind === "member" && !isArrow ? object.callee : undefined;
  if (!method || !/^(c_str|constData|data)$/.test(name)) return false;
  const [wanted] = method.typeArguments;
  return wanted
    ? /^(as|get|cast|to)$/.test(method.name) && /^w?string$/.test(wanted.name) && !wanted.reference && !wanted.pointers
    : /^(to(Utf8|Latin1|Local8Bit|Ascii|StdW?String)|to_string|(generic_|u8|w)string)$/.test(method.name);
}

/** `std::min` and its kin give a reference to an argument, which does not extend the life of a temporary. */
export function lowerChoice(lowering: Lowering, node: Expression): Lowered | undefined {
  if (node.kind !== "call" || node.callee.kind !== "name" || node.callee.scope[0] !== "std") return undefined;
  const { name } = node.callee;
  if (!/^(min|max|clamp)$/.test(name) || node.args.length < 2 || node.args[0]?.kind === "list") return undefined;
  const candidates = node.args
    .slice(0, name === "clamp" ? 3 : 2)
    .map((source) => ({ source, ...lower(lowering, source) }));
  for (const other of node.args.slice(candidates.length)) lower(lowering, other);
  const object = candidates.find(({ temporary, operand }) => temporary && operand.kind === "variable");
  if (object) return lvalue(object.operand, object.type);
  const number = candidates.find(
    ({ isAddress, type, source }) => !isAddress && categoryOf(type) === "scalar" && source.kind !== "name",
  );
  if (!number) return NOTHING;
  const temporary = lowering.builder.temporary(number.type, number.source);
  temporary.isAddressTaken = true;
  return lvalue(addressOf(temporary), number.type);
}
