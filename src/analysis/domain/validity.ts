/** Uses of objects. That of an invalid one is a fault; that of one of the caller's is a precondition. */
import type { Expression } from "../../frontend/syntax/ast.js";
import { Level } from "./demand.js";
import type { Evidence } from "./events.js";
import { mayBeReplaced } from "./heap.js";
import { amended, WAIVED } from "./object-state.js";
import { NONZERO, type Range } from "./range.js";
import type { State } from "./state.js";
import type { Condition } from "./trail.js";
import { isExpressible, type Value } from "./value.js";

/** More uses than this on one path go unrecorded, which loses faults and invents none. */
const MAX_PRECONDITIONS = 48;

export interface Use {
  manner?: "used" | "stored" | "returned";
  /** Where a callee makes the use, and what must hold for it to do so. */
  inCallee?: Evidence;
  condition?: Condition;
  /** Memory is seen to be read or written, here or in a callee. Otherwise the pointer may only be handed on. */
  isAccess?: boolean;
}

/** A read or write at `address`. Through a null pointer the path ends. */
export function access(state: State, address: Value, source: Expression): void {
  const { root } = address;
  if (root === state.frame.values.zero) state.isDead = true;
  else use(state, address, source, { isAccess: true });
  if (root.kind === "parameter" && !state.facts.has(root)) state.facts.set(root, NONZERO);
}

/** A use of what `pointer` points to, which must still be there. */
export function use(state: State, pointer: Value, source: Expression, how: Use = {}): void {
  if (!state.frame.isRoot && pointer.isOutside) requireOfCaller(state, pointer.root, source, how.condition);
  if (state.objects.size === 0) return;
  check(state, pointer, pointer.root, source, how);
  if (pointer.keeper !== pointer.root) check(state, pointer, pointer.keeper, source, how);
}

function check(
  state: State,
  pointer: Value,
  value: Value,
  source: Expression,
  { manner, inCallee, isAccess }: Use,
): void {
  const object = state.objects.get(value);
  if (!object) return;
  const { acquisition, invalidation } = object;
  if (object.isUncertain) state.objects.set(value, amended(object, { isUncertain: false }));
  // A moved-from object is still there; only reading it as a whole is wrong.
  if (!invalidation || (invalidation.cause === "move" && pointer !== value)) return;
  if (invalidation.isRange && !isAccess) return;
  // Whatever it is handed to may fill it in again.
  if (invalidation.isPresumed && !isAccess) return retire(state, value);
  state.journal.report({
    kind: "stale-use",
    acquisition,
    invalidation,
    use: source,
    manner: manner ?? "used",
    inCallee,
  });
  retire(state, value);
}

/** The path has had its one report about this object. A summary reports nothing, and must still tell of it. */
export function retire(state: State, value: Value): void {
  if (state.frame.isRoot) state.objects.set(value, WAIVED);
}

/** What the path knows of the caller's values. */
export function conditionOf(state: State): Map<Value, Range> {
  const condition = new Map<Value, Range>();
  state.facts.forEach((range, value) => value.kind !== "symbol" && isExpressible(value) && condition.set(value, range));
  return condition;
}

function requireOfCaller(state: State, value: Value, { span }: Expression, inner: Condition | undefined): void {
  const { frame, trail, objects } = state;
  if (value.kind !== "parameter") {
    const isWanted = frame.levelOf(value) === Level.contents || frame.demand.places.includes(value.placeName);
    if (value.kind !== "content" || !isWanted || !isExpressible(value) || mayBeReplaced(state, value)) return;
  }
  if (trail.preconditions.length >= MAX_PRECONDITIONS || objects.get(value)?.invalidation) return;
  const after = objects.keys().filter((other) => objects.get(other)?.invalidation && isExpressible(other));
  const isImplied = trail.preconditions.some(
    (earlier) =>
      earlier.value === value &&
      earlier.after.length >= after.length &&
      [...earlier.condition].every(([subject, range]) => state.implies(subject, range)),
  );
  if (isImplied) return;
  const condition = conditionOf(state);
  inner?.forEach(
    (range, subject) => isExpressible(subject) && !condition.has(subject) && condition.set(subject, range),
  );
  state.add("preconditions", { value, at: span, condition, after });
}
