/** Calls and accesses that do not fit their declarations. Lines of the base meet the head's declarations here. */
import { categoryOf, isSmartPointer, pointee, RAW_POINTER, type Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { calleeName, spell } from "../../frontend/syntax/walk.js";
import type { Code } from "../reading/code.js";
import { findAll, type Of } from "../reading/tree.js";

export function misfitsIn(code: Code): string[] {
  return findAll(code.root, "call", "delete", "member").flatMap(({ node }) => {
    const isFit =
      node.kind === "call"
        ? isCallable(code, node)
        : node.kind === "member"
          ? exists(code, node)
          : isDeletable(code, node);
    return isFit ? [] : [`${spell(node)} does not fit`];
  });
}

/** Whether a value converts to a parameter's type. An unknown type is taken to. */
export function fits({ program, isCpp }: Code, given: Type | undefined, wanted: Type): boolean {
  if (!given || given.base === "unknown" || wanted.base === "unknown") return true;
  const levels = given.pointers + Number(given.isArray);
  // A class may have a constructor for it.
  if (wanted.pointers === 0 && !wanted.isArray)
    return wanted.base !== "scalar" || levels === 0 || wanted.name === "bool";
  if (isCpp && given.isConst && !wanted.isConst && levels === 1) return false;
  if (wanted.name === "void" && wanted.pointers === 1) return levels > 0;
  if (given.name === "void") return levels === 1 && !isCpp;
  const isDerived = given.record && program.types.bases(given.record).some(({ record }) => record === wanted.record);
  return levels === wanted.pointers + Number(wanted.isArray) && (given.name === wanted.name || isDerived === true);
}

/** A cast decides the type, and the syntax tree does not keep enough of it. */
function typeGiven(code: Code, value: Expression): Type | undefined {
  return value.kind === "cast" ? undefined : code.typeOf(value);
}

function isCallable(code: Code, node: Of<"call">): boolean {
  const { program, definition } = code;
  const { callee } = code.callAt(node) ?? {};
  const name = calleeName(node.callee);
  const isPlain = node.callee.kind === "name" && node.callee.scope.length === 0;
  const functions = program.index.globals(name).filter(({ kind }) => kind === "function" || kind === "prototype");
  if (isPlain && (code.local(name, node.span) ?? code.parameter(name) ?? code.fieldNamed(name, node.span)))
    return functions.length === 0 && !program.models.find(name);
  if (callee?.model) {
    const released = node.args[callee.model.releases?.argument ?? -1];
    return (
      !released || callee.model.releases?.family !== "malloc" || fits(code, typeGiven(code, released), RAW_POINTER)
    );
  }
  const { declaration, signature } = callee ?? {};
  if (!callee || !declaration || !signature) return !isPlain || functions.length === 0;
  const isBelow = functions.every(({ file, span }) => file === definition.file && span.start > definition.span.start);
  if (declaration.owner === "" ? isBelow : declaration.isHidden && !isPlain && declaration.owner !== definition.owner)
    return false;
  const { parameters, isVariadic } = signature;
  return (
    (isVariadic || node.args.length <= parameters.length) &&
    parameters.every(({ hasDefault }, at) => {
      const [argument, wanted] = [node.args[at], program.callees.parameterType(callee, at)];
      if (!argument) return hasDefault;
      const isMisplacedNumber = argument.kind === "number" && argument.value !== 0 && (wanted?.pointers ?? 0) > 0;
      return !isMisplacedNumber && (!wanted || fits(code, typeGiven(code, argument), wanted));
    })
  );
}

function exists(code: Code, { object, name, isArrow }: Of<"member">): boolean {
  const { types } = code.program;
  const type = typeGiven(code, object);
  if (!type || type.base === "unknown") return true;
  const isPointer = categoryOf(type) === "pointer" || type.isArray;
  if (isArrow ? type.record && !isPointer && !type.record.methods("operator->").length : isPointer) return false;
  const holder = isPointer || (isArrow && isSmartPointer(type)) ? pointee(type) : type;
  if (!holder.record || (isArrow && holder === type)) return true;
  return types.declaring(holder, name) !== undefined || types.bases(holder.record).some(({ record }) => !record);
}

function isDeletable(code: Code, { operand }: Of<"delete">): boolean {
  const type = typeGiven(code, operand);
  if (!type || (type.base === "unknown" && type.pointers === 0)) return true;
  const { record } = type;
  const isForbidden = record
    ?.methods(`~${record.name}`)
    .some(
      (one) =>
        (one.isHidden && code.definition.owner !== record.name) ||
        code.program.frontEnd.signature(one).specifiers.has("delete"),
    );
  if (
    type.pointers === 1 &&
    record &&
    (record.isUnion || /operator\s+delete[^;{]*=\s*delete/.test(record.definition.text))
  )
    return false;
  return code.isCpp && type.pointers > 0 && (type.pointers > 1 || (type.name !== "void" && !isForbidden));
}
