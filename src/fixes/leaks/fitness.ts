/** Whether an object is in a state to be released: it is there, complete, and holds nothing that is another's. */
import { contains, textOf, type Span } from "../../core/source.js";
import type { Expression } from "../../syntax/ast.js";
import { spell, withoutCasts, type SyntaxNode } from "../../syntax/walk.js";
import type { Acquisition } from "../engine.js";
import type { Body } from "../reading/body.js";
import { effectsOf } from "../reading/effects.js";
import type { Step } from "../reading/flow.js";
import { findAll, isConstant, namesIn, overwrites, readsOf, rootName } from "../reading/tree.js";
import type { Releaser } from "./releasers.js";

export function isFitAt(body: Body, acquisition: Acquisition, releaser: Releaser, at: Span): boolean {
  const { needs, holder } = releaser;
  return (
    body.meansTheSame(needs.names, needs.at, at) &&
    body.meansTheSame([holder.root], acquisition.source.span, at) &&
    isSetAt(body, acquisition, releaser, at) &&
    closesOnlyItsOwn(body, acquisition, releaser) &&
    freesOnlyItsOwn(body, acquisition, releaser, at)
  );
}

/**
 * A callee may leave its out-parameter alone for some results, and the author's tests of the result tell which.
 * So the pointer is set only past all those tests, or in a branch that uses it.
 */
function isSetAt(body: Body, { source, argument }: Acquisition, { holder }: Releaser, at: Span): boolean {
  if (!argument || source.kind !== "call" || body.callAt(source)?.callee.model) return true;
  const name = holder.spelling.replace(/^&/, "");
  const { flow } = body;
  const call = flow.stepOf(source);
  const isRepeated = flow.after(call).has(call);
  if (body.local(holder.root, source.span)?.declarator.initializer && !isRepeated) return true;
  const results = [
    ...source.args.flatMap((other) => (other !== argument && spell(other).startsWith("&") ? [other] : [])),
    ...findAll(call, "assign").map(({ node }) => node.target),
  ].flatMap((result) => rootName(result) ?? []);
  if (call.kind === "declaration") results.push(...call.declarators.map((declarator) => declarator.name));
  const isUse = (node: SyntaxNode): boolean => node !== call && readsOf(node, name).length > 0;
  const endsSearch = (step: Step): boolean => isUse(step) || results.some((result) => overwrites(step, result));
  const readers = flow
    .stepsAfter(call, endsSearch)
    .filter((step) => namesIn(step).some((one) => results.includes(one)));
  const tests = findAll(body.root, "if", "switch").flatMap(({ node }) =>
    [call, ...readers].includes(node.kind === "if" ? node.condition : node.value) ? [node] : [],
  );
  return (
    flow.stepsAfter(call).some(isUse) &&
    tests.every((test) => {
      if (!contains(test.span, at)) return test.span.end <= at.start;
      const branches = test.kind === "if" ? [test.then, test.otherwise] : [];
      return branches.some((branch) => branch && contains(branch.span, at) && isUse(branch));
    })
  );
}

/** `fclose` of what `fdopen` gave closes the descriptor too, which somebody else opened and may go on using. */
function closesOnlyItsOwn(body: Body, { source }: Acquisition, { effects }: Releaser): boolean {
  const making = effectsOf(body, source);
  const { model } = body.callAt(source)?.callee ?? {};
  const takesArgument = model !== undefined && !body.callAt(source)?.callee.declaration && Boolean(model.keeps?.length);
  return !takesArgument && (!effects.has("closes") || (making.has("opens") && !making.has("adopts")));
}

/** Each field that the releaser frees, and that this function fills, must hold null or a new object by then. */
function freesOnlyItsOwn(body: Body, acquisition: Acquisition, { holder, effects }: Releaser, at: Span): boolean {
  const isNew = (value: Expression): boolean =>
    isConstant(value) && value.kind !== "string"
      ? true
      : body.observed.acquisitions.some(({ source }) => source === value) ||
        value.kind === "call" ||
        value.kind === "new";
  return findAll(body.root, "assign").every(({ node }) => {
    const target = withoutCasts(node.target);
    if (target.kind !== "member" || spell(target.object) !== holder.spelling || !effects.freedFields.has(target.name))
      return true;
    const isFilled = node.span.end <= at.start;
    const isSurelyFilled = isFilled && contains(body.placeOf(node.span)?.block?.span ?? node.span, at);
    return (
      (!isFilled || isNew(withoutCasts(node.value))) && (isSurelyFilled || startsOutSet(body, acquisition, target.name))
    );
  });
}

function startsOutSet(body: Body, { source, type }: Acquisition, field: string): boolean {
  const { record } = type ?? {};
  const constructors = record ? body.program.index.qualified(record.name, record.name) : [];
  const makers = [
    ...(record ? [record.definition] : []),
    ...constructors,
    ...(body.callAt(source)?.callee.bodies ?? []),
  ];
  const sets = new RegExp(`\\b${field}\\s*[=({]|[cz]alloc|memset`);
  return [textOf(source.span), ...makers.map(({ text }) => text)].some((text) => sets.test(text));
}
