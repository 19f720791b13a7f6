/**
 * Code often finds out whether it got an object without testing the pointer: by a length that came with it, or by an
 * error state. Losing what such a test may rule out is no finding by itself.
 */
import { cached } from "../core/collections.js";
import { textOf, type Span } from "../core/source.js";
import { suggestsFailure, suggestsSize } from "../sema/naming.js";
import { withoutCasts } from "../syntax/walk.js";
import { amended, type Acquisition } from "./resource.js";
import type { State } from "./state.js";
import type { Value } from "./values.js";

/** As in `length_of(&text) > 0`. A longer test is a call that is given a size among other things. */
const MAX_WORDS_OF_SIZE_TEST = 3;
const ONLY_AN_IF = /^[\s;)]*if\s*[(!\s]*$/;

/** The locals whose addresses the acquiring call was given. */
function filledWith({ source }: Acquisition): string[] {
  return (source.kind === "call" ? source.args : []).flatMap((argument) => {
    const plain = withoutCasts(argument);
    return plain.kind === "unary" && plain.operator === "&" && plain.operand.kind === "name"
      ? [plain.operand.name]
      : [];
  });
}

const knownWords = new WeakMap<Span, string[]>();

/** None, unless the test speaks of a size or a failure. */
function wordsOfTest(span: Span): string[] {
  return cached(knownWords, span, () => {
    const words = textOf(span).match(/\w+/g) ?? [];
    return words.some((word) => suggestsSize(word) || suggestsFailure(word)) ? words : [];
  });
}

function saysZero(state: State, test: Value): boolean {
  if (test.kind === "not" && test.base) return saysZero(state, test.base);
  const sides = test.kind === "binary" ? [test.base, test.other] : [test];
  return sides.some((side) => side && side.kind !== "constant" && state.rangeOf(side).max <= 0);
}

/** `state` has just taken one side of `test`, which is written at `span`. */
export function doubtUntested(state: State, test: Value, span: Span): void {
  if (state.objects.size === 0) return;
  const words = wordsOfTest(span);
  if (words.length === 0) return;
  state.objects.forEach((resource, value) => {
    const { status, acquisition, isUncertain } = resource;
    if (status !== "owned" || !acquisition) return;
    const made = acquisition.source.span;
    const isEmpty =
      words.length <= MAX_WORDS_OF_SIZE_TEST &&
      words.some(suggestsSize) &&
      filledWith(acquisition).some((name) => words.includes(name)) &&
      saysZero(state, test);
    const isErrorState =
      made.end <= span.start &&
      state.truth(value) === undefined &&
      words.some(suggestsFailure) &&
      ONLY_AN_IF.test(span.file.text.slice(made.end, span.start));
    if (isEmpty) state.objects.set(value, amended(resource, { status: "escaped" }));
    else if (isErrorState && !isUncertain) state.objects.set(value, amended(resource, { isUncertain: true }));
  });
}
