/** Sums of products of values, as `4 * n + 1` is. Two are compared by subtracting them, with no solver. */
import type { Value } from "./value.js";

export interface Term {
  /** Sorted by id. */
  factors: readonly Value[];
  times: number;
}

export interface Formula {
  terms: readonly Term[];
  constant: number;
}

export function constant(number: number): Formula {
  return { terms: [], constant: number };
}

export const ONE = constant(1);

export function atom(value: Value): Formula {
  return { terms: [{ factors: [value], times: 1 }], constant: 0 };
}

function isLike(a: Term, b: Term): boolean {
  return a.factors.length === b.factors.length && a.factors.every((factor, at) => factor === b.factors[at]);
}

/** `a + times * b`. */
export function plus(a: Formula, b: Formula, times = 1): Formula {
  let { terms } = a;
  for (const term of b.terms) {
    const like = terms.find((other) => isLike(other, term));
    const sum = (like?.times ?? 0) + times * term.times;
    terms = [...terms.filter((other) => other !== like), ...(sum === 0 ? [] : [{ factors: term.factors, times: sum }])];
  }
  return { terms, constant: a.constant + times * b.constant };
}

export function minus(a: Formula, b: Formula): Formula {
  return plus(a, b, -1);
}

export function product(a: Formula, b: Formula): Formula {
  let result = plus(constant(0), a, b.constant);
  for (const { factors, times } of b.terms) {
    const terms = [{ factors: [], times: a.constant }, ...a.terms].map((term) => ({
      factors: [...term.factors, ...factors].sort((x, y) => x.id - y.id),
      times: term.times,
    }));
    result = plus(result, { terms, constant: 0 }, times);
  }
  return result;
}

/** Undefined unless `unit` is a number, or one value that is a factor of every term. */
export function quotient(formula: Formula, unit: Formula): Formula | undefined {
  const [only, other] = unit.terms;
  if (!only) return unit.constant > 0 ? plus(constant(0), formula, 1 / unit.constant) : undefined;
  const [factor, second] = only.factors;
  if (other || second || !factor || unit.constant !== 0 || formula.constant !== 0) return undefined;
  let result = constant(0);
  for (const { factors, times } of formula.terms) {
    if (!factors.includes(factor)) return undefined;
    const rest = factors.toSpliced(factors.indexOf(factor), 1);
    result = plus(
      result,
      rest.length > 0 ? { terms: [{ factors: rest, times: 1 }], constant: 0 } : ONE,
      times / only.times,
    );
  }
  return result;
}

/** The `k` for which `a` is `k * b` and a constant. */
export function ratio(a: Formula, b: Formula): number | undefined {
  const [first] = a.terms;
  const like = first && a.terms.length === b.terms.length ? b.terms.find((term) => isLike(term, first)) : undefined;
  if (!first || !like) return undefined;
  const k = first.times / like.times;
  return a.terms.every((term) => b.terms.some((other) => isLike(term, other) && term.times === k * other.times))
    ? k
    : undefined;
}

export function valuesIn({ terms }: Formula): Value[] {
  return terms.flatMap(({ factors }) => factors);
}

export function isZero({ terms, constant }: Formula): boolean {
  return terms.length === 0 && constant === 0;
}
