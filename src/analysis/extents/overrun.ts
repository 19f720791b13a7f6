import type { Basis } from "../../base/core/basis.js";
import type { Span } from "../../base/core/source.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { codeAt } from "../../frontend/syntax/code.js";
import { walk } from "../../frontend/syntax/walk.js";
import type { Origin } from "../domain/observed.js";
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

const LOOK_BACK_BYTES = 80;

/** `&v[n]` is where a container ends, and reads nothing. */
export function takesAddress({ span: { file, start } }: Expression): boolean {
  return /(^|[^&\w)\]]|\breturn)&\(?$/.test(codeAt({ file, start: Math.max(0, start - LOOK_BACK_BYTES), end: start }));
}
