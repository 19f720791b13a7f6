/**
 * An owner that goes to code which is not followed may or may not have been kept. Unless something says which, it stays
 * owed, with a note of the call, and losing it counts only if the rest of the function shows that the callee borrows.
 */
import { NONE, union } from "../../base/core/collections.js";
import type { CallInstruction } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { DESCRIBED, type Handling } from "../contracts/contract.js";
import { suggestsLink } from "../contracts/naming.js";
import type { WaiverReason } from "../domain/events.js";
import { havoc, waive } from "../domain/heap.js";
import { detachLoans } from "../domain/loans.js";
import { amended, isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";

/** An argument or a receiver, as the callee gets it. */
export interface Input {
  value: Value;
  source: Expression;
  /** `value` is the address of the caller's variable or object. */
  isByReference?: boolean;
  handling?: Handling;
  /** The lambda that a function object holds. */
  closure?: Value | undefined;
  /** For the address of a local struct: the cells whose owners the callee is not taken to keep, and how sure that is. */
  lentParts?: ReadonlyMap<Value, Handling["keeping"]>;
}

/** Notes that `call` has had the owner. False if nothing allows the owner to stay owed. */
function lend(state: State, value: Value, keeping: Handling["keeping"], call: CallInstruction | undefined): boolean {
  const object = state.objects.get(value);
  if (!object || !isOwed(object) || keeping === "takes" || object.acquisition?.isFloating) return false;
  if (keeping === "borrows-by-name") state.objects.set(value, amended(object, { wasLentByName: true }));
  if (keeping !== "may-keep") return true;
  // Only the function under review has a base and other paths that could settle the doubt.
  if (!call || !state.frame.isRoot) return false;
  state.objects.set(value, amended(object, { lentTo: union(object.lentTo, [call]) }));
  return true;
}

/** Code that is not followed may write what `pointer` leads to. `pointer` is the input, or something in it. */
export function mayWrite(state: State, pointer: Value, { lentParts }: Input, call: CallInstruction | undefined): void {
  const spared = lentParts
    ? [...lentParts].flatMap(([cell, keeping]) =>
        cell.liesAt(pointer) && lend(state, state.peek(cell), keeping, call) ? [cell] : [],
      )
    : NONE;
  havoc(state, pointer, spared);
}

/** Whether the owner in `cell` stays owed, although code that is not followed has had it. */
export function sparesPart(
  state: State,
  cell: Value,
  { lentParts }: Input,
  call: CallInstruction | undefined,
): boolean {
  const keeping = lentParts?.get(cell);
  return keeping !== undefined && lend(state, state.peek(cell), keeping, call);
}

/** Code that is not followed may also keep the input. */
export function mayKeep(state: State, input: Input, call: CallInstruction | undefined, reason: WaiverReason): void {
  const { value, handling = DESCRIBED } = input;
  const isSeen = reason !== "unknown-code";
  const isLocal = value.root.kind === "variable";
  const isOwnPart = !isSeen && value.kind === "field" && !suggestsLink(value.name) && !handling.keepsParts;
  // Whoever is given `&rows[i]` cannot release `rows`, so a function that goes on to hand `rows` back still gives an owner.
  const isRow = !state.frame.isRoot && value.kind === "element" && isOwed(state.objects.get(value.root));
  const staysOwn = isLocal ? handling.access !== "described" || Boolean(input.lentParts?.size) : isOwnPart || isRow;
  if (isLocal && handling.access !== "described") detachLoans(state, value);
  const isBorrowed = handling.access !== "described" && handling.keeping === "borrows";
  if (staysOwn || lend(state, value, handling.keeping, call) || isBorrowed) mayWrite(state, value, input, call);
  else waive(state, value, reason);
}
