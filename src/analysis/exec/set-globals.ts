/** After `current = window; forget_current(); free(window);` the global need not point to what was released. */
import { groupBy } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { Definition } from "../../frontend/index/definition.js";
import { instructionsOf, type FunctionIR } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { calleeName, withoutCasts } from "../../frontend/syntax/walk.js";
import { maySet } from "../contracts/setters.js";
import type { State } from "../domain/state.js";
import { fresh, type Value } from "../domain/value.js";
import type { Summary } from "../summary/summary.js";
import { evaluate } from "./evaluate.js";

const globalsSetIn = memoize((ir: FunctionIR) => {
  const targets = instructionsOf(ir).flatMap((step) =>
    step.kind === "assign" && step.target.kind === "global" && step.value.kind === "load" ? [step.target] : [],
  );
  return [...groupBy(targets, ({ name }) => name).values()].map(([first]) => first);
});

/** Forgets what the function put into a global, where `bodies` have run and may have set it again. */
export function forgetSetGlobals(
  state: State,
  bodies: Definition[],
  inputs: readonly { value: Value; source: Expression }[],
  summary?: Summary,
): void {
  const { ir, isRoot } = state.frame;
  for (const target of isRoot ? globalsSetIn(ir) : []) {
    const address = evaluate(state, target);
    const held = state.cells.get(address);
    const name = /\w*$/.exec(address.name)?.[0] ?? "";
    if (!held || !state.objects.has(held)) continue;
    if (summary?.cases.some(({ invalidates, writes }) => invalidates.has(address.content) || writes.has(address)))
      continue;
    // Whoever passes the global itself sees to it, unless the callee is seen to.
    const isGivenAlias = inputs.some(
      ({ value, source }) => value === held && calleeName(withoutCasts(source)) !== name,
    );
    const mayBeSet = bodies.length === 0 ? isGivenAlias : bodies.some((body) => maySet(body, name));
    if (mayBeSet) state.cells.set(address, fresh());
  }
}
