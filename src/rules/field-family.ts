/** Reports a field that is allocated or released in a way that its class's destructor does not match. */
import { cached } from "../core/collections.js";
import {
  demandAt,
  familiesDiffer,
  Level,
  mergeCases,
  type Analysis,
  type Analyzer,
  type Pass,
} from "../analysis/facts.js";
import { fieldDeletes, type FieldDelete } from "../ir/field-events.js";
import type { ClassInfo } from "../sema/class-info.js";
import type { Fault } from "./fault.js";
import { acquisitionStep, code, written } from "./wording.js";

const knownDeletes = new WeakMap<ClassInfo, FieldDelete[]>();

function deletesOfDestructor(analyzer: Analyzer, record: ClassInfo): FieldDelete[] {
  return cached(knownDeletes, record, () => {
    const [body, other] = analyzer.program.callees.destructorOf(record)?.bodies ?? [];
    const ir = body && !other ? analyzer.lowerCallee(body) : undefined;
    return typeof ir === "object" ? fieldDeletes(ir) : [];
  });
}

/** How the destructor releases a field, if it has only one way. */
function finalRelease(
  pass: Pass,
  { record, name }: FieldDelete["target"],
  isElement: boolean,
): FieldDelete | undefined {
  const all = record && !record.isUnion ? deletesOfDestructor(pass.analyzer, record) : [];
  const own = all.filter(
    (event) => event.target.name === name && event.target.record === record && event.isElement === isElement,
  );
  return own.every(({ family }) => family === own[0]?.family) ? own[0] : undefined;
}

/** A destructor that asks a flag first may be told that the field holds something else. */
function alwaysReleases(pass: Pass, { record, name }: FieldDelete["target"]): boolean {
  const destructor = record && pass.program.callees.destructorOf(record);
  const cases = (destructor && pass.analyzer.summaryOf(destructor.bodies, demandAt(0, Level.contents))?.cases) ?? [];
  return cases.length > 0 && mergeCases(cases).invalidates.has(pass.analyzer.values.parameter(0).field(name).content);
}

function faultsOf(pass: Pass): Fault[] {
  const { definition } = pass.ir;
  const common = { rule: "mismatched-free", definition, pass, restsOn: ["body"] } satisfies Partial<Fault>;
  const deletes = fieldDeletes(pass.ir);
  const released = deletes.flatMap(({ target, isElement, family, by, source, pointer }): Fault[] => {
    const final = finalRelease(pass, target, isElement);
    const hasChoice = deletes.some(
      (other) => other.target.name === target.name && other.isElement === isElement && other.family !== family,
    );
    const isAllocatedHere = pass.releases.some(({ release, acquisition }) => release.source === source && acquisition);
    if (!final || hasChoice || isAllocatedHere || !familiesDiffer(final.family, family)) return [];
    const release = { releaser: { name: by, family, basis: "model" as const, evidence: [] }, source, pointer };
    const acquisition = {
      source: final.source,
      by: final.family,
      family: final.family,
      basis: "body" as const,
      evidence: [],
    };
    return [
      {
        ...common,
        evidence: [],
        cause: { kind: "wrong-family", acquisition, release, owner: undefined },
        at: source.span,
        origin: source.span,
        subject: written(pointer),
        message: `${code(written(pointer))} is released with ${code(by)} here, but with ${code(final.by)} in the destructor.`,
        trace: [
          { span: source.span, note: `It goes to ${code(by)}` },
          { span: final.source.span, note: `The destructor uses ${code(final.by)}` },
        ],
      },
    ];
  });
  const stored = pass.fieldStores.flatMap(({ target, acquisition, span, isElement }): Fault[] => {
    const isTakenBack = pass.releases.some((event) => event.acquisition === acquisition);
    const final = isElement || isTakenBack ? undefined : finalRelease(pass, target, false);
    if (!final || !familiesDiffer(final.family, acquisition.family) || !alwaysReleases(pass, target)) return [];
    const release = {
      releaser: { name: final.by, family: final.family, basis: "body" as const, evidence: [] },
      source: final.source,
      pointer: final.pointer,
    };
    return [
      {
        ...common,
        pass: undefined,
        cause: { kind: "wrong-family", acquisition, release, owner: undefined },
        at: span,
        origin: acquisition.source.span,
        subject: target.name,
        message: `${code(target.name)} comes from ${code(acquisition.by)}, but the destructor releases it with ${code(final.by)}.`,
        trace: [acquisitionStep(acquisition), { span: final.source.span, note: `It goes to ${code(final.by)}` }],
        evidence: acquisition.evidence,
      },
    ];
  });
  return [...released, ...stored];
}

export function mismatchedFields({ passes }: Analysis): Fault[] {
  return passes.filter((pass) => pass.ir.isCpp).flatMap(faultsOf);
}
