/** Tells a release that the caller cannot foresee from one that it steers by facts which the analysis has lost. */
import { isObject } from "../../frontend/sema/type.js";
import { dependsOn } from "../domain/arithmetic.js";
import { mayBeReplaced } from "../domain/heap.js";
import { ANY, intersect, NONZERO, NULL, POSITIVE, sameRange, type Range } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import type { Invocation } from "./application.js";
import type { Input } from "./entrust.js";
import { INERT, isAbsent, type Case } from "./summary.js";
import { translate } from "./translate.js";

/**
 * Whether fields or globals alone choose `one` over the cases that spare `value`, and the author knows more of them than
 * the path does. After `calloc`, say, nobody expects `if (job->frees_itself) free(job)` to happen.
 */
export function hingesOnLostFact(
  state: State,
  inputs: readonly Input[],
  cases: Case[],
  one: Case,
  value: Value,
): boolean {
  // Whether a buffer has room is rarely known even to its maker.
  if (isGrowth(one, value)) return false;
  const hinges = cases
    .filter((other) => !other.isWitness && !other.invalidates.has(value) && !isAbsent(other, value))
    .map(({ condition }) =>
      [...one.condition].filter(([subject, range]) => !intersect(range, condition.get(subject) ?? range)),
    );
  const isLost = (operand: Value): boolean =>
    operand.kind === "content" && operand !== value && isObscure(state, translate(state, inputs, operand));
  return (
    hinges.every(({ length }) => length > 0) &&
    hinges
      .flat()
      .some(
        ([subject, range]) =>
          isUnsolved(translate(state, inputs, subject)) || (!isSize(range) && dependsOn(subject, isLost)),
      )
  );
}

/** Whether the caller can learn of the release from what is not followed: a `Status` object, or an error that is filled in. */
export function isToldUnseen({ instruction, inputs }: Invocation, one: Case, value: Value): boolean {
  if (!instruction || isGrowth(one, value)) return false;
  const { callee, isIgnored } = instruction;
  if (!isIgnored) return isObject(callee.returns) && callee.returns.reference === "";
  return one.havocs.some(
    ({ origin }) =>
      origin.kind === "parameter" && origin !== value.origin && inputs[Number(origin.name)]?.value.kind === "variable",
  );
}

function isGrowth({ writes }: Case, { kind, base }: Value): boolean {
  return kind === "inside" || (base !== undefined && writes.get(base)?.kind === "owner");
}

/**
 * Sums are not solved, but `resize(block, size + 1)` hardly asks for no bytes, and `at == count - 1` is a loop's last turn.
 * Nor are texts compared, though a caller that spells one out knows what it says.
 */
function isUnsolved(value: Value | undefined): boolean {
  if (value?.kind === "answer") return value.other?.kind === "literal" && value.base?.other?.kind === "literal";
  if (value?.kind !== "binary" && value?.kind !== "not") return false;
  return ["+", "-", "*"].includes(value.name) || isUnsolved(value.base) || isUnsolved(value.other);
}

/** `if (buffer->room > 0) free(buffer->bytes)` asks whether there is a block, and not who owns it. */
function isSize(range: Range): boolean {
  return sameRange(range, POSITIVE);
}

function isObscure(state: State, value: Value): boolean {
  const { kind, origin } = value;
  if (kind !== "content") return kind !== "constant" && kind !== "parameter";
  return (
    origin.kind === "global" ||
    origin.kind === "variable" ||
    state.objects.get(origin)?.acquisition !== undefined ||
    mayBeReplaced(state, value)
  );
}

/** `if (!exiting) free(block)` is a release that a global switch can turn off. No caller relies on that. */
export function withoutSwitchedOff(cases: Case[]): Case[] {
  const isIdle = ({ invalidates, retains, writes, havocs, requires, result }: Case): boolean =>
    invalidates.size + retains.size + writes.size + havocs.length + requires.length === 0 && result.range === ANY;
  const [only, other] = cases.filter((one) => !isIdle(one));
  const [block, second] = only?.invalidates.keys() ?? [];
  if (!only || other || second || block?.kind !== "parameter" || only.isWitness || only.counts) return cases;
  const isSwitch = ({ kind, base }: Value): boolean => kind === "content" && base?.kind === "global";
  const tested = [...only.condition.keys()].filter((value) => value !== block);
  if (tested.length === 0 || !tested.every(isSwitch)) return cases;
  const isTested = only.condition.has(block);
  return [
    { ...only, condition: new Map(isTested ? [[block, NONZERO]] : []) },
    ...(isTested ? [{ ...INERT, condition: new Map([[block, NULL]]) }] : []),
  ];
}
