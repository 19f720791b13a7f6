/** The statement that belongs to an acquisition: the author's own, the library's, or the acquirer's counterpart. */
import { suggestsRelease, wordsOf, type Acquisition } from "../analysis/facts.js";
import { uniqueBy } from "../base/core/collections.js";
import { ANY_FAMILY } from "../base/core/model.js";
import { lineOf, type Span } from "../base/core/source.js";
import { includes } from "../base/diff/file-change.js";
import type { Definition } from "../frontend/index/definition.js";
import type { Callee } from "../frontend/sema/callees.js";
import { pointee, UNKNOWN } from "../frontend/sema/type.js";
import { spell } from "../frontend/syntax/walk.js";
import type { Workbench } from "./candidate.js";
import { isDefinedIn, removedFrom } from "./history.js";
import { fits } from "./proof/well-typed.js";
import type { Body } from "./reading/body.js";
import type { Code } from "./reading/code.js";
import { missingArms } from "./reading/conditional-code.js";
import { dependentsOf } from "./reading/dependents.js";
import { Effects, effectsOf, effectsOfCallee, effectsOfEnd, isPure } from "./reading/effects.js";
import { addressOf, holderAt, type Holder } from "./reading/holder.js";
import {
  findAll,
  hasJump,
  inputsOf,
  isChanged,
  isWritten,
  namesIn,
  overwrites,
  releaserName,
  usesOf,
  type Of,
} from "./reading/tree.js";
import { isOwnedAsBefore } from "./same-owner.js";
import { include } from "./writing/declare.js";
import type { Splice } from "./writing/patch.js";

export interface Releaser {
  /** With its semicolon. */
  statement: string;
  by: string;
  holder: Holder;
  effects: Effects;
  includes: Splice[];
  /** The variables that the statement needs, and a place at which they mean the right thing. */
  needs: { names: string[]; at: Span };
}

/** The models do not count a function's arguments. These releasers need more than the object. */
const TAKES_MORE =
  /^(munmap|Virtual|Heap|cuMem(Unmap|AddressFree)|Release\w+(Elements|Chars|Critical)|Delete\w+Ref)|Async$|_ex$|clear_free|pop_free/;
/** The releasers that are declared apart from what they release. */
const HEADERS: Record<string, { c: string; cpp: string; signs: RegExp }> = {
  free: { c: "<stdlib.h>", cpp: "<cstdlib>", signs: /^[ \t].*(?<![\w.>*])(free|[mc]alloc|realloc) ?\(/m },
  close: { c: "<unistd.h>", cpp: "<unistd.h>", signs: /^[ \t].*(?<![\w.>*])close ?\(/m },
};
const MAKING = /(?:re|[mcz])?alloc(?:ate)?|(?:str|mem)?n?dup|new|create|open|make|init|_/g;
const UNMAKING = /free|destroy|delete|release|close|dispose|dealloc(?:ate)?|_/g;

export function releasersFor(body: Body, holder: Holder, acquisition: Acquisition, near: Span): Releaser[] {
  const own = releasesIn(body, holder, acquisition)
    .filter(({ span }) => [near, acquisition.source.span].some((at) => !missingArms(body.definition, span, at).length))
    .sort((a, b) => Math.abs(a.span.start - near.start) - Math.abs(b.span.start - near.start))
    .flatMap((node) => copyOf(body, holder, node) ?? [])
    .filter((releaser) => onlyReleases(body, releaser, acquisition));
  const library = libraryReleaser(body, holder, acquisition);
  // A block that has only just been allocated is not yet fit for the function that releases the finished object.
  const isPlain = ({ effects }: Releaser): boolean => !library || (effects.fields.freed.size === 0 && effects.isSilent);
  const counterpart = library ?? (own.length === 0 ? counterpartOf(body, holder, acquisition) : undefined);
  const all = [
    ...own.filter((one) => isPlain(one) || one.by === library?.by),
    ...(counterpart && onlyReleases(body, counterpart, acquisition) ? [counterpart] : []),
  ];
  return uniqueBy(all, ({ statement }) => statement);
}

/**
 * `batch_commit_and_free` does more than undo `batch_new`. A function of the project that is not seen to be silent
 * must be named for the type or the acquirer alone, or be a general `free` for any block.
 */
function onlyReleases(body: Body, { by, effects, holder }: Releaser, acquisition: Acquisition): boolean {
  if (by === "delete" || effects.isSilent || body.program.models.find(by)) return true;
  // Beside a silent releaser, one that prints or reports is for an object whose work is done.
  const isSilent = (callee: Callee): boolean => effectsOfCallee(body, callee).isSilent;
  if (effects.has("system") && !effects.has("closes") && neighboursOf(body, holder, acquisition).some(isSilent))
    return false;
  const written = body.local(holder.root, acquisition.source.span)?.declarator.type.name ?? "";
  const known = [acquisition.by, holder.type?.name ?? "", written].flatMap(wordsOf);
  const extra = wordsOf(by).filter((word) => !known.includes(word) && !suggestsRelease(word));
  const takesAnyBlock = body.program.callees.parameterType(resolve(body, by, holder), 0)?.name === "void";
  return extra.length === 0 || (takesAnyBlock && /free$/i.test(by) && !/and/i.test(by) && !effects.has("closes"));
}

/** The function's own releases of the object. */
function releasesIn(body: Body, { spelling }: Holder, { source }: Acquisition): Of<"call" | "delete">[] {
  const steps = body.flow.stepsAfter(source, (step) => overwrites(step, spelling));
  return findAll(steps, "call", "delete").flatMap(({ node }) => {
    const isGiven = inputsOf(node).some((input) => [spelling, `&${spelling}`].includes(spell(input)));
    const isMeant =
      node.kind === "delete" || body.callAt(node)?.callee.model?.releases || suggestsRelease(releaserName(node));
    return isGiven && isMeant && !body.callAt(node)?.callee.model?.allocates ? [node] : [];
  });
}

/** A release as the author wrote it, with the macro that checks its result unless that would leave the function. */
function copyOf(body: Body, holder: Holder, node: Of<"call" | "delete">): Releaser | undefined {
  const place = body.placeOf(node.span);
  const wrapper = node.span.argumentOf;
  const isWrapped = wrapper && place && wrapper.start === place.span.start && !hasJump(place.statement);
  if (!place || (!isWritten(node) && (hasJump(place.statement) || place.span.start !== node.span.start)))
    return undefined;
  const inputs = inputsOf(node);
  const given = inputs.find((input) => spell(input).replace(/^&/, "") === holder.spelling.replace(/^&/, ""));
  const others = inputs.filter((input) => input !== given);
  const isSettled = (name: string): boolean =>
    !usesOf(body.root, name).some(isChanged) && body.namesakes(name).every(({ declarator }) => declarator.initializer);
  // A pool or a context must be the one that the object came from.
  const isFromAcquirer = (name: string): boolean => isSettled(name) || name === holder.root;
  const own = given && holderAt(body, given);
  if (!own || !isPure(body, others) || !namesIn(others).every(isFromAcquirer)) return undefined;
  return {
    statement: `${body.copyOf({ span: isWrapped ? wrapper : node.span }).replace(/;$/, "")};`,
    by: releaserName(node),
    holder: { ...own, isContainer: holder.isContainer },
    effects: effectsOf(body, isWritten(node) ? node : place.statement),
    includes: [],
    needs: { names: namesIn(inputs), at: node.span },
  };
}

function resolve({ program, definition }: Code, name: string, holder: Holder): Callee {
  const shape = { name, argumentTypes: [holder.type ?? UNKNOWN], typeArguments: [] };
  return program.callees.named({ scope: [] }, shape, program.types.contextOf(definition));
}

/** Only for what comes straight from `new` or from a modelled function. A wrapper may give anything. */
export function libraryReleaser(
  body: Body,
  holder: Holder,
  { source, family, part }: Acquisition,
): Releaser | undefined {
  const { type, text, root } = holder;
  const common = { holder, needs: { names: [root], at: source.span }, includes: [] };
  if (part || !isWritten(source)) return undefined;
  if (source.kind === "new") {
    const isPlaced = source.placement.some((place) => !spell(place).endsWith("nothrow"));
    const made = body.program.types.resolve(source.type, body.program.types.contextOf(body.definition));
    if (isPlaced || type?.pointers !== made.pointers + 1 || type.name !== made.name) return undefined;
    const effects = new Effects().add("frees", effectsOfEnd(body, pointee(type)));
    return { ...common, statement: `delete${source.isArray ? "[]" : ""} ${text};`, by: "delete", effects };
  }
  const isModelled = body.callAt(source)?.callee.model !== undefined && family !== ANY_FAMILY;
  const name = isModelled ? body.program.models.releaserOf(family)?.name : undefined;
  const callee = name === undefined ? undefined : resolve(body, name, holder);
  if (name === undefined || callee?.model?.releases?.argument !== 0 || TAKES_MORE.test(name)) return undefined;
  if ((callee.model.arity ?? 1) !== 1) return undefined;
  const isConst = type?.pointers === 1 && (type.isConst || body.local(text, source.span)?.declarator.type.isConst);
  if (isConst && name !== "free") return undefined;
  const header = HEADERS[name];
  const isDeclared = !header || header.signs.test(body.file.text.slice(0, body.definition.span.end));
  const scope = name === "free" && /std::(free|malloc)\(/.test(body.file.text) ? "std::" : "";
  return {
    ...common,
    statement: `${scope}${name}(${isConst ? `(${body.style.pointerTo("void").trim()})` : ""}${text});`,
    by: name,
    effects: effectsOfCallee(body, callee),
    includes: isDeclared ? [] : include(body, body.isCpp ? header.cpp : header.c, header.c, header.cpp),
  };
}

/** The functions beside the acquirer that take such an object, and are seen to release it. */
function neighboursOf(body: Body, holder: Holder, { source, part }: Acquisition): Callee[] {
  const { declaration } = body.callAt(source)?.callee ?? {};
  const { type } = holder;
  if (!declaration || !type || !isWritten(source) || (part && !holder.isContainer)) return [];
  const neighbours = (declaration.parent?.children ?? declaration.file.definitions("function", "prototype")).filter(
    (other) => other.owner === declaration.owner && suggestsRelease(other.name) && other.name !== body.definition.name,
  );
  return uniqueBy(neighbours, ({ name }) => name)
    .filter((other) => isReachable(body, other))
    .map(({ name }) => resolve(body, name, holder))
    .filter((callee) => {
      const wanted = body.program.callees.parameterType(callee, 0);
      const isSame =
        wanted?.base === "record" ? type.base === "record" : [type.name, "void"].includes(wanted?.name ?? "");
      return (
        wanted &&
        isSame &&
        (wanted.isConst || !type.isConst) &&
        callee.signature?.parameters.length === 1 &&
        fits(body, type, wanted) &&
        releases(body, callee)
      );
    });
}

/** Where the type leaves a choice, or is only `void *` or `char *`, the name must mirror the acquirer's: `xfree`, `xmalloc`. */
function counterpartOf(body: Body, holder: Holder, acquisition: Acquisition): Releaser | undefined {
  const fitting = neighboursOf(body, holder, acquisition);
  const mirrors = fitting.filter(
    ({ name }) => name.toLowerCase().replace(UNMAKING, "") === acquisition.by.toLowerCase().replace(MAKING, ""),
  );
  const typed = fitting.filter((callee) => body.program.callees.parameterType(callee, 0)?.base !== "scalar");
  const [callee, ...others] = mirrors.length > 0 ? mirrors : typed;
  if (!callee || others.length > 0) return undefined;
  return {
    statement: `${callee.name}(${holder.text});`,
    by: callee.name,
    holder,
    effects: effectsOfCallee(body, callee),
    includes: [],
    needs: { names: [holder.root], at: acquisition.source.span },
  };
}

/** The base's releases that the change took out: each a line that ran whenever its block did. */
export function removedReleasers(bench: Workbench, holder: Holder, acquisition: Acquisition): Releaser[] {
  const { body, history } = bench;
  const { source } = acquisition;
  const releasers = removedFrom(body.definition, history).flatMap(({ text }) => {
    const lines = text.split("\n").map((line) => line.trim());
    return lines.flatMap((statement, at): Releaser[] => {
      const [, by = "", argument] = /^(\w+) ?\(([^()]*)\);$/.exec(statement) ?? [];
      const given = [holder, addressOf(holder)].find((one) => one.text === argument);
      const isGuarded = lines.slice(0, at).some((line) => /\b(if|else)\b/.test(line));
      if (
        !given ||
        isGuarded ||
        !suggestsRelease(by) ||
        (history?.wasDefined(by) && !isDefinedIn(body.program.index, by))
      )
        return [];
      const effects = effectsOfCallee(body, resolve(body, by, given));
      return [
        { statement, by, holder: given, effects, includes: [], needs: { names: [holder.root], at: source.span } },
      ];
    });
  });
  const fit = uniqueBy(releasers, ({ statement }) => statement).filter((one) => onlyReleases(body, one, acquisition));
  // Where the exit itself was rewritten, the proof shows that it hands nothing on.
  const exits = removedFrom(body.definition, history).filter(({ text }) =>
    fit.some((one) => text.includes(one.statement)),
  );
  return fit.length > 0 &&
    isOwnedAsBefore(
      bench,
      acquisition,
      exits.map(({ block }) => block).filter((block) => !includes(block.new, lineOf(source.span))),
    )
    ? fit
    : [];
}

/** Whether a plain call by its name compiles wherever one of the acquirer does. */
function isReachable({ definition, ir, program }: Body, other: Definition): boolean {
  if (other.condition && other.condition !== definition.condition && !isIncludeGuard(other.condition)) return false;
  if (other.owner !== "") return ir.hasReceiver && other.owner === definition.owner;
  const isInScope = other.parent?.kind !== "namespace" || other.parent.name === (definition.parent?.name ?? "");
  const declarations = program.index.globals(other.name);
  const isAbove = declarations.some(({ file, span }) => file === definition.file && span.start < definition.span.start);
  const elsewhere = declarations.filter(({ file }) => file !== definition.file);
  return isInScope && (isAbove || program.includes.reached(elsewhere, definition.file).length > 0);
}

function isIncludeGuard({ text }: Definition): boolean {
  return /^#\s*ifndef\s+\w+_H/i.test(text);
}

/** Whether a function is declared or seen to release its only parameter, or something derived from it. */
function releases(code: Code, callee: Callee): boolean {
  if (callee.model) return callee.model.releases !== undefined;
  const isReleasing = (body: Code): boolean => {
    const pointer = body.syntax.signature.parameters[0]?.name ?? "";
    const dependents = dependentsOf(body, { pointer, release: new Effects().add("unknown") });
    return findAll(body.root, "call", "delete").some(
      ({ node }) =>
        inputsOf(node).some((input) => dependents.has(input)) &&
        (effectsOf(body, node).has("frees", "closes") || suggestsRelease(releaserName(node))),
    );
  };
  return code.bodiesOf(callee)?.every(isReleasing) ?? false;
}

export function quoted({ statement }: Releaser): string {
  return `\`${statement.replace(/\s+/g, " ").replace(/;$/, "")}\``;
}
