/** Words a field that is left dangling. What the other function does with it decides whose rule that is. */
import { fieldsLeftSet, type Analysis, type LeftSet } from "../analysis/facts.js";
import { memoize } from "../base/core/memoize.js";
import type { Fault } from "../faults/fault.js";
import { code, releaseStep } from "../faults/wording.js";

function messageOf({ field, reader, releases }: LeftSet): string {
  const who = reader.startsWith("~") ? "the destructor" : code(reader);
  return `${code(field)} is released here but left set, so ${who} ${releases ? "releases it again" : "uses it afterwards"}.`;
}

const allLeftSet = memoize(({ definition, passes }: Analysis): Fault[] =>
  passes.flatMap((pass) =>
    fieldsLeftSet(pass).map((cause): Fault => {
      const { invalidation, field, releases, exit, steps } = cause;
      return {
        rule: releases ? "double-free" : "use-after-free",
        restsOn: [...new Set([invalidation.basis, "body" as const])],
        definition,
        pass,
        cause,
        at: invalidation.span,
        origin: invalidation.span,
        subject: field,
        message: messageOf(cause),
        trace: [releaseStep(invalidation), { span: exit, note: `${code(field)} still points to it here` }, ...steps],
        evidence: invalidation.evidence,
      };
    }),
  ),
);

export function faultsLeftSet(rule: string, analysis: Analysis): Fault[] {
  return allLeftSet(analysis).filter((fault) => fault.rule === rule);
}
