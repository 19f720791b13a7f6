/** Where a release goes, for each way in which a leak loses its object. */
import { contains, lineOf, type Span } from "../../core/source.js";
import type { Lost } from "../../engine/incidents.js";
import { categoryOf, isObject } from "../../sema/type.js";
import type { Expression } from "../../syntax/ast.js";
import { spell, withoutCasts, type SyntaxNode } from "../../syntax/walk.js";
import { allOf } from "../candidate.js";
import type { Body, Place } from "../reading/body.js";
import { armsAround, compiledWith, missingArms } from "../reading/conditional-code.js";
import { holdersOf, type Holder } from "../reading/holder.js";
import { indentAt } from "../reading/style.js";
import {
  findAll,
  hasJump,
  isChanged,
  isCleanup,
  isJump,
  isWritten,
  namesIn,
  parentOf,
  usesOf,
  type Found,
  type Of,
} from "../reading/tree.js";
import { borrowersOf } from "../reading/values.js";
import { declareBefore, typeOfDefinition, typeOfVariable } from "../writing/declare.js";
import { insert } from "../writing/patch.js";
import { startsLine, type Rewrite } from "../writing/rewrite.js";

export interface Placing {
  body: Body;
  holder: Holder;
  /** The release, with its guard if it has one. */
  statement: string;
  /** The variables that the rewrites declare are added here. */
  names: string[];
}

/** More copies of one release than this, at two rewrites each, are no longer something that an author would write. */
export const MAX_REWRITES = 16;

/** Whether a way out lies inside a macro that does not always take it. */
export function isHidden(body: Body, exit: Span): boolean {
  const place = exit.macro === undefined ? undefined : body.placeOf(exit);
  if (!place) return exit.macro !== undefined;
  return findAll(place.statement, "return", "throw", "goto", "break", "continue").some(({ ancestors }) =>
    ancestors.some(({ kind }) => kind === "if" || kind === "switch"),
  );
}

/** A release on the way to each loss, unless there are too many. */
export function releasesFor(placing: Placing, losses: Lost[]): Rewrite[] | undefined {
  return losses.length > MAX_REWRITES ? undefined : allOf(losses.map((lost) => releaseFor(placing, lost, lost.jump)));
}

export function releaseFor(wanted: Placing, { how, at, acquisition }: Lost, jump?: Span): Rewrite[] | undefined {
  const { body } = wanted;
  const statement = compiledWith(body.definition, acquisition.source.span, jump ?? at, wanted.statement);
  if (statement === undefined) return undefined;
  const placing = { ...wanted, statement };
  const ended = jump
    ? undefined
    : body.pathTo(at).findLast(({ kind, span }) => kind === "block" && span.end === at.end && span.start < at.start);
  const isAtBrace = (how === "return" || how === "parent-released") && body.file.text[at.start] === "}";
  if (ended?.kind === "block" && (how === "scope" || isAtBrace)) {
    const last = body.placesIn(ended).at(-1);
    if (!last) return undefined;
    if (missingArms(body.definition, last.span, at).length > 0) {
      const lines = `${body.style.layOut([statement], indentAt(body.file, last.span.start))}\n`;
      return startsLine(at) ? [insert(body.file, body.file.offsetOf(lineOf(at)), lines)] : undefined;
    }
    const place = aheadOfCleanup(placing, [...body.around(last).earlier, last], acquisition.source.span);
    return [place ? { place, before: [statement] } : { place: last, after: [statement] }];
  }
  const exit = jump ?? at;
  const place = body.placeOf(exit);
  if (!place || how === "statement" || how === "scope") return undefined;
  if (!jump && how === "overwrite") return beforeOverwrite(placing, place, at);
  if (!jump && how === "parent-released" && !isJump(place.statement)) return [{ place, before: [statement] }];
  const callsThrower =
    how === "throw" && place.statement.kind === "expression" && place.statement.expression.kind === "call";
  if (isHidden(body, exit) || (isWritten({ span: exit }) && !isJump(place.statement) && !callsThrower))
    return undefined;
  if (isAffected(placing, place.statement))
    return place.statement.kind === "return" && isWritten(place.statement)
      ? afterResult(placing, place, place.statement)
      : undefined;
  return [
    {
      place: aheadOfCleanup(placing, body.around(place).earlier, acquisition.source.span) ?? place,
      before: [statement],
    },
  ];
}

/** Whether the code may need the object, or what its release could change. */
function isAffected({ body, holder }: Placing, node: SyntaxNode): boolean {
  const returned =
    node.kind === "return" && node.value?.kind === "name" ? body.variable(node.value.name, node.span) : undefined;
  if (returned && isObject(returned.type) && !returned.type.isArray) return false;
  const names = namesIn(node);
  const borrowers = names.length > 0 ? borrowersOf(body, holder.root) : undefined;
  return names.some((name) => borrowers?.has(name) || name === "errno");
}

/** The object may depend on what was acquired before it, so its release goes ahead of theirs. */
function aheadOfCleanup({ body, holder }: Placing, earlier: Place[], acquired: Span): Place | undefined {
  const isYounger = (name: string): boolean =>
    name === holder.root ||
    body.pass.run
      .acquired()
      .some(
        (other) =>
          other.source.span.start > acquired.start &&
          namesIn([other.holder ?? other.argument ?? []].flat()).includes(name),
      );
  const stop = earlier.findLastIndex(
    ({ statement, span }) =>
      span.start <= acquired.start ||
      armsAround(body.definition, span).length > 0 ||
      statement.kind === "declaration" ||
      !isCleanup(statement) ||
      hasJump(statement) ||
      namesIn(statement).some(isYounger) ||
      body.pass.run.releases.every(({ release }) => !contains(span, release.source.span)),
  );
  return earlier[stop + 1];
}

/** `return f(p);` keeps its result in a variable while `p` is released. */
export function afterResult(
  { body, statement, names }: Omit<Placing, "holder">,
  place: Place,
  { value }: Of<"return">,
): Rewrite[] | undefined {
  const { result, isLambda } = body.pass.run.ir;
  if (!value || result.type.reference || value.kind === "list") return undefined;
  if (["pointer", "view"].includes(categoryOf(result.type)) && value.kind !== "call") return undefined;
  const text = body.copyOf(place).replace(/^return\s*|\s*;$/g, "");
  if (result.type.name === "void" && result.type.pointers === 0)
    return [{ place, first: [`${text};`], before: [statement], instead: ["return;"] }];
  const type = isLambda ? "auto " : typeOfDefinition(body.definition);
  if (type === undefined) return undefined;
  const name = body.freeName("result", "outcome");
  names.push(name);
  return [...declareBefore(place, type, name, text), { place, before: [statement], instead: [`return ${name};`] }];
}

function readsWhatItReplaces(body: Body, call: Of<"call">): boolean {
  const step = body.callAt(call);
  const { exits = [], used } = (step && body.pass.run.summaries.get(step)) ?? {};
  const olds = exits.flatMap(({ writes }) => [...writes.keys()].map(({ content }) => content));
  const isByReference = step?.callee.signature?.parameters.some(
    ({ type }) => type.pointers > 0 && type.reference !== "",
  );
  return isByReference === true || olds.some((old) => used?.has(old) || exits.some(({ facts }) => facts.has(old)));
}

/** A variable that is only ever filled with new objects cannot point into an older one. */
function isAnotherObject(body: Body, value: Expression): boolean {
  const name = spell(value);
  const local = body.local(name, value.span);
  const fillings = body.pass.run
    .acquired()
    .filter((one) => holdersOf(body, one).some(({ spelling }) => spelling === name));
  const { initializer } = local?.declarator ?? {};
  const stores = [
    ...usesOf(body.root, name)
      .filter(isChanged)
      .map(({ node }) => node),
    ...(initializer && withoutCasts(initializer).kind !== "number" ? [initializer] : []),
  ];
  const isFilling = ({ span }: Expression): boolean =>
    fillings.some(({ source }) => body.placeOf(source.span)?.statement === body.placeOf(span)?.statement);
  return local !== undefined && stores.length > 0 && stores.every(isFilling);
}

function beforeOverwrite(placing: Placing, place: Place, at: Span): Rewrite[] | undefined {
  const { body, holder, statement, names } = placing;
  const own = place.statement;
  // The head of a loop runs again without passing what stands before the loop.
  if (own.kind === "loop" && isWritten(own)) return undefined;
  const assignment = findAll(own, "assign").find(({ node }) => contains(node.span, at))?.node;
  if (findAll(own, "call").some(({ node }) => node.span === at && readsWhatItReplaces(body, node))) return undefined;
  // A callee that fails may leave the variable as it was.
  if (!assignment || spell(assignment.target) !== holder.spelling) {
    const mayStay = holder.type?.pointers && !holder.isContainer && assignment?.span.start !== at.start;
    return [{ place, before: mayStay ? [statement, `${holder.text} = ${body.style.null};`] : [statement] }];
  }
  // Reading another field of the same struct is no use of this one.
  const isSibling = (use: Found): boolean =>
    parentOf(use)?.kind === "member" && usesOf(assignment.value, holder.spelling).length === 0;
  const usesSiblings =
    holder.text !== holder.root &&
    namesIn(assignment.value).includes(holder.root) &&
    usesOf(assignment.value, holder.root).every(isSibling);
  if (usesSiblings || isAnotherObject(body, assignment.value) || !isAffected(placing, assignment.value))
    return [{ place, before: [statement] }];
  // Anything but a new object may be the old one again.
  const isNew = body.pass.run.acquired().some(({ source }) => source === withoutCasts(assignment.value));
  if (!isNew || usesOf(assignment.value, holder.spelling).some(isChanged)) return undefined;
  const type = typeOfVariable(body, holder.text, at) ?? (body.style.isModern ? "auto " : undefined);
  if (own.kind !== "expression" || own.expression !== assignment || !isWritten(own) || type === undefined)
    return undefined;
  const name = body.freeName(`new_${/\w+$/.exec(holder.text)?.[0] ?? "value"}`);
  names.push(name);
  const value = body.copyOf(place).replace(/^[^=]*=\s*|\s*;$/g, "");
  return [
    ...declareBefore(place, type, name, value),
    { place, before: [statement], instead: [`${holder.text} = ${name};`] },
  ];
}

/** The last statement that can need a buffer, in the innermost block around its acquisition that has all its uses. */
export function lastUseOf({ body, holder }: Placing, acquired: Span): Place | undefined {
  if (!body.local(holder.root, acquired) || holder.text !== holder.root || holder.type?.base !== "scalar")
    return undefined;
  const borrowers = borrowersOf(body, holder.root);
  const isLocal = (name: string): boolean => body.locals.some(({ declarator }) => declarator.name === name);
  const uses = findAll(body.root, "name").flatMap(({ node }) => (borrowers.has(node.name) ? [node.span] : []));
  const block = body
    .pathTo(acquired)
    .findLast((node) => node.kind === "block" && uses.every((use) => contains(node.span, use)));
  if (block?.kind !== "block" || ![...borrowers].every(isLocal)) return undefined;
  const last = body.placesIn(block).findLast(({ span }) => [acquired, ...uses].some((use) => contains(span, use)));
  const isAlwaysCompiled =
    last && armsAround(body.definition, last.span).join() === armsAround(body.definition, acquired).join();
  return isAlwaysCompiled && !isJump(last.statement) ? last : undefined;
}
