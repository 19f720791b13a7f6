/** What the comparisons on a path say of a formula. */
import { cached } from "../../base/core/collections.js";
import { POINTER_SIZE, WIDE_CHARACTER_SIZE } from "../../frontend/sema/sizes.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { between, POSITIVE, type Range } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { atom, constant, minus, ONE, plus, product, ratio, valuesIn, type Formula } from "../domain/formula.js";

/** A comparison that the author wrote, or the limit that a call sets on its own result. */
export interface Guard {
  source: Expression;
  /** `a < b` or `a == b`. Undefined for a call's limit, which always holds. */
  test: Value | undefined;
  /** `a - b`. For a call's limit, it is at most zero. */
  difference: Formula;
}

/** How high a formula may be, and the guard that allows it to be just so high. */
export interface Ceiling {
  most: number;
  guard: Guard | undefined;
}

const PLATFORM_SIZES = new Map([
  [POINTER_SIZE, between(4, 8)],
  [WIDE_CHARACTER_SIZE, between(2, 4)],
]);
/** A value that more guards than this speak of is a switch's, or a parser's state. */
const MAX_GUARDS = 24;

export class Relations {
  /** The results of calls that only say again what is known, as a second `strlen` does. */
  private readonly meanings = new Map<Value, Formula>();
  private readonly guards = new Map<Value, Guard[]>();
  private readonly tests = new Set<Value>();

  define(result: Value, meaning: Formula): void {
    if (result.kind === "fresh" && !valuesIn(meaning).includes(result)) this.meanings.set(result, meaning);
  }

  formulaOf(value: Value): Formula {
    const meaning = this.meanings.get(value);
    if (meaning) return meaning;
    const { kind, name, base, other } = value;
    if (kind === "constant") return constant(value.range.min);
    if (kind !== "binary" || !base || !other) return atom(value);
    if (name === "+" || name === "-") return plus(this.formulaOf(base), this.formulaOf(other), name === "+" ? 1 : -1);
    return name === "*" ? product(this.formulaOf(base), this.formulaOf(other)) : atom(value);
  }

  noteTest(condition: Value, source: Expression): void {
    const test = condition.kind === "not" && condition.base ? condition.base : condition;
    const { kind, name, base, other } = test;
    if (kind === "not") return this.noteTest(test, source);
    if (kind !== "binary" || !base || !other || (name !== "<" && name !== "==") || this.tests.has(test)) return;
    this.tests.add(test);
    this.add({ source, test, difference: minus(this.formulaOf(base), this.formulaOf(other)) });
  }

  /** Whether a comparison holds by what is known of its sides alone. */
  truthOf({ kind, name, base, other }: Value): boolean | undefined {
    if (kind === "not" && base) {
      const truth = this.truthOf(base);
      return truth === undefined ? undefined : !truth;
    }
    if (kind !== "binary" || !base || !other || (name !== "<" && name !== "==")) return undefined;
    const { terms, constant: difference } = minus(this.formulaOf(base), this.formulaOf(other));
    return terms.length > 0 ? undefined : name === "<" ? difference < 0 : difference === 0;
  }

  noteLimit(result: Value, limit: Value, source: Expression): void {
    this.add({ source, test: undefined, difference: minus(atom(result), this.formulaOf(limit)) });
  }

  /** The guards that hold `formula` down on this path, whether by a number or by other values. */
  guardsAbove(state: State, formula: Formula): Guard[] {
    return formula.terms.flatMap(({ factors: [value], times }) =>
      (this.guards.get(value as Value) ?? []).filter((guard) =>
        this.statementsOf(state, guard).some(({ terms }) =>
          terms.some((term) => term.factors[0] === value && term.times * times > 0),
        ),
      ),
    );
  }

  ceilingOf(state: State, formula: Formula): Ceiling {
    const ceiling: Ceiling = { most: formula.constant, guard: undefined };
    for (const { factors, times } of formula.terms) {
      const ranges = factors.map((factor) => rangeOf(state, factor));
      const isPlain = ranges.length === 1 || ranges.every(({ min }) => min >= 0);
      const extreme = ranges.reduce((all, { min, max }) => all * (times > 0 ? max : min), times);
      ceiling.most += isPlain && !Number.isNaN(extreme) ? extreme : Infinity;
    }
    const excluded: number[] = [];
    for (const guard of this.guards.get(formula.terms[0]?.factors[0] as Value) ?? []) {
      for (const statement of this.statementsOf(state, guard)) {
        const k = ratio(formula, statement) ?? 0;
        const most = formula.constant - k * statement.constant;
        if (k > 0 && (most < ceiling.most || (most === ceiling.most && !ceiling.guard)))
          Object.assign(ceiling, { most, guard });
      }
      const k =
        guard.test?.name === "==" && state.truth(guard.test) === false ? ratio(formula, guard.difference) : undefined;
      if (k !== undefined) excluded.push(formula.constant - k * guard.difference.constant);
    }
    // After `i <= n` and `i != n`, no guard allows the highest value that is left.
    return excluded.includes(ceiling.most) ? { most: ceiling.most - 1, guard: undefined } : ceiling;
  }

  leastOf(state: State, formula: Formula): number {
    return -this.ceilingOf(state, minus(constant(0), formula)).most;
  }

  /** The formulas that a guard makes at most zero on this path. */
  private statementsOf(state: State, { test, difference }: Guard): Formula[] {
    if (!test) return [difference];
    const truth = state.truth(test);
    if (truth === undefined || (test.name === "==" && !truth)) return [];
    const opposite = minus(constant(0), difference);
    return test.name === "==" ? [difference, opposite] : [truth ? plus(difference, ONE) : opposite];
  }

  private add(guard: Guard): void {
    for (const value of new Set(valuesIn(guard.difference))) {
      const guards = cached(this.guards, value, (): Guard[] => []);
      if (guards.push(guard) > MAX_GUARDS) guards.shift();
    }
  }
}

function rangeOf(state: State, value: Value): Range {
  const isSize = value.kind === "symbol" && value.name.startsWith("sizeof(");
  return isSize ? (PLATFORM_SIZES.get(value.name) ?? POSITIVE) : state.rangeOf(value);
}
