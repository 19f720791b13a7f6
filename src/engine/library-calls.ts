/** Interprets a call by its row in the library models. */
import type { Basis } from "../core/basis.js";
import type { FunctionModel } from "../core/model.js";
import { textOf } from "../core/source.js";
import { HELD_SLOT, type CallInstruction } from "../ir/ir.js";
import { categoryOf, isContainer, isObject, type Type } from "../sema/type.js";
import { ofRange } from "./apply-summary.js";
import { isFormatted, read } from "./arguments.js";
import { answerTo, evaluate, touch } from "./evaluate.js";
import { detachBorrows } from "./lifetimes.js";
import { clobber, collectLost, escape, store } from "./ownership.js";
import { ANY, between, NONZERO, NULL, POSITIVE, type Range } from "./range.js";
import { release } from "./release.js";
import { owned } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { fresh, MAY_BE_NULL, Value } from "./values.js";

const RESULTS: Record<NonNullable<FunctionModel["success"]>, { success: Range; failure: Range }> = {
  zero: { success: NULL, failure: NONZERO },
  nonzero: { success: between(1, 1), failure: NULL },
  nonnegative: { success: between(0, Infinity), failure: between(-1, -1) },
  positive: { success: POSITIVE, failure: between(-1, 0) },
};
const COPIES_MEMORY = /^(__builtin_)?(w?mem(p?cpy|move|set)(_s)?|bzero|bcopy|qsort)$|Mem(cpy|set)/;

export function applyModel(run: Run, state: State, call: CallInstruction, model: FunctionModel): State[] {
  const args = call.args.map((argument) => evaluate(run, state, argument.value));
  const result = call.result && evaluate(run, state, call.result);
  const cursor = model.advances === undefined ? undefined : args[model.advances];
  if (cursor) return advance(run, state, call, cursor, result);
  const { allocates, initializes, releases } = model;
  const made = allocates ?? initializes;
  call.args.forEach((argument, position) => {
    const value = args[position] as Value;
    if (position === releases?.argument) return;
    // It is passed by reference, and may be about to be filled.
    if (isContainer(argument.type) && state.objects.get(value)?.ending?.cause === "move") state.objects.delete(value);
    read(run, state, argument, value, isFormatted(call, position));
    if (model.keeps?.includes(position)) escape(run, state, value);
    else if (
      isText(argument.type) &&
      !COPIES_MEMORY.test(model.name) &&
      state.objects.has(value.root) &&
      !value.passesThrough("field")
    )
      forgetCharacters(state, value.root);
    else if (
      position !== made?.argument &&
      !state.cells.has(value.field(HELD_SLOT)) &&
      (COPIES_MEMORY.test(model.name) || isWrittenThrough(argument, value))
    ) {
      if (value.root.kind === "variable" && isObject(argument.type) && !argument.type.isArray)
        detachBorrows(state, value);
      clobber(run, state, value);
    }
  });
  if (model.neverReturns || isToldToExit(state, call, model, args)) return [];
  const give = (path: State, value: Value): State => {
    if (result) path.cells.set(result, value);
    return path;
  };

  const canFail =
    made && !call.isIgnored && (releases !== undefined || (made.argument !== undefined && model.success !== undefined));
  const failed = canFail ? [give(state.clone(), ofRange(run, RESULTS[model.success ?? "nonzero"].failure))] : [];
  if (releases) releaseArgument(run, state, call, model, args);
  if (!made) return [give(state, borrowedResult(run, model, call, args))];

  const argument = made.argument === undefined ? undefined : call.args[made.argument]?.source;
  const acquisition = run.acquisition(call.source, "", () => ({
    source: call.source,
    by: call.callee.name,
    family: made.family,
    basis: basisOf(run, call),
    evidence: [],
    argument,
  }));
  const value = run.allocate(state, acquisition);
  const slot = made.argument === undefined ? undefined : args[made.argument];
  if (slot?.kind === "constant") return [give(state, fresh())];
  // A failure that is not looked at here may be found out later, through a global error state.
  state.objects.set(value, owned(acquisition, slot !== undefined && call.isIgnored && model.success !== undefined));
  if (slot || releases) state.facts.set(value, POSITIVE);
  if (!slot) return [...failed, give(state, value)];
  // Some initializers may be called again to add to what is there.
  if (initializes) escape(run, state, state.peek(slot.field(HELD_SLOT)), true);
  store(run, state, initializes ? slot.field(HELD_SLOT) : slot, value);
  collectLost(run, state, "overwrite", call.source.span);
  return [...failed, give(state, model.success ? ofRange(run, RESULTS[model.success].success) : fresh())];
}

function isToldToExit(state: State, call: CallInstruction, { neverReturnsIf }: FunctionModel, args: Value[]): boolean {
  const [given, value] = neverReturnsIf ? [call.args[neverReturnsIf.argument], args[neverReturnsIf.argument]] : [];
  if (!neverReturnsIf || !given || !value) return false;
  return (
    neverReturnsIf.isOneOf.includes(textOf(given.source.span)) ||
    (neverReturnsIf.isNonzero === true && given.type.pointers === 0 && state.truth(value) === true)
  );
}

/** A row that the callee does not carry was made up from its name. */
function basisOf({ program }: Run, { callee }: CallInstruction): Basis {
  if (!callee.model) return "name";
  return callee.declaration ? "attribute" : program.models.isConfigured(callee.model.name) ? "configuration" : "model";
}

/** The next token either is the last, or leaves the cursor further into the same block. */
function advance(run: Run, state: State, call: CallInstruction, cursor: Value, result: Value | undefined): State[] {
  const token = state.peek(cursor);
  touch(run, state, token, call.source);
  if (result) state.cells.set(result, token);
  const last = state.clone();
  store(run, last, cursor, run.values.zero);
  if (!state.assume(token, true)) return [last];
  store(run, state, cursor, token.root.derive("offset", "", fresh(POSITIVE)));
  return [last, state];
}

function isText({ name, pointers }: Type): boolean {
  return pointers === 1 && (name === "char" || name === "wchar_t");
}

/** Any string function may have written to the buffer. */
function forgetCharacters(state: State, buffer: Value): void {
  state.cells.forEach((value, address) => {
    if (address.root === buffer && value.kind === "constant") state.cells.set(address, fresh());
  });
}

/** A borrower may still fill in a local whose address it gets, as `sscanf` and `strtol` do. */
function isWrittenThrough({ type }: CallInstruction["args"][number], value: Value): boolean {
  return value.root.kind === "variable"
    ? !value.passesThrough("inside")
    : value.kind === "field" && !type.isArray && type.base !== "record";
}

function releaseArgument(
  run: Run,
  state: State,
  call: CallInstruction,
  { releases, allocates }: FunctionModel,
  args: Value[],
): void {
  const value = releases && args[releases.argument];
  const pointer = releases && call.args[releases.argument]?.source;
  if (!releases || !value || !pointer) return;
  const event = {
    releaser: {
      name: call.callee.name,
      family: releases.family,
      basis: basisOf(run, call),
      evidence: [],
      isCounted: releases.counted,
    },
    source: call.source,
    pointer,
  };
  if (run.program.models.isInitialized(releases.family)) {
    release(run, state, state.peek(value.field(HELD_SLOT)), {
      ...event,
      releaser: { ...event.releaser, isCounted: true },
    });
    return;
  }
  // What the old block holds lives on in the new one.
  if (allocates) clobber(run, state, value);
  release(run, state, value, event);
  collectLost(run, state, "parent-released", call.source.span);
}

function borrowedResult(run: Run, model: FunctionModel, call: CallInstruction, args: Value[]): Value {
  // An iterator of the project's own class is copied, and points wherever its fields say.
  if (run.program.models.isInStd(model.name) && call.args[0] && categoryOf(call.args[0].type) === "record")
    return fresh();
  const same = model.returnsArgument === undefined ? undefined : args[model.returnsArgument];
  const into = model.returnsInto === undefined ? undefined : args[model.returnsInto];
  if (model.returnsStack) return Object.assign(new Value("variable", model.name), { range: POSITIVE });
  if (same && same.kind !== "constant") return same;
  if (/^(w?(str|wcs|mem)n?(case|i)?cmp|is[a-z]+)$/.test(model.name)) return answerTo(run, model.name, args);
  if (!into || into.kind === "constant")
    return fresh(/^(strn?len|wcslen)$/.test(model.name) ? between(0, Infinity) : ANY);
  return into.derive("offset", MAY_BE_NULL, fresh());
}
