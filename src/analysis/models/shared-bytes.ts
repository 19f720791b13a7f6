/** Copies of a `QByteArray` share their bytes, and one from `fromRawData` has none, so a pointer may outlive it. */
import {
  callsOf,
  type Argument,
  type CallInstruction,
  type FunctionIR,
  type Operand,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { Type } from "../../frontend/sema/type.js";
import { codeOf } from "../../frontend/syntax/code.js";

const RETURNED_NAME = /\breturn\s+(?:\w+(?:->|\.))*(\w+)\s*;/g;

function isBytes({ name, pointers }: Type): boolean {
  return name === "QByteArray" && pointers === 0;
}

function variableAt(address: Operand | undefined): Variable | undefined {
  return address?.kind === "variable" ? address.variable : undefined;
}

/** As a getter does, which returns a copy of a field. */
function returnsShared({ callee }: CallInstruction): boolean {
  return (
    callee.name === "fromRawData" ||
    callee.bodies
      .map(codeOf)
      .some(
        (text) =>
          text.includes("fromRawData") ||
          [...text.matchAll(RETURNED_NAME)].some(
            ([, name]) => !new RegExp(`(QByteArray|auto)\\s+${name}\\b`).test(text),
          ),
      )
  );
}

/** Whether anything in the function may make the array share its bytes, in whatever order. */
export function mayShareBytes(ir: FunctionIR, { type, value }: Argument): boolean {
  const variable = variableAt(value);
  if (!isBytes(type) || !variable) return false;
  const sharesWith = (call: CallInstruction): boolean => {
    const { callee, receiver, args, form, result } = call;
    if (variableAt(result) === variable) return returnsShared(call);
    const isTarget = variableAt(receiver?.value) === variable;
    if (isTarget && callee.name === "setRawData") return true;
    const [from] = args;
    if (!from || args.length > 1 || (form !== "construct" && callee.name !== "operator=")) return false;
    const origin = variableAt(from.value);
    if (!isTarget) return origin === variable && !from.isMoved && receiver !== undefined && isBytes(receiver.type);
    if (origin?.role === "temporary" && isBytes(from.type))
      return callsOf(ir).some((maker) => variableAt(maker.result) === origin && returnsShared(maker));
    return from.type.name !== "char";
  };
  return callsOf(ir).some(sharesWith);
}
