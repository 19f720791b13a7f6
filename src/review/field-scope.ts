/** The untouched functions that use a field whose contract a change has altered. */
import { contractOf, fieldsIn, registrationsIn, usersNear, usesOf } from "../analysis/facts.js";
import { isDefined, uniqueBy } from "../base/core/collections.js";
import type { Definition } from "../frontend/index/definition.js";
import type { ClassInfo } from "../frontend/sema/class-info.js";
import { mentions } from "../frontend/sema/mentions.js";
import { categoryOf, isContainer, type Type } from "../frontend/sema/type.js";
import type { Change } from "./change.js";
import type { Revision } from "./revision.js";

/** A field whose name more files use is followed only in the changed file and in its type's. */
const MAX_USER_FILES = 4;

/** The arguments, by position, and the fields and globals, by name, that it may free. */
export function freedBy({ analyzer }: Revision, definition: Definition): (number | string)[] {
  const { parameters, replaced, abandoned } = analyzer.footprints.frees(definition);
  return [...new Set([...parameters, ...replaced, ...abandoned])].sort();
}

/** The base's macros or classes of this name, in the same file. */
export function namesakesInBase(change: Change, { file, kind, name }: Definition): Definition[] {
  return (change.baseFileOf(file.path)?.definitions(kind) ?? []).filter((old) => old.name === name);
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
export function usersOfChangedFields(change: Change, record: ClassInfo): Definition[] {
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
export function fillersLeftAlone(change: Change, finisher: Definition): Definition[] {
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
export function startersLeftAlone(change: Change, finisher: Definition): Definition[] {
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
export function otherReleasers(change: Change, definition: Definition): Definition[] {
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
