/** Signs that the author has seen to a buffer's room, so that a call which may grow it does not. */
import { contains } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { dependsOn } from "../domain/arithmetic.js";
import type { Evidence } from "../domain/events.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import type { Invocation } from "./application.js";
import type { Case } from "./summary.js";
import { translate } from "./translate.js";

/** `block` is what the case moves, in the callee's terms. */
export function hasRoom(
  state: State,
  call: Invocation,
  cases: Case[],
  one: Case,
  block: Value,
  evidence: readonly Evidence[],
): boolean {
  const isReplaced = block.base !== undefined && (one.writes.has(block.base) || one.outgrows.length > 0);
  const holder = isReplaced && block.base?.base && translate(state, call.inputs, block.base.base);
  return (
    hasReserved(state, evidence) ||
    (holder ? asksForNothing(state, call) || hasTestedRoom(state, holder) || isEnsured(state, call, cases) : false)
  );
}

/** As `grow(buffer, 0)` does, which only sees that there is a block. */
export function asksForNothing({ frame }: State, { inputs }: Invocation): boolean {
  return inputs.length === 2 && inputs[1]?.value === frame.values.zero;
}

/** After `reserve(buffer, 2)`, an `append` that grows the buffer only through `reserve` is meant not to. */
function hasReserved({ trail }: State, [own, ...inner]: readonly Evidence[]): boolean {
  const holds = ({ span }: Definition, step: Evidence | undefined): boolean =>
    step !== undefined && contains(span, step.span);
  return trail.reservers.some((body) => !holds(body, own) && inner.some((step) => holds(body, step)));
}

/** A test that sets two of the buffer's fields against each other, as `length + 4 > capacity` does. */
function hasTestedRoom({ facts }: State, holder: Value): boolean {
  return facts.some((_, fact) => {
    const fields = new Set<Value>();
    dependsOn(fact, (operand) => operand.kind === "content" && operand.base?.base === holder && !fields.add(operand));
    return fields.size > 1;
  });
}

/** The call does nothing but make room, as an accessor that grows its table does, and has been made before for as much. */
function isEnsured(state: State, { instruction, inputs }: Invocation, cases: Case[]): boolean {
  if (!cases.some(({ writes, havocs, result }) => writes.size + havocs.length === 0 && result.range.max > 0))
    return false;
  return state.trail.ensured.some(
    ({ call, args }) =>
      call !== instruction &&
      call.callee.bodies[0] === instruction?.callee.bodies[0] &&
      inputs.every(({ value }, at) => {
        const earlier = args[at];
        return value === earlier || (earlier !== undefined && state.rangeOf(value).max <= state.rangeOf(earlier).min);
      }),
  );
}
