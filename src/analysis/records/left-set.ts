/** At each way out of a function, no field or global that another function trusts may hold a released object. */
import { uniqueBy } from "../../base/core/collections.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, instructionsOf, operandsOf, type Operand } from "../../frontend/ir/ir.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import { codeOf } from "../../frontend/syntax/code.js";
import type { Pass } from "../analyze.js";
import { contractOf } from "../contracts/contract-of.js";
import type { Field } from "../contracts/field-flow.js";
import { wordsOf } from "../contracts/naming.js";
import type { Incident } from "../domain/incident.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { Callers } from "./aftermath.js";
import { danglingIn, type Dangling, type Exit } from "./exits.js";
import { fieldAt, ownRecord } from "./places.js";
import { destructorsOf, mayReach, names, soundsFinal, takesRecord } from "./reach.js";
import { asReader, readerOf, type Reader } from "./readers.js";

/** Fields of one function that are followed. */
const MAX_FIELDS = 8;
const MAX_CALLER_FILES = 8;
const STARTS_AFRESH =
  /^(invalidate|reset|flush|reload|refresh|clear|evict|expire|drop|remove|purge|forget|unset|changed)$/;

export type LeftSet = Extract<Incident, { kind: "left-set" }>;

export function fieldsLeftSet(pass: Pass): LeftSet[] {
  const { definition } = pass.ir;
  if ((definition.name.startsWith("~") || definition.name === "main") && !pass.ir.isLambda) return [];
  // After a fault on a path, what that path leaves behind is no longer known.
  if (pass.incidents.some((one) => "invalidation" in one && one.invalidation.cause === "release")) return [];
  const callers = new Callers(pass.analyzer);
  const all = pass.exits.flatMap((exit) => danglingIn(exit.state).map((dangling) => ({ ...dangling, exit })));
  return uniqueBy(all, ({ address, invalidation }) => `${address.id} ${invalidation.span.start}`)
    .slice(0, MAX_FIELDS)
    .flatMap((left) => judge(pass, callers, left));
}

function judge(pass: Pass, callers: Callers, left: Dangling & { exit: Exit }): LeftSet[] {
  const { analyzer, program, ir } = pass;
  const { exit, address, acquisition, invalidation } = left;
  const field = fieldAt(program, ir, address);
  if (!field || field.record?.isUnion) return [];
  const livesOn = isInterrupted(pass, exit.state, address);
  const reader =
    readerOf(analyzer, exit.state, address, field) ??
    (livesOn && !setsFlag(exit.state) ? asReader(analyzer, ir.definition, exit.state, address, field) : undefined);
  if (!reader || mayBeClearedByReleaser(pass, left) || mayBeRefilled(pass, left)) return [];
  const common = {
    kind: "left-set",
    acquisition,
    invalidation,
    field: field.name,
    exit: exit.at,
    needsCaller: false,
  } as const;
  const byReader = { ...common, reader: reader.definition.name, releases: reader.releases, steps: [reader.step] };
  if (isPublicMethod(pass, address, reader)) return [byReader];
  const isOld = !exit.state.cells.has(address);
  const isTeardown = (one: Definition): boolean =>
    soundsFinal(one, reader.endsHolder || !field.record || one.owner !== "");
  if (!reader.releases && !livesOn && isOld && isTeardown(ir.definition)) return [];
  const aftermath = callers.follow({ exit, address });
  if (aftermath.kind === "misused") return [{ ...common, ...aftermath, kind: "left-set", needsCaller: !livesOn }];
  if (livesOn) return aftermath.kind === "settled" ? [] : [byReader];
  if (aftermath.kind !== "exported" || mayBeLastStep(pass, reader, aftermath.chain, field)) return [];
  // Two functions that both free the field and leave it set are two ways to end the holder.
  const expectsLife = !reader.releases || !analyzer.footprints.frees(reader.definition).abandoned.has(field.name);
  // `fini` for a struct on the stack may stand beside `free` for one on the heap.
  if (isOld && aftermath.chain.some(isTeardown)) return [];
  return reader.endsHolder || (expectsLife && isOld && isWhole(pass, left) && isMidLife(pass, field)) ? [byReader] : [];
}

/** A way out that marks its holder as broken may be the last call that it gets. */
function setsFlag({ cells }: State): boolean {
  return cells.some((value, address) => address.isOutside && value.kind === "constant" && value.name !== "0");
}

/** Whether a later callee or a caller names the field, and so may want the stale address, as the key of a table does. */
export function mayBeReadStale({ analyzer, program, ir }: Pass, { field, invalidation }: LeftSet): boolean {
  const later = callsOf(ir).filter(({ source }) => source.span.start >= invalidation.span.start);
  return (
    callersOf(program, ir.definition.name, MAX_CALLER_FILES).some((caller) => mentions(caller, field)) ||
    mayReach(
      analyzer,
      later.flatMap(({ callee }) => callee.bodies),
      (body) => names(analyzer, body, field),
    )
  );
}

/** Whether the function is not its type's way to end: the type has another, or the name speaks of starting afresh. */
function isMidLife({ analyzer, ir: { definition } }: Pass, { record, name }: Field): boolean {
  if (wordsOf(definition.name).some((word) => STARTS_AFRESH.test(word))) return true;
  const finisher = record && contractOf(analyzer, record).finisher(name);
  return finisher !== undefined && finisher !== definition;
}

/** The releaser is given the pointer, and not its holder. */
function isWhole({ releases }: Pass, { invalidation }: Dangling): boolean {
  return releases.some(({ release }) => release.source.span === invalidation.span && !release.part);
}

/** As `child->parent->child = NULL` does, a callee that is given only the pointer may clear the field under another name. */
function mayBeClearedByReleaser(pass: Pass, left: Dangling): boolean {
  const [{ analyzer, ir }, { address, invalidation }] = [pass, left];
  const bodies = instructionsOf(ir).flatMap((step) => {
    if ((step.kind !== "call" && step.kind !== "delete") || step.source.span !== invalidation.span) return [];
    if (step.kind === "call") return step.callee.bodies;
    const { record } = step.pointer.type;
    // The destructor of a node of a tree names the same field of another node.
    return (record && record !== ownRecord(ir) && destructorsOf(analyzer, record)) || [];
  });
  return isWhole(pass, left) && mayReach(analyzer, bodies, (body) => names(analyzer, body, address.name), takesRecord);
}

/** A later callee may store into the field through a pointer that its summary does not follow. */
function mayBeRefilled({ ir }: Pass, { address, invalidation, exit }: Dangling & { exit: Exit }): boolean {
  const later = callsOf(ir).filter(
    ({ source: { span } }) => span.start >= invalidation.span.end && span.end <= exit.at.end,
  );
  const isAddressTaken = new RegExp(`(?<!&)&[\\w>.-]*\\b${address.name}\\b`);
  const bodies = later.filter(takesRecord).flatMap(({ callee }) => callee.bodies);
  return bodies.some((body) => isAddressTaken.test(codeOf(body)));
}

/** Whoever calls it has no way to keep the destructor from running. */
function isPublicMethod({ ir }: Pass, address: Value, { definition: reader }: Reader): boolean {
  const { name } = ir.definition;
  const record = ownRecord(ir);
  const isOwn = address.base?.kind === "parameter" && address.base.name === "0";
  if (!record || !isOwn || !reader.name.startsWith("~")) return false;
  return !record.methods(name).some(({ isHidden }) => isHidden) && (name === record.name || !mentions(reader, name));
}

/** A callback is one step of a protocol, in which the reader need not be next. And a finisher may run the writer itself. */
function mayBeLastStep({ program }: Pass, reader: Reader, chain: Definition[], { record }: Field): boolean {
  const [top] = chain;
  const isCallback =
    top?.kind !== "function" || (record !== undefined && program.frontEnd.signature(top).specifiers.has("static"));
  return (
    isCallback ||
    top.name === "main" ||
    top.name.startsWith("~") ||
    chain.some(({ name }) => mentions(reader.definition, name))
  );
}

/**
 * Whether the function expects the holder to be in use before and after it: it found the field empty and filled it, or
 * it replaces or clears the old object on this or another way out.
 */
function isInterrupted({ exits, ir }: Pass, state: State, address: Value): boolean {
  const replaces = ({ objects, cells }: State): boolean =>
    objects.get(address.content)?.invalidation !== undefined && cells.has(address);
  const isSeenWrite = (other: State): boolean => {
    const value = other.peek(address);
    return (
      value.kind !== "fresh" || other.objects.has(value) || !other.trail.havocked.some((one) => address.liesAt(one))
    );
  };
  const isTarget = (operand: Operand): boolean =>
    (operand.kind === "field" || operand.kind === "global") && operand.name === address.name;
  if (!instructionsOf(ir).flatMap(operandsOf).some(isTarget)) return false;
  const wasEmpty = state.cells.has(address) && state.truth(address.content) === false;
  return wasEmpty || exits.some((exit) => replaces(exit.state) && isSeenWrite(exit.state));
}
