/**
 * A call such as `connection_free(conn)` may be out of reach, too involved to follow, or end in a count. Where its contract
 * leaves the argument's fate open, the author still means to be done with it, and a later read through it is a fault.
 */
import { memoize } from "../../base/core/memoize.js";
import { ANY_FAMILY } from "../../base/core/model.js";
import { callsOf, instructionsOf, type CallInstruction } from "../../frontend/ir/ir.js";
import { callersOf } from "../../frontend/sema/mentions.js";
import type { Program } from "../../frontend/sema/program.js";
import { tokenize } from "../../frontend/syntax/tokens.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";
import { query } from "../../queries/query.js";
import type { Contract } from "../contracts/contract.js";
import { suggestsNeighbour, suggestsRelease, wordsOf } from "../contracts/naming.js";
import { forgetCells } from "../domain/heap.js";
import { invalidated, isAtStake } from "../domain/object-state.js";
import { referencesTo } from "../domain/references.js";
import type { State } from "../domain/state.js";
import { fresh, type Value } from "../domain/value.js";
import { isAbsent, type Case } from "../summary/summary.js";
import { mayHold } from "../summary/translate.js";
import type { Bound } from "./arguments.js";
import type { Run } from "./run.js";

const MAX_CALLER_FILES = 8;
const DISPOSES = /^(free|destroy|delete)$/;
/** These say as much of a body that is seen to free its argument, and counts no references. */
const MAY_DISPOSE = /^(release|close|deallocate|dispose)$/;
const HEDGES = /^(if|maybe|may|try|unless|later|defer|deferred|delayed|async|schedule|queue|rcu|mark|check|request)$/;

/** The object that the call is meant to end, if there is one. It is asked before the call, and marked after it. */
export function disposedBy(
  run: Run,
  state: State,
  call: CallInstruction,
  contract: Contract,
  inputs: Bound[],
): Bound | undefined {
  const words = wordsOf(call.callee.name);
  const isPlain =
    call.callee.bodies.length > 0 &&
    !contract.summary.cases.some(({ counts, references }) => counts || references.size > 0);
  const verb = words.findIndex((word) => DISPOSES.test(word) || (isPlain && MAY_DISPOSE.test(word)));
  if (!state.frame.isRoot || verb < 0 || !call.isIgnored || call.receiver || words.some((word) => HEDGES.test(word)))
    return undefined;
  const { bodies } = call.callee;
  const isFreed = (_: Bound, at: number): boolean =>
    bodies.every((body) => run.footprints.frees(body).parameters.has(at));
  const named = bodies.length > 0 ? inputs.filter(isFreed) : inputs;
  const [input] = named.length === 0 ? inputs.filter((_, at) => isDropped(contract, at)) : named;
  if (!input || (bodies.length === 0 && inputs.length > 1) || named.length > 1) return undefined;
  const { value } = input;
  if (bodies.length === 0 && !namesTheWhole(run, call, input, words, verb)) return undefined;
  const isObject = value.kind === "parameter" || value.kind === "content" || value.kind === "fresh";
  const holdsAnother = (referencesTo(state.trail.references, value)?.held ?? 0) > 0;
  const isOpen = bodies.length === 0 || leavesOpen(state, contract, inputs, inputs.indexOf(input));
  if (!isObject || !isOpen || holdsAnother || isHandledAgain(run, call, input)) return undefined;
  reportRepeat(state, call, input);
  return input;
}

/** A body that is seen to spare the object on a way that this call may take has the last word, as with `if (c->busy) return`. */
function leavesOpen(state: State, { summary }: Contract, inputs: Bound[], position: number): boolean {
  const formal = state.frame.values.parameter(position);
  // In `close(conn, false)` the flag may be what decides, in a part of the body that was not followed.
  if (inputs.some(({ value, parameter }) => value === state.frame.values.zero && parameter?.pointers === 0))
    return false;
  // A wrapper is said to keep what its own callee frees only sometimes, and the witnesses say when.
  const freeing = summary.cases.filter(({ invalidates }) => invalidates.has(formal));
  const isDecided = ({ condition, isWitness }: Case): boolean =>
    !mayHold(state, inputs, condition) ||
    (isWitness &&
      [...condition.keys()].some(
        (one) => one.kind === "parameter" && inputs[Number(one.name)]?.parameter?.pointers === 0,
      ));
  if (freeing.length > 0 && freeing.every(isDecided)) return false;
  const mayEnd = (one: Case): boolean =>
    one.retains.has(formal) || one.invalidates.has(formal) || one.references.has(formal) || isAbsent(one, formal);
  return (
    !summary.definition ||
    summary.cases.every((one) => one.isWitness || mayEnd(one) || !mayHold(state, inputs, one.condition))
  );
}

/**
 * `disk_free_task(task)` names the whole, where `packet_free_side_data(packet)` frees a part, `row_delete(row)` may speak of
 * a database, and `text_free(&text)` in some other caller shows that the struct itself stays.
 */
function namesTheWhole(
  { program }: Run,
  { callee }: CallInstruction,
  { argument }: Bound,
  words: string[],
  verb: number,
): boolean {
  const typeWords = wordsOf(argument.type.name);
  const isOfType = (word: string): boolean => typeWords.includes(word);
  const isPlain = words[verb] === "free" || (words[verb] === "destroy" && words.some(isOfType));
  return isPlain && words.slice(verb + 1).every(isOfType) && !isGivenAddresses(program, callee.name);
}

const isGivenAddresses = query("given addresses", (program: Program, name: string): boolean =>
  callersOf(program, name, MAX_CALLER_FILES).some(({ span }) =>
    tokenize(span).some(({ text }, at, all) => text === name && all[at + 1]?.text === "(" && all[at + 2]?.text === "&"),
  ),
);

function isDropped({ summary }: Contract, position: number): boolean {
  return summary.cases.some(({ references }) =>
    [...references].some(([object, { kind }]) => kind === "drops" && isParameter(object, position)),
  );
}

function isParameter({ kind, name }: Value, position: number): boolean {
  return kind === "parameter" && Number(name) === position;
}

const releasesIn = memoize((ir: Run["ir"]) => [
  ...callsOf(ir).flatMap(({ callee: { name }, args }) =>
    suggestsRelease(name) || wordsOf(name).some((word) => /^(init|ref|retain|dup)$/.test(word))
      ? args.map(({ source }) => ({ name, pointer: spell(withoutCasts(source)) }))
      : [],
  ),
  ...instructionsOf(ir).flatMap((step) =>
    step.kind === "delete" ? [{ name: "delete", pointer: spell(withoutCasts(step.pointer.source)) }] : [],
  ),
]);

/** What the function also frees, sets up or holds with another call, this one only empties or lets go of. */
function isHandledAgain({ ir }: Run, { callee }: CallInstruction, { source }: Bound): boolean {
  const given = spell(withoutCasts(source));
  return releasesIn(ir).some(({ name, pointer }) => name !== callee.name && pointer === given);
}

function reportRepeat(
  state: State,
  { callee, source }: CallInstruction,
  { value, source: pointer, argument }: Bound,
): void {
  const { invalidation, acquisition } = state.objects.get(value) ?? {};
  // What only empties a struct may be called twice, and no one keeps an opaque type by value.
  const isEnded = callee.bodies.length > 0 || !argument.type.record?.fields.length;
  if (!isEnded || !invalidation?.isPresumed || invalidation.by !== callee.name) return;
  if (invalidation.span.start === source.span.start) return;
  const releaser = { name: callee.name, family: ANY_FAMILY, basis: invalidation.basis, evidence: [] };
  state.journal.report({ kind: "second-release", acquisition, invalidation, release: { releaser, source, pointer } });
}

export function markDisposed(
  state: State,
  { callee, source }: CallInstruction,
  { value, source: subject }: Bound,
): void {
  const object = state.objects.get(value);
  if (isAtStake(object) || state.truth(value) === false) return;
  forgetCells(state, value);
  // The callee may have unlinked it, so only the locals are sure to point to it still, or a field of something that it cannot reach.
  const named = withoutCasts(subject);
  const isOwned = (cell: Value): boolean =>
    named.kind === "member" &&
    named.name === cell.name &&
    !suggestsNeighbour(cell.name) &&
    cell.origin.kind !== "global";
  const cells = [...state.cells.keys(), ...(value.kind === "content" && value.base ? [value.base] : [])];
  for (const cell of cells)
    if (cell.kind !== "variable" && !isOwned(cell) && state.peek(cell).root === value) state.cells.set(cell, fresh());
  const cause = { cause: "release", span: source.span, by: callee.name, basis: "name", subject } as const;
  state.objects.set(value, invalidated({ ...cause, evidence: [], isPresumed: true }, object));
}
