/** An owning field or global that gets a new object while it still holds the old one. */
import { ownersOverwritten, type Analysis } from "../../analysis/facts.js";
import type { Fault } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";

export function overwrittenFields({ definition, passes }: Analysis): Fault[] {
  return passes.flatMap((pass) =>
    ownersOverwritten(pass).map(({ field: { name }, span, acquisition, grounds }): Fault => ({
      rule: "field-leak",
      restsOn: [...new Set([acquisition.basis, "body" as const])],
      definition,
      pass,
      cause: { kind: "unreleased-field" },
      at: span,
      origin: acquisition.source.span,
      subject: name,
      message: `${code(name)} is overwritten here without releasing what it held, so that leaks.`,
      trace: [...grounds, { span, note: `It gets what ${code(acquisition.by)} gives` }],
      evidence: acquisition.evidence,
    })),
  );
}
