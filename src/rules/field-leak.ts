/**
 * Reports a field that owns an object which nothing releases at the end of its holder's life.
 * Misses fields whose names are too common to trace through the repository.
 */
import type { Basis } from "../core/basis.js";
import { uniqueBy } from "../core/collections.js";
import { ANY_FAMILY } from "../core/model.js";
import type { Span } from "../core/source.js";
import { isHandedOver, type Analysis, type FieldStore, type Pass } from "../analysis/facts.js";
import type { Definition } from "../index/definition.js";
import { fieldDeletes, fieldFillings, type FieldFilling } from "../ir/field-events.js";
import { finisherOf, handsOut, mayDisposeOf, onlyReplaces, usersOfField } from "../sema/field-usage.js";
import { categoryOf } from "../sema/type.js";
import { mentions } from "../sema/usage.js";
import { calleeName } from "../syntax/walk.js";
import type { ComparingRule, Fault } from "./fault.js";
import { acquisitionStep, code, optional } from "./wording.js";

/** The class lives as long as the process, so what it keeps is not lost. */
const SINGLETON = /\bstatic\b[^;(]*\b(Get|Global|\w*[Ii]nstance)\s*\(/;

function staysInField(pass: Pass, { target, acquisition }: FieldStore): boolean {
  return (
    !acquisition.presumedReleaser &&
    !acquisition.part &&
    !isHandedOver(pass, acquisition) &&
    !pass.releases.some((event) => event.acquisition === acquisition) &&
    !pass.incidents.some((incident) => incident.acquisition === acquisition) &&
    !pass.fieldStores.some((other) => other.acquisition === acquisition && other.target.name !== target.name) &&
    !SINGLETON.test(target.record?.definition.text ?? "")
  );
}

function neverReleased(pass: Pass, { target, acquisition, span, isElement }: FieldStore): Fault[] {
  const { record, name: field } = target;
  const users =
    record && !/\bunion\b/.test(record.definition.text) ? usersOfField(pass.program, record, field) : undefined;
  const mayTakeElements = (user: Definition): boolean =>
    handsOut(user, field) ||
    ["[", ".at(", ".back(", ".front("].some((access) => user.text.includes(`return ${field}${access}`)) ||
    /free|delete|destroy|release|swap|move|copy|unref/i.test(user.text.slice(user.text.indexOf("{")));
  const disposers = users?.filter((user) => mayDisposeOf(user, field) || (isElement && mayTakeElements(user))) ?? [];
  if (!record || !users || disposers.some((user) => isElement || !onlyReplaces(user, field))) return [];
  const finisher = finisherOf(pass.program, record, [pass.ir.definition, ...users]);
  if (!finisher && !(pass.ir.hasReceiver && pass.ir.definition.owner === record.name)) return [];
  if (
    finisher &&
    disposers.some((user) => user === finisher || (user.name !== record.name && mentions(finisher, user.name)))
  )
    return [];
  // Without a destructor, a class that hands the pointer out is a builder. A macro may name the field out of sight.
  const isHandedOut = users.some((user) => handsOut(user, field));
  if (finisher?.kind === "prototype" && !pass.program.frontEnd.signature(finisher).specifiers.has("default")) return [];
  if (
    ((!finisher || disposers.length > 0) && isHandedOut) ||
    (finisher && /^\s*[A-Z_]{4,}\(\s*[A-Z_]{3,}\s*[,)]/m.test(finisher.text))
  )
    return [];
  const culprit =
    finisher?.kind === "function"
      ? `${code(finisher.name)} does not release it${disposers.length > 0 ? "" : ", nor does anything else"}`
      : disposers.length > 0
        ? "no destructor releases the last one"
        : "nothing releases it";
  return [
    {
      rule: "field-leak",
      restsOn: [...new Set([acquisition.basis, "body" as const])],
      definition: pass.ir.definition,
      pass,
      cause: {
        kind: "unreleased-field",
        field,
        record,
        releasedIn: finisher,
        family: acquisition.family,
        before: undefined,
      },
      at: span,
      origin: acquisition.source.span,
      subject: field,
      message: `${code(`${record.name}::${field}`)} owns what ${code(acquisition.by)} gives here, but ${culprit}.`,
      trace: [
        acquisitionStep(acquisition),
        ...optional(finisher, ({ nameSpan, name }) => ({
          span: nameSpan,
          note: `${code(name)} ends the object and leaves ${code(field)} alone`,
        })),
      ],
      evidence: acquisition.evidence,
    },
  ];
}

/** A call out of reach fills a field, and `grounds` says why its result is an owner. */
function presumedStore(
  { target, source, span }: FieldFilling,
  family: string,
  basis: Basis,
  grounds: { span: Span; note: string },
): FieldStore {
  const by = source.kind === "call" ? calleeName(source.callee) : "new";
  return { target, span, acquisition: { source, by, family, basis, evidence: [grounds] } };
}

/** What takes the place of something that the function has just deleted is owned too. */
function replacements(pass: Pass): FieldStore[] {
  const deletes = fieldDeletes(pass.ir).filter(({ isElement }) => !isElement);
  return deletes.length === 0
    ? []
    : fieldFillings(pass.ir).flatMap((filling) => {
        const { name, record } = filling.target;
        const earlier = deletes.find(
          ({ target, source }) =>
            target.name === name && target.record === record && source.span.start < filling.span.start,
        );
        const isKnown = pass.fieldStores.some(({ span }) => span === filling.span);
        return earlier && !isKnown && !SINGLETON.test(record?.definition.text ?? "")
          ? [
              presumedStore(filling, earlier.family, "other-path", {
                span: earlier.source.span,
                note: `what ${code(name)} held before is deleted`,
              }),
            ]
          : [];
      });
}

/** The rule over a type: the owners that this function puts into fields which nothing ever releases. */
export function unreleasedFields({ passes }: Analysis): Fault[] {
  return passes.flatMap((pass) => {
    const stores = uniqueBy(pass.fieldStores, ({ span }) => span.start).filter((store) => staysInField(pass, store));
    return [...stores, ...replacements(pass)].flatMap((store) => neverReleased(pass, store));
  });
}

function ownFillings(pass: Pass): FieldFilling[] {
  return fieldFillings(pass.ir).filter(({ target: { base } }) => base.kind === "load" && base.source.kind === "this");
}

/** A field that was a `unique_ptr` is now a raw pointer, and is filled as before. */
export const fieldLeak: ComparingRule = {
  id: "field-leak",
  isConcerned: ({ removed, head }) =>
    /_ptr\b|_pointer\b|\breset\s*\(/.test(removed) && head.passes.some((pass) => ownFillings(pass).length > 0),
  compare({ base, head }) {
    const before = base.passes[0];
    const holder = before?.ir.hasReceiver ? before.ir.parameters[0]?.type : undefined;
    return head.passes.flatMap((pass) =>
      ownFillings(pass).flatMap((filling) => {
        const { name } = filling.target;
        const type = holder && before?.program.types.field(holder, name)?.type;
        const store = presumedStore(
          filling,
          filling.source.kind !== "new" ? ANY_FAMILY : filling.source.isArray ? "new[]" : "new",
          "base",
          { span: filling.span, note: `before this change, ${code(name)} was a \`unique_ptr\`` },
        );
        const isPlaced = filling.source.kind === "new" && filling.source.placement.length > 0;
        return !isPlaced &&
          type &&
          categoryOf(type) === "unique" &&
          mentions(base.definition, store.acquisition.by) &&
          store.acquisition.by !== "get"
          ? neverReleased(pass, store)
          : [];
      }),
    );
  },
};
