/** Puts a `unique_ptr` beside a raw pointer from `new`, for the ways out that no release can be written into. */
import { code } from "../../rules/wording.js";
import { withoutCasts } from "../../syntax/walk.js";
import { allOf, type Candidate } from "../candidate.js";
import type { Acquisition } from "../engine.js";
import type { Body } from "../reading/body.js";
import { dependentsOf } from "../reading/dependents.js";
import { isChanged, isTested, isWritten, parentOf, usesOf, type Found } from "../reading/tree.js";
import { include, typeAfterNew } from "../writing/declare.js";
import { replace } from "../writing/patch.js";
import type { Rewrite } from "../writing/rewrite.js";
import { isFitAt } from "./fitness.js";
import type { Releaser } from "./releasers.js";

export function withOwner(body: Body, acquisition: Acquisition, releaser: Releaser): Candidate[] {
  const { source } = acquisition;
  const { holder, effects } = releaser;
  const place = body.placeOf(source.span);
  const local = body.local(holder.text, source.span);
  const isHostCode = !/\b__(device|global)__\b/.test(body.definition.text);
  if (source.kind !== "new" || releaser.by !== "delete" || !body.style.isModern || !isHostCode || effects.has("system"))
    return [];
  if (!place?.block || local?.declarator.initializer !== source || local.isStatic || local.scope !== place.block)
    return [];
  const element = typeAfterNew(body, source)?.replace(/[\s*]+$/, "");
  const dependents = dependentsOf(body, { pointer: holder.spelling, release: effects });
  const isSole = dependents.variables.size === 0 && !dependents.isHandedOnBefore(undefined);
  if (
    element === undefined ||
    !isSole ||
    !isFitAt(body, acquisition, releaser, { ...place.span, start: place.span.end })
  )
    return [];

  const owner = body.freeName(`${holder.text}_owner`);
  const forUse = (use: Found): Rewrite[] | undefined => {
    const parent = parentOf(use);
    const user = body.placeOf(use.node.span);
    if (!parent || !user || isChanged(use) || use.ancestors.some(({ kind }) => kind === "lambda")) return undefined;
    if (parent.kind === "return")
      return isWritten(use.node) ? [replace(use.node.span, `${owner}.release()`)] : undefined;
    if (parent.kind === "delete")
      return body.copyOf(user) === releaser.statement ? [{ place: user, instead: [`${owner}.reset();`] }] : undefined;
    const { model } = body.callAt(parent)?.callee ?? {};
    const isLent =
      parent.kind === "call" && model && !model.releases && parent.args.some((one) => withoutCasts(one) === use.node);
    const isLookedInto =
      parent.kind === "index" || parent.kind === "unary" || (parent.kind === "member" && !mayEndItself(body, use));
    return isLent || isLookedInto || isTested(use) ? [] : undefined;
  };
  const changes = allOf(usesOf(local.scope, holder.text).map(forUse));
  if (!changes || body.namesakes(holder.text).length > 1) return [];
  const declaration = `std::unique_ptr<${element}${source.isArray ? "[]" : ""}> ${owner}(${holder.text});`;
  return [
    {
      title: `Let a \`unique_ptr\` own ${code(holder.text)}, so that every way out releases it.`,
      rewrites: [
        { place, after: [declaration] },
        ...changes,
        ...(body.style.uses("unique_ptr") ? [] : include(body, "<memory>")),
      ],
      names: [owner],
    },
  ];
}

/** A method may `delete this`, or hand the object on, unless its body is in sight and never names `this`. */
function mayEndItself(body: Body, { ancestors }: Found): boolean {
  const [member, call] = ancestors.toReversed();
  if (call?.kind !== "call" || call.callee !== member) return false;
  const bodies = body.bodiesOf(body.callAt(call)?.callee);
  return !bodies || bodies.some(({ definition }) => /\bthis\b(?!\s*->)/.test(definition.text));
}
