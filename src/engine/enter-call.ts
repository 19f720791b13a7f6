/** What happens as a call begins, whether or not its callee is followed. */
import type { CallInstruction } from "../ir/ir.js";
import { categoryOf } from "../sema/type.js";
import { withoutCasts } from "../syntax/walk.js";
import { type Bound, bind, isFormatted, read } from "./arguments.js";
import { evaluate, touch } from "./evaluate.js";
import { clobber } from "./ownership.js";
import { amended } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh } from "./values.js";

export interface Given {
  /** Every argument, in order. */
  args: Bound[];
  /** The arguments that do not go to a format string. */
  fixed: Bound[];
  self: Bound | undefined;
  /** `self`, if there is one, and then `fixed`: what the callee's summary counts as its parameters. */
  inputs: Bound[];
}

export function bindInputs(run: Run, state: State, call: CallInstruction): Given {
  const args = call.args.map((argument, position) => bind(run, state, call, argument, position));
  const fixed = args.filter((bound, position) => {
    if (!isFormatted(call, position)) return true;
    read(run, state, bound.argument, bound.value, true);
    return false;
  });
  const self = call.receiver && {
    value: evaluate(run, state, call.receiver.value),
    source: call.receiver.source,
    argument: call.receiver,
    parameter: undefined,
    isByReference: true,
  };
  if (self && state.objects.get(self.value)?.ending?.cause !== "move") touch(run, state, self.value, self.source);
  return { args, fixed, self, inputs: self ? [self, ...fixed] : fixed };
}

export function enterCall(run: Run, state: State, call: CallInstruction, { fixed, inputs }: Given): void {
  for (const address of run.exposed) if (state.cells.has(address)) clobber(run, state, address);
  if (state.objects.size === 0) return;
  for (const { value, source, parameter, isByReference } of fixed) {
    const cause = state.objects.get(value.root)?.ending?.cause;
    // Whoever is given the address of a moved-from object is about to fill it.
    if (cause === "move" && !isByReference && !parameter?.isConst) state.objects.delete(value);
    // A pointer into something that has ended is of no use to any callee, even one that only keeps it.
    else if (cause === "temporary" || cause === "scope") touch(run, state, value, source);
  }
  if (run.options.isRoot) for (const input of inputs) touchMembers(run, state, input);
  state.objects.forEach((resource, value) => {
    const { status, ending, acquisition } = resource;
    // Any callee may fill a global again.
    if (ending && value.origin.kind === "global" && value.base && !state.cells.has(value.base))
      state.cells.set(value.base, fresh());
    // The status of the call that filled it goes to a helper, which now decides what counts as success.
    if (
      status === "owned" &&
      acquisition?.argument &&
      call.args.some(({ source }) => withoutCasts(source) === acquisition.source)
    )
      state.objects.set(value, amended(resource, { isUncertain: true }));
  });
}

/** An object that was constructed around a temporary is of no use once that has gone. */
function touchMembers(run: Run, state: State, { value: object, source }: Bound): void {
  if (object.kind !== "variable") return;
  for (const address of state.cellsIn(object)) {
    const value = state.peek(address);
    const isStale = state.objects.get(value.root)?.ending?.cause === "temporary";
    const type = isStale && object.variable && run.program.types.field(object.variable.type, address.name)?.type;
    if (type && (type.reference || categoryOf(type) === "view")) touch(run, state, value, source);
  }
}
