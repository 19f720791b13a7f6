/** Candidates for an object that is released twice, or has two owners. */
import { contains, lineOf, textOf } from "../../core/source.js";
import type { Incident, Release } from "../../engine/incidents.js";
import { code } from "../../rules/wording.js";
import { categoryOf } from "../../sema/type.js";
import { spell, withoutCasts } from "../../syntax/walk.js";
import type { Candidate } from "../candidate.js";
import { acceptsNull } from "../proof/added-releases.js";
import type { Body, Place } from "../reading/body.js";
import { holderAt, type Holder } from "../reading/holder.js";
import { usesReachableFrom } from "../reading/reach.js";
import { findAll, isChanged, isReleaseCall, isTested, isWritten, namesIn, parentOf, usesOf } from "../reading/tree.js";
import { isRead, typeOf } from "../reading/values.js";
import { dropRelease } from "../writing/drop-release.js";
import { replace } from "../writing/patch.js";

type Of<Kind extends Incident["kind"]> = Extract<Incident, { kind: Kind }>;

export function secondReleaseCandidates(body: Body, incident: Of<"second-release">): Candidate[] {
  const { acquisition, ending, release } = incident;
  const [first, second] = [body.placeOf(ending.span), body.placeOf(release.source.span)];
  const held =
    first?.statement.kind === "expression" ? /^delete\s+(\w+)\.get\(\);$/.exec(body.copyOf(first))?.[1] : undefined;
  if (first && held)
    return [
      { title: `Let ${code(held)} delete what it owns.`, rewrites: [{ place: first, instead: [`${held}.reset();`] }] },
    ];
  if (!first || !second || isUsedBetween(body, first, second, spell(ending.subject ?? release.pointer))) return [];
  const drop = (place: Place, which: string): Candidate[] => {
    const rewrites = dropRelease(body, place, ending.by === release.releaser.name ? release.source : undefined);
    return rewrites
      ? [{ title: `Remove the ${which} release, ${code(body.copyOf(place).replace(/;$/, ""))}.`, rewrites }]
      : [];
  };
  const [one, other] = [ending.subject, release.pointer].map((pointer) => pointer && withoutCasts(pointer));
  if (
    one?.kind === "name" &&
    other?.kind === "name" &&
    one.name !== other.name &&
    [one, other].some(({ name }) => isReassigned(body, name))
  )
    return alwaysFollows(body, second, first) && !release.part ? unlessSame(body, first, one.name, other.name) : [];
  // A releaser with a body may do more than free the object, and that must still be done once.
  const isAlike = ending.by === release.releaser.name;
  const isSecondSpare = !release.part && (isAlike || release.releaser.evidence.length === 0);
  const isFirstSpare = isAlike || ending.evidence.length === 0;
  const isCertain = alwaysFollows(body, second, first) && (isAlike || ending.evidence.length === 0);
  // Only the leak of an object that this function acquired would show in the proof.
  const isTracked = acquisition !== undefined;
  return [
    ...(isSecondSpare && isCertain ? drop(second, "second") : []),
    ...clearPointer(body, incident, first, second),
    ...(isTracked && isSecondSpare && !isCertain ? drop(second, "second") : []).map((one) => ({ ...one, rank: 1 })),
    ...((isTracked || isCertain) && isFirstSpare ? drop(first, "first") : []).map((one) => ({ ...one, rank: 1 })),
  ];
}

/** Mending the second release would leave such a use in place, and hide it from the analysis. */
function isUsedBetween(body: Body, first: Place, second: Place, pointer: string): boolean {
  return usesReachableFrom(body, first, pointer).some((use) => {
    const parent = parentOf(use);
    const isGuarded = use.ancestors.some(
      (node) => node.kind === "if" && usesOf(node.condition, pointer).some(isTested),
    );
    const isReleased = parent?.kind === "delete" || (parent?.kind === "call" && isReleaseCall(parent));
    return !contains(second.span, use.node.span) && !isTested(use) && !isChanged(use) && !isGuarded && !isReleased;
  });
}

function isReassigned(body: Body, name: string): boolean {
  const local = body.locals.find(({ declarator }) => declarator.name === name);
  const initializer = local?.declarator.initializer;
  const isSetAtFirst = !local || (initializer !== undefined && withoutCasts(initializer).kind !== "number");
  const isChosen = initializer !== undefined && findAll(initializer, "conditional").length > 0;
  return isChosen || usesOf(body.root, name).filter(isChanged).length + Number(isSetAtFirst) > 1;
}

/** Two variables that hold one object on this path may hold two on another. */
function unlessSame(body: Body, first: Place, one: string, other: string): Candidate[] {
  const guarded = body.style.when(`${one} != ${other}`, [body.copyOf(first)]);
  const [a, b] = [one, other].map((name) => body.variable(name, first.span)?.type);
  const isComparable = a && b && (a.name === b.name || a.name === "void" || b.name === "void");
  return isComparable && first.statement.kind === "expression"
    ? [
        {
          title: `Release ${code(one)} only when it is not ${code(other)}.`,
          rewrites: [{ place: first, instead: [guarded] }],
        },
      ]
    : [];
}

/** Every path to `second` has just passed `first`. */
function alwaysFollows(body: Body, second: Place, first: Place): boolean {
  const between = body.around(first).later.filter(({ span }) => span.start <= second.span.start);
  return (
    between.some(({ span }) => contains(span, second.span)) &&
    findAll(
      between.map(({ statement }) => statement),
      "label",
      "case",
    ).length === 0 &&
    first.statement.kind !== "if"
  );
}

function clearPointer(body: Body, { ending, release }: Of<"second-release">, first: Place, second: Place): Candidate[] {
  const holder = holderAt(body, release.part && ending.subject ? ending.subject : release.pointer);
  const isUnconditional =
    first.statement.kind === "expression" || (!isWritten(first.statement) && first.statement.kind !== "if");
  if (!holder || !isUnconditional || holder.text.startsWith("&") || ending.family === "descriptor") return [];
  const isGuarded = second.ancestors.some(
    (node) => node.kind === "if" && usesOf(node.condition, holder.spelling).length > 0,
  );
  const whole = release.part
    ? body.pass.run.releases.find((event) => event.release.source.span === ending.span && !event.release.part)?.release
    : release;
  // A call that only empties the object leaves the pointer to be released.
  if (!whole) return [];
  // The second release then meets null deep in a callee, most likely in the releaser that the first one used.
  const isInside = release.part !== undefined && holder.spelling !== spell(release.pointer);
  const isSafe = isInside
    ? /^(malloc|new|new\[\])$/.test(release.releaser.family) && takesNull(body, whole, holder)
    : isGuarded || takesNull(body, release, holder);
  if (!isSafe && (isInside || second.statement.kind !== "expression" || !second.block)) return [];
  const { style } = body;
  const guard = isSafe
    ? []
    : [{ place: second, instead: [style.when(style.isSet(holder.text), [body.copyOf(second)])] }];
  return [
    {
      title: `Clear ${code(holder.text)} once it is released.`,
      rewrites: [{ place: first, after: [`${holder.text} = ${style.null};`] }, ...guard],
    },
  ];
}

function takesNull(body: Body, { source }: Release, { spelling }: Holder): boolean {
  const call = body.callAt(source);
  const position = call?.args.findIndex((argument) => spell(argument.source) === spelling) ?? 0;
  return !call || acceptsNull(body.pass.run, call, position + Number(call.receiver !== undefined));
}

/** A method has released a field that the destructor releases too. The destructor must be able to meet null. */
export function clearField(body: Body, { ending, field, again: { span } }: Of<"left-set">): Candidate[] {
  const place = body.placeOf(ending.span);
  const holder = ending.subject && holderAt(body, ending.subject);
  const lead = span.file.text.slice(span.file.offsetOf(Math.max(1, lineOf(span) - 1)), span.start);
  const isSafe =
    /^(delete\b|(std::)?free ?\()/.test(textOf(span)) || new RegExp(`\\bif ?\\(.*\\b${field}\\b`).test(lead);
  const isField = holder?.spelling.replace("this->", "") === field && (holder.type?.pointers ?? 0) > 0;
  return place?.statement.kind === "expression" && isField && isSafe
    ? [
        {
          title: `Clear ${code(field)} once it is released.`,
          rewrites: [{ place, after: [`${holder.text} = ${body.style.null};`] }],
        },
      ]
    : [];
}

export function secondOwnerCandidates(body: Body, { owner, manner }: Of<"second-owner">): Candidate[] {
  const source = withoutCasts(owner);
  const place = body.placeOf(source.span);
  if (!place || !isWritten(source)) return [];
  if (manner === "copy") return referInstead(body, place, spell(source));
  const sharers = body.locals.filter(
    ({ declarator: { type, args } }) =>
      type.name === "shared_ptr" && args?.length === 1 && args.map(spell).join() === spell(source),
  );
  const [firstOwner, secondOwner] = sharers.map(({ declarator }) => declarator);
  if (
    firstOwner &&
    secondOwner &&
    contains(secondOwner.span, source.span) &&
    firstOwner.type.args[0]?.name === secondOwner.type.args[0]?.name
  )
    return [
      { title: `Share the object with ${code(firstOwner.name)}.`, rewrites: [replace(source.span, firstOwner.name)] },
    ];
  const getter =
    source.kind === "call" && source.callee.kind === "member" && source.callee.name === "get"
      ? source.callee
      : undefined;
  const type = getter && typeOf(body, getter.object);
  if (getter?.object.kind !== "name" || !type || categoryOf(type) !== "unique" || type.isConst) return [];
  const { name } = getter.object;
  const isNeededLater = usesOf(body.root, name).some(({ node }) => node.span.start > source.span.start);
  return isNeededLater
    ? []
    : [
        {
          title: `Hand the object over from ${code(name)} with \`release()\`.`,
          rewrites: [replace(source.span, `${name}.release()`)],
        },
      ];
}

/** A copy that is only read, while nothing touches the original, can be a reference. */
function referInstead(body: Body, place: Place, original: string): Candidate[] {
  const [declarator, ...others] = place.statement.kind === "declaration" ? place.statement.declarators : [];
  const later = body.around(place).later.map(({ statement }) => statement);
  const type = declarator && body.variable(declarator.name, { ...place.span, start: place.span.end - 1 })?.type;
  if (!declarator || !type || others.length > 0 || !namesIn(place.statement).every((name) => name === original))
    return [];
  if (![...usesOf(later, declarator.name), ...usesOf(later, original)].every((use) => isRead(body, use, type)))
    return [];
  const written = body.file.text.slice(place.span.start, declarator.span.start).replace(/^const /, "");
  return [
    {
      title: `Refer to ${code(original)} instead of copying it.`,
      rewrites: [{ place, instead: [`const ${written}&${declarator.name} = ${original};`] }],
    },
  ];
}
