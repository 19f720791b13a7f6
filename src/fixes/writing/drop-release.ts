import { contains } from "../../base/core/source.js";
import type { Expression, If } from "../../frontend/syntax/ast.js";
import { withoutCasts } from "../../frontend/syntax/walk.js";
import type { Body, Place } from "../reading/body.js";
import { isPure } from "../reading/effects.js";
import { inputsOf, isWritten, statementsOf } from "../reading/tree.js";
import type { Rewrite } from "./rewrite.js";

/** The `if` that does nothing but decide whether one statement runs. */
export function guardOf(body: Body, { ancestors, block, span }: Place): If | undefined {
  const guard = ancestors.at(block ? -2 : -1);
  const isGuard =
    guard?.kind === "if" &&
    !guard.otherwise &&
    statementsOf(guard.then).every((statement) => contains(span, statement.span)) &&
    guard.setup.length === 0 &&
    isPure(body, guard.condition);
  return isGuard ? guard : undefined;
}

/** Removes a statement that is this release and nothing else, together with its guard. */
export function dropRelease(body: Body, place: Place, release: Expression): Rewrite[] | undefined {
  const { statement, ancestors } = place;
  const isAll = statement.kind === "expression" && withoutCasts(statement.expression) === release && isWritten(release);
  if (!isAll || (release.kind !== "call" && release.kind !== "delete") || !isPure(body, inputsOf(release)))
    return undefined;
  const guard = guardOf(body, place);
  const whole = guard && isWritten(guard) ? body.placeAt(guard, ancestors.slice(0, ancestors.indexOf(guard))) : place;
  // A label needs its statement, and a bare body too.
  return whole.block ? [{ place: whole, instead: [] }] : undefined;
}
