/** Which functions a change puts in question: those it touches, and the users of what has changed its meaning. */
import { demandOf, Level, type Summary } from "../analysis/facts.js";
import type { Definition } from "../index/definition.js";
import type { Revision } from "../rules/revision.js";
import { mayDisposeOf } from "../sema/field-usage.js";
import { suggestsAcquisition, suggestsRelease } from "../sema/naming.js";
import { callersOf, mentions } from "../sema/usage.js";
import { tokenize } from "../syntax/tokens.js";
import type { Change } from "./change.js";
import { contain } from "./contain.js";

/** A function that the change does not touch, and the changed definition that it depends on. */
export interface Reached {
  definition: Definition;
  through: Definition;
}

const MAX_CALLER_FILES = 12;
const MAX_CALLERS = 20;
/** Untouched functions analysed for one review. */
const MAX_REACHED = 80;
const ALL_PARAMETERS = demandOf(Array<number>(8).fill(Level.fate));

function touchedDefinitions(change: Change, path: string, ...kinds: Definition["kind"][]): Definition[] {
  return (
    change.head.index
      .file(path)
      ?.definitions(...kinds)
      .filter(({ span }) => change.blocksIn(span).length > 0) ?? []
  );
}

function hasSameTokens(a: Definition, b: Definition): boolean {
  const [before, after] = [tokenize(a.span), tokenize(b.span)];
  return before.length === after.length && before.every(({ text }, at) => text === after[at]?.text);
}

/** A function whose tokens are as they were has only had its layout or comments changed, and counts as untouched. */
export function touchedFunctions(change: Change, path: string): Definition[] {
  return touchedDefinitions(change, path, "function", "lambda").filter((definition) => {
    const before = change.counterpartOf(definition);
    return before?.qualifiedName !== definition.qualifiedName || !hasSameTokens(before, definition);
  });
}

function speaksOfOwnership(text: string): boolean {
  return (text.match(/\w+/g) ?? []).some((word) => suggestsRelease(word) || suggestsAcquisition(word));
}

/** What callers may rely on, as text. */
function contractOf(summary: Summary | undefined): string {
  const clauses = summary?.cases.flatMap(({ result, invalidates: released, writes, retains: escaped }) => {
    const when = result.range.min === 0 && result.range.max === 0 ? "0" : "other";
    return [
      ...(result.kind === "owner" ? [`returns ${result.acquisition.family}`] : []),
      ...[...released.keys()].filter(({ depth }) => depth === 0).map(({ name }) => `releases ${name} on ${when}`),
      ...[...released.keys()].flatMap(({ depth, base }) =>
        depth === 1 && base && !writes.has(base) && !released.has(base.origin) ? [`leaves ${base.name} set`] : [],
      ),
      ...[...escaped].filter(({ depth }) => depth === 0).map(({ name }) => `keeps ${name}`),
      ...[...writes].flatMap(([address, written]) =>
        written.kind === "owner" && address.kind === "parameter" ? [`fills ${address.name} on ${when}`] : [],
      ),
    ];
  });
  return [...new Set(clauses)].sort().join();
}

function returnShape({ program }: Revision, definition: Definition): string {
  const { reference, pointers, name } = program.frontEnd.signature(definition).returns;
  return `${reference} ${pointers} ${name}`;
}

/** The cheap half of the question: the edit releases a parameter, or allocates where a pointer is handed back. */
function changesOwnership(change: Change, definition: Definition): boolean {
  const { removed, added } = change.editsOf(definition);
  const { returns, parameters } = change.head.program.frontEnd.signature(definition);
  const handsBack = returns.pointers > 0 || parameters.some(({ type }) => type.pointers > 1);
  const lines = (removed + added).split("\n").map((line): string[] => line.match(/\w+/g) ?? []);
  return lines.some(
    (words) =>
      (handsBack && words.some(suggestsAcquisition)) ||
      (words.some(suggestsRelease) && (handsBack || parameters.some(({ name }) => words.includes(name)))),
  );
}

function hasNewContract(change: Change, definition: Definition, hasOtherCallers: () => boolean): boolean {
  const before = change.counterpartOf(definition);
  if (before?.name !== definition.name) return false;
  const { removed, added } = change.editsOf(definition);
  const isHeadChanged = change.isAdded({ ...definition.span, end: definition.bodyStart });
  if (!isHeadChanged && !speaksOfOwnership(removed + added)) return false;
  if (!hasOtherCallers()) return false;
  if (returnShape(change.base, before) !== returnShape(change.head, definition)) return true;
  const contract = ({ analyzer }: Revision, body: Definition): string =>
    contractOf(analyzer.summaryOf([body], ALL_PARAMETERS));
  return changesOwnership(change, definition) && contract(change.base, before) !== contract(change.head, definition);
}

function isOwnershipMacro(change: Change, macro: Definition): boolean {
  const { removed, added } = change.editsOf(macro);
  return removed !== "" && (speaksOfOwnership(removed + added) || /\b(return|goto)\b/.test(removed + added));
}

/** The methods of a class that use a field whose declaration changed, or that lost its destructor. */
function methodsAffectedBy(change: Change, record: Definition): Definition[] {
  const { removed } = change.editsOf(record);
  const fields = record.children.filter(
    ({ kind, span, text }) =>
      kind === "variable" &&
      text.includes("*") &&
      (removed.includes("~") || (change.isAdded(span) && /_ptr\b/.test(removed))),
  );
  return fields.length === 0
    ? []
    : methodsOf(change, record).filter((method) => fields.some(({ name }) => mentions(method, name)));
}

/** What a destructor now releases, another method may have released before it. */
function releasersBesideDestructor(change: Change, definition: Definition): Definition[] {
  const record = definition.name.startsWith("~") ? change.head.program.types.contextOf(definition).record : undefined;
  if (!record) return [];
  const { removed, added } = change.editsOf(definition);
  const words = new Set((removed + added).match(/\w+/g));
  const fields = record.fields.filter(({ name }) => words.has(name));
  return fields.length > 0
    ? methodsOf(change, record.definition).filter((method) =>
        fields.some(({ name }) => mentions(method, name) && mayDisposeOf(method, name)),
      )
    : [];
}

function methodsOf(change: Change, record: Definition): Definition[] {
  return record.children.flatMap((member) =>
    member.kind === "function"
      ? [member]
      : member.kind === "prototype"
        ? change.head.index.qualified(record.name, member.name)
        : [],
  );
}

export function reachedFunctions(
  change: Change,
  paths: string[],
  touched: Definition[],
  onFailure: (through: Definition, reason: string) => void,
): Reached[] {
  const seen = new Set(touched);
  const reached: Reached[] = [];
  const add = (through: Definition, users: () => Definition[]): void => {
    if (reached.length >= MAX_REACHED) return;
    const found = contain(users, (reason) => {
      onFailure(through, `the code that depends on it was not analysed: ${reason}`);
      return [];
    });
    for (const definition of found.filter((user) => !seen.has(user)).slice(0, MAX_CALLERS)) {
      if (!seen.has(definition)) reached.push({ definition, through });
      seen.add(definition);
    }
  };
  const callers = ({ name }: Definition): Definition[] => callersOf(change.head.program, name, MAX_CALLER_FILES);
  for (const definition of touched)
    add(definition, () =>
      hasNewContract(change, definition, () => callers(definition).some((caller) => !seen.has(caller)))
        ? callers(definition)
        : [],
    );
  for (const definition of touched) add(definition, () => releasersBesideDestructor(change, definition));
  for (const path of paths) {
    for (const macro of touchedDefinitions(change, path, "macro"))
      add(macro, () => (isOwnershipMacro(change, macro) ? callers(macro) : []));
    for (const record of touchedDefinitions(change, path, "class"))
      add(record, () => methodsAffectedBy(change, record));
  }
  return reached.slice(0, MAX_REACHED);
}
