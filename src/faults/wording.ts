/** Phrases that several rules share. */
import type { Acquisition, Invalidation, Evidence, Release } from "../analysis/facts.js";
import { lineOf, textOf, type Span } from "../base/core/source.js";
import type { Expression } from "../frontend/syntax/ast.js";
import { spell, withoutCasts } from "../frontend/syntax/walk.js";

const MAX_QUOTED = 60;

export function code(text: string): string {
  const line = text.replace(/\s+/g, " ").replaceAll("`", "'").trim();
  return `\`${line.length > MAX_QUOTED ? `${line.slice(0, MAX_QUOTED - 3)}...` : line}\``;
}

/** As the author wrote it, unless it came out of a macro. */
export function written(expression: Expression): string {
  const plain = withoutCasts(expression);
  return plain.span.macro || plain.kind === "name" ? spell(plain) : textOf(plain.span);
}

/** The place that `&p` or `out` stands for when a callee fills it. */
function filledBy(argument: Expression, part: string | undefined): string {
  const plain = withoutCasts(argument);
  if (plain.kind === "unary" && plain.operator === "&") return written(plain.operand);
  return plain.kind === "this" && part ? part : written(plain);
}

/** The author's name for an object, or "" if it never got one. */
export function nameOf({ holder, argument, part }: Acquisition): string {
  return argument ? filledBy(argument, part) : holder ? written(holder) : "";
}

/** A macro's own variable means nothing to the author, though fingerprints go by it. */
function shownNameOf(acquisition: Acquisition): string {
  return nameOf({ ...acquisition, holder: acquisition.writtenHolder ?? acquisition.holder });
}

export function objectPhrase(acquisition: Acquisition): string {
  const name = shownNameOf(acquisition);
  const { part, by, source } = acquisition;
  if (part?.startsWith("#")) return `what ${code(name || by)} holds`;
  if (part && name !== part)
    return name ? `the ${code(part)} that ${code(name)} holds` : `the ${code(part)} of what ${code(by)} returns`;
  return name
    ? code(name)
    : source.kind === "new"
      ? `the object from ${code(spell(source))}`
      : `what ${code(by)} returns`;
}

export function capitalized(sentence: string): string {
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}

export function acquisitionStep(acquisition: Acquisition): Evidence {
  const { by, source } = acquisition;
  const name = shownNameOf(acquisition);
  const maker = source.span.macro ?? by;
  if (by === "release")
    return { span: source.span, note: `\`release()\` gives up ownership${name && ` to ${code(name)}`}` };
  return {
    span: source.span,
    note: name
      ? `${capitalized(objectPhrase(acquisition))} is acquired by ${code(maker)}`
      : `${code(maker)} acquires it`,
  };
}

export function releasedPhrase({ pointer, part }: Release): string {
  if (part?.startsWith("#")) return `what ${code(written(pointer))} holds`;
  return part ? `the ${code(part)} of ${code(written(pointer))}` : code(written(pointer));
}

export function releaseStep({ span, by }: Invalidation): Evidence {
  return { span, note: `${code(span.macro ?? by)} releases it` };
}

export function onLine(span: Span): string {
  return `on line ${lineOf(span)}`;
}

export function optional<T, R>(item: T | undefined, make: (item: T) => R): R[] {
  return item === undefined ? [] : [make(item)];
}
