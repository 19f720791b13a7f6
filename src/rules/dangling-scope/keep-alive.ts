/** A lambda that kept its object alive on the base, and now holds only `this`. */
import type { Analysis } from "../../analysis/facts.js";
import { textOf } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code, written } from "../../faults/wording.js";
import type { Expression, Lambda } from "../../frontend/syntax/ast.js";
import { calleeName, walk } from "../../frontend/syntax/walk.js";
import type { Comparison, FunctionChange } from "../rule.js";

const STRONG_SELF = /_from_this\b|FromThis\b|(Ptr|Ref|ptr|ref)\w*\s*(<[^;()]*>)?\s*[({]\s*\*?this\s*[)}]/;
/** The function sees to the object's life in some other way. */
const OTHER_CARE = /cancel|\bjoin|\bwait|weak|gate|alive/i;

export const droppedKeepAlive: Comparison = {
  isConcerned: ({ removed, added }) => STRONG_SELF.test(removed) && !STRONG_SELF.test(added),
  compare,
};

/** The lambdas that are given to calls, with the name of each callee. */
function givenLambdas({ passes: [pass] }: Analysis): { lambda: Lambda; taker: string; self: Expression | undefined }[] {
  const given: ReturnType<typeof givenLambdas> = [];
  const strong = new Map<string, Expression>();
  const isStrong = (node: Expression | undefined): node is Expression =>
    node !== undefined && STRONG_SELF.test(textOf(node.span));
  if (pass)
    walk(pass.syntax.body, (node, ancestors) => {
      if (node.kind === "declaration")
        for (const { name, initializer, args } of node.declarators) {
          const value = initializer ?? args?.[0];
          if (isStrong(value)) strong.set(name, value);
        }
      const call = ancestors.at(-1);
      if (node.kind !== "lambda" || call?.kind !== "call" || call.callee === node) return;
      const self = node.captures
        .map(({ name, initializer, byReference }) => initializer ?? (byReference ? undefined : strong.get(name)))
        .find(isStrong);
      given.push({ lambda: node, taker: calleeName(call.callee), self });
    });
  return given;
}

function compare({ base, head }: FunctionChange): Fault[] {
  const { definition, passes } = head;
  const isCaredFor = STRONG_SELF.test(definition.text) || OTHER_CARE.test(definition.text);
  if (isCaredFor) return [];
  const [before, after] = [givenLambdas(base), givenLambdas(head)];
  return after.flatMap(({ lambda, taker }, position): Fault[] => {
    const { self, lambda: old, taker: oldTaker } = before[position] ?? {};
    const hasThis = lambda.captureDefault !== "" || lambda.captures.some(({ name }) => name === "this");
    if (!self || !old || oldTaker !== taker || !hasThis || before.length !== after.length) return [];
    return [
      {
        rule: "dangling-scope",
        definition,
        at: lambda.span,
        origin: lambda.span,
        subject: "this",
        message: `This lambda no longer captures ${code(written(self))}, so nothing keeps its object alive until ${code(taker)} runs it.`,
        trace: [{ span: lambda.span, note: "The lambda captures only `this`" }],
        evidence: [],
        pass: passes[0],
        cause: { kind: "lost-test", before: old.span, after: lambda.span },
        restsOn: ["base"],
      },
    ];
  });
}
