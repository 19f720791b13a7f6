/** Which functions a change puts in question: those it touches, and the users of what has changed its meaning. */
import {
  contractOf,
  demandOf,
  fieldsIn,
  Level,
  registrationsIn,
  usersNear,
  usesOf,
  type Summary,
} from "../analysis/facts.js";
import { isDefined, uniqueBy } from "../base/core/collections.js";
import type { Definition } from "../frontend/index/definition.js";
import type { ClassInfo } from "../frontend/sema/class-info.js";
import { callersOf, mentions } from "../frontend/sema/mentions.js";
import { categoryOf, isContainer, type Type } from "../frontend/sema/type.js";
import { tokenize } from "../frontend/syntax/tokens.js";
import type { Change } from "./change.js";
import { contain } from "./contain.js";
import type { Revision } from "./revision.js";

/** A function that the change does not touch, and the changed definition that it depends on. */
export interface Reached {
  definition: Definition;
  through: Definition;
}

const MAX_CALLER_FILES = 12;
/** A field whose name more files use is followed only in the changed file and in its type's. */
const MAX_USER_FILES = 4;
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

/** The arguments, by position, and the fields and globals, by name, that it may free. */
function freedBy({ analyzer }: Revision, definition: Definition): (number | string)[] {
  const { parameters, replaced, abandoned } = analyzer.footprints.frees(definition);
  return [...new Set([...parameters, ...replaced, ...abandoned])].sort();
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

/** The base's macros or classes of this name, in the same file. */
function namesakesInBase(change: Change, { file, kind, name }: Definition): Definition[] {
  return (change.baseFileOf(file.path)?.definitions(kind) ?? []).filter((old) => old.name === name);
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

function holdsRaw(type: Type): boolean {
  return ["pointer", "view"].includes(categoryOf(type)) || (isContainer(type) && type.args.some(holdsRaw));
}

/** How surely a class's destructor releases each of its fields: 2 for always, 1 for on some paths. */
function finalReleases({ analyzer }: Revision, record: ClassInfo): (field: string) => number {
  const contract = contractOf(analyzer, record);
  const uses = usesOf(analyzer, contract.destructor, (field) => field.record === record) ?? [];
  return (name) =>
    uses.some(({ kind, field }) => kind === "release" && field.name === name)
      ? 1 + Number(contract.alwaysReleases(name))
      : 0;
}

/**
 * The methods that use a field whose contract has changed: it has become a pointer or a view, the destructor releases
 * it more surely, or the destructor that released it has gone. A destructor that only loses a release is reported itself.
 */
function usersOfChangedFields(change: Change, record: ClassInfo): Definition[] {
  const { base, head } = change;
  const [counterpart] = namesakesInBase(change, record.definition);
  if (!counterpart) return [];
  const old = base.program.types.classOf(counterpart);
  const typeIn = ({ program: { types } }: Revision, holder: ClassInfo, name: string): Type | undefined =>
    types.field(types.typeOfClass(holder), name)?.type;
  const isRetyped = ({ name, span }: Definition): boolean => {
    const [before, after] = change.isAdded(span) ? [typeIn(base, old, name), typeIn(head, record, name)] : [];
    return before !== undefined && after !== undefined && !holdsRaw(before) && holdsRaw(after);
  };
  const { destructor } = contractOf(head.analyzer, record);
  const isFinishedAsBefore = destructor?.text === contractOf(base.analyzer, old).destructor?.text;
  const [before, after] = isFinishedAsBefore ? [] : [finalReleases(base, old), finalReleases(head, record)];
  const isGone = !destructor || head.program.frontEnd.signature(destructor).specifiers.has("default");
  const hasNewFate = ({ name }: Definition): boolean =>
    before !== undefined && after !== undefined && (isGone ? before(name) > 0 : after(name) > before(name));
  const fields = record.fields.filter((field) => isRetyped(field) || hasNewFate(field));
  return fields.length === 0
    ? []
    : methodsOf(change, record.definition).filter((method) => fields.some(({ name }) => mentions(method, name)));
}

/** The types whose objects a function ends: its own class for a destructor, or those of the parameters that it frees. */
function recordsEndedBy({ analyzer, program: { frontEnd, types } }: Revision, definition: Definition): ClassInfo[] {
  if (definition.name.startsWith("~")) return [types.contextOf(definition).record].filter(isDefined);
  const { parameters } = analyzer.footprints.frees(definition);
  const ir = parameters.size > 0 ? analyzer.lowerCallee(definition) : undefined;
  if (!ir || typeof ir === "string") return [];
  // A callback gets its object as a `void *`, and gives it a type of its own.
  const given = frontEnd
    .signature(definition)
    .parameters.flatMap((_, at) =>
      parameters.has(at) ? [ir.parameters[at + Number(ir.hasReceiver)]?.type.record] : [],
    );
  return given.includes(undefined)
    ? fieldsIn(ir)
        .flatMap(({ record }) => record ?? [])
        .slice(0, 1)
    : given.filter(isDefined);
}

/** A type that gets a finisher starts to end, and so the functions that fill a field which it leaves alone start to leak. */
function fillersLeftAlone(change: Change, finisher: Definition): Definition[] {
  const { base, head } = change;
  const before = change.counterpartOf(finisher);
  if (before && (before.name.startsWith("~") || base.analyzer.footprints.frees(before).parameters.size > 0)) return [];
  return recordsEndedBy(head, finisher).flatMap((record) =>
    record.fields
      .filter((field) => !mentions(finisher, field.name) && head.program.types.declarationOf(field).type.pointers > 0)
      .flatMap(({ name }) => {
        const isFilled = new RegExp(`\\b${name}\\s*(=\\s*(new\\b|(\\([^()]*\\)\\s*)?[\\w:<>]+\\s*\\()|[({]\\s*new\\b)`);
        const users = usersNear(head.program, { name, record }, finisher, MAX_USER_FILES);
        return users.filter(({ text }) => isFilled.test(text));
      }),
  );
}

/** A finisher that names other fields than it did may have stopped cancelling one, or started to cancel its sibling. */
function startersLeftAlone(change: Change, finisher: Definition): Definition[] {
  const { analyzer, program } = change.head;
  const before = change.counterpartOf(finisher);
  const starts = (user: Definition, field: string): boolean => {
    const ir = mayRegister(user, field) ? analyzer.lowerCallee(user) : undefined;
    return typeof ir === "object" && registrationsIn(ir).some(({ name }) => name === field);
  };
  return recordsEndedBy(change.head, finisher)
    .filter(({ fields }) => !before || fields.some(({ name }) => mentions(before, name) !== mentions(finisher, name)))
    .flatMap((record) =>
      record.fields
        .filter(({ name }) => !mentions(finisher, name))
        .flatMap(({ name }) => usersNear(program, { name, record }, finisher, 0).filter((user) => starts(user, name))),
    );
}

/** Spares a parse unless one statement holds the field, and its holder again as an argument. */
function mayRegister({ text }: Definition, field: string): boolean {
  return new RegExp(`\\b(\\w+)->${field}\\b[^;]*[,(]\\s*\\1\\s*[,)]|\\b${field}\\b[^;]*(\\bthis\\b|\\[[&=])`).test(
    text,
  );
}

/** A function that starts to release a field trusts it, and so the others that release it must now clear it. */
function otherReleasers(change: Change, definition: Definition): Definition[] {
  const { base, head } = change;
  const before = change.counterpartOf(definition);
  const olds = before ? freedBy(base, before) : [];
  const names = freedBy(head, definition).filter(
    (place) => typeof place === "string" && !olds.includes(place) && mentions(definition, place),
  );
  const uses = names.length > 0 ? usesOf(head.analyzer, definition, ({ name }) => names.includes(name)) : [];
  const released = uniqueBy(uses?.filter(({ kind }) => kind === "release") ?? [], ({ field }) => field.name);
  return released.flatMap(({ field }) =>
    usersNear(head.program, field, definition, MAX_USER_FILES).filter((user) =>
      freedBy(head, user).includes(field.name),
    ),
  );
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
