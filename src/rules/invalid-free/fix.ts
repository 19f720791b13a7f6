/** Candidates for the release of something that no allocator returned. */
import { contains, textOf } from "../../base/core/source.js";
import type { Cause, FaultGroup } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Candidate, Workbench } from "../../fixes/candidate.js";
import type { Body, Place } from "../../fixes/reading/body.js";
import { acceptsNull, truthIfNull } from "../../fixes/reading/null-safety.js";
import {
  findAll,
  isLoop,
  isWritten,
  parentOf,
  readsOf,
  releaserName,
  usesOf,
  type Of,
} from "../../fixes/reading/tree.js";
import { typeAfterNew, typeOfDefinition, typeOfLocal } from "../../fixes/writing/declare.js";
import { dropRelease } from "../../fixes/writing/drop-release.js";
import { insert, replace, spliced } from "../../fixes/writing/patch.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";

export function candidatesFor([{ cause }]: FaultGroup, { body }: Workbench): Candidate[] {
  if (cause.kind === "unset") return startAsNull(body, cause);
  return cause.kind === "not-heap" ? invalidFreeCandidates(body, cause) : [];
}

function startAsNull(body: Body, { variable, release }: Cause<"unset">): Candidate[] {
  const declarator = body.locals.find((local) => local.declarator.span.start === variable.start)?.declarator;
  if (!declarator || declarator.initializer || declarator.args || variable.macro) return [];
  const { name, type, span } = declarator;
  const isTested = findAll(body.root, "if").some(
    ({ node }) => contains(node.then.span, release.source.span) && truthIfNull(node.condition, name) === false,
  );
  const isPlain = type.pointers > 0 && !type.isArray && textOf(span).endsWith(name);
  // `NULL` needs a header, which a file that never says so may lack.
  const isDeclared = body.style.null !== "NULL" || /\bNULL\b|<std(lib|io|def)\.h>/.test(span.file.text);
  if (!isPlain || !isDeclared || !(isTested || acceptsNull(body, release.source, name))) return [];
  // C++ forbids a jump past an initializer.
  if (findAll(body.root, "goto").some(({ node }) => node.span.start < span.start)) return [];
  return [{ title: `Start ${code(name)} as null.`, rewrites: [insert(span.file, span.end, ` = ${body.style.null}`)] }];
}

function invalidFreeCandidates(body: Body, { release, what, origin }: Cause<"not-heap">): Candidate[] {
  const { source } = release;
  const pointer = withoutCasts(release.pointer);
  const place = body.placeOf(source.span);
  // A releaser with a body may be at fault itself, and may do more than free.
  const isPlain =
    source.kind === "delete" || (source.kind === "call" && body.callAt(source)?.callee.model !== undefined);
  if (!place || !isWritten(pointer) || !isPlain || what === "interior" || what === "borrowed") return [];
  if (what === "slot") return objectForSlot(body, source, pointer, place);
  if (pointer.kind === "unary" && pointer.operator === "&") {
    const type = body.typeOf(pointer.operand);
    const title = `Release what ${code(spell(pointer.operand))} points to, not the variable.`;
    return type?.pointers && !type.isArray ? redirect(body, title, source, pointer, spell(pointer.operand)) : [];
  }

  const local = pointer.kind === "name" ? body.local(pointer.name, pointer.span) : undefined;
  const values = local && valuesOf(body, local.declarator.name, local.declarator.initializer);
  if (!local || !values) return [];
  const { name, type } = local.declarator;
  const isArray = (value: Expression): boolean =>
    value.kind === "name" && body.local(value.name, value.span)?.declarator.type.isArray === true;
  if (type.isArray || values.every((value) => isArray(value) || value.kind === "string" || spell(value) === "0")) {
    const rewrites = dropRelease(body, place, source);
    return rewrites ? [{ title: `Do not release ${code(name)}.`, rewrites }] : [];
  }
  const buffer = body.locals.find(({ declarator }) => declarator.span.start === origin?.start);
  const other = buffer?.declarator.name ?? "";
  const isVisible =
    buffer?.declarator.type.isArray &&
    body.local(other, place.span) === buffer &&
    buffer.declarator.type.name === type.name;
  if (!isVisible || place.statement.kind !== "expression" || !place.block) return [];
  const guarded = body.style.when(`${name} != ${other}`, [body.copyOf(place)]);
  return [
    { title: `Release ${code(name)} only when it is not ${code(other)}.`, rewrites: [{ place, instead: [guarded] }] },
  ];
}

/** All that a variable is ever given. Undefined if it is stepped, or its address is taken. */
function valuesOf(body: Body, name: string, initializer: Expression | undefined): Expression[] | undefined {
  const stores = usesOf(body.root, name)
    .filter((use) => body.mayChange(use))
    .map(parentOf);
  const values = stores.flatMap((store) => (store?.kind === "assign" && store.operator === "=" ? [store.value] : []));
  return values.length === stores.length
    ? [...values, ...(initializer ? [initializer] : [])].map(withoutCasts)
    : undefined;
}

/** The whole release is written anew, for the proof to watch. */
function redirect(
  body: Body,
  title: string,
  release: Of<"call" | "delete">,
  wrong: Expression,
  pointer: string,
): Candidate[] {
  if (!isWritten(release)) return [];
  const text = spliced(body.file.text, [replace(wrong.span, pointer)], release.span.start, release.span.end);
  return [
    {
      title,
      rewrites: [replace(release.span, text)],
      releases: [{ pointer, by: releaserName(release), origin: "new" }],
    },
  ];
}

/** The function made an object and stored it through `slot`. The release is meant for that object. */
function objectForSlot(body: Body, release: Of<"call" | "delete">, slot: Expression, releasing: Place): Candidate[] {
  const [store, ...others] = findAll(body.root, "assign").filter(
    ({ node }) => spell(node.target) === `*${spell(slot)}` && withoutCasts(node.value).kind !== "number",
  );
  const place = store && body.placeOf(store.node.span);
  if (!store || !place || others.length > 0 || store.ancestors.some(isLoop) || !isWritten(store.node)) return [];
  const value = withoutCasts(store.node.value);
  const title = `Release the object that is stored through ${code(spell(slot))}.`;
  const local = value.kind === "name" ? body.local(value.name, value.span) : undefined;
  if (local && body.pathTo(slot.span).includes(local.scope))
    return redirect(body, title, release, slot, local.declarator.name);

  // A variable that starts out null holds the object, or nothing, on every path to a `delete` that ends the function.
  const made = local ? local.declarator.initializer : value;
  const type =
    (local && typeOfLocal(local)) ??
    (made?.kind === "new" || made?.kind === "call" ? typeOfMade(body, made) : undefined);
  const home = body
    .placesIn(body.root)
    .findLast(({ span }) => span.start <= Math.min(place.span.start, releasing.span.start));
  const declared = local && body.placeOf(local.declarator.span);
  const isAlone =
    !local ||
    (declared?.statement.kind === "declaration" &&
      declared.statement.declarators.length === 1 &&
      body.namesakes(local.declarator.name).length === 1);
  const isLast = readsOf(body.flow.stepsAfter(release), spell(slot)).length === 0;
  if (!made || type === undefined || !home || release.kind !== "delete" || !isAlone || !isLast) return [];
  if (place.statement.kind !== "expression" || place.statement.expression !== store.node) return [];
  const name = local?.declarator.name ?? body.freeName("created", "new_object");
  const assignment = `${name} = ${body.copyOf(made)};`;
  const rewrites = [
    { place: home, first: [`${type}${name} = ${body.style.null};`] },
    declared
      ? { place: declared, instead: [assignment] }
      : { place, instead: [assignment, body.copyOf(place).replace(body.copyOf(value), name)] },
    replace(slot.span, name),
  ];
  return [{ title, rewrites, names: [name] }];
}

function typeOfMade(body: Body, value: Of<"new" | "call">): string | undefined {
  if (value.kind === "new") return typeAfterNew(body, value);
  const { callee, receiver } = body.callAt(value) ?? {};
  // Where several classes share the receiver's name, all whose method gives a value must agree.
  const namesakes = body.program.index.globals(receiver?.type.name ?? "").flatMap(({ children }) => children);
  const declarations = callee?.declaration
    ? [callee.declaration]
    : namesakes.filter(({ name }) => name === callee?.name);
  const [type, ...others] = new Set(declarations.map(typeOfDefinition).filter((one) => one !== "void "));
  // The callee may name its type from inside a namespace, so this function must name it the same way.
  const name = /^([\w:]+) ?\* ?$/.exec(type ?? "")?.[1];
  const isNamedHere = name !== undefined && new RegExp(`(?<![\\w:])${name}\\b`).test(body.definition.text);
  return isNamedHere && others.length === 0 && name !== "void" ? type : undefined;
}
