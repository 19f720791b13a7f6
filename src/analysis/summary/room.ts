/** Signs that the author has seen to a buffer's room, so that a call which may grow it does not. */
import { contains, wordsIn } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, instructionsOf, type CallInstruction } from "../../frontend/ir/ir.js";
import { spell } from "../../frontend/syntax/walk.js";
import { suggestsFilling, suggestsSize, wordsOf } from "../contracts/naming.js";
import { dependsOn } from "../domain/arithmetic.js";
import type { Evidence } from "../domain/events.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import type { Invocation } from "./application.js";
import type { Case } from "./summary.js";
import { translate } from "./translate.js";

const RESERVES = /^(reserve|ensure|check|checkstack|prealloc|require|need)$/;
const ROOM = /^(avail|available|room|capacity|remaining)$/;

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
  if (hasReserved(state, evidence)) return true;
  return holder
    ? asksForNothing(state, call) ||
        hasTestedRoom(state, holder) ||
        hasShrunk(state, holder, one) ||
        wasSized(state, translate(state, call.inputs, block)) ||
        isEnsured(state, call, cases)
    : false;
}

/** As `grow(buffer, 0)` does, which only sees that there is a block. */
export function asksForNothing({ frame }: State, { inputs, instruction }: Invocation): boolean {
  const size = instruction?.callee.signature?.parameters.at(-1);
  const isSize = size !== undefined && (size.type.name.includes("size") || suggestsSize(size.name ?? ""));
  return isSize && inputs.length === 2 && inputs[1]?.value === frame.values.zero;
}

/** The function has just taken something out, as in a pop before a push, or in a filter that writes behind its reads. */
function hasShrunk({ cells, frame }: State, holder: Value, { writes }: Case): boolean {
  const isLowered = ({ kind, name }: Value): boolean => kind === "binary" && name === "-";
  const isReset = (name: string): boolean =>
    instructionsOf(frame.ir).some(
      (step) =>
        step.kind === "assign" &&
        step.target.kind === "field" &&
        step.target.name === name &&
        step.value.kind === "constant",
    );
  const raised = [...writes.keys()].map(({ name }) => name);
  return cells.some(
    (value, { base, name }) =>
      base === holder && raised.includes(name) && (isLowered(value) || (value === frame.values.zero && isReset(name))),
  );
}

/** As after `buffer_init(&out, length + 1)`, where the author has worked the size out. */
function wasSized({ objects }: State, block: Value): boolean {
  const { source, by = "" } = objects.get(block)?.acquisition ?? {};
  const size = source?.kind === "call" && source.args.length <= 2 ? source.args.at(-1) : undefined;
  return size !== undefined && wordsIn(spell(size)).some(suggestsSize) && !suggestsFilling(by);
}

/** After `reserve(buffer, 2)`, an `append` that grows the buffer only through `reserve` is meant not to. */
function hasReserved({ trail }: State, [own, ...inner]: readonly Evidence[]): boolean {
  const holds = ({ span }: Definition, step: Evidence | undefined): boolean =>
    step !== undefined && contains(span, step.span);
  // Each may also have a `realloc` of its own, and then only the name tells the two apart.
  const isNamedSo = ({ name }: Definition): boolean => wordsOf(name).some((word) => RESERVES.test(word));
  return trail.reservers.some(
    (body) => !holds(body, own) && (isNamedSo(body) || inner.some((step) => holds(body, step))),
  );
}

/** A test that sets two of the buffer's fields against each other, as `length + 4 > capacity` does, or an accessor that says so. */
function hasTestedRoom({ facts, frame }: State, holder: Value): boolean {
  const asksForRoom = ({ callee, isIgnored, source }: CallInstruction): boolean =>
    !isIgnored && source.span.end <= frame.at.start && wordsOf(callee.name).some((word) => ROOM.test(word));
  return (
    callsOf(frame.ir).some(asksForRoom) ||
    facts.some((_, fact) => {
      const fields = new Set<Value>();
      dependsOn(fact, (operand) => operand.kind === "content" && operand.base?.base === holder && !fields.add(operand));
      return fields.size > 1;
    })
  );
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
