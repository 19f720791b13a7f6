import type { Basis } from "../../base/core/basis.js";
import type { Span } from "../../base/core/source.js";
import { type Expression, type FunctionSyntax } from "../../frontend/syntax/ast.js";
import { walk } from "../../frontend/syntax/walk.js";
import type { Origin } from "../domain/observed.js";
import { nodesAround } from "../hazards/verdict.js";
import type { Access, Excess } from "./accesses.js";
import type { Storage } from "./extents.js";

/** An overrun that the paths of a function show. */
export type PathOverrun = { kind: "overrun"; at: Expression; origin: Span; basis: Basis } & (
  | { reason: "excess"; access: Access; excess: Excess }
  | { reason: "uncounted"; access: Access; storage: Storage }
  | { reason: "suspect"; subject: Expression; from: Origin }
  | { reason: "late-guard"; subject: Expression }
);

/** The variables and fields that an index or a length is made of. */
export function namesIn(amount: Expression | undefined): Expression[] {
  const names: Expression[] = [];
  if (amount)
    walk(amount, (node) => {
      if (node.kind !== "name" && node.kind !== "member") return true;
      names.push(node);
      return false;
    });
  return names;
}

/** `&v[n]` is where a container ends, and reads nothing. */
export function takesAddress(syntax: FunctionSyntax, access: Expression): boolean {
  return nodesAround(syntax, access.span).some(
    (node) =>
      node.kind === "unary" &&
      node.operator === "&" &&
      !node.span.macro &&
      node.operand.span.start === access.span.start,
  );
}
