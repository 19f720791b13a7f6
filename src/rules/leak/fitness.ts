/** Whether an object is in a state to be released: it is there, complete, and holds nothing that is another's. */
import type { Acquisition } from "../../analysis/facts.js";
import { contains, textOf, type Span } from "../../base/core/source.js";
import type { Body } from "../../fixes/reading/body.js";
import type { Local } from "../../fixes/reading/code.js";
import {
  ELEMENTS,
  effectsOf,
  effectsOfCallee,
  effectsOfEnd,
  isLockGuard,
  type Effects,
} from "../../fixes/reading/effects.js";
import type { Step } from "../../fixes/reading/flow.js";
import {
  findAll,
  inputsOf,
  namesIn,
  overwrites,
  readsOf,
  releaserName,
  rootName,
  type Of,
} from "../../fixes/reading/tree.js";
import type { Releaser } from "../../fixes/releasers.js";
import { UNKNOWN } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { spell, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";

export function isFitAt(body: Body, acquisition: Acquisition, releaser: Releaser, at: Span): boolean {
  const { needs, holder } = releaser;
  return (
    body.meansTheSame(needs.names, needs.at, at) &&
    body.meansTheSame([holder.root], acquisition.source.span, at) &&
    isSetAt(body, acquisition, releaser, at) &&
    closesOnlyItsOwn(body, acquisition, releaser) &&
    isComplete(body, acquisition, releaser, at) &&
    isTimely(body, acquisition, releaser, at)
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
  const takesArgument =
    model !== undefined && !body.callAt(source)?.callee.declaration && Boolean(model.keeps?.length ?? model.takes);
  return !takesArgument && (!effects.has("closes") || (making.has("opens") && !making.has("adopts")));
}

/** A releaser that looks into the object must find it as the acquirer made it, or filled with objects of its own. */
function isComplete(body: Body, acquisition: Acquisition, { holder, effects, by }: Releaser, at: Span): boolean {
  const { read, freed, needed } = effects.fields;
  const { source, type: made } = acquisition;
  const argumentTypes = source.kind === "new" ? source.args.map((one) => body.typeOf(one) ?? UNKNOWN) : [];
  const constructor = made && body.program.callees.special(made, { name: made.name, argumentTypes, typeArguments: [] });
  const making = constructor ? effectsOfCallee(body, constructor) : effectsOf(body, source);
  const takesOver = ({ fields }: Effects): boolean => [...fields.kept].some((field) => freed.has(field));
  const isGivenPointer = argumentTypes.some(({ pointers, isConst }) => pointers > 0 && !isConst);
  if (
    takesOver(making) ||
    (isGivenPointer && freed.size > 0) ||
    [...effects.globals].some((name) => !making.globals.has(name))
  )
    return false;

  const isNew = (value: Expression): boolean =>
    value.kind === "new" || spell(value) === "0" || body.observed.acquisitions.some((one) => one.source === value);
  const isInObject = (place: Expression): boolean =>
    spell(place).replace(/^&/, "") === holder.spelling.replace(/^&/, "");
  const isInFreedField = (place: Expression): boolean =>
    findAll(place, "member").some(({ node }) => isInObject(node.object)) &&
    findAll(place, "member").some(({ node }) => freed.has(node.name));
  const isReady = (field: string, { span }: SyntaxNode): boolean =>
    span.end <= at.start && contains(body.placeOf(span)?.block?.span ?? span, at)
      ? true
      : !read.has(field) || (!effects.has("writes") && !needed.has(field) && startsOutSet(body, acquisition, field));
  const stores = findAll(body.root, "assign").map(({ node }) => node);
  const fillsFreed = stores.some(
    ({ target }) => target.kind === "member" && isInObject(target.object) && freed.has(target.name),
  );
  const isSoundStore = (node: Of<"assign">): boolean => {
    const [target, value] = [withoutCasts(node.target), withoutCasts(node.value)];
    const isEarlier = node.span.end <= at.start;
    if (target.kind === "unary" && isInObject(target.operand)) return read.size === 0;
    if (target.kind === "index" && isInObject(target.object)) return !freed.has(ELEMENTS);
    // `p->a.b` or `p->a[i]`: nothing shows how the acquirer left such a part.
    const isDeeper = isInFreedField(target) && !(target.kind === "member" && isInObject(target.object));
    if (isDeeper && body.typeOf(target)?.pointers !== 0) return isEarlier && isNew(value);
    if (target.kind !== "member" || !isInObject(target.object)) return true;
    const type = body.typeOf(target);
    if (isEarlier && by === "delete" && type && effectsOfEnd(body, type).has("unknown")) return false;
    // A count may be set ahead of the array that it counts.
    const mustBeNew = freed.has(target.name) || (read.has(target.name) && fillsFreed);
    return (!isEarlier || !mustBeNew || isNew(value)) && isReady(target.name, node);
  };
  const isSoundCall = (node: Of<"call">): boolean => {
    const isAdding = body.callAt(node)?.form === "standard" && node.span.end <= at.start && isInFreedField(node.callee);
    if (isAdding) return node.args.every((value) => !body.typeOf(value)?.pointers || isNew(value));
    if (node === source || read.size === 0 || releaserName(node) === by || !inputsOf(node).some(isInObject))
      return true;
    if (/^mem(cpy|move)$/.test(releaserName(node))) return false;
    const filling = effectsOf(body, node);
    const isSetUp = (field: string): boolean =>
      making.fields.set.has(field) || holder.isContainer || isReady(field, node);
    return !(node.span.end <= at.start && takesOver(filling)) && [...filling.fields.set].every(isSetUp);
  };
  const isAliased = body.locals.some(({ declarator: { initializer, type } }) => {
    const value = initializer && withoutCasts(initializer);
    return value && (type.reference !== "" || spell(value).startsWith("&")) && isInFreedField(value);
  });
  return !isAliased && stores.every(isSoundStore) && findAll(body.root, "call").every(({ node }) => isSoundCall(node));
}

/** A releaser that does more than free may need a lock that is held here, or flush what a parent process also holds. */
function isTimely(body: Body, { source }: Acquisition, { effects, by }: Releaser, at: Span): boolean {
  const mayConflict = effects.isVisible || effects.has("locks");
  const isGuard = (local: Local): boolean => {
    const end = effectsOfEnd(body, body.typeOfLocal(local) ?? UNKNOWN);
    return isLockGuard(local.declarator.type.name) || end.has("locks") || (mayConflict && !end.isSilent);
  };
  const isGuarded = body.locals.some((local) => {
    const { span } = local.declarator;
    return source.span.end <= span.start && span.end <= at.start && contains(local.scope.span, at) && isGuard(local);
  });
  // A lock that was taken before the object was made did not stop the acquirer, but may stop a releaser that is seen to lock.
  const from = effects.has("locks") ? 0 : source.span.end;
  const mayBeLocked =
    effects.has("locks", "unknown") &&
    findAll(body.root, "call").some(
      ({ node }) =>
        node !== source &&
        from <= node.span.start &&
        node.span.end <= at.start &&
        releaserName(node) !== by &&
        effectsOf(body, node).has("locks"),
    );
  return (
    (effects.isSilent && !effects.has("locks")) ||
    !(isGuarded || mayBeLocked || (effects.has("closes") && namesIn(body.root).includes("fork")))
  );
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
