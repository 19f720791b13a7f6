/** Reports a field that is allocated or released in a way that its class's destructor does not match. */
import {
  contractOf,
  familiesDiffer,
  type Analysis,
  type Field,
  type FieldRelease,
  type FieldStore,
  type Pass,
  type Release,
} from "../../analysis/facts.js";
import type { Fault } from "../../faults/fault.js";
import { acquisitionStep, code, written } from "../../faults/wording.js";
import { directReleases } from "../fields.js";

function finalRelease({ analyzer }: Pass, { record, name }: Field, isElement: boolean): Release | undefined {
  return record && contractOf(analyzer, record).finalRelease(name, isElement)?.release;
}

function wrongRelease(pass: Pass, { field, isElement, release, span }: FieldRelease, all: FieldRelease[]): Fault[] {
  const { name, family } = release.releaser;
  const final = finalRelease(pass, field, isElement);
  const hasChoice = all.some(
    (other) =>
      other.field.name === field.name && other.isElement === isElement && other.release.releaser.family !== family,
  );
  const isAllocatedHere = pass.releases.some((event) => event.release.source === release.source && event.acquisition);
  if (!final || hasChoice || isAllocatedHere || !familiesDiffer(final.releaser.family, family)) return [];
  const { family: by, name: finalName } = final.releaser;
  const acquisition = { source: final.source, by, family: by, basis: "body" as const, evidence: [] };
  const subject = written(release.pointer);
  return [
    {
      rule: "mismatched-free",
      restsOn: ["body"],
      definition: pass.ir.definition,
      pass,
      cause: { kind: "wrong-family", acquisition, release, owner: undefined },
      at: span,
      origin: span,
      subject,
      message: `${code(subject)} is released with ${code(name)} here, but with ${code(finalName)} in the destructor.`,
      trace: [
        { span, note: `It goes to ${code(name)}` },
        { span: final.source.span, note: `The destructor uses ${code(finalName)}` },
      ],
      evidence: [],
    },
  ];
}

function wrongAllocation(pass: Pass, { target, acquisition, span, isElement }: FieldStore): Fault[] {
  const isTakenBack = pass.releases.some((event) => event.acquisition === acquisition);
  const release = isElement || isTakenBack ? undefined : finalRelease(pass, target, false);
  if (!release || !target.record || !familiesDiffer(release.releaser.family, acquisition.family)) return [];
  if (!contractOf(pass.analyzer, target.record).alwaysReleases(target.name)) return [];
  const releaser = code(release.releaser.name);
  return [
    {
      rule: "mismatched-free",
      restsOn: ["body"],
      definition: pass.ir.definition,
      pass: undefined,
      cause: { kind: "wrong-family", acquisition, release, owner: undefined },
      at: span,
      origin: acquisition.source.span,
      subject: target.name,
      message: `${code(target.name)} comes from ${code(acquisition.by)}, but the destructor releases it with ${releaser}.`,
      trace: [acquisitionStep(acquisition), { span: release.source.span, note: `It goes to ${releaser}` }],
      evidence: acquisition.evidence,
    },
  ];
}

export function mismatchedFields({ passes }: Analysis): Fault[] {
  return passes
    .filter(({ ir }) => ir.isCpp)
    .flatMap((pass) => {
      const releases = directReleases(pass);
      return [
        ...releases.flatMap((use) => wrongRelease(pass, use, releases)),
        ...pass.fieldStores.flatMap((store) => wrongAllocation(pass, store)),
      ];
    });
}
