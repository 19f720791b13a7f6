/** Fields that are filled with an owned object, which nothing releases. */
import {
  contractOf,
  isHandedOver,
  usesIn,
  variableIn,
  type Analysis,
  type Evidence,
  type FieldFill,
  type FieldStore,
  type Pass,
} from "../analysis/facts.js";
import type { Basis } from "../base/core/basis.js";
import { groupBy, uniqueBy } from "../base/core/collections.js";
import { memoize } from "../base/core/memoize.js";
import { ANY_FAMILY } from "../base/core/model.js";
import type { Fault } from "../faults/fault.js";
import { acquisitionStep, code, nameOf, optional } from "../faults/wording.js";
import { instructionsOf, type Instruction, type Operand } from "../frontend/ir/ir.js";
import type { ClassInfo } from "../frontend/sema/class-info.js";
import { mentions } from "../frontend/sema/mentions.js";
import { categoryOf } from "../frontend/sema/type.js";
import { calleeName } from "../frontend/syntax/walk.js";
import { directReleases } from "./fields.js";
import type { Comparison } from "./rule.js";

type Store = Pick<FieldFill, "field" | "span"> & Pick<FieldStore, "acquisition" | "isElement"> & Partial<FieldStore>;

/** A class whose static method gives out the one instance lives as long as the process, so what it keeps is not lost. */
function isSingleton({ program: { frontEnd } }: Pass, { definition, name }: ClassInfo): boolean {
  return definition.children.some((member) => {
    const signature = ["function", "prototype"].includes(member.kind) ? frontEnd.signature(member) : undefined;
    const { specifiers, returns, parameters } = signature ?? {};
    const isHandle = returns?.name === name && (returns.pointers > 0 || returns.reference !== "");
    return specifiers?.has("static") && isHandle && (parameters?.length === 0 || /^Get$|nstance$/.test(member.name));
  });
}

/** Whether the field lies in a local struct that is neither copied nor returned, and so ends with the function. */
function isInLocal({ ir }: Pass, { target }: Store): boolean {
  const local = target?.base.kind === "variable" ? target.base.variable : undefined;
  const isLocal = (operand: Operand): boolean => variableIn(operand) === local;
  const isTaken = (step: Instruction): boolean =>
    step.kind === "call"
      ? step.args.some(({ value }) => isLocal(value)) && (step.form !== "function" || step.callee.bodies.length === 0)
      : (step.kind === "assign" || step.kind === "escape") && isLocal(step.value);
  return local?.role === "local" && ir.definition.name !== "main" && !instructionsOf(ir).some(isTaken);
}

function neverReleased(pass: Pass, store: Store): Fault[] {
  const {
    field: { record, name },
    acquisition,
    span,
    isElement = false,
  } = store;
  if (!record) return [];
  const contract = contractOf(pass.analyzer, record);
  const { role } = contract.field(name, isElement);
  if (role !== "borrows" && role !== "replaces") return [];
  const finisher = contract.finisher(name);
  // Nothing shows that a struct without a finisher ever ends.
  const isLocal = !finisher && !(pass.ir.hasReceiver && pass.ir.definition.owner === record.name);
  if (isLocal && !isInLocal(pass, store)) return [];
  const culprit =
    finisher?.kind === "function"
      ? `${code(finisher.name)} does not release it${role === "replaces" ? "" : ", nor does anything else"}`
      : role === "replaces"
        ? "no destructor releases the last one"
        : "nothing releases it";
  return [
    {
      // The paths report this too, unless they lose sight of the local. Either way it must get one fingerprint.
      rule: isLocal ? "leak" : "field-leak",
      restsOn: [...new Set([acquisition.basis, "body" as const])],
      definition: pass.ir.definition,
      pass,
      cause: { kind: "unreleased-field" },
      at: span,
      origin: acquisition.source.span,
      subject: (isLocal && nameOf(acquisition)) || name,
      message: `${code(`${record.name}::${name}`)} owns what ${code(acquisition.by)} gives here, but ${culprit}.`,
      trace: [
        acquisitionStep(acquisition),
        ...optional(finisher, (ender) => ({
          span: ender.nameSpan,
          note: `${code(ender.name)} ends the object and leaves ${code(name)} alone`,
        })),
      ],
      evidence: acquisition.evidence,
    },
  ];
}

function staysInField(pass: Pass, { target, acquisition }: FieldStore): boolean {
  return (
    !acquisition.presumedReleaser &&
    !acquisition.part &&
    !isHandedOver(pass, acquisition) &&
    ![...pass.releases, ...pass.incidents].some((event) => event.acquisition === acquisition) &&
    !pass.fieldStores.some((other) => other.acquisition === acquisition && other.target.name !== target.name)
  );
}

function fills({ analyzer, ir }: Pass): FieldFill[] {
  return usesIn(analyzer, ir, (_, __, { kind }) => kind === "assign")
    .filter((use) => use.kind === "fill")
    .filter(({ isElement, source }) => !isElement && !(source.kind === "new" && source.placement.length > 0));
}

function presumed({ field, source, span }: FieldFill, family: string, basis: Basis, grounds: Evidence): Store {
  const by = source.kind === "call" ? calleeName(source.callee) : "new";
  return { field, span, acquisition: { source, by, family, basis, evidence: [grounds] } };
}

/** What takes the place of something that the function has just deleted is owned too. */
function replacements(pass: Pass): Store[] {
  const releases = directReleases(pass).filter(({ isElement }) => !isElement);
  const byName = groupBy(releases.length > 0 ? fills(pass) : [], ({ field }) => field.name);
  return releases.flatMap(({ field: { name, record }, span, release }) =>
    (byName.get(name) ?? [])
      .filter((fill) => fill.field.record === record && span.start < fill.span.start)
      .filter((fill) => !pass.fieldStores.some((store) => store.span === fill.span))
      .map((fill) =>
        presumed(fill, release.releaser.family, "other-path", {
          span,
          note: `what ${code(name)} held before is deleted`,
        }),
      ),
  );
}

/** As in `table->rows[i] = malloc(size)`. The paths let go of such an owner at the store, and nowhere before it. */
function elementStores(pass: Pass): Store[] {
  return instructionsOf(pass.ir).flatMap((step): Store[] => {
    if (step.kind !== "assign" || step.target.kind !== "element" || step.value.kind !== "load") return [];
    const {
      span,
      target: { base },
      value: { source },
    } = step;
    const field = base.kind === "load" ? base.address : base;
    const acquisition = pass.acquisitions.find(
      (one) => one.source === source && !one.argument && !one.part && !one.presumedReleaser,
    );
    const isLetGoElsewhere = pass.waivers.some((waiver) => waiver.acquisition === acquisition && waiver.at !== span);
    return acquisition && field.kind === "field" && !isLetGoElsewhere
      ? [{ field, span, acquisition, isElement: true }]
      : [];
  });
}

export function unreleasedFields(rule: string, analysis: Analysis): Fault[] {
  return allUnreleased(analysis).filter((fault) => fault.rule === rule);
}

const allUnreleased = memoize(({ passes }: Analysis): Fault[] =>
  passes.flatMap((pass) => {
    const stores = pass.fieldStores.filter((store) => staysInField(pass, store));
    const all = [
      ...stores.map((store) => ({ ...store, field: store.target })),
      ...replacements(pass),
      ...elementStores(pass),
    ];
    return uniqueBy(all, ({ span }) => span.start)
      .filter(({ field: { record } }) => record && !isSingleton(pass, record))
      .flatMap((store) => neverReleased(pass, store));
  }),
);

/** The raw pointers of its own class that a method fills. */
function ownFills(pass: Pass): FieldFill[] {
  const holder = pass.ir.hasReceiver ? pass.ir.parameters[0]?.type : undefined;
  const isRaw = ({ field }: FieldFill): boolean =>
    field.record === holder?.record && Boolean(holder && pass.program.types.field(holder, field.name)?.type.pointers);
  return holder ? fills(pass).filter(isRaw) : [];
}

/** A field that was a `unique_ptr` is a raw pointer, and is filled as before. */
export const droppedSmartPointer: Comparison = {
  isConcerned: ({ removed, head }) => removed !== "" && head.passes.some((pass) => ownFills(pass).length > 0),
  compare({
    base: {
      passes: [before],
      definition,
    },
    head,
  }) {
    const holder = before?.ir.hasReceiver ? before.ir.parameters[0]?.type : undefined;
    return head.passes.flatMap((pass) =>
      ownFills(pass).flatMap((fill) => {
        const type = holder && before?.program.types.field(holder, fill.field.name)?.type;
        const note = `before this change, ${code(fill.field.name)} was a \`unique_ptr\``;
        const store = presumed(fill, ANY_FAMILY, "base", { span: fill.span, note });
        const { by } = store.acquisition;
        const wasOwned = type && categoryOf(type) === "unique" && by !== "get" && mentions(definition, by);
        return wasOwned ? neverReleased(pass, store) : [];
      }),
    );
  },
};
