/** A timer, watch or listener that gets its holder as its context, and that the finisher does not cancel though it cancels a sibling. */
import { isSelfContained } from "../../base/core/model.js";
import { type Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import {
  callsOf,
  instructionsOf,
  type Argument,
  type CallInstruction,
  type FunctionIR,
  type Operand,
} from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { callersOf } from "../../frontend/sema/mentions.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { codeAt, codeOf } from "../../frontend/syntax/code.js";
import type { Pass } from "../analyze.js";
import type { Analyzer } from "../analyzer.js";
import { contractOf } from "../contracts/contract-of.js";
import type { Field } from "../contracts/field-flow.js";
import { suggestsCount, suggestsKeeping } from "../contracts/naming.js";
import { variableIn } from "../contracts/release-hints.js";
import type { Pair } from "./pair.js";
import { fieldsOf, typeOfField, usersNear } from "./places.js";
import { mayReach, names, takesRecord } from "./reach.js";

const MAX_CALLER_FILES = 8;
/** Functions that are read for the start of one sibling. */
const MAX_STARTERS = 6;

export interface Registration {
  record: ClassInfo;
  /** The field that is the registration, or holds its handle. */
  name: string;
  starter: string;
  /** The field is not the registration, but the object that the holder has registered with. */
  isSource: boolean;
  /** The functions that it may run, by name. */
  callbacks: string[];
  /** The holder's other fields that the call is given, such as its event loop. */
  settings: string[];
  at: Span;
}

/** As in `timer_start(&c->idle, on_idle, c)` `c->watch = watch_add(fd, on_data, c)` and `bus_->Subscribe(this)`. */
export function registrationsIn(ir: FunctionIR): Registration[] {
  const assignments = instructionsOf(ir).filter((step) => step.kind === "assign");
  return callsOf(ir).flatMap(({ args, receiver, result, callee, source }): Registration[] => {
    const isCallback = ({ value, type, source: given }: Argument): boolean =>
      given.kind === "lambda" || (value.kind === "symbol" && value.isPositive) || categoryOf(type) === "function";
    const hasCallback = args.some(isCallback);
    if (!hasCallback && !receiver) return [];
    const callbacks = args.flatMap(({ value }) => (value.kind === "symbol" && value.isPositive ? [value.name] : []));
    const settings = [...(receiver ? [receiver] : []), ...args].flatMap(({ value }) =>
      fieldsOf(value).map(({ name }) => name),
    );
    const handle = variableIn(result);
    const stored = (hasCallback ? assignments : []).flatMap(({ target, value }) =>
      handle && variableIn(value) === handle ? [target] : [],
    );
    const isContext = (holder: Operand): boolean =>
      args.some(({ value, source: given }) =>
        given.kind === "lambda"
          ? variableIn(holder)?.name === "this" && /^\[([&=]\s*[,\]]|[^\]]*\bthis\b)/.test(codeAt(given.span))
          : value.kind === "load" && variableIn(value) !== undefined && variableIn(value) === variableIn(holder),
      );
    const at = (place: Operand | undefined, isSource: boolean, needsContext: boolean): Registration[] =>
      place?.kind === "field" && place.record && place.base.kind === "load" && (!needsContext || isContext(place.base))
        ? [
            {
              record: place.record,
              name: place.name,
              starter: callee.name,
              isSource,
              callbacks,
              settings,
              at: source.span,
            },
          ]
        : [];
    // Where a handle comes back, the other fields that the call is given are only its settings.
    if (stored.length > 0) return stored.flatMap((place) => at(place, false, true));
    const embedded = args.filter(
      ({ type }, position) =>
        hasCallback && type.name !== "char" && !callee.signature?.parameters[position]?.type.isConst,
    );
    const first = (receiver ?? args[0])?.value;
    const subject = first?.kind === "load" ? first.address : receiver?.value;
    const isSubscription = suggestsKeeping(callee.name) || /subscribe|listen|observe|watch|connect/i.test(callee.name);
    return [
      ...embedded.flatMap(({ value }) => at(value, false, false)),
      ...(isSubscription ? at(subject, true, true) : []),
    ];
  });
}

export function registrationsLeft({ analyzer, program, ir }: Pass): Pair[] {
  return registrationsIn(ir).flatMap((registration): Pair[] => {
    const { record, name, at, starter } = registration;
    const type = typeOfField(program, registration);
    // An object of a class cancels itself, or else is no handle.
    const isPlain = type && (type.pointers > 0 || type.reference !== "" || type.base === "scalar" || !ir.isCpp);
    const finisher = isPlain ? contractOf(analyzer, record).finisher(name) : undefined;
    const body =
      finisher?.kind === "function" && !names(analyzer, finisher, name) ? analyzer.lowerCallee(finisher) : undefined;
    if (!finisher || !body || typeof body === "string") return [];
    const cancel = callsOf(body).flatMap((call) => {
      const sibling = siblingGiven(analyzer, call, registration, ir.definition);
      return sibling ? [{ sibling, call, span: call.source.span }] : [];
    })[0];
    const end = cancel && endOf(analyzer, body, record);
    if (
      !cancel ||
      !end ||
      isSweptAway(body, registration, cancel.call, end) ||
      isSettledBy(ir, registration, cancel.call) ||
      mayBeCancelled(analyzer, finisher, registration, ir.definition)
    )
      return [];
    const steps = [
      { span: at, note: `\`${starter}\` registers the object, through \`${name}\`` },
      {
        span: cancel.span,
        note: `\`${finisher.name}\` cancels \`${cancel.sibling}\`, which is registered in the same way`,
      },
      { span: end, note: "The object ends while that registration stands" },
    ];
    return [{ at, subject: name, other: finisher.name, steps }];
  });
}

/** The field that `call` is given, if the same function registers that one too. */
function siblingGiven(
  analyzer: Analyzer,
  { args, receiver }: CallInstruction,
  own: Registration,
  near: Definition,
): string | undefined {
  const { record, starter } = own;
  const typeOf = (field: Field): string | undefined => typeOfField(analyzer.program, field)?.name;
  const isStartedAlike = (name: string): boolean =>
    usersNear(analyzer.program, { name, record }, near)
      .filter((one) => one.text.includes(starter) && codeOf(one).includes(starter))
      .slice(0, MAX_STARTERS)
      .some((user) => {
        const body = analyzer.lowerCallee(user);
        return (
          typeof body !== "string" &&
          registrationsIn(body).some((one) => one.record === record && one.name === name && one.starter === starter)
        );
      });
  // A source is left by telling it who leaves.
  if (own.isSource && !args.some(({ type }) => type.record === record)) return undefined;
  return [...(receiver ? [receiver] : []), ...args]
    .flatMap(({ value }) => fieldsOf(value).slice(0, 1))
    .find((field) => field.record === record && typeOf(field) === typeOf(own) && isStartedAlike(field.name))?.name;
}

/** The finisher may end what the object registered with, or have code out of reach cancel all that is the object's. */
function isSweptAway(
  finisher: FunctionIR,
  { record, settings }: Registration,
  cancel: CallInstruction,
  end: Span,
): boolean {
  const isSetting = ({ value }: Argument): boolean => fieldsOf(value).some(({ name }) => settings.includes(name));
  return instructionsOf(finisher).some((step) => {
    if (step.kind === "delete") return isSetting(step.pointer);
    if (step.kind !== "call" || step.callee.name === cancel.callee.name || step.source.span === end) return false;
    const inputs = [...(step.receiver ? [step.receiver] : []), ...step.args];
    const isOutOfReach = step.callee.bodies.length === 0 && !isSelfContained(step.callee.model);
    return inputs.some(isSetting) || (isOutOfReach && inputs.some(({ type }) => type.record === record));
  });
}

/** The starter cancels it again itself, or takes a reference that keeps the object until it has fired. */
function isSettledBy(starter: FunctionIR, { record, at }: Registration, { callee: cancel }: CallInstruction): boolean {
  return instructionsOf(starter).some((step) => {
    if (step.kind === "assign")
      return (
        step.target.kind === "field" &&
        step.target.record === record &&
        suggestsCount(step.target.name) &&
        step.value.kind === "binary"
      );
    if (step.kind !== "call") return false;
    const takesReference =
      /(^|_|[a-z])(ref|Ref|retain|Retain|hold|get)$/.test(step.callee.name) &&
      [step.receiver, step.args[0]].some((one) => one?.type.record === record);
    return takesReference || (step.callee.name === cancel.name && step.source.span.start > at.start);
  });
}

/** Where the finisher gives up the object's own memory. */
function endOf({ footprints }: Analyzer, ir: FunctionIR, record: ClassInfo): Span | undefined {
  if (ir.definition.name.startsWith("~")) return ir.definition.nameSpan;
  if (footprints.frees(ir.definition).parameters.size === 0) return undefined;
  return callsOf(ir).findLast(({ args }) => args.some(({ value, type }) => variableIn(value) && type.record === record))
    ?.source.span;
}

/** The finisher's callees may cancel it, and so may whoever calls the finisher. Its own callback calls that once it has fired. */
function mayBeCancelled(
  analyzer: Analyzer,
  finisher: Definition,
  { name, callbacks }: Registration,
  starter: Definition,
): boolean {
  const callers = callersOf(analyzer.program, finisher.name, MAX_CALLER_FILES).filter((caller) => caller !== starter);
  const cancels = (body: Definition): boolean => body !== starter && names(analyzer, body, name);
  const fired = callbacks
    .flatMap((callback) => analyzer.program.index.globals(callback))
    .filter(({ kind }) => kind === "function");
  const isSafe = (caller: Definition): boolean =>
    mayReach(analyzer, fired, (body) => body === caller) || mayReach(analyzer, [caller], cancels, takesRecord);
  return (
    callbacks.includes(finisher.name) ||
    (callers.length > 0 && callers.every(isSafe)) ||
    mayReach(analyzer, [finisher], cancels, takesRecord)
  );
}
