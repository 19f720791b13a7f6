/**
 * The cells that a store or a call may write unseen. The lifetime analysis lets a field keep its value across such code,
 * which is safe for it. Here `if (!c->buf) refill(c);` must end what is known of `c->buf`.
 */
import { memoize } from "../../base/core/memoize.js";
import { isSelfContained } from "../../base/core/model.js";
import { instructionsOf, type CallInstruction, type FunctionIR, type Variable } from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { isShouted } from "../../frontend/syntax/tokens.js";
import { wordsOf } from "../contracts/naming.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { look } from "../exec/evaluate.js";

const LOGGING = /^(.*log|.*printf?|printk|debug|dbg|trace|warn|warning|info|notice|perror|puts)$/;

const SETS_UP = /^(init.*|open|create|new|setup|start|alloc|get|add|append|push|ensure)$/;
/** Another thread, or a callback, gets to run. */
const YIELDS = /^(.*wait|join|.*sleep|lock|unlock|yield|sync|synchronize|once|poll)$/;

/** It prints a message, and does nothing else that matters. `open_log("x")` is no such call. */
export function isLogging({ callee, args, source }: CallInstruction): boolean {
  const words = wordsOf(source.span.macro ?? callee.name);
  const hasMessage = source.span.macro !== undefined || args.some(({ value }) => value.kind === "literal");
  return hasMessage && words.some((word) => LOGGING.test(word)) && !words.some((word) => SETS_UP.test(word));
}

/** The variables whose addresses are put somewhere, rather than only lent to one call. */
const escapedIn = memoize(
  (ir: FunctionIR) =>
    new Set<Variable>(
      instructionsOf(ir).flatMap((step) => {
        if (step.kind === "closure") return step.captures.flatMap((one) => (one.byReference ? [one.variable] : []));
        const isPut = step.kind === "assign" || step.kind === "escape";
        if (isPut)
          return step.value.kind === "variable" && step.value.variable.isAddressTaken ? [step.value.variable] : [];
        // What is constructed around a variable may write it at any time.
        const args = step.kind === "call" && step.form === "construct" ? step.args : [];
        return args.flatMap(({ value, address = value }) => (address.kind === "variable" ? [address.variable] : []));
      }),
    ),
);

export function isPrivate({ frame }: State, { root: { variable } }: Value): boolean {
  return variable !== undefined && !escapedIn(frame.ir).has(variable);
}

/** A store through a pointer may hit any field of that name, or with no name any cell at all. */
export function clobberedByStore(state: State, target: Value): (cell: Value) => boolean {
  if (target.root.kind === "variable") return (cell) => cell.liesAt(target);
  const name = target.kind === "field" && !target.name.startsWith("[") ? target.name : undefined;
  if (name === undefined && target.kind !== "global") return (cell) => !isPrivate(state, cell);
  return (cell) => cell.liesAt(target) || (cell.name === name && cell.root.kind !== "variable");
}

export function clobberedByCall(state: State, call: CallInstruction): (cell: Value) => boolean {
  const { callee, form, receiver, args } = call;
  const isLibrary = form === "standard" || isSelfContained(callee.model);
  // A macro out of reach can name any variable.
  if (!isLibrary && !callee.declaration && isShouted(callee.name) && args.length === 0) return () => true;
  if (form !== "standard" && isLogging(call)) return () => false;
  const yields =
    wordsOf(callee.name).some((word) => YIELDS.test(word)) || args.some(({ type }) => categoryOf(type) === "function");
  // What has no declaration may be a lambda, and what has no arguments works on something else.
  const isOpen = args.length === 0 || (!callee.declaration && (state.frame.ir.isCpp || callee.name === ""));
  const pointers = [...(receiver ? [receiver] : []), ...args].filter(({ type, value }) => {
    const isPlain = categoryOf(type) === "scalar" && type.builtin !== undefined;
    return !isPlain && value.kind !== "constant" && !(type.name === "char" && type.pointers === 1);
  });
  const given = pointers.map(({ value }) => look(state, value));
  return (cell) => {
    // The engine itself follows what a callee does with a variable that it is lent.
    if (cell.kind === "variable" && isPrivate(state, cell)) return false;
    if (given.some((pointer) => cell.liesAt(pointer))) return true;
    if ((isLibrary && !yields) || (isPrivate(state, cell) && !cell.root.variable?.isAddressTaken)) return false;
    return yields || isOpen || given.length > 0 || cell.origin.kind !== "parameter";
  };
}
