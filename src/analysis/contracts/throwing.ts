import type { Definition } from "../../frontend/index/definition.js";
import { blocksOf, callsOf, type FunctionIR } from "../../frontend/ir/ir.js";
import { lowerLambdaBody } from "../../frontend/ir/lower-function.js";
import type { Program } from "../../frontend/sema/program.js";
import type { Lambda } from "../../frontend/syntax/ast.js";
import { query } from "../../queries/query.js";
import type { Evidence } from "../domain/events.js";
import { smallBodyOf } from "./small-bodies.js";

const MAX_DEPTH = 2;

/** A `throw` that the author wrote and that leaves the lambda, in it or in its nearest callees. */
export function throwIn(program: Program, outer: FunctionIR, lambda: Lambda): Evidence | undefined {
  const body = outer.lambdas.find(({ node }) => node === lambda);
  return body && uncaughtIn(program, lowerLambdaBody(program, outer, body), MAX_DEPTH);
}

function uncaughtIn(program: Program, ir: FunctionIR, depth: number): Evidence | undefined {
  for (const { terminator } of blocksOf(ir))
    if (terminator.kind === "throw" && !terminator.unwinding.handler && !terminator.span.macro)
      return { span: terminator.span, note: "A task may throw here" };
  return (depth > 0 ? callsOf(ir) : [])
    .flatMap(({ callee, unwinding }) => (unwinding.handler ? [] : callee.bodies))
    .map((body) => thrownBy(program, body, depth - 1))
    .find((evidence) => evidence);
}

const thrownBy = query("throw", (program: Program, body: Definition, depth: number): Evidence | undefined => {
  const ir = smallBodyOf(program, body);
  return ir && uncaughtIn(program, ir, depth);
});
