import type { NullUse, Pass } from "../../analysis/facts.js";
import { textOf } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code, onLine, written } from "../../faults/wording.js";

/** Why the pointer may be null: as the end of the message, and as a step of the trace. */
function reasonOf({ reason, origin, result }: NullUse): [clause: string, note: string] {
  const line = onLine(origin);
  switch (reason) {
    case "test":
      return [`where the test ${line} has found it null`, "It is null on one side of this test"];
    case "late-test":
      return [`before the test for null ${line}`, "Only here is it tested for null"];
    case "assignment":
      return [`though it became null ${line}`, "It is null from here on"];
    case "jump":
      return [`though it is still null after the jump ${line}`, "It is still null at this jump"];
    case "skip":
      return [
        `though it stays null if ${code(textOf(origin))} ${line} skips its assignment`,
        "This test can skip its assignment",
      ];
    case "result":
      return [
        `without a test, though ${code(result?.by ?? "")} may return null`,
        `${code(result?.by ?? "")} may return null`,
      ];
    case "argument":
      return ["", "Null is passed"];
  }
}

export function faultOf(pass: Pass, use: NullUse): Fault {
  const { reason, origin, reliance, evidence, basis } = use;
  const { subject, at, passed } = reliance;
  const name = written(subject);
  const callee = passed && code(at.span.macro ?? passed.call.callee.name);
  const [clause, note] = reasonOf(use);
  const what = subject.kind === "call" ? `The result of ${code(name)}` : code(name);
  const message = callee
    ? `${what} is passed to ${callee}, which dereferences it${clause && `, ${clause}`}.`
    : `${what} is dereferenced ${clause}.`;
  const steps = [
    { span: origin, note },
    { span: at.span, note: callee ? `${callee} dereferences it` : "It is dereferenced" },
  ];
  return {
    rule: "null-dereference",
    definition: pass.ir.definition,
    pass,
    cause: use,
    at: at.span,
    origin,
    subject: reason === "argument" ? `${name} for ${passed?.call.callee.name}` : name,
    message: message.replace(" dereferenced though", " dereferenced, though"),
    trace: reason === "late-test" ? steps.toReversed() : steps,
    evidence,
    restsOn: [basis],
  };
}
