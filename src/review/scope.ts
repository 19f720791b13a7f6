/** Which functions a change puts in question: those it touches, and the users of what has changed its meaning. */
import { demandOf, Level, type Summary } from "../analysis/facts.js";
import type { Definition } from "../frontend/index/definition.js";
import { callersOf } from "../frontend/sema/mentions.js";
import { tokenCountOf } from "../frontend/syntax/code.js";
import { tokenize } from "../frontend/syntax/tokens.js";
import type { Change } from "./change.js";
import { contain } from "./contain.js";
import {
  fillersLeftAlone,
  freedBy,
  namesakesInBase,
  otherReleasers,
  startersLeftAlone,
  usersOfChangedFields,
} from "./field-scope.js";
import type { Revision } from "./revision.js";

/** A function that the change does not touch, and the changed definition that it depends on. */
export interface Reached {
  definition: Definition;
  through: Definition;
}

const MAX_CALLER_FILES = 12;
const MAX_CALLERS = 20;
/** Untouched functions analysed for one review. */
const MAX_REACHED = 80;
/** An interpreter's main loop calls half of its program, and would cost minutes for a change that does not touch it. */
const MAX_REACHED_TOKENS = 8000;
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

/** What callers may rely on, as text. */
function clausesOf(summary: Summary | undefined): string {
  const clauses = summary?.cases.flatMap(({ result, invalidates: released, writes, retains: escaped }) => {
    const when = result.range.min === 0 && result.range.max === 0 ? "0" : "other";
    return [
      ...(result.kind === "owner" ? [`returns ${result.acquisition.family}`] : []),
      ...[...released.keys()].filter(({ depth }) => depth === 0).map(({ name }) => `releases ${name} on ${when}`),
      ...[...released.keys()].flatMap(({ depth, base }) =>
        depth === 1 && base && !released.has(base.origin)
          ? [`${writes.has(base) ? "replaces" : "leaves"} ${base.name}`]
          : [],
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

/** Whether it may free an argument or give out an owner. On which of its paths, only its summary says. */
function mayMoveOwnership({ analyzer: { footprints }, program }: Revision, definition: Definition): boolean {
  const { parameters, pointees } = footprints.frees(definition);
  const signature = definition.kind === "macro" ? undefined : program.frontEnd.signature(definition);
  return (
    parameters.size + pointees.size > 0 ||
    footprints.allocates(definition) ||
    (signature?.parameters.some(({ type }) => type.pointers > 1) ?? false)
  );
}

/** Whether the base's version of a function may free something that the head's does not. */
export function freesLess(change: Change, definition: Definition): boolean {
  const before = change.counterpartOf(definition);
  return (
    before !== undefined &&
    freedBy(change.base, before).some((place) => !freedBy(change.head, definition).includes(place))
  );
}

/** Its callers had only a declaration to go by, as with a hook or a port that is now written. */
function isFirstBody({ base: { index } }: Change, { name }: Definition): boolean {
  return ![...index.globals(name), ...index.methods(name)].some(({ kind }) => kind === "function");
}

function mayFreeArgument({ analyzer }: Revision, definition: Definition): boolean {
  const { parameters, pointees, abandoned } = analyzer.footprints.frees(definition);
  return parameters.size + pointees.size + abandoned.size > 0;
}

function hasNewContract(change: Change, definition: Definition, hasOtherCallers: () => boolean): boolean {
  const { base, head } = change;
  const before = change.counterpartOf(definition);
  if (!before) return isFirstBody(change, definition) && mayFreeArgument(head, definition) && hasOtherCallers();
  if (before.name !== definition.name) return false;
  if (returnShape(base, before) !== returnShape(head, definition)) return hasOtherCallers();
  const clauses = ({ analyzer }: Revision, body: Definition): string =>
    clausesOf(analyzer.summaryOf([body], ALL_PARAMETERS));
  return (
    (mayMoveOwnership(head, definition) ||
      mayMoveOwnership(base, before) ||
      freedBy(base, before).join() !== freedBy(head, definition).join()) &&
    hasOtherCallers() &&
    clauses(base, before) !== clauses(head, definition)
  );
}

/** A macro has no summary, so any change counts in one that may free, allocate or leave its user. */
function isOwnershipMacro(change: Change, macro: Definition): boolean {
  const matters = (revision: Revision, version: Definition): boolean =>
    mayMoveOwnership(revision, version) ||
    freedBy(revision, version).length > 0 ||
    tokenize(version.span, false).some(({ text }) => text === "return" || text === "goto");
  const olds = namesakesInBase(change, macro);
  return (
    olds.length > 0 &&
    !olds.some((old) => old.text === macro.text) &&
    (matters(change.head, macro) || olds.some((old) => matters(change.base, old)))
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
    for (const definition of found
      .filter((user) => !seen.has(user) && tokenCountOf(user) <= MAX_REACHED_TOKENS)
      .slice(0, MAX_CALLERS)) {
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
  for (const definition of touched)
    add(definition, () => [
      ...otherReleasers(change, definition),
      ...fillersLeftAlone(change, definition),
      ...startersLeftAlone(change, definition),
    ]);
  const { types } = change.head.program;
  for (const destructor of touched.filter(({ name }) => name.startsWith("~")))
    add(destructor, () => {
      const { record } = types.contextOf(destructor);
      return record ? usersOfChangedFields(change, record) : [];
    });
  for (const path of paths) {
    for (const macro of touchedDefinitions(change, path, "macro"))
      add(macro, () => (isOwnershipMacro(change, macro) ? callers(macro) : []));
    for (const record of touchedDefinitions(change, path, "class"))
      add(record, () => usersOfChangedFields(change, types.classOf(record)));
  }
  return reached.slice(0, MAX_REACHED);
}
