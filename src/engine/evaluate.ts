import type { Operand } from "../ir/ir.js";
import type { Expression } from "../syntax/ast.js";
import { exposeElements } from "./ownership.js";
import { ANY, NONZERO, POSITIVE } from "./range.js";
import { amended, ESCAPED } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, type Value, type ValueTable } from "./values.js";

const FOLDS: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "&": (a, b) => Number(BigInt(a) & BigInt(b)),
  "|": (a, b) => Number(BigInt(a) | BigInt(b)),
  "<<": (a, b) => a * 2 ** b,
};

export function evaluate(run: Run, state: State, operand: Operand): Value {
  const { values } = run;
  switch (operand.kind) {
    case "constant":
      return values.constant(operand.value);
    case "unknown":
      return fresh(operand.isPositive ? POSITIVE : ANY);
    case "symbol":
      return values.make("symbol", operand.name, operand.isPositive ? POSITIVE : ANY);
    case "literal":
      return values.make("literal", operand.text, POSITIVE);
    case "variable":
      return run.addressOf(operand.variable);
    case "global":
      return values.make("global", operand.isDeclared ? operand.name : `?${operand.name}`, POSITIVE);
    case "field":
      return evaluate(run, state, operand.base).field(operand.name);
    case "element": {
      // `a[i]` and `a[j]` are meant to differ, though both loops start at zero.
      const { index } = operand;
      const counter = index.kind === "load" && index.address.kind === "variable" ? index.address.variable.name : "";
      return evaluate(run, state, operand.base).derive("element", counter, evaluate(run, state, index));
    }
    case "inside": {
      const container = evaluate(run, state, operand.base);
      touch(run, state, container, operand.source);
      exposeElements(run, state, container);
      return inside(run, container, operand.source);
    }
    case "load": {
      const address = evaluate(run, state, operand.address);
      if (address.kind !== "variable") access(run, state, address, operand.source);
      return state.peek(address);
    }
    case "offset": {
      const base = evaluate(run, state, operand.base);
      const by = evaluate(run, state, operand.by);
      // `a + i` is some element of an array, also on the turn when `i` is zero.
      return by === values.zero && operand.by.kind === "load" && base.kind !== "constant"
        ? base.derive("offset", "", by)
        : offset(values, base, by);
    }
    case "not":
      return not(evaluate(run, state, operand.operand));
    case "binary":
      return combine(values, operand.operator, evaluate(run, state, operand.left), evaluate(run, state, operand.right));
  }
}

export function inside(run: Run, container: Value, source: Expression): Value {
  const value = container.derive("inside", "");
  run.borrowSites.set(value, source);
  return value;
}

/** A query gives the same answer for the same arguments, or correlated tests would look independent. */
export function answerTo({ values }: Run, query: string, args: Value[]): Value {
  return args.reduce(
    (answer, argument) => answer.derive("answer", "", argument),
    values.make("symbol", `${query}()`, ANY),
  );
}

function offset(values: ValueTable, base: Value, by: Value): Value {
  if (by === values.zero) return base;
  if (base.kind === "constant") return fresh();
  if (base.kind !== "offset" || !base.base || !base.other) return base.derive("offset", "", by);
  return offset(values, base.base, combine(values, "+", base.other, by));
}

/** Comparisons are put in terms of `==` and `<`, so that one test written two ways is one value. */
export function combine(values: ValueTable, operator: string, left: Value, right: Value): Value {
  if (operator === "!=") return not(combine(values, "==", left, right));
  if (operator === ">") return combine(values, "<", right, left);
  if (operator === ">=") return not(combine(values, "<", left, right));
  if (operator === "<=") return not(combine(values, "<", right, left));
  if (operator === "==" && left.id < right.id) return right.derive("binary", operator, left);
  const folded =
    left.kind === "constant" && right.kind === "constant"
      ? FOLDS[operator]?.(left.range.min, right.range.min)
      : undefined;
  if (folded !== undefined && Number.isSafeInteger(folded)) return values.constant(folded + 0);
  if (operator === "|" && (left === values.zero || right === values.zero)) return left === values.zero ? right : left;
  // Long chains of arithmetic say nothing, and would make each later test slower.
  const isTest = operator === "==" || operator === "<";
  return !isTest && (isChained(left) || isChained(right)) ? fresh() : left.derive("binary", operator, right);
}

function not(value: Value): Value {
  return value.derive("not", "");
}

function isChained({ kind, base, other }: Value): boolean {
  return kind === "binary" && (base?.kind === "binary" || other?.kind === "binary");
}

/** A read or write at `address`. Through a null pointer the path ends. */
export function access(run: Run, state: State, address: Value, source: Expression): void {
  if (address.root === run.values.zero) state.isDead = true;
  else touch(run, state, address, source);
  if (address.root.kind === "parameter" && !state.facts.has(address.root)) state.facts.set(address.root, NONZERO);
}

/** A use of what `pointer` points to, which must still be there. */
export function touch(
  run: Run,
  state: State,
  pointer: Value,
  source: Expression,
  manner: "used" | "stored" | "returned" = "used",
): void {
  if (pointer.root.kind === "parameter") run.usedInputs.add(pointer.root);
  if (state.objects.size === 0) return;
  const check = (object: Value): void => {
    const resource = state.objects.get(object);
    if (resource?.isUncertain) state.objects.set(object, amended(resource, { isUncertain: false }));
    // A moved-from object is still there; only reading it as a whole is wrong.
    if (!resource?.ending || (resource.ending.cause === "move" && pointer !== object)) return;
    run.report({ kind: "stale-use", acquisition: resource.acquisition, ending: resource.ending, use: source, manner });
    state.objects.set(object, ESCAPED);
  };
  check(pointer.root);
  if (pointer.keeper !== pointer.root) check(pointer.keeper);
}
