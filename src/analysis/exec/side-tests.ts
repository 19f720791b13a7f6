/**
 * Code often finds out whether it got an object without testing the pointer: by a length that came with it, or by an
 * error state. Losing what such a test may rule out is no finding by itself.
 */
import { contains, wordsIn } from "../../base/core/source.js";
import type { Block } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";
import { suggestsFailure, suggestsSize, wordsOf } from "../contracts/naming.js";
import type { Acquisition } from "../domain/events.js";
import { waiveObligation } from "../domain/heap.js";
import { amended, isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";

/** As in `length_of(&text) > 0`. A longer test is a call that is given a size among other things. */
const MAX_WORDS_OF_SIZE_TEST = 3;

function tellsOfFailure(name: string): boolean {
  return suggestsFailure(name) || /\bis (in)?valid\b/.test(wordsOf(name).join(" "));
}

/** The locals whose addresses the acquiring call was given. */
function filledWith({ source }: Acquisition): string[] {
  return (source.kind === "call" ? source.args : []).flatMap((argument) => {
    const plain = withoutCasts(argument);
    return plain.kind === "unary" && plain.operator === "&" && plain.operand.kind === "name"
      ? [plain.operand.name]
      : [];
  });
}

/** The names in a test. None, unless it speaks of a size or a failure. */
function namesInTest(test: Expression): string[] {
  const names = wordsIn(`${test.span.macro ?? ""} ${spell(test)}`);
  return names.some((name) => suggestsSize(name) || tellsOfFailure(name)) ? names : [];
}

/** Whether nothing but the test follows the acquisition. */
function isTestedAtOnce({ source }: Acquisition, { instructions }: Block, test: Expression): boolean {
  const last = instructions.findLast(
    (step) => (step.kind === "call" || step.kind === "new") && !contains(test.span, step.source.span),
  );
  return last !== undefined && "source" in last && last.source === source;
}

function saysZero(state: State, test: Value): boolean {
  if (test.kind === "not" && test.base) return saysZero(state, test.base);
  const sides = test.kind === "binary" ? [test.base, test.other] : [test];
  return sides.some((side) => side && side.kind !== "constant" && state.rangeOf(side).max <= 0);
}

/** `state` has just taken one side of `test`, which ends `block`. */
export function doubtUntested(state: State, test: Value, block: Block): void {
  const source = block.terminator.kind === "branch" ? block.terminator.source : undefined;
  if (!source || !state.objects.some(isOwed)) return;
  const words = namesInTest(source);
  if (words.length === 0) return;
  state.objects.forEach((object, value) => {
    const { obligation, acquisition, isUncertain } = object;
    if (obligation !== "owed" || !acquisition) return;
    const isEmpty =
      words.length <= MAX_WORDS_OF_SIZE_TEST &&
      words.some(suggestsSize) &&
      filledWith(acquisition).some((name) => words.includes(name)) &&
      saysZero(state, test);
    const isErrorState =
      state.truth(value) === undefined && words.some(tellsOfFailure) && isTestedAtOnce(acquisition, block, source);
    if (isEmpty) waiveObligation(state, value, "empty");
    else if (isErrorState && !isUncertain) state.objects.set(value, amended(object, { isUncertain: true }));
  });
}
