/** Reports a released field that the change stops clearing, in an object that lives on. */
import { contractOf, mayFree, suggestsRelease, usesIn, type FieldRelease, type Pass } from "../../analysis/facts.js";
import { uniqueBy } from "../../base/core/collections.js";
import type { Fault } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import { callsOf } from "../../frontend/ir/ir.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import { isChangedElsewhere, usesOfField } from "../fields.js";
import type { Comparison, FunctionChange } from "../rule.js";

const MAX_CALLER_FILES = 12;

/** The releases after which some way out leaves the field set, and those of a member container's elements. */
function releasesLeftSet({ analyzer, ir, cases }: Pass): FieldRelease[] {
  const dangling = cases.flatMap(({ invalidates, writes }) =>
    [...invalidates.keys()].flatMap(({ depth, base, origin }) =>
      depth === 1 && base?.kind === "field" && !writes.has(base) && !invalidates.has(origin) ? [base.name] : [],
    ),
  );
  const own = ir.hasReceiver ? ir.parameters[0]?.type.record : undefined;
  return usesIn(
    analyzer,
    ir,
    ({ name, record }, _, step) =>
      (dangling.includes(name) || (own !== undefined && record === own)) &&
      (step.kind === "delete" || (step.kind === "call" && mayFree(analyzer, step))),
  )
    .filter((use) => use.kind === "release")
    .filter(({ field, isElement }) => isElement || dangling.includes(field.name));
}

/**
 * A function that ends its object need not tidy it, nor one that only the destructor calls. In C, a body that frees
 * fields does not show whether it ends their struct, so a name that says so is reason for silence.
 */
function mayRunAgain({ analyzer, program, ir: { definition, hasReceiver, parameters } }: Pass): boolean {
  if (!hasReceiver) return !suggestsRelease(definition.name);
  const { record } = parameters[0]?.type ?? {};
  const destructor = record && contractOf(analyzer, record).destructor;
  if (!record || definition.name.startsWith("~")) return false;
  return (
    !destructor ||
    !mentions(destructor, definition.name) ||
    callersOf(program, definition.name, MAX_CALLER_FILES).some(
      (user) => user.owner === record.name && user !== destructor,
    )
  );
}

function compare(change: FunctionChange): Fault[] {
  const { base, head, successorOf, isAdded, others } = change;
  const [[old], [pass]] = [base.passes, head.passes];
  if (!old || !pass || !mayRunAgain(pass)) return [];
  // A new call, such as a `memset`, may clear the object instead, and so may a changed caller.
  if (callsOf(pass.ir).some((call) => isAdded(call.source.span) && !mayFree(pass.analyzer, call))) return [];
  if (others("head").some((other) => mentions(other, head.definition.name))) return [];
  const wasLeft = releasesLeftSet(old).flatMap(({ field, isElement }) => (isElement ? [] : [field.name]));
  return uniqueBy(releasesLeftSet(pass), ({ field }) => field.name).flatMap(
    ({ field, isElement, release, span }): Fault[] => {
      const isReset = ({ kind }: { kind: string }): boolean => kind === "write" || kind === "fill" || kind === "share";
      const reset = usesOfField(base, field).find(({ kind }) => kind === "write" || kind === "fill")?.span;
      if (
        !reset ||
        wasLeft.includes(field.name) ||
        usesOfField(head, field).some(isReset) ||
        isChangedElsewhere(change, field)
      )
        return [];
      const what = isElement ? "no longer drops the elements that are released" : "is released but no longer cleared";
      return [
        {
          rule: "double-free",
          restsOn: ["base"],
          definition: head.definition,
          pass,
          cause: { kind: "dropped-release", before: reset },
          at: span,
          origin: span,
          subject: field.name,
          message: `${code(field.name)} ${what}, so a later use or release of it reaches freed memory.`,
          trace: [
            { span, note: `${code(span.macro ?? release.releaser.name)} releases it` },
            { span: successorOf(reset), note: "It used to be cleared here" },
          ],
          evidence: [],
        },
      ];
    },
  );
}

export const droppedReset: Comparison = {
  isConcerned: ({
    removed,
    head: {
      passes: [pass],
    },
  }) => removed !== "" && pass !== undefined && releasesLeftSet(pass).length > 0,
  compare,
};
