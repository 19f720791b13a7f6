/** Carries one case of a callee over to a path of its caller. */
import { throughBody } from "../../base/core/basis.js";
import { ANY_FAMILY } from "../../base/core/model.js";
import { textOf } from "../../base/core/source.js";
import type { CallInstruction } from "../../frontend/ir/ir.js";
import { plainName, type Expression } from "../../frontend/syntax/ast.js";
import { suggestsNeighbour } from "../contracts/naming.js";
import { answerTo } from "../domain/arithmetic.js";
import { borrowReference, stealReference, takeReference } from "../domain/counting.js";
import type { Deferral } from "../domain/deferrals.js";
import type { Acquisition, Releaser, WaiverReason } from "../domain/events.js";
import { havoc, havocGlobals, store, waive } from "../domain/heap.js";
import { noteLoan } from "../domain/loans.js";
import { collectLost } from "../domain/losses.js";
import { invalidated, isAtStake, isOwed } from "../domain/object-state.js";
import { openLoans } from "../domain/open-loans.js";
import { POSITIVE, truthOf } from "../domain/range.js";
import type { ReferenceChange } from "../domain/references.js";
import { release } from "../domain/release.js";
import type { State } from "../domain/state.js";
import { noteStatus } from "../domain/status.js";
import type { Precondition } from "../domain/trail.js";
import { use } from "../domain/validity.js";
import { expressiblePrefix, fresh, MAY_BE_NULL, Value } from "../domain/value.js";
import { changeContainer, isInvalidatedBy } from "../models/container-changes.js";
import { mayKeep, mayWrite, sparesPart, type Input } from "./entrust.js";
import { addOutgrown } from "./growth.js";
import type { Split } from "./merge-cases.js";
import { asksForNothing } from "./room.js";
import { isAbsent, type Case, type Owner, type Result, type Summary } from "./summary.js";
import { mayHold, translate } from "./translate.js";

export interface Invocation {
  name: string;
  source: Expression;
  inputs: readonly Input[];
  /** The address that takes the result. */
  result: Value | undefined;
  split: Split;
  /** Undefined for a destructor or clean-up function. What that loses is put down to whatever made it run. */
  instruction: CallInstruction | undefined;
}

interface Write {
  address: Value;
  target: Value;
  before: Value;
  after: Value | Owner;
}

const MAX_EVIDENCE = 3;

export function applyCase(state: State, summary: Summary, one: Case, call: Invocation): void {
  new Application(state, summary, one, call).run();
}

class Application {
  constructor(
    private readonly state: State,
    private readonly summary: Summary,
    private readonly one: Case,
    private readonly call: Invocation,
  ) {}

  run(): void {
    const { state, one, call } = this;
    for (const precondition of one.requires) this.check(precondition);
    one.condition.forEach((range, value) => (state.isDead ||= !state.constrain(this.own(value), range)));
    if (state.isDead) return;

    // Everything is read in the state before the call, and only then changed.
    const invalidated = this.invalidations();
    // A buffer that the callee only regrows stays the caller's, wherever it now lies.
    const regrown = [...one.writes].flatMap(([address, result]) =>
      result.kind === "owner" && result.isOptional ? [address.content] : [],
    );
    const reach = (values: Iterable<Value>): [Value, Value][] =>
      [...values]
        .filter((value) => !regrown.includes(value))
        .map((value) => [value, this.own(expressiblePrefix(value))]);
    const counted = [...one.references].filter(([value]) => !one.invalidates.has(value));
    const recounted = counted.map(([value, change]) => ({ value, target: this.own(value), change }));
    const retained = reach(one.retains).filter(
      ([value]) => !one.invalidates.has(value) && (one.references.get(value)?.kind ?? "takes") === "takes",
    );
    const havocked = reach(one.havocs);
    const stored = one.stores.map((value) => this.own(value).root);
    const writes = [...one.writes].map(([address, result]): Write => {
      const target = this.own(address);
      return { address, target, before: state.peek(target), after: this.settle(result) };
    });
    const result = this.settle(one.result);
    if (!state.frame.isRoot && !asksForNothing(state, call))
      for (const { block, releaser } of one.outgrows) this.passOnGrowth(block, releaser);

    for (const deferral of one.defers) this.defer(deferral);
    for (const root of stored) state.add("stored", root);
    state.noteWritten(one.writtenFields);
    if (one.counts && call.split !== "none") state.note({ hasCounted: true });
    for (const { value, target, releaser } of invalidated) {
      if (value.kind === "parameter") continue;
      if (one.havocs.some((pointer) => value.liesAt(pointer))) havoc(state, target);
      this.invalidate(value, target, releaser);
    }
    for (const { value, target, change } of recounted) if (change.kind === "takes") this.recount(value, target, change);
    for (const [value, target] of retained) this.retain(value, target);
    for (const [value, target] of havocked) mayWrite(state, target, this.inputOf(value), call.instruction);
    if (one.havocsGlobals)
      havocGlobals(
        state,
        invalidated.map(({ target }) => target),
      );
    for (const write of writes) this.write(write);
    for (const { value, target, releaser } of invalidated) {
      if (value.kind !== "parameter") continue;
      this.invalidate(value, target, releaser);
      this.unlink(value, target);
    }
    for (const { value, target, change } of recounted) if (change.kind !== "takes") this.recount(value, target, change);
    if (call.result) this.giveResult(call.result, result);
    if (call.result && call.split === "sign")
      for (const { value, target } of invalidated) this.tieToStatus(value, target, call.result);
    const mayLose =
      invalidated.length + writes.length + retained.length + havocked.length + recounted.length > 0 ||
      one.result.kind === "owner";
    if (!state.isDead && call.instruction && mayLose)
      collectLost(state, invalidated.length > 0 ? "parent-released" : "overwrite", call.source.span);
  }

  /** Deepest first. */
  private invalidations(): { value: Value; target: Value; releaser: Releaser }[] {
    const { state, one } = this;
    const all = [...one.invalidates].map(([value, releaser]) => ({ value, target: this.own(value), releaser }));
    // Releasing an object again is one fault, whatever it holds. And a list that points to itself has no members.
    const isCovered = ({ value, target }: (typeof all)[number]): boolean =>
      value.kind !== "parameter" &&
      all.some(
        (other) =>
          other.value.depth < value.depth &&
          (other.target === target || (value.isUnder(other.value) && state.objects.get(other.target)?.invalidation)),
      );
    return all.filter((entry) => !isCovered(entry)).sort((a, b) => b.value.depth - a.value.depth);
  }

  private defer(deferral: Deferral): void {
    const { instruction: call } = this.call;
    const { source, closure } = this.inputOf(deferral.value);
    const value = closure ?? this.own(deferral.value);
    if (call) openLoans(this.state, { ...deferral, value, call, source, manner: "stored", holder: undefined });
  }

  private own(value: Value): Value {
    return translate(this.state, this.call.inputs, value);
  }

  private inputOf({ origin }: Value): Input {
    const { inputs, source } = this.call;
    const named = origin.kind === "global" ? plainName({ name: origin.name, span: source.span }) : source;
    return (origin.kind === "parameter" ? inputs[Number(origin.name)] : undefined) ?? { value: origin, source: named };
  }

  private check({ value, at, condition, after }: Precondition): void {
    const { state, call, summary } = this;
    const target = this.own(value);
    const { invalidation, acquisition } = state.objects.get(target.root) ?? {};
    // A release of what is invalid already has a report of its own.
    const isDroppedAgain = invalidation?.isLastReference && this.one.references.get(value)?.kind === "drops";
    if (invalidation && (invalidation.cause === "move" || this.one.invalidates.has(value) || isDroppedAgain)) return;
    const freed = after.find(
      (other) =>
        (other.kind === "inside" ? value.kind === "parameter" && other.origin !== value : other !== value) &&
        this.reaches(other, target),
    );
    const matters =
      freed !== undefined ||
      state.objects.has(target.root) ||
      state.objects.has(target.keeper) ||
      (!state.frame.isRoot && target.isOutside);
    if (!matters || !mayHold(state, call.inputs, condition)) return;
    const inCallee = summary.definition && { span: at, note: `\`${summary.definition.name}\` uses it` };
    const source = value.kind === "parameter" ? this.inputOf(value).source : call.source;
    const releaser = freed && summary.cases.find(({ invalidates }) => invalidates.has(freed))?.invalidates.get(freed);
    if (releaser && !invalidation && !releaser.isDoubtful && state.truth(target) !== false) {
      const { basis, evidence } = releaser;
      const early = {
        cause: freed.kind === "inside" ? "container-change" : "release",
        span: call.source.span,
        by: call.name,
        basis,
        evidence,
        subject: freed.kind === "inside" ? plainName({ name: freed.placeName || "it", span: source.span }) : source,
      } as const;
      state.journal.report({
        kind: "stale-use",
        acquisition,
        invalidation: early,
        use: source,
        manner: "used",
        inCallee,
      });
    }
    const inner = state.frame.isRoot
      ? undefined
      : new Map([...condition].map(([subject, range]) => [this.own(subject), range]));
    const isAccess = value.kind === "parameter" && !summary.cases.some(({ retains }) => retains.has(value));
    use(state, target, source, {
      inCallee: value.kind === "parameter" ? undefined : inCallee,
      condition: inner,
      isAccess,
    });
  }

  private settle(result: Result): Value | Owner {
    const { state, call, summary } = this;
    const { values } = state.frame;
    if (result.kind === "owner") return result;
    if (result.kind === "input") return this.own(result.value);
    if (result.kind === "borrowed") {
      const object = state.allocate(call.source);
      state.constrain(object, result.range);
      const lender = result.lender && this.own(result.lender).root;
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

  private invalidate(value: Value, target: Value, releaser: Releaser): void {
    const { state, call, summary } = this;
    const evidence = releaser.evidence.slice(0, MAX_EVIDENCE);
    const isUndecided = this.one.isWitness;
    const pointer = this.inputOf(value).source;
    if (value.kind === "inside") {
      const subject = value.placeName ? plainName({ name: value.placeName, span: pointer.span }) : pointer;
      const change = {
        cause: "container-change",
        span: call.source.span,
        by: call.name,
        basis: releaser.basis,
        evidence,
        subject,
        isUndecided,
      } as const;
      return changeContainer(state, target.base as Value, { ...change, ...this.changeBy(releaser) });
    }
    if (releaser.isCursor) return this.strand(target.root, { ...releaser, evidence, isUndecided }, pointer);
    const isPart = summary.definition !== undefined && value.depth > 0 && value.base?.kind !== "global";
    const part = isPart ? value.placeName || value.base?.name : undefined;
    release(state, target, {
      releaser: { ...releaser, name: call.name, evidence, isUndecided },
      source: call.source,
      pointer,
      part,
    });
  }

  private passOnGrowth(block: Value, releaser: Releaser): void {
    const { state, call } = this;
    const note = `\`${state.frame.ir.definition.name}\` may move it with \`${call.name}\``;
    const evidence = [{ span: call.source.span, note }, ...releaser.evidence];
    addOutgrown(state, this.own(block.base as Value).content, { ...releaser, evidence });
  }

  private recount(value: Value, target: Value, { kind, counter, basis, evidence, mayKeep }: ReferenceChange): void {
    const { state, call, summary } = this;
    if (state.truth(target) === false) return;
    const event = { kind, counter, by: call.name, source: call.source };
    if (kind === "takes") return takeReference(state, target.root, this.inputOf(value).source, event);
    if (kind === "steals") return stealReference(state, target.root, event);
    // The caller's own facts show that the count does not run out.
    if (summary.definition && !this.one.retains.has(value)) return stealReference(state, target.root, event);
    const releaser = {
      name: call.name,
      family: ANY_FAMILY,
      basis,
      evidence,
      isCounted: true,
      counter,
      isDoubtful: mayKeep,
    };
    this.invalidate(value, target, releaser);
  }

  private changeBy({ family, key }: Releaser): Pick<Releaser, "family" | "key"> {
    return { family, key: key && this.own(key) };
  }

  /** Whether the callee's invalidation of `other` reaches `target`, as clearing a vector reaches its first element. */
  private reaches(other: Value, target: Value): boolean {
    if (other.kind !== "inside") return this.own(other) === target.root && target.kind !== "constant";
    const change = this.summary.cases.find(({ invalidates }) => invalidates.has(other))?.invalidates.get(other);
    const container = this.own(other).base as Value;
    const hasRoom = change?.family === "growth" && this.state.trail.reserved.includes(container);
    return change !== undefined && !hasRoom && isInvalidatedBy(this.state, container, this.changeBy(change), target);
  }

  private tieToStatus(value: Value, target: Value, address: Value): void {
    const { state, summary } = this;
    if (!summary.definition || summary.cases.every((one) => one.invalidates.has(value) || isAbsent(one, value))) return;
    // A constant is shared with every other test of that number.
    if (state.peek(address).kind === "constant") state.cells.set(address, fresh(state.peek(address).range));
    noteStatus(state, target.root, state.peek(address));
  }

  /** After `remove(list, list->head)` the cell has another node, though the callee wrote it under another name. */
  private unlink(parameter: Value, { kind, base: cell, placeName }: Value): void {
    const { state, one, summary } = this;
    if (!summary.definition || kind !== "content" || !cell || state.cells.has(cell)) return;
    const writesNeighbours = one.havocs.length > 0 || [...one.writes.keys()].some(({ root }) => root !== parameter);
    if (
      one.writtenFields.includes(placeName) ||
      one.havocs.some((pointer) => cell.liesAt(this.own(pointer))) ||
      (writesNeighbours && suggestsNeighbour(placeName))
    )
      state.cells.set(cell, fresh());
  }

  /** A cursor is not released, so it can be neither released twice nor released wrongly. */
  private strand(root: Value, { basis, evidence, isUndecided, isDoubtful }: Releaser, subject: Expression): void {
    const { state, call } = this;
    const object = state.objects.get(root);
    if ((root.kind !== "content" && root.kind !== "fresh") || isAtStake(object)) return;
    const common = { basis, evidence, isUndecided, isDoubtful, subject, isCursor: true };
    state.objects.set(root, invalidated({ ...common, cause: "release", span: call.source.span, by: call.name }));
  }

  private retain(value: Value, target: Value): void {
    const { state, call } = this;
    const input = this.inputOf(value);
    if (value.kind === "inside" || !value.isInput) return;
    const reason = this.reasonFor(value);
    if (reason !== "unknown-code") state.add("stored", target.root);
    if (value.kind === "parameter") return mayKeep(state, input, call.instruction, reason);
    const isExact = expressiblePrefix(value) === value;
    const cell = isExact && value.kind === "content" && value.base && this.own(value.base);
    if (cell && state.peek(cell) === target && sparesPart(state, cell, input, call.instruction))
      return havoc(state, target);
    if (isExact) waive(state, target, "with-holder");
    else mayWrite(state, target, input, call.instruction);
  }

  private reasonFor(value: Value): WaiverReason {
    const { cases, definition } = this.summary;
    if (cases.some(({ invalidates }) => invalidates.has(value))) return "maybe-released";
    return !definition || cases.some(({ stores }) => stores.includes(value)) ? "kept" : "unknown-code";
  }

  private write({ address, target, before, after }: Write): void {
    const { state, call } = this;
    const isNew = "parts" in after;
    if (target.root.kind === "constant") return isNew ? undefined : waive(state, after, "stored");
    const isStillOwed = isOwed(state.objects.get(before.root));
    const isRegrown = isNew && after.isOptional;
    if (
      isStillOwed &&
      !isNew &&
      after.kind === "fresh" &&
      sparesPart(state, target, this.inputOf(address), call.instruction)
    )
      return;
    // A callee that overwrites an owning field without a release has handed it on in a way that was not followed.
    if (isStillOwed && address.kind !== "parameter" && after !== before && !isRegrown) waive(state, before, "replaced");
    if (!isNew) {
      // An object often notes where its last argument lay, and never looks there again.
      const isPassing = after.keeper.variable?.role === "temporary" && target.root.kind !== "variable";
      store(state, target, isPassing ? fresh() : after);
    } else if (!isRegrown) store(state, target, this.acquire(after, address));
    else if (!isStillOwed) {
      // This function's own caller must not take the old block for overwritten.
      if (before.isInput) state.noteRetained(before);
      store(state, target, mayBeEmpty(state, target, before) ? this.acquire(after, address) : fresh());
    }
  }

  private giveResult(address: Value, result: Value | Owner): void {
    const { state, one, call } = this;
    const block = one.result.kind === "into" ? this.own(one.result.address.content) : undefined;
    const given =
      block && block.kind !== "constant"
        ? block.derive("element", truthOf(one.result.range) ? "" : MAY_BE_NULL, fresh())
        : undefined;
    const value = given ?? ("parts" in result ? this.acquire(result, undefined) : result);
    if (one.result.kind === "input" && !state.constrain(value, one.result.range)) state.isDead = true;
    if (this.summary.definition && (value.passesThrough("inside") || value.keeper.kind === "variable"))
      noteLoan(state, value, call.source);
    if (one.sharesResult && !value.isInput && value.kind !== "constant") state.add("stored", value.root);
    state.cells.set(address, value);
  }

  /** `address` is where the callee leaves the owner, if it does not return it. */
  private acquire(owner: Owner, address: Value | undefined): Value {
    const { state, summary, call } = this;
    const { result } = this.one;
    const part = summary.definition && address?.kind === "field" ? address.name : undefined;
    const isGrownOnFailure =
      (owner.isOptional || (part !== undefined && result.range.max < 0)) &&
      result.kind !== "input" &&
      truthOf(result.range) === true &&
      call.split === "sign";
    const argument = address && this.inputOf(address).source;
    const acquisition = this.acquisitionOf(owner.acquisition, `${address?.id}`, { argument, part });
    const value = state.acquire(acquisition, owner.isUncertain || isGrownOnFailure);
    // A row's pointer is set if the call succeeded, which is no news of whether it did.
    if (summary.definition) state.constrain(value, owner.range);
    else if (truthOf(owner.range)) state.facts.set(value, owner.range);
    for (const [name, inner] of owner.parts)
      state.cells.set(
        value.field(name),
        state.acquire(this.acquisitionOf(inner, `${address?.id}.${name}`, { argument, part: name })),
      );
    return value;
  }

  private acquisitionOf(inner: Acquisition, key: string, { argument, part }: Partial<Acquisition>): Acquisition {
    const { source, name } = this.call;
    const { definition, cases } = this.summary;
    return this.state.frame.acquisition(source, `${key} ${inner.family}`, () => {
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
