/** Reports the loss of a release that a destructor, a free function or an overwrite needs. */
import { uniqueBy } from "../core/collections.js";
import type { Analysis, Pass, Release, Value } from "../analysis/facts.js";
import { finisherOf, handsOut, mayDisposeOf, usersOfField } from "../sema/field-usage.js";
import { suggestsEnding, suggestsLink, suggestsRelease } from "../sema/naming.js";
import { categoryOf, isContainer, isSmartPointer, pointee } from "../sema/type.js";
import type { ComparingRule, Fault, FunctionChange } from "./fault.js";
import { code } from "./wording.js";

/** The names of the fields on the way from the function's inputs to `value`. */
function fieldPath(value: Value | undefined): string[] {
  if (!value) return [];
  return [
    ...fieldPath(value.base),
    ...(value.kind === "field" && !/^[#[]/.test(value.name) ? [value.name] : value.kind === "element" ? ["[]"] : []),
  ];
}

/** The links of an intrusive list do not own what they lead to. */
function isListMember(value: Value): boolean {
  return value.kind === "offset" && suggestsLink(fieldPath(value).at(-1) ?? "");
}

export function releasedFields({ passes }: Analysis): { path: string[]; value: Value; release: Release }[] {
  return passes.flatMap(({ releases, disposals }) =>
    [...releases, ...disposals].flatMap(({ value, release }) =>
      value.origin.kind !== "variable" && fieldPath(value).some((name) => name !== "[]") && !isListMember(value)
        ? [{ path: fieldPath(value), value, release }]
        : [],
    ),
  );
}

/** Whether the head still ends the field's holder, or overwrites the field, so that the old value is lost. */
function stillLoses({ passes, definition }: Analysis, path: string[], value: Value): boolean {
  if (definition.name.startsWith("~") && value.origin.name === "0") return true;
  const field = path.findLast((name) => name !== "[]");
  return passes.some(({ releases, cases }) => {
    const isHolderReleased = releases.some(
      (event) =>
        event.value.origin.kind === value.origin.kind &&
        event.value.origin.name === value.origin.name &&
        fieldPath(event.value).every((name, at) => path[at] === name) &&
        fieldPath(event.value).length < path.length,
    );
    const isOverwritten = cases.some(({ writes }) =>
      [...writes].some(([address, result]) => address.name === field && result.kind !== "input"),
    );
    return isHolderReleased || isOverwritten || (suggestsRelease(definition.name) && value.isInput);
  });
}

function droppedRelease(
  change: FunctionChange,
  { path, value, release }: ReturnType<typeof releasedFields>[number],
): Fault[] {
  const { head } = change;
  const [pass] = head.passes;
  const field = path.findLast((name) => name !== "[]") ?? "";
  const at = change.successorOf(release.source.span);
  const replacement = at.file.text.slice(at.start, at.end);
  const names = (line: string): boolean => line.split(/\W+/).includes(field);
  const callsAway = (replacement.match(/\w+(?=\s*\()/g) ?? []).some(
    (name) => suggestsRelease(name) || suggestsEnding(name),
  );
  if (!pass || callsAway || replacement.includes("delete") || !stillLoses(head, path, value)) return [];
  // The field may have been removed, handed to another function, or have stopped owning.
  if (change.removedElsewhere().some(names) || change.addedElsewhere().some(names)) return [];
  const holder =
    value.isInput && path.length === 1 + Number(path.at(-1) === "[]")
      ? pass.ir.parameters[Number(value.origin.name)]?.type
      : undefined;
  const record = holder && (holder.reference ? holder : pointee(holder));
  const { type, record: declaring } = (record && pass.program.types.field(record, field)) ?? {};
  if (
    (record?.record && !type) ||
    (type &&
      (isSmartPointer(type) ||
        (isContainer(type) && type.args.every((argument) => categoryOf(argument) !== "pointer"))))
  )
    return [];
  const inherited = declaring && declaring !== record?.record ? finisherOf(pass.program, declaring, []) : undefined;
  if (inherited && mayDisposeOf(inherited, field)) return [];
  // Whoever is handed the container may have been releasing its elements too.
  if (
    path.at(-1) === "[]" &&
    declaring &&
    usersOfField(pass.program, declaring, field)?.some((user) => handsOut(user, field))
  )
    return [];
  const name = code(head.definition.name);
  return [
    {
      rule: "field-leak",
      restsOn: ["base"],
      definition: head.definition,
      pass,
      cause: {
        kind: "unreleased-field",
        field,
        record: record?.record,
        releasedIn: head.definition,
        family: release.releaser.family,
        before: release.source.span,
      },
      at,
      origin: at,
      subject: field,
      message: `${name} no longer releases ${path.at(-1) === "[]" ? "the elements of " : ""}${code(field)}, and nothing takes that over, so it leaks.`,
      trace: [
        { span: at, note: `${code(release.source.span.macro ?? release.releaser.name)} used to release it here` },
      ],
      evidence: [],
    },
  ];
}

export const droppedFieldRelease: ComparingRule = {
  id: "field-leak",
  isConcerned: ({ losesRelease }) => losesRelease,
  compare(change) {
    const last = ({ path }: { path: string[] }): string =>
      path.slice(path.findLastIndex((name) => name !== "[]")).join();
    const [before, after] = [releasedFields(change.base), releasedFields(change.head)];
    const [had, kept] = [new Set(before.map(last)), new Set(after.map(last))];
    // A new release may stand in for the old one, as when fields are renamed or merged into one block.
    const isUntraced = (pass: Pass): boolean =>
      pass.releases.some(
        ({ release, value, acquisition }) =>
          !acquisition && value.origin.kind !== "parameter" && change.isAdded(release.source.span),
      );
    if (after.some((event) => !had.has(last(event))) || change.head.passes.some(isUntraced)) return [];
    const isHandedOn = ({ path }: { path: string[] }): boolean =>
      path.at(-1) !== "[]" && mayDisposeOf(change.head.definition, path.at(-1) ?? "");
    const dropped = before.filter(
      (event) => !kept.has(last(event)) && change.isRemoved(event.release.source.span) && !isHandedOn(event),
    );
    const outermostFirst = dropped.toSorted((a, b) => a.path.length - b.path.length);
    return uniqueBy(outermostFirst, ({ release }) => release.source.span.start).flatMap((event) =>
      droppedRelease(change, event),
    );
  },
};
