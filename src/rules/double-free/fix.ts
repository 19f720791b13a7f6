/** Candidates for an object that is released twice. The first release always stays where it is. */
import { mayBeReadStale } from "../../analysis/facts.js";
import { contains, lineOf, textOf } from "../../base/core/source.js";
import type { Cause, FaultGroup } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Candidate, Workbench } from "../../fixes/candidate.js";
import type { Body, Place } from "../../fixes/reading/body.js";
import type { Code } from "../../fixes/reading/code.js";
import { effectsOf, isPure } from "../../fixes/reading/effects.js";
import { holderAt } from "../../fixes/reading/holder.js";
import { acceptsNull, truthIfNull } from "../../fixes/reading/null-safety.js";
import {
  findAll,
  hasJump,
  inputsOf,
  releaserName,
  isReleaseCall,
  isWritten,
  overwrites,
  readsOf,
  usesOf,
} from "../../fixes/reading/tree.js";
import { dropRelease, guardOf } from "../../fixes/writing/drop-release.js";
import { spell, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";

export function candidatesFor([{ cause, pass }]: FaultGroup, { body }: Workbench): Candidate[] {
  if (cause.kind === "left-set") return pass && !mayBeReadStale(pass, cause) ? clearField(body, cause) : [];
  return cause.kind === "second-release" ? secondReleaseCandidates(body, cause) : [];
}

function secondReleaseCandidates(body: Body, { invalidation, release }: Cause<"second-release">): Candidate[] {
  const [first, second] = [body.placeOf(invalidation.span), body.placeOf(release.source.span)];
  const earlier = findAll(first?.statement ?? [], "call", "delete").find(
    ({ node }) => node.span === invalidation.span,
  )?.node;
  // The fault may show first in a field, though both calls are given the whole.
  const whole = release.part && earlier && spell(earlier) === spell(release.source) ? release.pointer : undefined;
  const [one, other] = [whole ?? invalidation.subject, release.pointer].map(
    (pointer) => pointer && holderAt(body, pointer),
  );
  // Another releaser may do more than free the object, and that must still be done once.
  if (!first || !second || !one || !other || (release.part && !whole) || invalidation.by !== release.releaser.name)
    return [];
  if (first.statement.kind === "if" || first.statement.kind === "declaration" || hasJump(first.statement)) return [];
  const isCertain = alwaysFollows(body, second, first, [one.root, other.root, one.spelling]);
  if (one.spelling !== other.spelling) {
    const isComparable = one.type && one.type.name === other.type?.name && one.type.pointers === other.type.pointers;
    if (!isCertain || !isComparable || second.statement.kind !== "expression" || !second.block) return [];
    const guarded = body.style.when(`${other.text} != ${one.text}`, [body.copyOf(second)]);
    const title = `Release ${code(other.text)} only when it is not ${code(one.text)}.`;
    return [{ title, rewrites: [{ place: second, instead: [guarded] }] }];
  }
  if (!body.meansTheSame([one.root], first.span, second.span)) return [];
  const dropped = isCertain ? dropRelease(body, second, release.source) : undefined;
  const title = `Remove the second release, ${code(body.copyOf(second).replace(/;$/, ""))}.`;
  const mayClear =
    (one.type?.pointers ?? 1) > 0 &&
    (!whole || releasesWhole(body, release.source)) &&
    !one.text.startsWith("&") &&
    invalidation.family !== "descriptor";
  return [
    ...(dropped ? [{ title, rewrites: dropped }] : []),
    ...(mayClear ? clearPointer(body, first, second, one.text, one.spelling) : []),
  ];
}

/** A call that only empties the object leaves the pointer to be released. */
function releasesWhole(body: Body, call: SyntaxNode): boolean {
  const freesParameter = (callee: Code): boolean =>
    findAll(callee.root, "call", "delete").some(
      ({ node }) =>
        (node.kind === "delete" || /free$/i.test(releaserName(node))) &&
        inputsOf(node).some((input) => callee.parameter(spell(input))),
    );
  return call.kind === "delete" || (body.bodiesOf(body.callAt(call)?.callee)?.every(freesParameter) ?? false);
}

/** Every path to `second` has just passed `first`, and none has changed these on the way. */
function alwaysFollows(body: Body, second: Place, first: Place, paths: string[]): boolean {
  const between = body.around(first).later.filter(({ span }) => span.start <= second.span.start);
  const statements = between.map(({ statement }) => statement);
  const isExposed = (path: string): boolean => !body.isAutomatic(path, first.span);
  const passed = between.slice(0, -1).map(({ statement }) => statement);
  return (
    between.some(({ span }) => contains(span, second.span)) &&
    findAll(statements, "label", "case").length === 0 &&
    paths.every(
      (path) =>
        !usesOf(statements, path).some((use) => !contains(second.span, use.node.span) && body.mayChange(use)) &&
        (!isExposed(path) || isPure(body, passed)),
    )
  );
}

/** Null in place of the stale pointer must change nothing but later releases, which then do nothing. */
function clearPointer(body: Body, first: Place, second: Place, text: string, pointer: string): Candidate[] {
  const { flow, style } = body;
  const isGuard = (step: SyntaxNode): boolean =>
    findAll(body.root, "call", "delete").some(({ node }) => {
      const place = isReleaseCall(node) ? body.placeOf(node.span) : undefined;
      const condition = place && guardOf(body, place)?.condition;
      return condition === step && truthIfNull(condition, pointer) === false;
    });
  const isIdle = (step: SyntaxNode): boolean => {
    const place = body.placeOf(step.span);
    const guard = place && guardOf(body, place);
    const isSkipped = guard !== undefined && truthIfNull(guard.condition, pointer) === false;
    return (
      isGuard(step) ||
      isSkipped ||
      (step.kind === "expression" && acceptsNull(body, withoutCasts(step.expression), pointer))
    );
  };
  const start = findAll(first.statement, "call", "delete")[0]?.node ?? first.statement;
  const [needy, ...others] = flow
    .stepsAfter(start, (step) => overwrites(step, pointer))
    .filter((step) => readsOf(step, pointer).length > 0 && !isIdle(step));
  const mayGuard =
    needy === second.statement &&
    needy.kind === "expression" &&
    second.block &&
    isWritten(needy) &&
    second.statement !== first.statement;
  if (others.length > 0 || (needy && !mayGuard)) return [];
  const guard = needy ? [{ place: second, instead: [style.when(style.isSet(text), [body.copyOf(second)])] }] : [];
  const rewrites = [{ place: first, after: [`${text} = ${style.null};`] }, ...guard];
  return [{ title: `Clear ${code(text)} once it is released.`, rewrites }];
}

/** The function has released a field that another releases too. That one must be able to meet null. */
function clearField(body: Body, { invalidation, field, releases, steps }: Cause<"left-set">): Candidate[] {
  const span = steps.at(-1)?.span;
  if (!span || !releases) return [];
  const place = body.placeOf(invalidation.span);
  const holder = invalidation.subject && holderAt(body, invalidation.subject);
  const lead = span.file.text.slice(span.file.offsetOf(Math.max(1, lineOf(span) - 1)), span.start);
  const isSafe =
    /^(delete\b|(std::)?free ?\()/.test(textOf(span)) || new RegExp(`\\bif ?\\(.*\\b${field}\\b`).test(lead);
  const isField = holder?.spelling.split(/->|\./).at(-1) === field && (holder.type?.pointers ?? 0) > 0;
  const call = place?.statement.kind === "expression" ? withoutCasts(place.statement.expression) : undefined;
  // A releaser that does more than give memory back may end the holder too.
  const isPlain =
    call?.span === invalidation.span &&
    (call.kind === "delete" || (call.kind === "call" && effectsOf(body, call).isSilent));
  return place && isPlain && isField && isSafe ? clearPointer(body, place, place, holder.text, holder.spelling) : [];
}
