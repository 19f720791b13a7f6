/** Makes an owner of what a call gave, where the callee's cases leave that open and its contract presumes one. */
import { ANY_FAMILY } from "../../base/core/model.js";
import { HELD_SLOT, type CallInstruction } from "../../frontend/ir/ir.js";
import type { Contract } from "../contracts/contract.js";
import { suggestsRelease, suggestsTransfer, wordsOf } from "../contracts/naming.js";
import type { Presumption } from "../contracts/release-hints.js";
import { holdsTracked, waive } from "../domain/heap.js";
import { collectLost } from "../domain/losses.js";
import { NONZERO, NULL } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import type { Case } from "../summary/summary.js";
import type { Bound } from "./arguments.js";

/** No body says what becomes of something that was only presumed to lie in a struct, so the callee's name does. */
export function endPresumedParts(state: State, { callee: { name } }: CallInstruction, args: Bound[]): void {
  for (const { value } of args) {
    const held = value.kind === "variable" ? state.cells.get(value.field(HELD_SLOT)) : undefined;
    if (held && (suggestsRelease(name) || suggestsTransfer(name))) waive(state, held, "unknown-code");
  }
}

/** Whether the body was followed to its end, and leaves nothing but constants behind. */
function fillsNothing({ summary: { definition, cases } }: Contract): boolean {
  const isInert = ({ havocs, retains, writes }: Case): boolean =>
    havocs.length + retains.size === 0 &&
    [...writes.values()].every(({ kind, range }) => kind === "unknown" && range.min === range.max);
  return definition !== undefined && cases.every(isInert);
}

function isExplained(state: State, given: Value, isStruct: boolean, { summary }: Contract): boolean {
  // A body that only releases fills nothing, whatever the other calls on the struct are named.
  const onlyReleases =
    summary.cases.some(({ invalidates }) => invalidates.size > 0) &&
    summary.cases.every(({ havocs, writes }) => havocs.length + writes.size === 0);
  if (isStruct) return onlyReleases || holdsTracked(state, given);
  const current = state.cells.get(given);
  return current ? current.kind !== "fresh" || state.objects.has(current) : summary.definition !== undefined;
}

export function presumeOwner(
  state: State,
  call: CallInstruction,
  contract: Contract,
  { argument: position, fillsStruct, hint }: Presumption,
  args: Bound[],
  result: Value | undefined,
): State[] {
  const given = position === undefined ? result : args[position]?.value;
  if (fillsStruct && !hint?.isRemoved && fillsNothing(contract)) return [state];
  const isStruct = fillsStruct === true || hint?.isStruct === true;
  const presumed = given && !isExplained(state, given, isStruct, contract) ? contract.presumedOwner() : undefined;
  if (!given || !presumed) return [state];

  const { source, callee } = call;
  const argument = position === undefined ? undefined : args[position]?.source;
  const isConstructor = !argument && wordsOf(callee.name).some((word) => word === "new" || word === "create");
  const status =
    argument && result && !call.isIgnored && callee.returns.pointers === 0 ? state.peek(result) : undefined;
  const acquisition = state.frame.acquisition(source, "presumed", () => ({
    source,
    by: callee.name,
    family: ANY_FAMILY,
    basis: presumed.basis,
    evidence: [presumed.evidence],
    argument,
    // What a getter gives may be held by a cache as well.
    isShared: !isConstructor,
    presumedReleaser: presumed.releaser,
    followsStatus: status !== undefined,
  }));
  const [success, failure] = /^_?bool/i.test(callee.returns.name) ? [NONZERO, NULL] : [NULL, NONZERO];
  const failed = status && state.clone();
  const paths = status && failed?.constrain(status, failure) ? [failed] : [];
  if (status && !state.constrain(status, success)) return paths;
  // Its initializer may have pointed it at itself, which gives nothing away.
  if (isStruct) state.note({ exposed: state.trail.exposed.filter((address) => address !== given) });
  const target = isStruct ? given.field(HELD_SLOT) : given;
  const current = state.cells.get(target);
  // A constructor is relied on untested, unless it is given an error to fill in or a pool that may keep the object.
  const isCertain =
    fillsStruct === true ||
    (isConstructor &&
      args.every(
        ({ value, argument }) =>
          value.root.kind !== "variable" && (argument.type.pointers === 0 || argument.type.isConst),
      ));
  const value = state.acquire(acquisition, !isCertain);
  state.cells.set(target, value);
  if (current) state.constrain(value, state.rangeOf(current));
  collectLost(state, "overwrite", source.span);
  return [...paths, state];
}
