/** Sends a path through the function's own cleanup, where all that this adds to the path is the missing release. */
import { uniqueBy } from "../../core/collections.js";
import { contains } from "../../core/source.js";
import { code } from "../../rules/wording.js";
import { showType } from "../../sema/type.js";
import type { Statement } from "../../syntax/ast.js";
import { spell } from "../../syntax/walk.js";
import { allOf, type Candidate, type Cause } from "../candidate.js";
import type { Body, Place } from "../reading/body.js";
import { armsAround } from "../reading/conditional-code.js";
import { dependentsOf } from "../reading/dependents.js";
import { commutes } from "../reading/effects.js";
import { acceptsNull, truthIfNull } from "../reading/null-safety.js";
import { findAll, inputsOf, isChanged, isConstant, isWritten, statementsOf, usesOf } from "../reading/tree.js";
import type { Rewrite } from "../writing/rewrite.js";
import { mustKeepErrno } from "./errno.js";
import { isFitAt } from "./fitness.js";
import type { Losses } from "./leak.js";
import type { Releaser } from "./releasers.js";

export function throughCleanup(body: Body, losses: Losses, releaser: Releaser): Candidate[] {
  const places = body.placesIn(body.root);
  const strays = uniqueBy(losses, ({ at, jump }) => (jump ?? at).start);
  const subject = code(releaser.holder.text.replace(/^&/, ""));
  // The last label first: it undoes the least.
  return places.toReversed().flatMap(({ statement, span }) => {
    if (statement.kind !== "label" || armsAround(body.definition, span).length > 0) return [];
    const tail = places.filter((place) => place.span.start > span.start);
    const rewrites = allOf(strays.map((lost) => reroute(body, lost, releaser, statement.label, tail)));
    return rewrites ? [{ title: `Leave through ${code(statement.label)}, which releases ${subject}.`, rewrites }] : [];
  });
}

function reroute(
  body: Body,
  lost: Cause<"lost">,
  releaser: Releaser,
  label: string,
  tail: Place[],
): Rewrite[] | undefined {
  const place = body.placeOf(lost.jump ?? lost.at);
  const from = place?.statement;
  if (!place || !from || !isWritten(from) || lost.how !== "return" || (tail[0]?.span.start ?? 0) < place.span.start)
    return undefined;
  const joinsAt = tail.findIndex(({ statement }) =>
    from.kind === "goto" ? statement.kind === "label" && statement.label === from.label : statement.kind === "return",
  );
  const added = tail.slice(0, joinsAt < 0 ? undefined : joinsAt).filter(({ statement }) => statement.kind !== "label");
  const [release, ...others] = added.filter(({ statement }) => !isIdleAt(body, statement, place));
  const { holder, effects } = releaser;
  const isRelease = release && body.copyOf(release) === releaser.statement;
  const isPlain = added.every(({ span }) => armsAround(body.definition, span).length === 0);
  if (!isRelease || others.length > 0 || !isPlain || !body.meansTheSame([holder.root], place.span, release.span))
    return undefined;
  if (!isFitAt(body, lost.acquisition, releaser, place.span) || mustKeepErrno(body, releaser, place)) return undefined;
  if (!isSafeAt(body, release.statement, place, releaser)) return undefined;
  const go = `goto ${label};`;
  if (from.kind === "goto") return joinsAt < 0 ? undefined : [{ place, instead: [go] }];
  const exit = tail[joinsAt]?.statement;
  const result = exit?.kind === "return" ? exit.value : undefined;
  if (from.kind !== "return") return undefined;
  if (!from.value || !result) return from.value || result ? undefined : [{ place, instead: [go] }];
  const dependents = dependentsOf(body, { pointer: holder.spelling, release: effects });
  if (dependents.has(from.value)) return undefined;
  if (
    isConstant(from.value) &&
    spell(from.value) === spell(result) &&
    commutes(body, effects, result) &&
    !spell(result).includes("?")
  )
    return [{ place, instead: [go] }];
  const status = result.kind === "name" && body.isAutomatic(result.name, result.span) ? result : undefined;
  const type = status && body.typeOf(status);
  const isOfResultType = type && type.name !== "" && showType(type) === showType(body.ir.result.type);
  if (!isOfResultType || !body.meansTheSame([status.name], place.span, status.span)) return undefined;
  const text = body.copyOf(place).replace(/^return\s*|\s*;$/g, "");
  return [{ place, instead: text === status.name ? [go] : [`${status.name} = ${text};`, go] }];
}

/** The proof watches only releases that a fix writes, so what it would show of this one is shown here. */
function isSafeAt(body: Body, release: Statement, { statement }: Place, { holder, effects }: Releaser): boolean {
  const dependents = dependentsOf(body, { pointer: holder.spelling, release: effects });
  const local = body.local(holder.text, release.span);
  const [call] = findAll(release, "call", "delete");
  const stores = usesOf(body.root, holder.spelling).filter(isChanged).length;
  const { initializer } = local?.declarator ?? {};
  const isSetOnce = initializer
    ? stores <= Number(isConstant(initializer))
    : stores === 1 && isSetAbove(body, holder.spelling, statement);
  return (
    call !== undefined &&
    local !== undefined &&
    isSetOnce &&
    acceptsNull(body, call.node, holder.spelling) &&
    !dependents.isHandedOnBefore(statement)
  );
}

function isSetAbove(body: Body, pointer: string, { span }: Statement): boolean {
  const store = usesOf(body.root, pointer).find(isChanged);
  const place = store && body.placeOf(store.node.span);
  const jumps = findAll(body.root, "goto").filter(({ node }) => node.span.start < (place?.span.start ?? 0));
  const labels = findAll(body.root, "label").filter(({ node }) => node.span.start < span.start);
  return (
    place?.statement.kind === "expression" &&
    place.block !== undefined &&
    place.span.end <= span.start &&
    contains(place.block.span, span) &&
    (jumps.length === 0 || labels.length === 0)
  );
}

/** It releases a local that is still null wherever the path comes from. */
function isIdleAt(body: Body, statement: Statement, from: Place): boolean {
  const test = statement.kind === "if" && !statement.otherwise ? statement : undefined;
  const [only, ...more] = test ? statementsOf(test.then) : [statement];
  const call = only?.kind === "expression" && more.length === 0 ? only.expression : undefined;
  const [pointer, ...others] = call?.kind === "call" || call?.kind === "delete" ? inputsOf(call).map(spell) : [];
  const local = body.local(pointer, statement.span);
  const { initializer } = local?.declarator ?? {};
  if (!call || pointer === undefined || others.length > 0 || !initializer || spell(initializer) !== "0") return false;
  return (
    local?.isStatic === false &&
    body.meansTheSame([pointer], from.span, statement.span) &&
    (test ? truthIfNull(test.condition, pointer) === false : acceptsNull(body, call, pointer)) &&
    usesOf(body.root, pointer).every(({ node }) => !body.flow.after(node).has(from.statement))
  );
}
