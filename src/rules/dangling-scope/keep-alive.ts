/** A lambda that kept its object alive on the base, and now holds only `this`. */
import type { Analysis } from "../../analysis/facts.js";
import { textOf } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code, written } from "../../faults/wording.js";
import type { Capture, Expression, Lambda } from "../../frontend/syntax/ast.js";
import { calleeName, walk } from "../../frontend/syntax/walk.js";
import type { Comparison, FunctionChange } from "../rule.js";

const STRONG_SELF = /_from_this\b|FromThis\b|(Ptr|Ref|ptr|ref)\w*\s*(<[^;()]*>)?\s*[({]\s*\*?this\s*[)}]/;
/** The function sees to the object's life in some other way. */
const OTHER_CARE = /cancel|\bjoin|\bwait|weak|gate|alive/i;

/** A callback that the object itself keeps, as in `on_tick`, must not keep the object alive. Work that is queued must. */
const DEFERS = /async|post|submit|schedule|enqueue|defer|then|after|later|spawn|dispatch|thread/i;

export const droppedKeepAlive: Comparison = {
  isConcerned: ({ removed, added }) => STRONG_SELF.test(removed) && !STRONG_SELF.test(added),
  compare,
};

interface GivenLambda {
  lambda: Lambda;
  /** The name of the function that it is given to. */
  taker: string;
  /** The capture that keeps its object alive, and what that is made from. */
  holder: string | undefined;
  self: Expression | undefined;
}

function givenLambdas({ passes: [pass] }: Analysis): GivenLambda[] {
  const given: GivenLambda[] = [];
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
      const valueOf = ({ name, initializer, byReference }: Capture): Expression | undefined =>
        initializer ?? (byReference ? undefined : strong.get(name));
      const capture = node.captures.find((one) => isStrong(valueOf(one)));
      given.push({
        lambda: node,
        taker: calleeName(call.callee),
        holder: capture?.name,
        self: capture && valueOf(capture),
      });
    });
  return given;
}

function usesItsObject({ passes: [pass] }: Analysis, { captures, captureDefault, body }: Lambda): boolean {
  const self = pass?.ir.parameters[0]?.type;
  let isUsed = false;
  walk(body, (node) => {
    isUsed ||=
      node.kind === "this" ||
      (node.kind === "name" && self !== undefined && pass?.program.types.declaring(self, node.name) !== undefined);
  });
  return isUsed && (captureDefault !== "" || captures.some(({ name }) => name === "this"));
}

function compare({ base, head }: FunctionChange): Fault[] {
  const { definition, passes } = head;
  const isCaredFor = STRONG_SELF.test(definition.text) || OTHER_CARE.test(definition.text);
  if (isCaredFor) return [];
  const [before, after] = [givenLambdas(base), givenLambdas(head)];
  return after.flatMap(({ lambda, taker }, position): Fault[] => {
    const { self, holder, lambda: old, taker: oldTaker } = before[position] ?? {};
    const mayOwn = ({ name }: Capture): boolean =>
      name === holder || (name !== "this" && !old?.captures.some((one) => one.name === name));
    const isSameCall = oldTaker === taker && before.length === after.length && DEFERS.test(taker);
    if (!self || !isSameCall || lambda.captures.some(mayOwn) || !usesItsObject(head, lambda)) return [];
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
        cause: { kind: "lost-capture" },
        restsOn: ["base"],
      },
    ];
  });
}
