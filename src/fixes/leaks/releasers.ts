/** The statements that could release an object, the project's own first. */
import { uniqueBy } from "../../core/collections.js";
import { contains, wordsIn, type Span } from "../../core/source.js";
import type { Acquisition } from "../../engine/resource.js";
import { suggestsEnding, suggestsRelease } from "../../sema/naming.js";
import type { Expression } from "../../syntax/ast.js";
import { calleeName, spell } from "../../syntax/walk.js";
import { removedFrom, type History } from "../history.js";
import type { Body } from "../reading/body.js";
import { missingArms } from "../reading/conditional-code.js";
import { holderAt, type Holder } from "../reading/holder.js";
import { findAll, hasJump, isWritten, type Of } from "../reading/tree.js";
import type { Splice } from "../writing/patch.js";
import { callOf } from "./release-call.js";
import { habitsOf, isRawBlock, neighboursOf, plainReleasers } from "./releaser-names.js";

export interface Releaser {
  /** With its semicolon. */
  statement: string;
  holder: Holder;
  includes: Splice[];
}

/** The acquiring code, which may lie in another function than the release. */
export interface Origin {
  body: Body;
  acquisition: Acquisition;
}

/** The function's releases of what `holder` names, or of the same object under another name. */
export function releasesIn(
  body: Body,
  holder: Holder,
  acquisition?: Acquisition,
): { node: Of<"call" | "delete">; holder: Holder }[] {
  const events = body.pass.run.releases.filter((one) => acquisition && one.acquisition === acquisition);
  return findAll(body.root, "call", "delete").flatMap(({ node }) => {
    const name = node.kind === "call" ? calleeName(node.callee) : "delete";
    const event = events.find((one) => one.release.source === node);
    const receiver =
      node.kind === "call" && node.callee.kind === "member" && node.args.length === 0 ? [node.callee.object] : [];
    const inputs: Expression[] = node.kind === "call" ? [...receiver, ...node.args] : [node.operand];
    const given = inputs.find((input) => [holder.spelling, `&${holder.spelling}`].includes(spell(input)));
    const isNamed = suggestsRelease(name) || (event !== undefined && suggestsEnding(name));
    const pointer = given ?? (event && !event.release.part ? event.release.pointer : undefined);
    const own = isNamed && pointer ? holderAt(body, pointer) : undefined;
    return own ? [{ node, holder: { ...own, isContainer: holder.isContainer } }] : [];
  });
}

/** A release as the author wrote it, with the macro that checks its result unless that would leave the function. */
function asStatement(body: Body, node: Expression): string | undefined {
  const place = body.placeOf(node.span);
  const wrapper = node.span.argumentOf;
  const isWrapped = wrapper && place && wrapper.start === place.span.start && !hasJump(place.statement);
  if (!isWritten(node) && (!place || hasJump(place.statement) || place.span.start !== node.span.start))
    return undefined;
  return `${body.copyOf({ span: isWrapped ? wrapper : node.span }).replace(/;$/, "")};`;
}

export function releasersFor(
  body: Body,
  holder: Holder,
  origin: Origin,
  near: Span,
  history: History | undefined,
): Releaser[] {
  const { acquisition } = origin;
  const own = releasesIn(body, holder, acquisition).flatMap(({ node, holder }) => {
    const statement = asStatement(body, node);
    const isCompiled = [near, acquisition.source.span].some(
      (span) => missingArms(body.definition, node.span, span).length === 0,
    );
    return statement === undefined || !isCompiled || contains(near, node.span)
      ? []
      : [{ statement, holder, includes: [], at: node.span.start }];
  });
  const earlier = own.filter(({ at }) => at < near.start && at > acquisition.source.span.start).reverse();
  const named = (names: string[]): Releaser[] =>
    [...new Set(names)].flatMap((name) => callOf(body, name, holder, origin) ?? []);
  const removed = removedReleases(body, holder, history);
  // A block that has only just been allocated is not yet fit for the function that releases the finished object.
  const isRaw = !holder.isContainer && isRawBlock(acquisition);
  const plain = holder.isContainer && acquisition.part ? [] : named(plainReleasers(origin, isRaw, holder));
  const habitual = isRaw ? [] : named([...habitsOf(origin), ...neighboursOf(origin, holder)]);
  const later = own.filter((release) => !earlier.includes(release));
  const isPlain = ({ statement }: Releaser): boolean =>
    holder.type?.base !== "record" ||
    statement.startsWith("delete") ||
    plain.some((one) => wordsIn(statement).includes(wordsIn(one.statement)[0] ?? ""));
  const all = isRaw
    ? [...removed, ...earlier, ...later.filter(isPlain), ...plain, ...later]
    : [...removed, ...earlier, ...later, ...habitual, ...plain];
  return uniqueBy(all, ({ statement }) => statement);
}

/** The base's releases of the same pointer, each a statement on a line of its own that cannot leave the function. */
function removedReleases(body: Body, holder: Holder, history: History | undefined): Releaser[] {
  const lines = removedFrom(body.definition, history).flatMap(({ text }) =>
    text.split("\n").map((line) => line.trim()),
  );
  const isRelease = (line: string): boolean =>
    [`(${holder.text})`, `, ${holder.text})`, ` ${holder.text};`].some((use) => line.includes(use)) &&
    /^[\w.:>[\] -]+(\(.*\))?;$/.test(line) &&
    !/^(if|for|while|else|return)\b|CHECK|RETURN|GOTO/.test(line) &&
    wordsIn(line.replace(holder.text, "")).some(suggestsRelease);
  return lines.filter(isRelease).map((statement) => ({ statement, holder, includes: [] }));
}

export function quoted({ statement }: Releaser): string {
  return `\`${statement.replace(/\s+/g, " ").replace(/;$/, "")}\``;
}
