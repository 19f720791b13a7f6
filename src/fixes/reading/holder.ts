/** The ways in which a function can name an object that it has acquired. */
import type { Acquisition } from "../../analysis/facts.js";
import { pointee, pointerTo, type Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";
import type { Body } from "./body.js";
import { findAll, rootName, sourceOf } from "./tree.js";

export interface Holder {
  text: string;
  /** As `spell` gives it. */
  spelling: string;
  type: Type | undefined;
  /** The variable that the path starts from. */
  root: string;
  /** It is a struct that has the object among its contents. */
  isContainer: boolean;
}

export function holderAt(body: Body, expression: Expression): Holder | undefined {
  const plain = withoutCasts(expression);
  const hasEffects = findAll(plain, "call", "update", "assign").length > 0;
  const root = rootName(plain) ?? (spell(plain).startsWith("this") ? "this" : undefined);
  if (root === undefined || hasEffects) return undefined;
  const text = plain.kind === "name" ? spell(plain) : sourceOf(plain);
  return { text, spelling: spell(plain), type: body.typeOf(plain), root, isContainer: false };
}

function fieldOf(body: Body, holder: Holder, field: string): Holder {
  const extend = (path: string): string =>
    path === "this"
      ? field
      : path.startsWith("&")
        ? `${path.slice(1)}.${field}`
        : path.startsWith("*")
          ? `(${path})->${field}`
          : `${path}->${field}`;
  const type = holder.type && body.program.types.field(pointee(holder.type), field)?.type;
  return { ...holder, text: extend(holder.text), spelling: extend(holder.spelling), type, isContainer: false };
}

export function addressOf(holder: Holder): Holder {
  const of = (path: string): string => (path.startsWith("*") ? path.slice(1) : `&${path}`);
  return {
    ...holder,
    text: of(holder.text),
    spelling: of(holder.spelling),
    type: holder.type && pointerTo(holder.type),
  };
}

export function holdersOf(body: Body, { argument, holder, part, family }: Acquisition): Holder[] {
  const given = argument ? holderAt(body, argument) : holder && holderAt(body, holder);
  if (!given) return [];
  const plain = argument && withoutCasts(argument);
  const filled = plain?.kind === "unary" && plain.operator === "&" ? holderAt(body, plain.operand) : undefined;
  if (body.program.models.isInitialized(family) && !part) return [{ ...given, isContainer: true }];
  if (part) {
    const whole = filled?.type?.pointers
      ? filled
      : given.type?.pointers === 0 && !given.type.isArray
        ? addressOf(given)
        : given;
    return [...(whole.text === "this" ? [] : [{ ...whole, isContainer: true }]), fieldOf(body, whole, part)];
  }
  if (!argument || filled) return [filled ?? given];
  // A callee that takes a reference fills the argument itself.
  const isSlot = (given.type?.pointers ?? 0) > 1;
  return [
    isSlot && given.type
      ? { ...given, text: `*${given.text}`, spelling: `*${given.spelling}`, type: pointee(given.type) }
      : given,
  ];
}
