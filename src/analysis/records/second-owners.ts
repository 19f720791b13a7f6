/** What a way out leaves in a field that its finisher releases: another owner's object, or a string literal. */
import { groupBy, uniqueBy } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, instructionsOf } from "../../frontend/ir/ir.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import type { Pass } from "../analyze.js";
import { variableIn } from "../contracts/release-hints.js";
import { Frame } from "../domain/frame.js";
import { Journal } from "../domain/journal.js";
import { isOwed } from "../domain/object-state.js";
import { State } from "../domain/state.js";
import { showValue, type Value } from "../domain/value.js";
import { isLasting } from "./exits.js";
import type { Pair } from "./pair.js";
import { fieldAt, typeOfField } from "./places.js";
import { mayReach, names, takesRecord } from "./reach.js";
import { finisherOf, type Reader } from "./readers.js";
import { bodiesOf } from "./shortcuts.js";

const MAX_CALLER_FILES = 8;
const MAX_CALLERS = 6;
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
  const stores = groupBy(
    instructionsOf(ir).filter((step) => step.kind === "assign"),
    ({ target }) => target.kind === "field" && target.name,
  );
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
      const [step, another] = (stores.get(name) ?? []).filter(
        ({ value }) =>
          value.kind !== "constant" && (value.kind === "literal") === (state.peek(address).kind === "literal"),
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

/** A caller, or a callee of it that is no finisher, may clear the field or fill it again. */
function isCallersBusiness({ analyzer, program, ir: { definition } }: Pass, ...fields: string[]): boolean {
  if (definition.name === definition.owner) return false;
  const callers = callersOf(program, definition.name, MAX_CALLER_FILES);
  const tends = (body: Definition): boolean =>
    body !== definition &&
    fields.some((name) => mentions(body, name)) &&
    (callers.includes(body) || (!body.name.startsWith("~") && analyzer.footprints.frees(body).parameters.size === 0));
  return mayReach(analyzer, callers, tends, takesRecord);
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
  const cells: Value[] = [];
  if (isOwed(state.objects.get(value)))
    state.cells.forEachAbout(value, (held, cell) => held === value && cell.base === address.base && cells.push(cell));
  return cells.length > 1 && cells.at(-1) === address ? cells[0] : undefined;
}

/** A C struct that comes as an argument may lie on the stack, as a view or a template, and never meet its finisher. */
function bothEnd(pass: Pass, address: Value, source: Value): boolean {
  const hasDestructor = (cell: Value): boolean => {
    const record = fieldAt(pass.program, pass.ir, cell)?.record;
    return record !== undefined && record.methods(`~${record.name}`).length > 0;
  };
  if (address.base === source.base) return true;
  return (
    (!address.isInput || hasDestructor(address)) &&
    (hasDestructor(source) || !isGivenLocal(pass, Number(source.origin.name)))
  );
}

function isGivenLocal({ analyzer, program, ir }: Pass, position: number): boolean {
  const callers = callersOf(program, ir.definition.name, MAX_CALLER_FILES).slice(0, MAX_CALLERS);
  return bodiesOf(analyzer, callers)
    .flatMap(callsOf)
    .some(
      ({ callee, args }) =>
        callee.name === ir.definition.name && args[position - Number(ir.hasReceiver)]?.value.kind !== "load",
    );
}

/** A clone by `*copy = *original` or `memcpy`, which then leaves an owning field as it is. */
function shallowClones(pass: Pass): Pair[] {
  const { analyzer, program, ir } = pass;
  return callsOf(ir).flatMap(({ callee, receiver, args, source }) => {
    const isCopy = callee.name === "memcpy" || (callee.name === "operator=" && callee.bodies.length === 0);
    const [copy, original] = isCopy
      ? [...(receiver ? [receiver] : []), ...args].map(({ value }) =>
          value.kind === "load" ? variableIn(value) : undefined,
        )
      : [];
    const record = copy?.type.record;
    if (!record || copy.role !== "local" || original?.role !== "parameter" || original.type.record !== record)
      return [];
    const isReturned = instructionsOf(ir).some(
      (step) => step.kind === "assign" && variableIn(step.target) === ir.result && variableIn(step.value) === copy,
    );
    const isMade = pass.acquisitions.some(({ holder }) => holder?.kind === "name" && holder.name === copy.name);
    // Otherwise the contents may be moving to a new home.
    const isClone = original.type.isConst || pass.fieldStores.some(({ target }) => target.record === record);
    const position = ir.parameters.indexOf(original);
    if (!isReturned || !isMade || !isClone || isGivenLocal(pass, position)) return [];
    const blank = new State(new Frame(ir, analyzer.values, undefined), new Journal());
    return record.fields
      .filter(({ name }) => typeOfField(program, { name, record })?.pointers && !mentions(ir.definition, name))
      .slice(0, MAX_FIELDS)
      .flatMap(({ name }): Pair[] => {
        const ender = enderOf(pass, blank, analyzer.values.parameter(position).field(name));
        if (
          !ender ||
          isCallersBusiness(pass, name) ||
          mayReach(
            analyzer,
            [ir.definition],
            (body) => body !== ender.definition && names(analyzer, body, name),
            takesRecord,
          )
        )
          return [];
        const steps = [{ span: source.span, note: "The struct is copied with its pointers" }, ender.step];
        return [{ at: source.span, subject: name, other: `${original.name}->${name}`, steps }];
      });
  });
}

export function secondOwners(pass: Pass): Pair[] {
  return [...sharedFields(pass), ...shallowClones(pass)];
}

function sharedFields(pass: Pass): Pair[] {
  const isShared = (state: State, value: Value, address: Value): boolean =>
    otherCell(state, value, address) !== undefined &&
    state.truth(value) !== false &&
    !state.objects.get(value)?.invalidation &&
    !state.trail.havocked.some((one) => value.liesAt(one));
  return storesLeft(pass, isShared, true).flatMap(({ state, address, value, at }): Pair[] => {
    const source = otherCell(state, value, address);
    const second = source && bothEnd(pass, address, source) ? enderOf(pass, state, address) : undefined;
    const first = second && source && enderOf(pass, state, source);
    if (!source || !second || !first || isCallersBusiness(pass, address.name, source.name)) return [];
    const steps = [
      { span: at, note: "Both fields now hold the same pointer" },
      ...uniqueBy([first.step, second.step], ({ span }) => span.start),
    ];
    const other = source.isInput
      ? showValue(
          source.content,
          pass.ir.parameters.map(({ name }) => name),
        )
      : source.name;
    return [{ at, subject: address.name, other, steps }];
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
