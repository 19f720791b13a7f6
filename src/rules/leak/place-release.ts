/** Where a release goes, for each way in which a leak loses its object. */
import type { Acquisition } from "../../analysis/facts.js";
import { contains, lineOf, type Span } from "../../base/core/source.js";
import type { Cause } from "../../faults/fault.js";
import type { Body, Place } from "../../fixes/reading/body.js";
import { armsAround, compiledWith, missingArms } from "../../fixes/reading/conditional-code.js";
import { dependentsOf } from "../../fixes/reading/dependents.js";
import { commutes, effectsOf } from "../../fixes/reading/effects.js";
import { indentAt } from "../../fixes/reading/style.js";
import {
  findAll,
  hasJump,
  isAlwaysEvaluated,
  isCleanup,
  isJump,
  isWritten,
  namesIn,
  parentOf,
  usesOf,
} from "../../fixes/reading/tree.js";
import type { Releaser } from "../../fixes/releasers.js";
import { declareBefore, include, resultFirst } from "../../fixes/writing/declare.js";
import { insert } from "../../fixes/writing/patch.js";
import { startsLine, type Rewrite } from "../../fixes/writing/rewrite.js";
import { spell, type SyntaxNode } from "../../frontend/syntax/walk.js";
import { isSuccess, mustKeepErrno } from "./errno.js";
import { isFitAt } from "./fitness.js";

export interface Placing {
  body: Body;
  acquisition: Acquisition;
  releaser: Releaser;
  /** The release, with its guard if it has one. */
  statement: string;
  /** The variables that the rewrites declare are added here. */
  names: string[];
}

/** Whether a way out lies inside a macro that does not always take it. */
function isHidden(body: Body, exit: Span): boolean {
  const place = exit.macro === undefined ? undefined : body.placeOf(exit);
  if (!place) return exit.macro !== undefined;
  const twins = place.block?.statements.filter(({ span }) => span.start === place.span.start) ?? [place.statement];
  return findAll(twins, "if", "switch", "try").some(({ node }) => hasJump(node));
}

/** With a `jump`, the release goes ahead of the `goto` that led to the loss. */
export function releaseFor(wanted: Placing, { how, at, jump }: Cause<"lost">): Rewrite[] | undefined {
  const { body, acquisition, releaser } = wanted;
  const exit = jump ?? at;
  const statement = compiledWith(body.definition, acquisition.source.span, exit, wanted.statement);
  if (statement === undefined || how === "statement" || !isFitAt(body, acquisition, releaser, exit)) return undefined;
  const placing = { ...wanted, statement };
  const ended = body
    .pathTo(at)
    .findLast(({ kind, span }) => kind === "block" && span.end === at.end && span.start < at.start);
  if (!jump && ended?.kind === "block" && (how === "scope" || body.file.text[at.start] === "}"))
    return atEndOf(placing, body.placesIn(ended), at);
  const place = body.placeOf(exit);
  if (!place || how === "scope") return undefined;
  if (!jump && how === "overwrite") return mayPrecedeOverwrite(placing, place, at) ? before(placing, place) : undefined;
  if (!jump && how === "parent-released" && !isJump(place.statement))
    return place.statement.kind === "expression" ? before(placing, place) : undefined;
  if (isHidden(body, exit) || (isWritten({ span: exit }) && !isJump(place.statement))) return undefined;
  // On success, the author may mean to keep what the project's releaser would undo, such as a file.
  const undoesWork = releaser.by !== "delete" && releaser.effects.has("system") && !releaser.effects.has("closes");
  if (undoesWork && isSuccess(place)) return undefined;
  if (mayPrecede(placing, place.statement))
    return before(placing, aheadOfCleanup(placing, body.around(place).earlier) ?? place, place);
  const result = resultFirst(place, placing.names);
  return result && [...result, ...before(placing, place, place)];
}

function mayPrecede({ body, releaser: { holder, effects } }: Placing, node: SyntaxNode): boolean {
  const dependents = dependentsOf(body, { pointer: holder.spelling, release: effects });
  return !dependents.isMentionedIn(node) && !namesIn(node).includes(holder.root) && commutes(body, effects, node);
}

/** Fixes on one statement share the variable, so it is not among the reserved names. */
function savedErrno(
  { body, acquisition, releaser }: Placing,
  exit?: Place,
): { name: string; includes: Rewrite[] } | undefined {
  if (!mustKeepErrno(body, acquisition.source, releaser, exit)) return undefined;
  const includes = body.style.uses("errno") ? [] : include(body, body.isCpp ? "<cerrno>" : "<errno.h>", "<errno.h>");
  return { name: body.freeName("saved_errno"), includes };
}

function before(placing: Placing, place: Place, exit?: Place): Rewrite[] {
  const saved = savedErrno(placing, exit);
  const release = { place, before: [placing.statement] };
  if (!saved) return [release];
  const { name, includes } = saved;
  return [...declareBefore(place, "int ", name, "errno"), { ...release, last: [`errno = ${name};`] }, ...includes];
}

function atEndOf(placing: Placing, places: readonly Place[], brace: Span): Rewrite[] | undefined {
  const { body, statement } = placing;
  const last = places.at(-1);
  if (!last) return undefined;
  const isBelowDirective = missingArms(body.definition, last.span, brace).length > 0;
  const cleanup = isBelowDirective ? undefined : aheadOfCleanup(placing, places);
  if (cleanup) return before(placing, cleanup);
  const saved = savedErrno(placing);
  const text = saved ? `int ${saved.name} = errno;\n${statement}\nerrno = ${saved.name};` : statement;
  const lines = `${body.style.layOut([text], indentAt(body.file, last.span.start))}\n`;
  if (isBelowDirective && !startsLine(brace)) return undefined;
  const release = isBelowDirective
    ? insert(body.file, body.file.offsetOf(lineOf(brace)), lines)
    : { place: last, after: [text] };
  return [release, ...(saved?.includes ?? [])];
}

/** The object may depend on what was acquired before it, so its release goes ahead of theirs. */
function aheadOfCleanup(placing: Placing, earlier: readonly Place[]): Place | undefined {
  const { body, acquisition } = placing;
  const { start } = acquisition.source.span;
  const younger = body.observed.acquisitions
    .filter(({ source }) => source.span.start > start)
    .flatMap(({ holder, argument }) => namesIn([holder ?? argument ?? []].flat()));
  const stop = earlier.findLastIndex(
    ({ statement, span }) =>
      span.start <= start ||
      armsAround(body.definition, span).length > 0 ||
      statement.kind === "declaration" ||
      !isCleanup(statement) ||
      hasJump(statement) ||
      namesIn(statement).some((name) => younger.includes(name) || name === placing.releaser.holder.root) ||
      (placing.releaser.effects.isVisible && effectsOf(body, statement).has("writes")) ||
      dependentsOf(body, {
        pointer: placing.releaser.holder.spelling,
        release: placing.releaser.effects,
      }).isMentionedIn(statement),
  );
  return earlier[stop + 1];
}

/** The old object must go exactly when the new value comes, and play no part in working that out. */
function mayPrecedeOverwrite({ body, releaser: { holder } }: Placing, { statement }: Place, at: Span): boolean {
  const store = findAll(statement, "assign").find(
    ({ node }) => contains(node.span, at) && spell(node.target) === holder.spelling,
  );
  if (!store || statement.kind === "loop" || !isAlwaysEvaluated([...store.ancestors, store.node], statement))
    return false;
  const { value } = store.node;
  const readsOnlySiblings = usesOf(value, holder.root).every((use) => parentOf(use)?.kind === "member");
  // A callee of the project may reach the old object through a global, or through `this`.
  const isPrivate =
    body.isAutomatic(holder.root, at) || findAll(value, "call").every(({ node }) => body.callAt(node)?.callee.model);
  return readsOnlySiblings && isPrivate;
}

/** One release of a buffer, after the last statement that needs it, serves all the exits below. */
export function afterLastUse({
  body,
  acquisition,
  releaser,
  statement,
}: Placing): { place: Place; after: string[] } | undefined {
  const { holder, effects } = releaser;
  const { span: acquired } = acquisition.source;
  if (!body.local(holder.text, acquired) || holder.type?.base !== "scalar" || effects.isVisible) return undefined;
  const { variables } = dependentsOf(body, { pointer: holder.spelling, release: effects });
  const uses = [holder.text, ...variables.keys()].flatMap((name) =>
    usesOf(body.root, name).map(({ node }) => node.span),
  );
  const block = body
    .pathTo(acquired)
    .findLast((node) => node.kind === "block" && uses.every((use) => contains(node.span, use)));
  const place =
    block?.kind === "block"
      ? body.placesIn(block).findLast(({ span }) => [acquired, ...uses].some((use) => contains(span, use)))
      : undefined;
  if (!place || isJump(place.statement) || mustKeepErrno(body, acquisition.source, releaser, undefined))
    return undefined;
  const isAlwaysCompiled =
    armsAround(body.definition, place.span).join() === armsAround(body.definition, acquired).join();
  const end = { ...place.span, start: place.span.end };
  return isAlwaysCompiled && isFitAt(body, acquisition, releaser, end) ? { place, after: [statement] } : undefined;
}
