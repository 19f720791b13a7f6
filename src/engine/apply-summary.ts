/** Carries a callee's summary over to the caller's state. */
import { throughBody } from "../core/basis.js";
import { textOf } from "../core/source.js";
import type { Expression } from "../syntax/ast.js";
import { effectsOf, type Effects } from "./effects.js";
import { combine, touch } from "./evaluate.js";
import { type Split } from "./outcomes.js";
import { clobber, collectLost, escape, store } from "./ownership.js";
import { intersect, truthOf, type Range } from "./range.js";
import { release } from "./release.js";
import { owned, type Acquisition } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { type Exit, type Owner, type Result, type Summary } from "./summary.js";
import { fresh, MAY_BE_NULL, type Value } from "./values.js";

export interface Input {
  value: Value;
  source: Expression;
}

export interface Invocation {
  name: string;
  source: Expression;
  inputs: Input[];
  result: Value | undefined;
  split: Split;
  /** A destructor or cleanup function. What is lost is put down to whatever made it run. */
  isImplicit?: boolean;
}

const MAX_EVIDENCE = 3;

/** The caller's value for one of the callee's, read from the state before the call. */
function translate(run: Run, state: State, inputs: Input[], value: Value): Value {
  if (value.kind === "parameter") return inputs[Number(value.name)]?.value ?? fresh();
  if (!value.base) return value;
  const base = translate(run, state, inputs, value.base);
  if (value.kind === "content") return state.peek(base);
  if (value.kind === "element")
    return base.kind === "constant" ? fresh() : base.derive("element", MAY_BE_NULL, fresh());
  const other = value.other && translate(run, state, inputs, value.other);
  return value.kind === "binary" && other
    ? combine(run.values, value.name, base, other)
    : base.derive(value.kind, value.name, other);
}

/** Whether what the caller knows allows the callee to leave by this exit. */
export function mayTake(run: Run, state: State, { facts }: Exit, inputs: Input[]): boolean {
  let fits = true;
  facts.forEach((range, value) => {
    fits &&= intersect(state.rangeOf(translate(run, state, inputs, value)), range) !== undefined;
  });
  return fits;
}

/** The states after the call, or undefined if no exit fits, as when the callee's loops were cut short. */
export function applySummary(run: Run, state: State, summary: Summary, call: Invocation): State[] | undefined {
  const fits = summary.exits.map((exit) => mayTake(run, state, exit, call.inputs));
  if (!fits.includes(true)) return summary.isExhaustive ? [] : undefined;
  const { outcomes, stored } = effectsOf(summary, fits, call.split);
  for (const value of stored) {
    const { root } = translate(run, state, call.inputs, value);
    if (root.isInput) run.storedInputs.add(root);
    else run.linked.add(root);
  }
  summary.writtenFields.forEach((name) => run.writtenFields.add(name));
  return outcomes.map((outcome, index) =>
    applyOutcome(run, index < outcomes.length - 1 ? state.clone() : state, summary, outcome, call),
  );
}

function applyOutcome(run: Run, state: State, summary: Summary, effects: Effects, call: Invocation): State {
  const { inputs } = call;
  const outcome = effects.exit;
  const own = (value: Value): Value => translate(run, state, inputs, value);
  const sourceOf = (value: Value): Expression => inputs[Number(value.origin.name)]?.source ?? call.source;
  outcome.facts.forEach((range, value) => {
    if (!state.constrain(own(value), range)) state.isDead = true;
  });
  effects.used.forEach((value) => {
    if (state.objects.get(own(value).root)?.ending?.cause !== "move") touch(run, state, own(value), sourceOf(value));
  });

  const released = effects.released.map(({ value, releaser }) => ({ value, target: own(value), releaser }));
  const escaped = effects.escaped.map(({ prefix }) => own(prefix));
  const clobbered = effects.clobbered.map(own);
  const settle = (result: Result): Value | Owner =>
    result.kind === "owner" ? result : result.kind === "input" ? own(result.value) : ofRange(run, result.range);
  const writes = effects.writes.map(({ address, result }) => ({
    address,
    target: own(address),
    before: state.peek(own(address)),
    after: settle(result),
  }));
  const result = settle(outcome.result);

  for (const { value, target, releaser } of released) {
    if (value.depth === 0) break;
    if (summary.clobbered.has(value)) clobber(run, state, target);
    releaseInput(value, target, releaser);
  }
  effects.escaped.forEach(
    ({ value, prefix }, at) => value === prefix && escape(run, state, escaped[at] as Value, value.depth > 0),
  );
  clobbered.concat(escaped).forEach((target) => clobber(run, state, target));
  for (const { address, target, before, after } of writes) {
    if (target.root.kind === "constant") {
      if (!("parts" in after)) escape(run, state, after);
      continue;
    }
    const isStillOwned = state.objects.get(before.root)?.status === "owned";
    const isRegrown = "parts" in after && after.isOptional;
    // A callee that overwrites an owning field without a release has handed it on in a way that was not followed.
    if (isStillOwned && address.kind !== "parameter" && after !== before && !isRegrown)
      escape(run, state, before, true);
    // An object often notes where its last argument lay, and never looks there again.
    if (!("parts" in after))
      store(
        run,
        state,
        target,
        after.keeper.variable?.role === "temporary" && target.root.kind !== "variable" ? fresh() : after,
      );
    else if (!after.isOptional) store(run, state, target, acquire(after, address));
    else if (!isStillOwned)
      store(run, state, target, mayBeEmpty(state, target, before) ? acquire(after, address) : fresh());
  }
  for (const { value, target, releaser } of released) if (value.depth === 0) releaseInput(value, target, releaser);
  if (call.result) {
    const value = "parts" in result ? acquire(result, undefined) : result;
    if (outcome.result.kind === "input" && !state.constrain(value, outcome.result.range)) state.isDead = true;
    if (value.passesThrough("inside") || value.keeper.kind === "variable") run.borrowSites.set(value, call.source);
    if (summary.registersResult) run.linked.add(value.root);
    state.cells.set(call.result, value);
  }
  if (!state.isDead && !call.isImplicit)
    collectLost(run, state, released.length > 0 ? "parent-released" : "overwrite", call.source.span);
  return state;

  function releaseInput(value: Value, target: Value, releaser: Parameters<typeof release>[3]["releaser"]): void {
    const part = value.depth > 0 ? value.base?.name : undefined;
    release(run, state, target, {
      releaser: { ...releaser, name: call.name, evidence: releaser.evidence.slice(0, MAX_EVIDENCE) },
      source: call.source,
      pointer: sourceOf(value),
      part,
    });
    // The callee wrote a field of this name: it may have unlinked the object through a pointer back to its holder.
    const cell = target.kind === "content" ? target.base : undefined;
    if (cell && value.depth === 0 && summary.writtenFields.has(cell.name) && !state.cells.has(cell))
      state.cells.set(cell, fresh());
  }

  function acquire(owner: Owner, address: Value | undefined): Value {
    const place = address && { argument: sourceOf(address), part: address.kind === "field" ? address.name : undefined };
    const isGrownOnFailure =
      (owner.isOptional || (address?.kind === "field" && outcome.result.range.max < 0)) &&
      outcome.result.kind !== "input" &&
      truthOf(outcome.result.range) === true &&
      call.split === "sign";
    const value = make(owner.acquisition, `${address?.id}`, place, owner.isUncertain || isGrownOnFailure);
    const made = state.objects.get(value)?.acquisition;
    if (made && address && owner.isUncertain && call.split !== "none") run.decidedByResult.add(made);
    state.constrain(value, owner.range);
    for (const [name, inner] of owner.parts)
      state.cells.set(value.field(name), make(inner, `${address?.id}.${name}`, { ...place, part: name }, false));
    return value;
  }

  function make(inner: Acquisition, key: string, place: Partial<Acquisition> | undefined, isUncertain: boolean): Value {
    const acquisition = run.acquisition(call.source, `${key} ${inner.family}`, () => ({
      ...inner,
      source: call.source,
      by: call.name,
      basis: throughBody(inner.basis),
      holder: undefined,
      argument: place?.argument,
      part: place?.part,
      evidence: [
        {
          span: inner.source.span,
          note: `\`${summary.definition.name}\` ${place?.argument ? "hands back" : "returns"} what \`${shortName(inner)}\` allocates`,
        },
        ...inner.evidence,
      ].slice(0, MAX_EVIDENCE),
    }));
    const value = run.allocate(state, acquisition);
    state.objects.set(value, owned(acquisition, isUncertain));
    return value;
  }
}

function shortName({ by, source }: Acquisition): string {
  return source.kind === "new" && !source.span.macro
    ? (/^[^({[;]*/.exec(textOf(source.span))?.[0].replace(/\s+/g, " ").trim() ?? by)
    : by;
}

/** Whether a cell that a callee fills on demand is known to hold nothing yet, or is the caller's caller's business. */
function mayBeEmpty(state: State, address: Value, value: Value): boolean {
  return (
    state.truth(value) === false ||
    (value === address.content && (address.root.kind === "variable" || address.root.kind === "parameter"))
  );
}

export function ofRange(run: Run, range: Range): Value {
  return range.min === range.max ? run.values.constant(range.min) : fresh(range);
}
