/** New variables and includes, in the words and the dialect of the file. */
import { textOf, wordsIn, type SourceFile, type Span } from "../../base/core/source.js";
import type { Definition, IndexedFile } from "../../frontend/index/definition.js";
import { categoryOf } from "../../frontend/sema/type.js";
import type { New } from "../../frontend/syntax/ast.js";
import { isShouted } from "../../frontend/syntax/tokens.js";
import type { Body, Place } from "../reading/body.js";
import type { Local } from "../reading/code.js";
import { findAll, isWritten } from "../reading/tree.js";
import { insert, type Splice } from "./patch.js";
import type { Rewrite } from "./rewrite.js";

const C99_SIGNS =
  /\bfor ?\((?:const )?\w+[\s*]+\w+\s*=|^[ \t]+(?:\}|\w+\(.*\);|return\b.*;|\w+ = .*;)\s*\n[ \t]+(?:const |unsigned )*(?:int|char|size_t|bool|long|struct \w+)[ *]+\w+ *[=;]/m;
const SPECIFIERS = /\b(static|inline|extern|virtual|mutable|register|constexpr|friend)\s+/g;
const PLAIN_TYPE = /^(?:(?:const|struct|enum|union|unsigned|signed|long|short) )*[\w:]+(?:<[^()]*>)?(?: const)?[ *]*$/;
const MAX_SEARCHED_HEADERS = 60;

export function mixesDeclarations(file: SourceFile): boolean {
  return C99_SIGNS.test(file.text);
}

/** A type is given as the text that goes before a name: `char *` or `int `. */
function asPrefix(written: string): string | undefined {
  const words = written
    .replace(/\*\s*\n\s*/g, "*")
    .replace(/\s+/g, " ")
    .trimStart()
    .replace(SPECIFIERS, "")
    .split(" ");
  const type = words.filter((word, at) => !(isShouted(word) && /\w/.test(words.slice(at + 1).join("")))).join(" ");
  return PLAIN_TYPE.test(type) && !/\bauto\b/.test(type) ? type : undefined;
}

export function typeOfLocal({ declaration, declarator }: Local): string | undefined {
  if (declaration.kind !== "declaration") return undefined;
  const { span, declarators } = declaration;
  const base = span.file.text.slice(span.start, declarators[0]?.span.start);
  const [, stars = "", name] = /^([\s*]*)(?:const\s+)?(\w+)\s*(?:$|[=({])/.exec(textOf(declarator.span)) ?? [];
  return isWritten(declaration) && name === declarator.name ? asPrefix(base + stars) : undefined;
}

/** What a function returns. */
export function typeOfDefinition({ span, nameSpan }: Definition): string | undefined {
  const head = span.file.text.slice(span.start, nameSpan.start);
  return asPrefix(head.replace(/^\s*template\s*<[^>]*>/, "").replace(/(\w+(<[^>]*>)?::)+$/, ""));
}

export function typeAfterNew(body: Body, made: New): string | undefined {
  const type = /^new\s+((?:unsigned )?[\w:]+(?:<[^()]*>)?)\s*(?:$|[[({])/.exec(body.copyOf(made))?.[1];
  return type === undefined ? undefined : body.style.pointerTo(type);
}

/** The type of the local or parameter that `name` means at `span`. */
export function typeOfVariable(body: Body, name: string, span: Span): string | undefined {
  const local = body.local(name, span);
  if (local) return typeOfLocal(local);
  const { nameSpan, bodyStart } = body.definition;
  const parameter = new RegExp(`[(,]([^(),]*[\\s*])${name}\\s*[,)]`).exec(
    body.file.text.slice(nameSpan.end, bodyStart),
  );
  return parameter?.[1] === undefined ? undefined : asPrefix(parameter[1]);
}

/** Gives a new variable its value just before `place`. Where C allows no declaration there, that goes to the top of the block. */
export function declareBefore(place: Place, type: string, name: string, written?: string): Rewrite[] {
  // Later lines were aligned with where the value stood, so it is broken anew.
  const value = written?.match(/\/\/|[#\\{]|"\s*\n/)
    ? written
    : written?.replace(/\(\s*\n\s*/g, "(").replace(/\s*\n\s*/g, " ");
  const { body, block, ancestors } = place;
  const { earlier } = body.around(place);
  const isAtTop = earlier.every(({ statement }) => statement.kind === "declaration");
  const followsLabel = ["label", "case"].includes(earlier.at(-1)?.statement.kind ?? "");
  if (body.isCpp || !block || isAtTop || (mixesDeclarations(body.file) && !followsLabel))
    return [{ place, first: [value === undefined ? `${type}${name};` : `${type}${name} = ${value};`] }];
  const home = ancestors.findLast((node, at) => node.kind === "block" && ancestors[at - 1]?.kind !== "switch");
  const places = body.placesIn(home?.kind === "block" ? home : body.root);
  const firstStatement = places.findIndex(({ statement }) => statement.kind !== "declaration");
  const lastDeclaration = places[firstStatement - 1];
  const declaration = [`${type.replace(/^const (?!.*\*)/, "")}${name};`];
  return [
    lastDeclaration
      ? { place: lastDeclaration, after: declaration }
      : { place: places[0] ?? place, first: declaration },
    ...(value === undefined ? [] : [{ place, first: [`${name} = ${value};`] }]),
  ];
}

/** Includes the first of `headers`, unless the file or one of its own headers has any of them. */
export function include({ definition, program, file }: Body, ...headers: [string, ...string[]]): Splice[] {
  const [header] = headers;
  const earlier = definition.file
    .definitions("include")
    .filter(
      (one) => one.span.start < definition.span.start && (!one.condition || one.condition === definition.condition),
    );
  const isWanted = ({ name }: Definition): boolean => headers.some((one) => name.startsWith(one));
  if (earlier.some(isWanted)) return [];
  const reached = new Set<IndexedFile>(program.includes.of(definition.file));
  for (const from of reached) {
    if (from.definitions("include").some(isWanted)) return [];
    for (const next of program.includes.of(from)) if (reached.size < MAX_SEARCHED_HEADERS) reached.add(next);
  }
  const isAlike = (name: string): boolean => name.startsWith("<") && name.includes(".") === header.includes(".");
  const alike = earlier.filter(({ name }) => isAlike(name));
  const next = alike.find(({ name }) => name > header);
  const previous = alike.at(-1) ?? earlier.at(-1);
  const lineStart = (offset: number, below = 0): number => file.offsetOf(file.lineAt(offset) + below);
  if (next) return [insert(file, lineStart(next.span.start), `#include ${header}\n`)];
  if (previous) return [insert(file, lineStart(previous.span.start, 1), `#include ${header}\n`)];
  const preamble = /^(?:\xEF\xBB\xBF)?(?:\s*(?:\/\/.*|\/\*[^]*?\*\/|#pragma once|#ifndef (\w+)\s+#define \1)\s*\n)*/;
  return [insert(file, preamble.exec(file.text)?.[0].length ?? 0, `#include ${header}\n\n`)];
}

/** `return f(p);` keeps its result in a variable, so that something can come between the two. */
export function resultFirst(place: Place, names: string[]): Rewrite[] | undefined {
  const { body, statement } = place;
  const { type } = body.ir.result;
  if (statement.kind !== "return" || !isWritten(statement) || !statement.value || statement.value.kind === "list")
    return undefined;
  const value = body.copyOf(place).replace(/^return\s*|\s*;$/g, "");
  if (type.name === "void" && type.pointers === 0) return [{ place, first: [`${value};`], instead: ["return;"] }];
  // A class may forbid the copy or count it, and a template's parameter may be `void`.
  const isPlain = !body.isCpp || ["scalar", "pointer", "string", "status"].includes(categoryOf(type));
  const written = typeOfDefinition(body.definition);
  if (
    !isPlain ||
    type.reference ||
    written === undefined ||
    findAll(statement, "binary").some(({ node }) => node.operator === ",")
  )
    return undefined;
  if (wordsIn(written).some((word) => body.local(word, place.span) ?? body.parameter(word))) return undefined;
  const name = body.freeName("result", "outcome");
  names.push(name);
  return [...declareBefore(place, written, name, value), { place, instead: [`return ${name};`] }];
}
