/** A coroutine's frame copies its parameters, and not what they refer to. */
import type { Definition } from "../../frontend/index/definition.js";
import type { FunctionIR } from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import type { Program } from "../../frontend/sema/program.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { walk } from "../../frontend/syntax/walk.js";
import { query } from "../../queries/query.js";
import type { Evidence } from "../domain/events.js";
import { smallBodyOf } from "./small-bodies.js";

/** Where a coroutine uses what an argument refers to, once its call has returned. */
export function lateUseOf(program: Program, { bodies: [body, other] }: Callee, position: number): Evidence | undefined {
  return body && !other && body.text.includes("co_") ? lateUseIn(program, body, position) : undefined;
}

const lateUseIn = query("late use", (program: Program, body: Definition, position: number): Evidence | undefined => {
  const ir = smallBodyOf(program, body);
  const parameter = ir?.parameters[position + Number(ir.hasReceiver)];
  if (!ir?.isCoroutine || !parameter) return undefined;
  const { type, name } = parameter;
  if (!type.reference && categoryOf(type) !== "pointer" && categoryOf(type) !== "view") return undefined;
  const resumed = isLazy(ir) ? ir.body.span.start : (ir.suspensions[0]?.end ?? Infinity);
  let use: Evidence | undefined;
  walk(ir.body, (node) => {
    if (node.kind === "name" && node.name === name && node.span.start >= resumed)
      use ??= { span: node.span, note: `\`${body.name}\` is a coroutine, and uses \`${name}\` after it is resumed` };
  });
  return use;
});

/** None of its body runs during its call. */
function isLazy({ result: { type } }: FunctionIR): boolean {
  const promise = type.record ? codeOf(type.record.definition) : "";
  return (
    /^generator$/i.test(type.name) ||
    /suspend_always\s+initial_suspend|initial_suspend[^;}]*suspend_always/.test(promise)
  );
}
