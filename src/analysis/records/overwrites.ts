/**
 * An owning field holds an obligation on entry, which an overwrite must discharge. Most overwrites are the first, so
 * one counts only with a reason to think that the field is in use.
 */
import { uniqueBy } from "../../base/core/collections.js";
import { contains, type Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import {
  blocksOf,
  callsOf,
  instructionsOf,
  type Argument,
  type FunctionIR,
  type Instruction,
} from "../../frontend/ir/ir.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import type { Pass } from "../analyze.js";
import { usesOf } from "../contracts/contract-of.js";
import type { Field } from "../contracts/field-flow.js";
import { usesIn } from "../contracts/field-uses.js";
import { dependsOn } from "../domain/arithmetic.js";
import type { Acquisition, Evidence } from "../domain/events.js";
import { mayBeReplaced } from "../domain/heap.js";
import { isOwed } from "../domain/object-state.js";
import { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { evaluate } from "../exec/evaluate.js";
import { birthOf, staysFilled } from "./births.js";
import { isLasting } from "./exits.js";
import { fieldsOf, placeOf, sameField, usersNear } from "./places.js";
import { mayReach, names, takesRecord } from "./reach.js";
import { readerOf } from "./readers.js";
import { replay } from "./replay.js";

const MAX_CALLER_FILES = 8;

export interface Overwrite {
  field: Field;
  span: Span;
  acquisition: Acquisition;
  /** Why it may hold something, and why that is its own. */
  grounds: Evidence[];
}

type Assignment = Extract<Instruction, { kind: "assign" }>;

interface Candidate {
  step: Assignment;
  field: Field;
  /** The test that may show it to be set. */
  test: Span | undefined;
  /** Other grounds to think so. */
  inUse: Evidence | undefined;
}

export function ownersOverwritten(pass: Pass): Overwrite[] {
  const candidates = candidatesIn(pass);
  if (candidates.length === 0) return [];
  const found: (Overwrite & { state: State; address: Value })[] = [];
  const candidateAt = new Map<Instruction, Candidate>(candidates.map((one) => [one.step, one]));
  replay(pass, (state, step) => {
    const candidate = candidateAt.get(step);
    if (!candidate) return;
    const { field, test, inUse } = candidate;
    const address = evaluate(state, candidate.step.target);
    const next = state.objects.get(evaluate(state, candidate.step.value));
    if (!next?.acquisition || !isOwed(next) || !isUntouched(state, address)) return;
    const isSet = test && state.truth(address.content) === true;
    const reason = isSet ? { span: test, note: `\`${field.name}\` is not null on this path` } : inUse;
    if (reason)
      found.push({
        field,
        span: candidate.step.span,
        acquisition: next.acquisition,
        grounds: [reason],
        state,
        address,
      });
  });
  return uniqueBy(found, ({ span }) => span.start).flatMap(({ state, address, ...overwrite }) => {
    const owner = ownershipOf(pass, new State(state.frame, state.journal), address, overwrite);
    return owner && !mayBeSaved(pass, overwrite) ? [{ ...overwrite, grounds: [...overwrite.grounds, ...owner] }] : [];
  });
}

function candidatesIn(pass: Pass): Candidate[] {
  const { ir, acquisitions } = pass;
  if (acquisitions.length === 0 || ir.definition.name === ir.definition.owner) return [];
  const acquired = new Set(acquisitions.map(({ source }) => source));
  const stores = instructionsOf(ir).flatMap((step) => {
    const isOwner = step.kind === "assign" && step.value.kind === "load" && acquired.has(step.value.source);
    const field = step.kind === "assign" && placeOf(step.target);
    return field && (isOwner || pass.fieldStores.some(({ span }) => span === step.span)) ? [{ step, field }] : [];
  });
  return stores.flatMap(({ step, field }) => {
    if (isCopiedInPlace(ir, step, field)) return [];
    const test = blocksOf(ir)
      .map(({ terminator }) => terminator)
      .filter((one) => one.kind === "branch")
      .find(
        ({ condition, span }) =>
          span.start < step.span.start && fieldsOf(condition).some((one) => sameField(one, field)),
      )?.span;
    // Where the author asks first, the answer decides.
    const inUse = test ? undefined : (replacedSibling(pass, step, field, stores) ?? filledFromBirth(pass, step, field));
    return test || inUse ? [{ step, field, test, inUse }] : [];
  });
}

/** `o->name = strdup(o->name)` says that the old value is borrowed, as it is after `*o = *source`. */
function isCopiedInPlace(ir: FunctionIR, { span }: Assignment, field: Field): boolean {
  const isOld = ({ value }: Argument): boolean => {
    const place = value.kind === "load" ? placeOf(value.address) : undefined;
    return place !== undefined && sameField(place, field);
  };
  return callsOf(ir).some(({ source, args }) => contains(span, source.span) && args.some(isOld));
}

/** As in `free(c->host); c->host = strdup(host); c->path = strdup(path);`. */
function replacedSibling(
  { ir, releases }: Pass,
  own: Assignment,
  field: Field,
  stores: { step: Assignment; field: Field }[],
): Evidence | undefined {
  const releaseOf = ({ name }: Field): Span | undefined =>
    releases.find(({ value }) => value.isOutside && value.base?.name === name)?.release.source.span;
  if (releaseOf(field)) return undefined;
  // A test of any other state, such as `if (!c->has_path)`, may be what shows the field to be empty.
  const asksState = blocksOf(ir).some(
    ({ terminator: test }) =>
      test.kind === "branch" &&
      test.span.start < own.span.start &&
      fieldsOf(test.condition).some((one) => one.record === field.record && !releaseOf(one)),
  );
  for (const { step, field: other } of asksState ? [] : stores) {
    const span = other.record === field.record ? releaseOf(other) : undefined;
    if (span && span.start < step.span.start) return { span, note: `the old \`${other.name}\` is released first` };
  }
  return undefined;
}

function filledFromBirth(
  { analyzer, ir }: Pass,
  { target }: Assignment,
  { record, name }: Field,
): Evidence | undefined {
  const holder = target.kind === "field" && target.base.kind === "load" ? target.base.address : undefined;
  if (!record || holder?.kind !== "variable" || holder.variable.role !== "parameter") return undefined;
  // A function that releases the field anywhere knows of the old object.
  if (analyzer.footprints.frees(ir.definition).replaced.has(name)) return undefined;
  const birth = birthOf(analyzer, record, name, ir.definition);
  return birth && staysFilled(analyzer, record, name, ["share"]) ? birth : undefined;
}

/** The cell holds what it held on entry, which may be an object, and nothing else on the path has taken an interest in that. */
function isUntouched(state: State, address: Value): boolean {
  const old = address.content;
  const isCompared = state.facts.some(
    (_, fact) =>
      fact.name === "==" &&
      fact.other?.kind !== "constant" &&
      fact.base?.kind !== "constant" &&
      dependsOn(fact, (part) => part === old),
  );
  return (
    isLasting(state, address) &&
    !state.cells.has(address) &&
    // A descriptor that is not open is negative.
    state.rangeOf(old).max > 0 &&
    !state.objects.has(old) &&
    !isCompared &&
    (address.kind === "global" || !mayBeReplaced(state, old)) &&
    !state.trail.havocked.includes(old) &&
    !state.trail.stored.includes(old) &&
    !state.cells.some((value) => value.root === old)
  );
}

/** Undefined unless the field alone answers for what it holds. */
function ownershipOf(pass: Pass, blank: State, address: Value, { field }: Overwrite): Evidence[] | undefined {
  const { analyzer, program, ir } = pass;
  const isShared = (user: Definition): boolean =>
    usesOf(analyzer, user, (other) => sameField(other, field))?.some(({ kind }) => kind === "share") ?? true;
  // A global lives as long as the process, so it needs no finisher to be the only owner.
  if (!field.record) return usersNear(program, field, ir.definition).some(isShared) ? undefined : [];
  const reader = readerOf(analyzer, blank, address, field);
  return reader?.releases ? [reader.step] : undefined;
}

/** Whether this function, an earlier callee or a caller may have released the old object or put it aside. */
function mayBeSaved({ analyzer, program, ir }: Pass, { field, span }: Overwrite): boolean {
  const earlier = callsOf(ir).filter(
    (call) => call.source.span.start < span.end && (!field.record || takesRecord(call)),
  );
  const callers = callersOf(program, ir.definition.name, MAX_CALLER_FILES);
  const uses = usesIn(analyzer, ir, (other, at) => sameField(other, field) && at.start < span.start);
  return (
    uses.some((use) => use.kind === "release" && use.release.releaser.basis === "name") ||
    callers.some((caller) => mentions(caller, field.name)) ||
    mayReach(
      analyzer,
      earlier.flatMap(({ callee }) => callee.bodies),
      (body) => names(analyzer, body, field.name),
      takesRecord,
    )
  );
}
