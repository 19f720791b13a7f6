/** Reports the loss of a release that a destructor, a free function or an overwrite needs. */
import {
  contractOf,
  isAbsent,
  mayFree,
  suggestsLink,
  usesIn,
  type Analysis,
  type FieldRelease,
  type Pass,
} from "../../analysis/facts.js";
import { uniqueBy } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import { callsOf, instructionsOf } from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { mentions } from "../../frontend/sema/mentions.js";
import { showType } from "../../frontend/sema/type.js";
import { spell } from "../../frontend/syntax/walk.js";
import { isChangedElsewhere, usesOfField } from "../fields.js";
import type { Comparison, FunctionChange } from "../rule.js";

/** The changed calls and `delete`s that may free something, as they are spelled. */
function freeings({ passes }: Analysis, isChanged: (span: Span) => boolean): string[] {
  return passes.flatMap(({ analyzer, ir }) =>
    instructionsOf(ir)
      .filter((step) => step.kind === "call" || step.kind === "delete")
      .filter((step) => isChanged(step.source.span) && (step.kind === "delete" || mayFree(analyzer, step)))
      .map(({ source }) => spell(source)),
  );
}

/** The releases of fields that the change removed, and those that a removed call made of the object it was given. */
function removedReleases(
  { analyzer, ir, program, releases, disposals }: Pass,
  { isRemoved }: FunctionChange,
): FieldRelease[] {
  // The rule on paths follows a function's own objects, and the links of an intrusive list do not own what they lead to.
  const isForeign = ({ release: { source }, field }: FieldRelease): boolean =>
    [...releases, ...disposals].some(
      ({ release, value }) =>
        release.source === source &&
        (value.origin.kind === "variable" ||
          value.kind === "fresh" ||
          (value.kind === "offset" && suggestsLink(field.name))),
    );
  const direct = usesIn(analyzer, ir, (_, span) => isRemoved(span)).filter((use) => use.kind === "release");
  const inCallees = releases.flatMap(({ release, value: { base, depth, isInput, origin } }): FieldRelease[] => {
    const { span } = release.source;
    const holder = isInput && depth === 1 && release.part ? ir.parameters[Number(origin.name)]?.type : undefined;
    const field = base && holder && { name: base.name, record: program.types.field(holder, base.name)?.record };
    return field && isRemoved(span) ? [{ kind: "release", release, field, isElement: false, span }] : [];
  });
  return [...direct.filter((use) => !isForeign(use)), ...inCallees];
}

/** The field's class in the head, if the field is declared as it was. */
function successorOfClass(old: Pass, pass: Pass, { field: { record, name } }: FieldRelease): ClassInfo | undefined {
  if (!record) return undefined;
  const { types, index } = pass.program;
  const namesakes = index.file(record.definition.file.path)?.definitions("class") ?? [];
  const before = old.program.types.field(old.program.types.typeOfClass(record), name)?.type;
  return namesakes
    .filter((definition) => definition.name === record.name)
    .map((definition) => types.classOf(definition))
    .find((candidate) => {
      const after = types.field(types.typeOfClass(candidate), name)?.type;
      return before && after && showType(before) === showType(after);
    });
}

/** Whether the old value is lost: the function ends its holder or overwrites it, or nothing else releases it. */
function isLost(pass: Pass, record: ClassInfo, { field: { name }, isElement }: FieldRelease): boolean {
  const { definition } = pass.ir;
  const contract = contractOf(pass.analyzer, record);
  const isOverwritten = pass.cases.some((exit) =>
    [...exit.writes].some(
      ([address, result]) => address.name === name && result.kind !== "input" && !isAbsent(exit, address.content),
    ),
  );
  if (isOverwritten && !isElement) return true;
  if (contract.finalRelease(name, isElement)) return false;
  const role = (): string => contract.field(name, isElement).role;
  // Whoever is handed a container may have been releasing its elements too.
  if (isElement && role() === "shares") return false;
  const endsHolder = instructionsOf(pass.ir)
    .flatMap((step) => (step.kind === "delete" ? [step.pointer] : step.kind === "call" ? step.args : []))
    .some(
      ({ type, source }) =>
        type.record === record && pass.releases.some(({ release }) => release.pointer === source && !release.part),
    );
  return (
    definition.name.startsWith("~") || endsHolder || role() === "borrows" || contract.finisher(name) === definition
  );
}

/** Whether the function no longer fills the field, or still may release it or give it away, itself or by a callee. */
function isStillHandled({ base, head }: FunctionChange, { field, isElement }: FieldRelease): boolean {
  const fills = (version: Analysis): number => usesOfField(version, field).filter(({ kind }) => kind === "fill").length;
  const isDisposal = usesOfField(head, field).some(
    (use) => (use.kind === "release" && use.isElement === isElement) || use.kind === "share",
  );
  return (
    isDisposal ||
    fills(head) < fills(base) ||
    head.passes.some(({ analyzer, ir }) =>
      callsOf(ir).some(
        (call) =>
          call.callee.bodies.length > 0 &&
          (mayFree(analyzer, call, field.name) ||
            (isElement && mayFree(analyzer, call) && call.callee.bodies.some((body) => mentions(body, field.name)))),
      ),
    )
  );
}

function faultOf({ head, successorOf }: FunctionChange, { field, isElement, release, span }: FieldRelease): Fault {
  const at = successorOf(span);
  return {
    rule: "field-leak",
    restsOn: ["base"],
    definition: head.definition,
    pass: head.passes[0],
    cause: { kind: "unreleased-field", before: span },
    at,
    origin: at,
    subject: release.pointer.kind === "member" && !release.part ? release.pointer.name : field.name,
    message: `${code(head.definition.name)} no longer releases ${isElement ? "the elements of " : ""}${code(field.name)}, and nothing takes that over, so it leaks.`,
    trace: [{ span: at, note: `${code(span.macro ?? release.releaser.name)} used to release it here` }],
    evidence: [],
  };
}

export const droppedFieldRelease: Comparison = {
  isConcerned: ({ losesRelease }) => losesRelease,
  compare(change) {
    const { base, head, isAdded, isRemoved } = change;
    const [[old], [pass]] = [base.passes, head.passes];
    if (!old || !pass) return [];
    // A new release may stand in for the old one, as when fields are renamed or merged into one block.
    const removed = new Set(freeings(base, isRemoved));
    if (freeings(head, isAdded).some((added) => !removed.has(added))) return [];
    const dropped = uniqueBy(
      base.passes.flatMap((one) => removedReleases(one, change)),
      ({ span }) => span.start,
    );
    return dropped
      .filter((use) => {
        const record = successorOfClass(old, pass, use);
        return (
          record && !isStillHandled(change, use) && !isChangedElsewhere(change, use.field) && isLost(pass, record, use)
        );
      })
      .map((use) => faultOf(change, use));
  },
};
