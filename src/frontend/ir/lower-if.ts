import type { Span } from "../../base/core/source.js";
import type { If, Statement } from "../syntax/ast.js";
import { withoutCasts } from "../syntax/walk.js";
import { lowerCondition } from "./lower-condition.js";
import { inScope, lowerBody, lowerStatement } from "./lower-statement.js";
import type { Lowering } from "./lowering.js";

export function lowerIf(lowering: Lowering, node: If, earlier: If[] = []): void {
  const { builder } = lowering;
  const [yes, no] = [builder.newBlock(), builder.newBlock()];
  for (const statement of node.setup) lowerStatement(lowering, statement);
  lowerCondition(lowering, node.condition, yes, no, yes);
  lowerBranch(lowering, node.then);
  const { otherwise } = node;
  const arms = [...earlier, node];
  if (!otherwise && earlier.length === 0 && !isOneCall(node.then)) return builder.fallInto(no);
  const after = builder.newBlock();
  builder.finish({ kind: "jump", target: after }, no);
  if (otherwise?.kind === "if") inScope(lowering, otherwise.span, () => lowerIf(lowering, otherwise, arms));
  else if (otherwise) lowerBranch(lowering, otherwise);
  else builder.emit({ kind: "no-else", arms, scope: builder.scope, span: node.span });
  builder.fallInto(after);
}

function lowerBranch(lowering: Lowering, node: Statement): void {
  lowerBody(lowering, node);
  markEndOfBranch(lowering, node, node.span);
}

/** `node` has just been lowered, and nothing follows it in `branch`. */
export function markEndOfBranch(lowering: Lowering, node: Statement, branch: Span): void {
  let last: Statement | undefined = node;
  while (last?.kind === "block") last = last.statements.findLast(({ kind }) => kind !== "empty");
  const call = last?.kind === "expression" ? lowering.builder.latestCall(withoutCasts(last.expression)) : undefined;
  if (call) call.endsBranch = branch;
}

/** After a longer arm, the path that skips it is not worth a block of its own. */
function isOneCall(node: Statement): boolean {
  const [only, other] = node.kind === "block" ? node.statements : [node];
  return (
    !other && only?.kind === "expression" && (only.expression.kind === "call" || only.expression.kind === "delete")
  );
}
