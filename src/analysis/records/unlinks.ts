/** The steps that may take an object out of a list or a table. In doubt, a step does. */
import { isSelfContained } from "../../base/core/model.js";
import type { Definition } from "../../frontend/index/definition.js";
import { operandsOf, type Instruction, type LoopInfo, type Operand, type Variable } from "../../frontend/ir/ir.js";
import { mentions } from "../../frontend/sema/mentions.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { type Type } from "../../frontend/sema/type.js";
import { codeAt } from "../../frontend/syntax/code.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Analyzer } from "../analyzer.js";
import { fieldsIn, fieldsOf } from "./places.js";
import { destructorsOf, mayReach, names, takesRecord } from "./reach.js";
import { isValueOf, linkFields } from "./links.js";

/** Many types call their link `node` or `next`, so that name counts only where it can be this type's. */
export function namesList(
  analyzer: Analyzer,
  body: Definition,
  { record, name: typeName }: Type,
  list: string[],
): boolean {
  const isOthers = (name: string): boolean => {
    if (
      !record ||
      !linkFields(analyzer.program, record).includes(name) ||
      mentions(body, record.name) ||
      mentions(body, typeName)
    )
      return false;
    const ir = analyzer.lowerCallee(body);
    return (
      typeof ir !== "string" &&
      !fieldsIn(ir).some((field) => field.name === name && (field.record ?? record) === record)
    );
  };
  return list.some((name) => names(analyzer, body, name) && !isOthers(name));
}

/** As in `while (!waiter->done) block();`, where whoever sets that field also takes the node out. */
function isAwaited({ syntax, counters }: LoopInfo, { name }: Variable): boolean {
  const code = codeAt(syntax.span);
  const [head = ""] = code.split(/[;{]/);
  return counters.size === 0 && /^(while|do)\b/.test(head) && new RegExp(`while\\s*\\([^;{]*\\b${name}->`).test(code);
}

/** Whether a step changes, or gives away, one of these fields or globals, itself or in a callee. */
export function mayUnlink(analyzer: Analyzer, step: Instruction, variable: Variable, list: string[]): boolean {
  const isNamed = (operand: Operand): boolean => fieldsOf(operand).some(({ name }) => list.includes(name));
  const reaches = (bodies: Definition[]): boolean =>
    mayReach(analyzer, bodies, (body) => namesList(analyzer, body, variable.type, list), takesRecord);
  if (step.kind === "assign") return step.target.kind !== "variable" && operandsOf(step).some(isNamed);
  if (step.kind === "delete") {
    const { record } = step.pointer.type;
    const bodies = record && destructorsOf(analyzer, record);
    return !bodies || reaches(bodies);
  }
  // A guard may take the object out as it ends.
  if (step.kind === "end")
    return reaches(
      step.variables.flatMap(
        ({ type }) => (type.record && !type.pointers && !type.reference && destructorsOf(analyzer, type.record)) || [],
      ),
    );
  if (step.kind === "enter-loop") return isAwaited(step.loop, variable);
  if (step.kind !== "call") return false;
  const { args, callee, form } = step;
  if (form === "standard")
    return operandsOf(step).some(isNamed) && !["measure", "iterator"].includes(METHOD_ROLES.get(callee.name) ?? "");
  if (operandsOf(step).some(isNamed) || args.some(({ source }) => list.includes(spell(source)))) return true;
  if (isSelfContained(callee.model)) return false;
  // A struct that is assigned as a whole gets another head too.
  if (callee.name === "operator=") return true;
  return callee.bodies.length > 0
    ? reaches(callee.bodies)
    : step.receiver !== undefined ||
        args.some(
          ({ type, value }) => isValueOf(value, variable) || (type.record && type.pointers + type.reference.length > 0),
        );
}
