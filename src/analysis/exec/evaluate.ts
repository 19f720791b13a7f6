import type { Operand } from "../../frontend/ir/ir.js";
import { combine, not, offset } from "../domain/arithmetic.js";
import { exposeElements } from "../domain/heap.js";
import { waiveHeld } from "../domain/handed-over.js";
import { borrowFrom } from "../domain/loans.js";
import { ANY, POSITIVE } from "../domain/range.js";
import type { State } from "../domain/state.js";
import { access, use } from "../domain/validity.js";
import { fresh, type Value } from "../domain/value.js";

/** What an operand would give, without counting as a use of anything. */
export function look(state: State, operand: Operand): Value {
  return evaluate(state, operand, false);
}

export function evaluate(state: State, operand: Operand, isUse = true): Value {
  const { values } = state.frame;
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
      return state.frame.addressOf(operand.variable);
    case "global":
      return values.make("global", operand.isDeclared ? operand.name : `?${operand.name}`, POSITIVE);
    case "field":
      return evaluate(state, operand.base, isUse).field(operand.name);
    case "element": {
      // `a[i]` and `a[j]` are meant to differ, though both loops start at zero.
      const { index } = operand;
      const [base, position] = [evaluate(state, operand.base, isUse), evaluate(state, index, isUse)];
      const counter = index.kind === "load" && index.address.kind === "variable" ? index.address.variable.name : "";
      return base.derive("element", position.kind === "constant" ? counter : "", position);
    }
    case "inside": {
      const container = evaluate(state, operand.base, isUse);
      if (!isUse) return container.derive("inside", "");
      use(state, container, operand.source);
      exposeElements(state, container);
      return borrowFrom(state, container, operand.source);
    }
    case "load": {
      const address = evaluate(state, operand.address, isUse);
      if (!isUse) return state.peek(address);
      if (address.kind !== "variable") access(state, address, operand.source);
      else if (address.variable?.isAddressTaken) waiveHeld(state, address);
      return state.peek(address);
    }
    case "offset": {
      const base = evaluate(state, operand.base, isUse);
      const by = evaluate(state, operand.by, isUse);
      // `a + i` is some element of an array, also on the turn when `i` is zero.
      return by === values.zero && operand.by.kind === "load" && base.kind !== "constant"
        ? base.derive("offset", "", by)
        : offset(values, base, by);
    }
    case "not":
      return not(evaluate(state, operand.operand, isUse));
    case "binary":
      return combine(
        values,
        operand.operator,
        evaluate(state, operand.left, isUse),
        evaluate(state, operand.right, isUse),
      );
  }
}
