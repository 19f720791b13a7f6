/** Candidates for a use after a release. Nothing is moved across a release unless that only gives memory back. */
import { contains } from "../../base/core/source.js";
import type { Cause, FaultGroup } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { AddedRelease, Candidate, Workbench } from "../../fixes/candidate.js";
import type { Body, Place } from "../../fixes/reading/body.js";
import { armsAround } from "../../fixes/reading/conditional-code.js";
import { dependentsOf, type Dependents } from "../../fixes/reading/dependents.js";
import { effectsOf } from "../../fixes/reading/effects.js";
import { truthIfNull } from "../../fixes/reading/null-safety.js";
import {
  findAll,
  hasJump,
  inputsOf,
  isChanged,
  isLoop,
  isWritten,
  namesIn,
  releaserName,
  usesOf,
} from "../../fixes/reading/tree.js";
import { declareBefore, resultFirst, typeOfVariable } from "../../fixes/writing/declare.js";
import { insert, replace } from "../../fixes/writing/patch.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";

interface Move {
  body: Body;
  release: Place;
  dependents: Dependents;
  releases: AddedRelease[];
}

export function candidatesFor([{ cause }]: FaultGroup, { body }: Workbench): Candidate[] {
  return cause.kind === "stale-use" ? useAfterFreeCandidates(body, cause) : [];
}

function useAfterFreeCandidates(body: Body, { invalidation, use }: Cause<"stale-use">): Candidate[] {
  const release = body.placeOf(invalidation.span);
  const call = release?.statement.kind === "expression" ? withoutCasts(release.statement.expression) : undefined;
  if (!release || (call?.kind !== "call" && call?.kind !== "delete") || !isWritten(call)) return [];
  const effects = effectsOf(body, call);
  const [pointer, ...others] = inputsOf(call).map(spell);
  if (!effects.isSilent || pointer === undefined || others.length > 0) return [];
  const move: Move = {
    body,
    release,
    dependents: dependentsOf(body, { pointer, release: effects }),
    releases: [{ pointer, by: releaserName(call), origin: "moved" }],
  };
  const isLinkKept = (link: string): boolean => !effects.fields.freed.has(link) && !effects.has("clears");
  return [...saveNext(move, pointer, use, isLinkKept), ...releaseLater(move, use)];
}

/** The release passes only statements that use the object, up to a `return` whose result is worked out first. */
function releaseLater({ body, release, dependents, releases }: Move, use: Expression): Candidate[] {
  const { later } = body.around(release);
  const inputs = namesIn(release.statement);
  const isBarrier = ({ statement, span }: Place): boolean =>
    !dependents.isMentionedIn(statement) ||
    hasJump(statement) ||
    findAll(statement, "label", "case").length > 0 ||
    armsAround(body.definition, span).join() !== armsAround(body.definition, release.span).join() ||
    findAll(statement, "name", "member").some(
      (one) => isChanged(one) && usesOf(release.statement, spell(one.node)).length > 0,
    );
  const end = later.findIndex(isBarrier);
  const passed = later.slice(0, end < 0 ? undefined : end);
  const [last, exit] = [passed.at(-1), later[end]];
  const text = body.copyOf(release);
  const removal = { place: release, instead: [] };
  if (exit?.statement.kind === "return" && dependents.isMentionedIn(exit.statement)) {
    const names: string[] = [];
    const result = body.meansTheSame(inputs, release.span, exit.span) ? resultFirst(exit, names) : undefined;
    const rewrites = result && [removal, ...result, { place: exit, before: [text] }];
    return rewrites ? [{ title: "Work out the result before the release.", rewrites, names, releases }] : [];
  }
  if (!last || !passed.some(({ span }) => contains(span, use.span))) return [];
  const title = `Move ${code(text.replace(/;$/, ""))} below the last use.`;
  const isInScope = body.meansTheSame(inputs, release.span, { ...last.span, start: last.span.end });
  return isInScope ? [{ title, rewrites: [removal, { place: last, after: [text] }], releases }] : [];
}

/** `p = p->next` in the step of a loop, or right after the release, gets the link from a variable. */
function saveNext(
  { body, release }: Move,
  cursor: string,
  use: Expression,
  isLinkKept: (link: string) => boolean,
): Candidate[] {
  const loop = release.ancestors.findLast(isLoop);
  const [following] = body.around(release).later;
  const isInStep = loop?.kind === "loop" && loop.step !== undefined && contains(loop.step.span, use.span);
  const step = isInStep
    ? loop.step
    : following?.statement.kind === "expression"
      ? following.statement.expression
      : undefined;
  if (step?.kind !== "assign" || spell(step.target) !== cursor || !contains(step.span, use.span) || !isWritten(step))
    return [];
  const link = step.value;
  if (link.kind !== "member" || spell(link.object) !== cursor || !isLinkKept(link.name)) return [];
  const name = body.freeName("next", `next_${cursor}`);
  const type = typeOfVariable(body, cursor, step.span);
  const common = { title: `Save ${code(spell(link))} before ${code(cursor)} is released.`, names: [name] };
  if (type === undefined) return [];
  if (!isInStep)
    return [
      { ...common, rewrites: [...declareBefore(release, type, name, body.copyOf(link)), replace(link.span, name)] },
    ];

  // The link is read at the top of the body, so nothing in the body may change it or the cursor.
  const mayRelink =
    usesOf(loop.body, cursor).some((one) => body.mayChange(one)) ||
    findAll(loop.body, "member").some((one) => one.node.name === link.name && isChanged(one)) ||
    findAll(loop.body, "unary").some(
      (one) => one.node.operator === "*" && isChanged(one) && body.typeOf(one.node)?.base !== "scalar",
    ) ||
    findAll(loop.body, "call").some(
      ({ node }) => effectsOf(body, node).has("writes", "clears", "unknown") || /^mem/.test(releaserName(node)),
    );
  const inside = loop.body.kind === "block" ? body.placesIn(loop.body) : [];
  const first = inside.find(({ statement }) => statement.kind !== "declaration") ?? body.placeOf(loop.body.span);
  const whole = body.placeOf(loop.span);
  const isSet = loop.condition !== undefined && truthIfNull(loop.condition, cursor) === false;
  if (mayRelink || !isSet || !first || !whole || !body.meansTheSame([cursor], step.span, first.span)) return [];
  const own = body.local(cursor, step.span);
  const isInHead = own?.scope === loop && own.declarator.type.pointers === 1;
  const declaration = isInHead
    ? [insert(body.file, own.declarator.span.end, `, *${name}`)]
    : declareBefore(whole, type, name);
  const rewrites = [
    ...declaration,
    replace(link.span, name),
    { place: first, first: [`${name} = ${body.copyOf(link)};`] },
  ];
  return [{ ...common, rewrites }];
}
