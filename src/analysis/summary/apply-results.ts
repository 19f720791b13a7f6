/** Carries over what a callee writes and returns, with the owners among that. */
import { throughBody } from "../../base/core/basis.js";
import { textOf } from "../../base/core/source.js";
import { answerTo } from "../domain/arithmetic.js";
import { borrowReference } from "../domain/counting.js";
import type { Acquisition } from "../domain/events.js";
import { store, waive } from "../domain/heap.js";
import { noteLoan } from "../domain/loans.js";
import { isOwed } from "../domain/object-state.js";
import { POSITIVE, truthOf } from "../domain/range.js";
import type { State } from "../domain/state.js";
import { fresh, MAY_BE_NULL, Value } from "../domain/value.js";
import { inputOf, MAX_EVIDENCE, own, type Application } from "./application.js";
import { sparesPart } from "./entrust.js";
import { type Owner, type Result } from "./summary.js";

export interface Write {
  address: Value;
  target: Value;
  before: Value;
  after: Value | Owner;
}

export function valueOf(application: Application, result: Result): Value | Owner {
  const { state, call, summary } = application;
  const { values } = state.frame;
  if (result.kind === "owner") return result;
  if (result.kind === "input") return own(application, result.value);
  if (result.kind === "borrowed") {
    const object = state.allocate(call.source);
    state.constrain(object, result.range);
    const lender = result.lender && own(application, result.lender).root;
    borrowReference(state, object, lender, { kind: "lends", counter: "", by: call.name, source: call.source });
    return object;
  }
  if (result.kind === "stack") return Object.assign(new Value("variable", call.name), { range: POSITIVE });
  // A local may have changed since the last time that unknown code was asked about it.
  const isPure =
    !summary.cases[0]?.havocsGlobals ||
    call.inputs.every((input) => input.isByReference || input.value.root.kind !== "variable");
  if (result.kind === "answer" && isPure)
    return answerTo(
      values,
      call.name,
      call.inputs.map(({ value }) => value),
    );
  return values.ofRange(result.range);
}

export function applyWrite(application: Application, { address, target, before, after }: Write): void {
  const { state, call } = application;
  const isNew = "parts" in after;
  if (target.root.kind === "constant") return isNew ? undefined : waive(state, after, "stored");
  const isStillOwed = isOwed(state.objects.get(before.root));
  const isRegrown = isNew && after.isOptional;
  if (
    isStillOwed &&
    !isNew &&
    after.kind === "fresh" &&
    sparesPart(state, target, inputOf(application, address), call.instruction)
  )
    return;
  // A callee that overwrites an owning field without a release has handed it on in a way that was not followed.
  if (isStillOwed && address.kind !== "parameter" && after !== before && !isRegrown) waive(state, before, "replaced");
  if (!isNew) {
    // An object often notes where its last argument lay, and never looks there again.
    const isPassing = after.keeper.variable?.role === "temporary" && target.root.kind !== "variable";
    store(state, target, isPassing ? fresh() : after);
  } else if (!isRegrown) store(state, target, acquireOwner(application, after, address));
  else if (!isStillOwed) {
    // This function's own caller must not take the old block for overwritten.
    if (before.isInput) state.noteRetained(before);
    store(state, target, mayBeEmpty(state, target, before) ? acquireOwner(application, after, address) : fresh());
  }
}

export function giveResult(application: Application, address: Value, result: Value | Owner): void {
  const { state, one, call } = application;
  const block = one.result.kind === "into" ? own(application, one.result.address.content) : undefined;
  const given =
    block && block.kind !== "constant"
      ? block.derive("element", truthOf(one.result.range) ? "" : MAY_BE_NULL, fresh())
      : undefined;
  const value = given ?? ("parts" in result ? acquireOwner(application, result, undefined) : result);
  if (one.result.kind === "input" && !state.constrain(value, one.result.range)) state.isDead = true;
  if (application.summary.definition && (value.passesThrough("inside") || value.keeper.kind === "variable"))
    noteLoan(state, value, call.source);
  if (one.sharesResult && !value.isInput && value.kind !== "constant") state.add("stored", value.root);
  state.cells.set(address, value);
}

/** `address` is where the callee leaves the owner, if it does not return it. */
function acquireOwner(application: Application, owner: Owner, address: Value | undefined): Value {
  const { state, summary, call } = application;
  const { result } = application.one;
  const part = summary.definition && address?.kind === "field" ? address.name : undefined;
  const isGrownOnFailure =
    (owner.isOptional || (part !== undefined && result.range.max < 0)) &&
    result.kind !== "input" &&
    truthOf(result.range) === true &&
    call.split === "sign";
  const argument = address && inputOf(application, address).source;
  const acquisition = acquisitionOf(application, owner.acquisition, `${address?.id}`, { argument, part });
  const value = state.acquire(acquisition, owner.isUncertain || isGrownOnFailure);
  // A row's pointer is set if the call succeeded, which is no news of whether it did.
  if (summary.definition) state.constrain(value, owner.range);
  else if (truthOf(owner.range)) state.facts.set(value, owner.range);
  for (const [name, inner] of owner.parts)
    state.cells.set(
      value.field(name),
      state.acquire(acquisitionOf(application, inner, `${address?.id}.${name}`, { argument, part: name })),
    );
  return value;
}

function acquisitionOf(
  application: Application,
  inner: Acquisition,
  key: string,
  { argument, part }: Partial<Acquisition>,
): Acquisition {
  const { source, name } = application.call;
  const { definition, cases } = application.summary;
  return application.state.frame.acquisition(source, `${key} ${inner.family}`, () => {
    if (!definition) return { ...inner, argument };
    const note = `\`${definition.name}\` ${argument ? "hands back" : "returns"} what \`${shortName(inner)}\` allocates`;
    return {
      ...inner,
      source,
      by: name,
      basis: throughBody(inner.basis),
      evidence: [{ span: inner.source.span, note }, ...inner.evidence].slice(0, MAX_EVIDENCE),
      holder: undefined,
      writtenHolder: undefined,
      argument,
      part,
      isEmptiedOnFailure: cases.some(({ invalidates, writes }) =>
        [...invalidates.keys()].some(
          ({ base }) => base !== undefined && base.name === part && writes.get(base)?.kind !== "owner",
        ),
      ),
    };
  });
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
