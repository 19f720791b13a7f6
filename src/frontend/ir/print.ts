import { lineOf } from "../../base/core/source.js";
import { showType } from "../sema/type.js";
import type { FunctionIR, Instruction, Operand, Terminator, Variable } from "./ir.js";

function variableName({ name, id }: Variable): string {
  return name || `t${id}`;
}

/** What lies at an address. */
function place(address: Operand): string {
  if (address.kind === "variable") return variableName(address.variable);
  if (address.kind === "global") return `::${address.name}`;
  if (address.kind === "element") return `${operand(address.base)}[${operand(address.index)}]`;
  if (address.kind !== "field") return `*${operand(address)}`;
  return address.base.kind === "load"
    ? `${operand(address.base)}->${address.name}`
    : `${place(address.base)}.${address.name}`;
}

function operand(value: Operand): string {
  switch (value.kind) {
    case "constant":
      return String(value.value);
    case "unknown":
      return "?";
    case "symbol":
      return value.name;
    case "literal":
      return '"..."';
    case "load":
      return place(value.address);
    case "inside":
      return `inside(${place(value.base)})`;
    case "offset":
      return `(${operand(value.base)} + ${operand(value.by)})`;
    case "not":
      return `!${operand(value.operand)}`;
    case "binary":
      return `(${operand(value.left)} ${value.operator} ${operand(value.right)})`;
    default:
      return `&${place(value)}`;
  }
}

function instruction(step: Instruction): string {
  switch (step.kind) {
    case "assign":
      return `${place(step.target)} = ${operand(step.value)}`;
    case "call": {
      const args = [...(step.receiver ? [step.receiver] : []), ...step.args].map(({ value }) => operand(value));
      const { name, model, bodies } = step.callee;
      const known = model ? "model" : bodies.map((body) => `${body.file.path}:${lineOf(body.nameSpan)}`).join(", ");
      return `${step.result ? `${place(step.result)} = ` : ""}${step.form === "construct" ? "construct" : "call"} ${name}(${args.join(", ")})${known && `  ; ${known}`}`;
    }
    case "new":
      return `${place(step.result)} = new ${showType(step.type)}${step.isArray ? "[]" : ""}`;
    case "delete":
      return `delete${step.isArray ? "[]" : ""} ${operand(step.pointer.value)}`;
    case "closure":
      return `${place(step.result)} = closure [${step.captures.map(({ variable, byReference }) => (byReference ? "&" : "") + variable.name).join(", ")}]`;
    case "view":
      return `${place(step.result)} = view of ${operand(step.owner.value)}`;
    case "read":
      return `read ${operand(step.value)}`;
    case "escape":
      return `escape ${step.contents ? place(step.value) : operand(step.value)}`;
    case "no-else":
      return "no else";
    case "end":
      return `end ${step.variables.map(variableName).join(", ")}`;
    case "enter-loop":
      return "enter loop";
  }
}

function terminator(last: Terminator): string {
  if (last.kind === "jump") return `jump b${last.target.index}`;
  if (last.kind === "branch")
    return `if ${operand(last.condition)} then b${last.whenTrue.index} else b${last.whenFalse.index}  ; line ${lineOf(last.span)}`;
  return last.kind === "stop" ? "stop" : `${last.kind}  ; line ${lineOf(last.span)}`;
}

export function printFunction(ir: FunctionIR): string {
  const parameters = ir.parameters.map(({ name, type }) => `${name}: ${showType(type)}`).join(", ");
  const blocks = ir.blocks
    .filter((block) => block.instructions.length > 0 || block.terminator.kind !== "stop")
    .map((block) =>
      [`b${block.index}:`, ...block.instructions.map(instruction), terminator(block.terminator)].join("\n  "),
    );
  return [
    `${ir.isLambda ? "lambda in " : ""}${ir.definition.qualifiedName}(${parameters}): ${showType(ir.result.type)}`,
    ...blocks,
  ].join("\n");
}
