/** What a way out leaves in a field that its finisher releases: another owner's object, or a string literal. */
import { uniqueBy } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import { instructionsOf } from "../../frontend/ir/ir.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import type { Pass } from "../analyze.js";
import { isOwed } from "../domain/object-state.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { isLasting } from "./exits.js";
import type { Pair } from "./pair.js";
import { fieldAt, typeOfField } from "./places.js";
import { finisherOf, type Reader } from "./readers.js";

const MAX_CALLER_FILES = 8;
/** Fields of one function whose finishers are read. */
const MAX_FIELDS = 12;

interface Stored {
  state: State;
  address: Value;
  value: Value;
  at: Span;
}

/** The fields of the receiver or of the object that is returned, and with `ofArguments` those of any caller's object. */
function storesLeft(
  pass: Pass,
  isWanted: (state: State, value: Value, address: Value) => boolean,
  ofArguments: boolean,
): Stored[] {
  const { ir, exits } = pass;
  const stores = instructionsOf(ir).filter((step) => step.kind === "assign");
  const all = exits.flatMap(({ state }) => {
    const result = state.cells.get(state.frame.addressOf(ir.result));
    return state.cells.keys().flatMap((address) => {
      const { kind, base, name } = address;
      if (kind !== "field" || !base || !isWanted(state, state.peek(address), address)) return [];
      const isMade = base === result && isOwed(state.objects.get(base));
      const isGiven =
        base.kind === "parameter" &&
        (ofArguments || (ir.hasReceiver && base.name === "0")) &&
        isLasting(state, address);
      const [step, another] = stores.filter(
        ({ target, value }) =>
          target.kind === "field" &&
          target.name === name &&
          value.kind !== "constant" &&
          (value.kind === "literal") === (state.peek(address).kind === "literal"),
      );
      return (isMade || isGiven) && step && !another
        ? [{ state, address, value: state.peek(address), at: step.span }]
        : [];
    });
  });
  const isPointer = ({ address }: Stored): boolean => {
    const field = fieldAt(pass.program, ir, address);
    return (field && typeOfField(pass.program, field)?.pointers) === 1;
  };
  return uniqueBy(all, ({ at }) => at.start)
    .filter(isPointer)
    .slice(0, MAX_FIELDS);
}

function enderOf({ analyzer, program, ir }: Pass, state: State, address: Value): Reader | undefined {
  const field = fieldAt(program, ir, address);
  return field && !field.record?.isUnion ? finisherOf(analyzer, state, address, field) : undefined;
}

/** A caller that names the field may clear it or fill it again. */
function isCallersBusiness({ program, ir }: Pass, ...fields: string[]): boolean {
  const isConstructor = ir.definition.name === ir.definition.owner;
  return (
    !isConstructor &&
    callersOf(program, ir.definition.name, MAX_CALLER_FILES).some((caller) =>
      fields.some((name) => mentions(caller, name)),
    )
  );
}

/** The other field that holds `value`: the one that it was read from, or a second that it was put into. */
function otherCell(state: State, value: Value, address: Value): Value | undefined {
  const source = value.kind === "content" ? value.base : undefined;
  if (
    source &&
    source !== address &&
    source.base?.kind === "parameter" &&
    !state.cells.has(source) &&
    isLasting(state, source)
  )
    return source;
  const cells = isOwed(state.objects.get(value))
    ? state.cellsIn(address.base ?? address).filter((cell) => state.peek(cell) === value)
    : [];
  return cells.length > 1 && cells.at(-1) === address ? cells[0] : undefined;
}

export function secondOwners(pass: Pass): Pair[] {
  const isShared = (state: State, value: Value, address: Value): boolean =>
    otherCell(state, value, address) !== undefined &&
    state.truth(value) !== false &&
    !state.objects.get(value)?.invalidation &&
    !state.trail.havocked.some((one) => value.liesAt(one));
  return storesLeft(pass, isShared, true).flatMap(({ state, address, value, at }): Pair[] => {
    const source = otherCell(state, value, address);
    const second = source && enderOf(pass, state, address);
    const first = second && enderOf(pass, state, source);
    if (!source || !second || !first || isCallersBusiness(pass, address.name, source.name)) return [];
    const steps = [
      { span: at, note: "Both fields now hold the same pointer" },
      ...uniqueBy([first.step, second.step], ({ span }) => span.start),
    ];
    return [{ at, subject: address.name, other: source.name, steps }];
  });
}

export function literalsOwned(pass: Pass): Pair[] {
  return storesLeft(pass, (_, { kind }) => kind === "literal", false).flatMap(({ state, address, at }): Pair[] => {
    const ender = enderOf(pass, state, address);
    if (!ender || isCallersBusiness(pass, address.name)) return [];
    return [
      {
        at,
        subject: address.name,
        other: ender.definition.name,
        steps: [{ span: at, note: "It gets a string literal" }, ender.step],
      },
    ];
  });
}
