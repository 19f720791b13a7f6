/** What a call is taken to do where no body, or no part of a body that was followed, says so. */
import { ANY_FAMILY } from "../core/model.js";
import { contains } from "../core/source.js";
import { HELD_SLOT, OWNED_SLOT, type CallInstruction } from "../ir/ir.js";
import type { Callee } from "../sema/callees.js";
import {
  suggestsErrorValue,
  suggestsKeeping,
  suggestsLinking,
  suggestsQuery,
  suggestsRelease,
  suggestsTransfer,
  wordsOf,
} from "../sema/naming.js";
import { categoryOf } from "../sema/type.js";
import { type Bound, handOver } from "./arguments.js";
import type { Given } from "./enter-call.js";
import { answerTo } from "./evaluate.js";
import { clobber, escape } from "./ownership.js";
import { ANY, NONZERO } from "./range.js";
import { amended, owned } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { type Value, fresh } from "./values.js";

/** Methods that fill or query their object, and do not register or delete it. */
const ACCESSOR =
  /^(set|get|is|has|add|mutable|size|empty|clear|reserve|resize|push|append|init|name|type|data|begin|end|valid|next|key|value|status|seek|operator)$/;

export function passToUnknown(
  run: Run,
  state: State,
  call: CallInstruction,
  { fixed, self, inputs }: Given,
  result: Value | undefined,
): void {
  const { name } = call.callee;
  for (const bound of fixed) handOver(run, state, call, bound);
  if (self) handOverReceiver(run, state, call, self);
  for (const { value } of suggestsRelease(name) ? inputs : suggestsKeeping(name) ? fixed : [])
    if (value.isInput && state.objects.has(value.root)) run.storedInputs.add(value.root);
  if (result) state.cells.set(result, unknownResult(run, call.callee, inputs));
  presumeExit(run, state, call);
}

/** As in `if (failed) { free(p); fatal("..."); }`, where `fatal` is declared in a header that is not here. */
function presumeExit(run: Run, state: State, call: CallInstruction): void {
  const { endsBranch, callee } = call;
  if (!endsBranch || callee.bodies.length > 0) return;
  state.objects.forEach((resource, value) => {
    const { ending } = resource;
    if (ending?.cause !== "release" || !contains(endsBranch, ending.span)) return;
    state.objects.set(value, amended(resource, { ending: { ...ending, presumedExit: call } }));
    run.presumedExits.add(call);
  });
}

/** Some shapes of call take an object over, however deep in the callee that happens. */
export function letGoOfLikelyTaken(
  run: Run,
  state: State,
  { callee }: CallInstruction,
  { fixed }: Given,
  result: Value | undefined,
): void {
  const { name, returns } = callee;
  const returned = result && returns.pointers > 0 && !returns.isConst ? state.peek(result) : undefined;
  const isUnexplained = returned?.kind === "fresh" && !state.objects.has(returned);
  fixed.forEach(({ value, parameter }, position) => {
    // No body says what becomes of something that was only presumed to lie in a struct.
    const held = value.kind === "variable" ? state.cells.get(value.field(HELD_SLOT)) : undefined;
    if (held && (suggestsRelease(name) || suggestsTransfer(name))) escape(run, state, held);
    if (state.objects.get(value.root)?.status !== "owned") return;
    const isLinked = position > 0 && value.kind === "field" && suggestsLinking(name);
    // As in `text = append(text, more)`.
    const isHandedBack =
      position === 0 &&
      isUnexplained &&
      parameter?.name === returns.name &&
      parameter.pointers === returns.pointers &&
      !parameter.isConst;
    if (isLinked || isHandedBack) escape(run, state, value);
  });
}

function handOverReceiver(run: Run, state: State, { callee, form }: CallInstruction, { value }: Bound): void {
  if (callee.signature?.specifiers.has("const")) return;
  const isAccessor = ACCESSOR.test(wordsOf(callee.name)[0] ?? "") && form !== "construct";
  if (value.root.kind === "variable" || value.kind === "field" || isAccessor) clobber(run, state, value);
  else escape(run, state, value);
}

function unknownResult(run: Run, { name, returns }: Callee, inputs: Bound[]): Value {
  const isPure =
    suggestsQuery(name) &&
    returns.pointers === 0 &&
    inputs.every(({ value, isByReference }) => isByReference || value.root.kind !== "variable");
  return isPure
    ? answerTo(
        run,
        name,
        inputs.map(({ value }) => value),
      )
    : fresh(suggestsErrorValue(name) ? NONZERO : ANY);
}

export function receiveObject(run: Run, state: State, call: CallInstruction, address: Value, inputs: Bound[]): void {
  const { callee, source } = call;
  if (categoryOf(callee.returns) === "string") return;
  // The object may have been built around any of the arguments.
  for (const { value, isByReference, parameter } of inputs)
    if (
      !(parameter?.isConst && parameter.name === "char") &&
      !isByReference &&
      value.root.kind !== "variable" &&
      categoryOf(callee.returns) !== "vector"
    )
      escape(run, state, value);
  if (categoryOf(callee.returns) !== "unique") return;
  const evidence = callee.declaration
    ? [{ span: callee.declaration.nameSpan, note: `\`${callee.name}\` returns a \`unique_ptr\`` }]
    : [];
  const acquisition = run.acquisition(source, "", () => ({
    source,
    by: callee.name,
    family: ANY_FAMILY,
    basis: "model",
    evidence,
  }));
  const value = run.allocate(state, acquisition);
  state.objects.set(value, owned(acquisition));
  state.cells.set(address.field(OWNED_SLOT), value);
}
