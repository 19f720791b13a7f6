/** Candidates for a field that nothing releases: a release in the destructor or free function, or a new destructor. */
import { textOf } from "../../core/source.js";
import type { Acquisition } from "../../engine/resource.js";
import type { Definition } from "../../index/definition.js";
import type { Detail, Fault } from "../../rules/fault.js";
import { code } from "../../rules/wording.js";
import { categoryOf, type Type } from "../../sema/type.js";
import type { Candidate, Workbench } from "../candidate.js";
import type { Body } from "../reading/body.js";
import { armsAround } from "../reading/conditional-code.js";
import type { Holder } from "../reading/holder.js";
import { indentAt } from "../reading/style.js";
import { findAll, isJump } from "../reading/tree.js";
import { restoreAround } from "../restore.js";
import { addPublicMembers } from "../writing/class-members.js";
import type { Rewrite } from "../writing/rewrite.js";
import { forbidCopy, mayBeCopied } from "./copies.js";
import { holdsOnlyNewObjects, isAlwaysOwnedOrNull, type OwningField } from "./owning-field.js";
import { quoted, releasersFor, releasesIn, type Releaser } from "./releasers.js";

/** The function that is to release the field. */
interface Finisher {
  /** The function itself, or for one that is yet to be written another method of the class. */
  body: Body;
  name: string;
  /** Its name for the object: a parameter, or `this`. */
  parent: string;
  add(statement: string): Rewrite[] | undefined;
}

const MAX_RELEASERS = 2;

export function fieldLeakCandidates(
  fault: Fault,
  detail: Extract<Detail, { kind: "unreleased-field" }>,
  bench: Workbench,
): Candidate[] {
  const { field, record, releasedIn, before } = detail;
  if (before) return restoreAround(before, bench, `Release ${code(field)} as before.`);
  const { body: maker } = bench;
  const { types } = maker.program;
  const acquisition = acquisitionAt(maker, fault, detail.family);
  const declared = record && types.field(types.typeOfClass(record), field);
  if (!record || !acquisition || !declared || declared.isStatic) return [];
  const owning = { record, field, maker, acquisition };
  const isCollection = isSequenceOfPointers(declared.type);
  const isOwned = isCollection ? holdsOnlyNewObjects(owning) : isOneValue(declared.type) && isAlwaysOwnedOrNull(owning);
  const finisher = isOwned && (releasedIn ? existingFinisher(releasedIn, owning, bench) : newDestructor(owning));
  if (!finisher || (finisher.parent === "this" && mayBeCopied(maker.program, record))) return [];

  const { body, name, parent } = finisher;
  const text = parent === "this" ? field : `${parent}->${field}`;
  if (isCollection) {
    // Only the maker's file is known to see the elements' destructor.
    const rewrites = body.file === maker.file ? finisher.add(deleteEach(body, text, acquisition.family)) : undefined;
    return rewrites ? [{ title: `Delete the elements of ${code(field)} in ${code(name)}.`, rewrites }] : [];
  }
  const holder: Holder = { text, spelling: text, type: declared.type, root: parent, isContainer: false };
  return releasersFor(body, holder, { body: maker, acquisition }, body.root.span, undefined)
    .slice(0, MAX_RELEASERS)
    .flatMap((releaser, rank) => {
      const rewrites = finisher.add(guarded(body, releaser));
      const title = `Release ${code(field)} in ${code(name)} with ${quoted(releaser)}.`;
      return rewrites ? [{ title, rewrites: [...rewrites, ...releaser.includes], rank }] : [];
    });
}

/** The rule may presume an owner that the analysis of the function does not track. Only a `new` is then beyond doubt. */
function acquisitionAt({ pass, root }: Body, { origin }: Fault, family: string): Acquisition | undefined {
  const source = findAll(root, "new").find(({ node }) => node.span === origin)?.node;
  return (
    pass.run.acquired().find((one) => one.source.span === origin) ??
    (source && { source, by: "new", family, basis: "model", evidence: [] })
  );
}

function isOneValue(type: Type): boolean {
  return ["pointer", "scalar", "unknown"].includes(categoryOf(type));
}

function isSequenceOfPointers(type: Type): boolean {
  return ["vector", "deque"].includes(categoryOf(type)) && type.args[0]?.pointers === 1;
}

function deleteEach(body: Body, collection: string, family: string): string {
  const { style } = body;
  const release = family.replace("new", "delete");
  const name = style.isModern ? body.freeName("element", "owned") : body.freeName("i", "index");
  return style.isModern
    ? style.block(`${style.keyword("for")}(${style.pointerTo("auto")}${name} : ${collection})`, [`${release} ${name};`])
    : style.block(`${style.keyword("for")}(size_t ${name} = 0; ${name} < ${collection}.size(); ++${name})`, [
        `${release} ${collection}[${name}];`,
      ]);
}

/** The field is null in an object that never filled it. */
function guarded({ program, style }: Body, { statement, holder }: Releaser): string {
  const name = /^[\w:]+/.exec(statement)?.[0].replace("std::", "") ?? "";
  const isSafe = name === "delete" || program.models.find(name)?.releases?.acceptsNull === true;
  return isSafe ? statement : style.when(style.isSet(holder.text), [statement]);
}

function existingFinisher(
  definition: Definition,
  { record, field }: OwningField,
  bench: Workbench,
): Finisher | undefined {
  const [pass] = definition.kind === "function" ? bench.head.examine(definition).analysis.passes : [];
  const parent = pass?.run.ir.parameters.find(({ type }) => type.record === record && type.pointers === 1)?.name;
  if (!pass || parent === undefined) return undefined;
  const body = bench.bodyOf(pass);
  return { body, name: definition.name, parent, add: (statement) => addTo(body, parent, field, statement) };
}

/** Ahead of whatever forgets the field or releases the struct itself, and otherwise at the end. */
function addTo(body: Body, parent: string, field: string, statement: string): Rewrite[] | undefined {
  const forgets = new RegExp(`\\b${field}(\\s*=[^=]|\\.clear\\b)|\\bmemset\\s*\\(\\s*${parent}\\s*,`);
  const forgetter = body.placesIn(body.root).find(({ span }) => forgets.test(textOf(span)));
  if (forgetter)
    return forgetter.statement.kind === "expression" ? [{ place: forgetter, before: [statement] }] : undefined;
  const whole: Holder = { text: parent, spelling: parent, type: undefined, root: parent, isContainer: false };
  const [own, ...others] = releasesIn(body, whole).flatMap(({ node }) => body.placeOf(node.span) ?? []);
  if (own) return others.every(({ block }) => block === own.block) ? [{ place: own, before: [statement] }] : undefined;
  const places = body.placesIn(body.root);
  const last = places.findLast(
    (place) => !isJump(place.statement) && armsAround(body.definition, place.span).length === 0,
  );
  if (last) return [{ place: last, after: [statement] }];
  const { file, start, end } = body.root.span;
  if (places.length > 0 || file.text[start] !== "{") return undefined;
  const indent = indentAt(file, body.definition.nameSpan.start);
  const comments = file.text.slice(start, end - 1).trimEnd();
  const text = `\n${body.style.layOut([statement], indent + body.style.unit)}\n${indent}`;
  return [{ file, start: start + comments.length, end: end - 1, text }];
}

/** A class that comes to own something must not be copied, or both copies would release it. */
function newDestructor({ record, field, maker }: OwningField): Finisher | undefined {
  const { style, program, file } = maker;
  // A destructor takes the implicit moves away, which a `unique_ptr` member needs.
  const needsMoves = record.definition.text.includes("unique_ptr");
  // A class without a destructor that hands the pointer out may mean its caller to own it.
  const isHandedOut = new RegExp(`return\\s+${field}\\s*;`).test(file.text);
  if (!style.isModern || record.definition.span.file !== file || needsMoves || isHandedOut) return undefined;
  const name = `~${record.name}`;
  const add = (statement: string): Rewrite[] => {
    const destructor = statement.includes("\n")
      ? style.block(`${name}()`, [statement], true)
      : `${name}() { ${statement} }`;
    return [addPublicMembers(record, [destructor, ...forbidCopy(program, record)], style)];
  };
  return { body: maker, name, parent: "this", add };
}
