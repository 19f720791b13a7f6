/** Values that are computed from others, each in one normal form. */
import { DISTANCE } from "../../frontend/ir/ir.js";
import { ANY, NONZERO } from "./range.js";
import { compareValues, fresh, type Value, type ValueTable } from "./value.js";

const FOLDS: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => Math.trunc(a / b),
  "&": (a, b) => Number(BigInt(a) & BigInt(b)),
  "|": (a, b) => Number(BigInt(a) | BigInt(b)),
  "<<": (a, b) => a * 2 ** b,
};

/** A query gives the same answer for the same arguments, or correlated tests would look independent. */
export function answerTo(values: ValueTable, query: string, args: Value[]): Value {
  return args.reduce(
    (answer, argument) => answer.derive("answer", "", argument),
    values.make("symbol", `${query}()`, ANY),
  );
}

export function offset(values: ValueTable, base: Value, by: Value): Value {
  if (by === values.zero) return base;
  if (base.kind === "constant") return fresh();
  // `cursor += moved - old` carries a cursor over to the block that has replaced its own.
  if (by.kind === "answer" && by.name === DISTANCE && by.other?.root === base.root && by.base)
    return by.base.root.derive("offset", "", fresh());
  if (base.kind !== "offset" || !base.base || !base.other) return base.derive("offset", "", by);
  return offset(values, base.base, combine(values, "+", base.other, by));
}

/** Comparisons are put in terms of `==` and `<`, so that one test written two ways is one value. */
export function combine(values: ValueTable, operator: string, left: Value, right: Value): Value {
  // A distance is a number, which keeps neither of its ends alive.
  if (operator === DISTANCE) return left.root === right.root ? fresh() : left.derive("answer", DISTANCE, right);
  if (operator === "!=") return not(combine(values, "==", left, right));
  if (operator === ">") return combine(values, "<", right, left);
  if (operator === ">=") return not(combine(values, "<", left, right));
  if (operator === "<=") return not(combine(values, "<", right, left));
  if (operator === "==" && compareValues(left, right) < 0) return right.derive("binary", operator, left);
  const folded =
    left.kind === "constant" && right.kind === "constant"
      ? FOLDS[operator]?.(left.range.min, right.range.min)
      : undefined;
  if (folded !== undefined && Number.isSafeInteger(folded)) return values.constant(folded + 0);
  // The length of an array, as `sizeof(a) / sizeof(a[0])` gives it.
  if (operator === "/" && left.name === "*" && left.other === right && left.base) return left.base;
  if (operator === "/" && right.kind === "constant" && right.name === "1") return left;
  if (operator === "|" && (left === values.zero || right === values.zero)) return left === values.zero ? right : left;
  if (operator === "&" && (left === values.zero || right === values.zero)) return values.zero;
  const masked = operator === "&" ? maskedBits(values, left, right) : undefined;
  if (masked) return masked;
  // Long chains of arithmetic say nothing, and would make each later test slower.
  const isTest = operator === "==" || operator === "<";
  return !isTest && (isChained(left) || isChained(right)) ? fresh() : left.derive("binary", operator, right);
}

/** What a test of bits gives, where they have just been set or cleared. */
function maskedBits(values: ValueTable, { kind, name, other }: Value, mask: Value): Value | undefined {
  if (kind !== "binary" || other?.kind !== "constant" || mask.kind !== "constant") return undefined;
  const isShared = (BigInt(other.range.min) & BigInt(mask.range.min)) !== 0n;
  if (name === "|") return isShared ? fresh(NONZERO) : undefined;
  return name === "&" && !isShared ? values.zero : undefined;
}

export function not(value: Value): Value {
  return value.derive("not", "");
}

function isChained({ kind, base, other }: Value): boolean {
  return kind === "binary" && (base?.kind === "binary" || other?.kind === "binary");
}

/** Whether a test or a sum is computed from a value that `isWanted` picks. */
export function dependsOn(value: Value | undefined, isWanted: (operand: Value) => boolean): boolean {
  if (value?.kind !== "binary" && value?.kind !== "not") return value !== undefined && isWanted(value);
  return dependsOn(value.base, isWanted) || dependsOn(value.other, isWanted);
}
