/** Candidates for a reference that outlives a local: capture it by value, or declare it further out. */
import { contains, textOf } from "../../base/core/source.js";
import type { Cause, FaultGroup } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Candidate, Workbench } from "../../fixes/candidate.js";
import type { Body } from "../../fixes/reading/body.js";
import { isCopyable } from "../../fixes/reading/effects.js";
import {
  findAll,
  isChanged,
  isConstant,
  isLoop,
  isWritten,
  parentOf,
  rootName,
  usesOf,
  type Found,
} from "../../fixes/reading/tree.js";
import { replace } from "../../fixes/writing/patch.js";
import { callsOf } from "../../frontend/ir/ir.js";
import { lowerLambdaBody } from "../../frontend/ir/lower-function.js";
import type { Callee } from "../../frontend/sema/callees.js";
import { categoryOf } from "../../frontend/sema/type.js";
import type { Call, Lambda } from "../../frontend/syntax/ast.js";
import { withoutCasts } from "../../frontend/syntax/walk.js";

const READING_METHODS = /^(size|length|empty|count|substr|compare)$/;

export function candidatesFor([{ cause }]: FaultGroup, { body }: Workbench): Candidate[] {
  if (cause.kind === "outlived" && cause.loan.source.kind === "lambda" && cause.loan.manner !== "abandoned")
    return captureByValue(body, cause.loan.source);
  if (cause.kind !== "stale-use") return [];
  const { borrowedAt } = cause.invalidation;
  return borrowedAt?.kind === "lambda" ? captureByValue(body, borrowedAt) : hoistBuffer(body, cause);
}

/** A copy is as good as the variable only if nothing ever changes either. */
function captureByValue(body: Body, lambda: Lambda): Candidate[] {
  const list = /^\[([^[\](){}]*)\]/.exec(textOf(lambda.span));
  const isOwn = (name: string, { span }: Found["node"]): boolean =>
    lambda.parameters.some((parameter) => parameter.name === name) ||
    contains(lambda.span, body.local(name, span)?.declarator.span ?? body.root.span);
  const outer = findAll(lambda.body, "name").flatMap(({ node }) => (isOwn(node.name, node) ? [] : [node]));
  const isReferenced = (name: string): boolean =>
    lambda.captures.find((capture) => capture.name === name)?.byReference ?? lambda.captureDefault === "&";
  const copied = outer.filter(({ name }) => isReferenced(name) && body.isAutomatic(name, lambda.span));
  const isCopy = (node: (typeof copied)[number]): boolean => {
    const type = body.typeOf(node);
    return (
      type !== undefined &&
      isCopyable(type) &&
      (type.isConst || usesOf(body.root, node.name).every((use) => isRead(body, use)))
    );
  };
  if (!list || !isWritten(lambda) || copied.length === 0 || !copied.every(isCopy)) return [];

  const names = [...new Set(copied.map(({ name }) => name))];
  const written = (list[1] ?? "").split(",").map((capture) => capture.trim());
  const others = written.filter((capture) => !names.includes(capture.replace(/^&\s*/, "")));
  const needsDefault =
    body.ir.hasReceiver ||
    outer.some(({ name }) => !names.includes(name) && (body.local(name, lambda.span) ?? body.parameter(name)));
  const captures =
    lambda.captureDefault === "=" ? others : [...others.filter((one) => one !== "&" || needsDefault), ...names];
  const rewrites = [replace({ ...lambda.span, end: lambda.span.start + list[0].length }, `[${captures.join(", ")}]`)];
  return [{ title: `Capture ${names.map(code).join(" and ")} by value.`, rewrites }];
}

/** Whether a mention surely leaves the variable as it is, and would compile for a constant. */
function isRead(body: Body, use: Found): boolean {
  const parent = parentOf(use);
  const type = use.node.kind === "name" ? body.typeOf(use.node) : undefined;
  if (!parent || !type || isChanged(use)) return false;
  switch (parent.kind) {
    case "member":
      return parent.isArrow || READING_METHODS.test(parent.name);
    case "index":
      return parent.object !== use.node || categoryOf(type) === "pointer";
    case "binary":
      return parent.operator !== ">>";
    case "declaration":
      return parent.declarators.every((declarator) => !declarator.type.reference);
    case "call": {
      const callee = body.callAt(parent)?.callee ?? calleeInLambda(body, parent);
      const wanted =
        callee?.signature?.parameters[parent.args.findIndex((one) => withoutCasts(one) === use.node)]?.type;
      return wanted ? wanted.reference === "" || wanted.isConst : callee?.model !== undefined;
    }
    default:
      return ["assign", "unary", "return", "if", "loop", "switch"].includes(parent.kind);
  }
}

function calleeInLambda({ program, ir }: Body, call: Call): Callee | undefined {
  const lambda = ir.lambdas.find(({ node }) => contains(node.span, call.span));
  const calls = lambda ? callsOf(lowerLambdaBody(program, ir, lambda)) : [];
  return calls.find(({ source, form }) => source === call && form === "function")?.callee;
}

/** Moves a buffer of a fixed size out to the block of the pointer that outlives it. */
function hoistBuffer(body: Body, { invalidation: { owner }, use, manner }: Cause<"stale-use">): Candidate[] {
  const local = body.locals.find(({ declarator }) => declarator.span.start === owner?.span.start);
  const place = local && body.placeOf(local.declarator.span);
  const keeper = body.local(rootName(use), use.span);
  const home = keeper
    ? body.placeOf(keeper.declarator.span)
    : body.parameter(rootName(use)) && body.placesIn(body.root)[0];
  if (manner !== "used" || !owner || !local || !place?.block || !home?.block || !contains(home.block.span, place.span))
    return [];
  const { declaration, declarator } = local;
  if (declaration.kind !== "declaration" || declaration.declarators.length > 1 || !isWritten(declaration)) return [];
  const isRepeated = place.ancestors.some(isLoop) || body.flow.after(declaration).has(declaration);
  const isAlone =
    body.namesakes(owner.name).length === 1 &&
    !body.parameter(owner.name) &&
    usesOf(body.root, owner.name).every(({ node }) => contains(local.scope.span, node.span));
  const isFixed =
    [declarator.initializer ?? [], declarator.args ?? []].flat().every(isConstant) &&
    !/\[[^\]]*\b[a-z]/.test(textOf(declarator.span));
  // The syntax tree has no array sizes, so a constant that the function itself defines is looked for in the text.
  const passed = body.file.text.slice(home.span.start, place.span.start);
  const mayNeedPassed = /\b(enum|typedef|using|constexpr|const\s+\w+\s+[A-Z]\w*)\b|#/.test(passed);
  if (owner.type.base !== "scalar" || mayNeedPassed || isRepeated || !isAlone || !isFixed) return [];
  const title = `Declare ${code(owner.name)} where it outlives ${code(rootName(use) ?? "")}.`;
  return [
    {
      title,
      rewrites: [
        { place: home, first: [body.copyOf(place)] },
        { place, instead: [] },
      ],
    },
  ];
}
