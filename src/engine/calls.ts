/** Decides how a call is interpreted: by a model, by the callee's summary, or as unknown code. */
import { flatMap } from "../core/collections.js";
import { ANY_FAMILY } from "../core/model.js";
import { type CallInstruction } from "../ir/ir.js";
import type { Callee } from "../sema/callees.js";
import { suggestsRelease, wordsOf } from "../sema/naming.js";
import { isObject } from "../sema/type.js";
import type { Expression } from "../syntax/ast.js";
import { applySummary } from "./apply-summary.js";
import { handOver, type Bound } from "./arguments.js";
import { bindInputs, enterCall } from "./enter-call.js";
import { evaluate } from "./evaluate.js";
import { applyPresumption, heapModel } from "./habits.js";
import { interestIn, isWorthFollowing } from "./interest.js";
import { loansOf, reclaim } from "./lending.js";
import { applyModel } from "./library-calls.js";
import type { Split } from "./outcomes.js";
import { clobber } from "./ownership.js";
import { Interest, type Run } from "./run.js";
import { applyStandardCall, constructImplicitly } from "./standard-calls.js";
import type { State } from "./state.js";
import type { Summary } from "./summary.js";
import { letGoOfLikelyTaken, passToUnknown, receiveObject } from "./unknown-calls.js";
import { type Value } from "./values.js";

/** The states after the call; "throws" when it only ever throws. */
export function runCall(run: Run, state: State, call: CallInstruction): State[] | "throws" {
  const { callee } = call;
  if (call.form === "standard") return applyStandardCall(run, state, call);
  if (call.form === "construct" && callee.bodies.length === 0) return constructImplicitly(run, state, call);
  const model = callee.model ?? heapModel(run.program, call);
  if (model) return applyModel(run, state, call, model);

  const given = bindInputs(run, state, call);
  const { inputs } = given;
  const result = call.result && evaluate(run, state, call.result);
  if (callee.signature?.specifiers.has("_Noreturn")) return wordsOf(callee.name).includes("throw") ? "throws" : [];
  enterCall(run, state, call, given);

  const pack = packPosition(call);
  const interest = interestIn(run, state, callee, inputs, pack);
  const summary =
    interest !== 0 || isWorthFollowing(run, call) ? run.analyzer.summaryOf(run, callee, interest) : undefined;
  if (summary) run.summaries.set(call, summary);
  if (summary?.exits.length === 0) return summary.alwaysThrows ? "throws" : [];
  const scalarResult = !isObject(callee.returns) || callee.returns.reference ? result : undefined;
  const loans = loansOf(run, state, call, inputs, summary);
  const wasLetGo = loans.filter(({ resource }) => resource.acquisition && run.escapes.has(resource.acquisition));
  if (run.options.isRoot && suggestsRelease(callee.name)) noteDisposal(run, state, call, inputs);
  const invocation = {
    name: callee.name,
    source: call.source,
    inputs,
    result: scalarResult,
    split: scalarResult ? splitOf(call) : "none",
  };
  const followed = summary && applySummary(run, state, summary, invocation);
  return flatMap(followed ?? [state], (next) => {
    if (!followed) passToUnknown(run, next, call, given, scalarResult);
    else {
      const isPackBorrowed = pack !== undefined && onlyBorrows(summary, run.values.parameter(pack));
      for (const extra of given.fixed.slice(callee.signature?.parameters.length))
        if (isPackBorrowed) clobber(run, next, extra.value);
        else handOver(run, next, call, extra);
    }
    reclaim(run, next, call, loans, wasLetGo);
    letGoOfLikelyTaken(run, next, call, given, scalarResult);
    if (result && !scalarResult) receiveObject(run, next, call, result, inputs);
    return applyPresumption(run, next, call, given.args, result);
  });
}

/** Which of the callee's outcomes the caller can tell apart. */
function splitOf({ callee, isIgnored, isStored }: CallInstruction): Split {
  if (isIgnored) return "none";
  return callee.returns.pointers > 0 ? "null or not" : isStored ? "none" : "sign";
}

/** The position among a call's inputs of the callee's parameter pack, which stands for all the arguments from there on. */
function packPosition({ callee: { signature }, receiver }: CallInstruction): number | undefined {
  const type = signature?.isVariadic ? signature.parameters.at(-1)?.type : undefined;
  const isPack = signature && type && !type.reference && signature.templateParameters.includes(type.name);
  return isPack ? signature.parameters.length - 1 + Number(receiver !== undefined) : undefined;
}

function onlyBorrows({ exits, stored }: Summary, value: Value): boolean {
  return (
    !stored.has(value) &&
    exits.every(
      ({ escaped, released, result, writes }) =>
        !escaped.has(value) &&
        !released.has(value) &&
        [result, ...writes.values()].every(({ kind }) => kind !== "input"),
    )
  );
}

/** A destructor, or the function of a `cleanup` attribute. */
export function runImplicitCall(run: Run, state: State, callee: Callee, address: Value, source: Expression): void {
  const summary: Summary | undefined = run.analyzer.summaryOf(run, callee, Interest.contents);
  const inputs = [{ value: address, source }];
  const after =
    summary &&
    applySummary(run, state, summary, {
      name: callee.name,
      source: { ...source, span: run.at },
      inputs,
      result: undefined,
      split: "none",
      isImplicit: true,
    });
  if (!after) clobber(run, state, address);
}

/** Records the owners that a callee left in fields whose addresses it was given. */
export function noteFilledFields(run: Run, state: State, { args, source }: CallInstruction): void {
  args.forEach(({ value: target }) => {
    if (target.kind !== "field") return;
    const resource = state.objects.get(state.peek(evaluate(run, state, target)));
    const acquisition = resource?.status === "owned" ? resource.acquisition : undefined;
    if (acquisition?.source === source) run.fieldStores.push({ target, acquisition, span: source.span });
  });
}

/** A call that is named like a release counts as one of a field, whatever its body shows. */
function noteDisposal(run: Run, state: State, { callee, source }: CallInstruction, inputs: Bound[]): void {
  for (const { value } of inputs) state.borrowers = [...state.borrowers, ...(state.objects.get(value)?.lentTo ?? [])];
  const [only, other] = inputs.filter(({ value }) => value.kind !== "constant" && value.kind !== "parameter");
  if (only && !other)
    run.disposals.push({
      value: only.value,
      release: {
        releaser: { name: callee.name, family: ANY_FAMILY, basis: "name", evidence: [] },
        source,
        pointer: only.source,
      },
    });
}
