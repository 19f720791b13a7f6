/** What the whole repository does with one field, read from the tokens around each mention of it. */
import { cached, uniqueBy } from "../core/collections.js";
import type { Definition } from "../index/definition.js";
import { tokenize, type Token } from "../syntax/tokens.js";
import type { ClassInfo } from "./class-info.js";
import { suggestsEnding, suggestsKeeping, suggestsRelease, wordsOf } from "./naming.js";
import type { Program } from "./program.js";
import { mentions } from "./usage.js";

/** A field that more files use has too common a name, or too wide a life, to judge. */
const MAX_FILES = 30;

/** The functions that may use a field. Undefined if there are too many to read. */
export function usersOfField(program: Program, record: ClassInfo, field: string): Definition[] | undefined {
  const { index } = program;
  const family = [record.definition, ...index.subclasses(record.name)];
  const outside = family.flatMap((member) =>
    member.children.flatMap(({ kind, name }) => (kind === "prototype" ? index.qualified(member.name, name) : [])),
  );
  const files = uniqueBy([...family, ...outside], ({ file }) => file).map(({ file }) => file);
  const all = new Set([...files, ...index.filesUsingField(field)]);
  if (all.size > MAX_FILES) return undefined;
  return [...all].flatMap((file) =>
    file.definitions("function", "lambda", "macro").filter((user) => mentions(user, field)),
  );
}

const knownTokens = new WeakMap<Definition, Token[]>();

/** A constructor or destructor is asked about each field of its class. */
function bodyTokens(user: Definition): Token[] {
  return cached(knownTokens, user, () =>
    tokenize(user.kind === "macro" ? user.span : { ...user.span, start: user.bodyStart }, false),
  );
}

/** Whether `user` may release the field's value, or pass it to something that would. */
export function mayDisposeOf(user: Definition, field: string): boolean {
  if (!user.text.includes(field)) return false;
  const tokens = bodyTokens(user);
  const isMember = (at: number): boolean =>
    user.owner !== "" || user.kind !== "function" || ["->", "."].includes(tokens[at - 1]?.text ?? "");
  return tokens.some(({ text }, at) => text === field && isMember(at) && isDisposal(tokens, at, user));
}

export function handsOut({ text }: Definition, field: string): boolean {
  return new RegExp(`return\\s+(this->)?${field.replaceAll("$", "\\$")}\\s*;`).test(text);
}

/** Whether `user` disposes of the field only to put a new object in its place. */
export function onlyReplaces(user: Definition, field: string): boolean {
  if (user.kind !== "function" || suggestsRelease(user.name)) return false;
  const tokens = bodyTokens(user);
  const uses: number[] = [];
  tokens.forEach(({ text }, at) => text === field && uses.push(at));
  const disposals = uses.filter((at) => isDisposal(tokens, at, user));
  const isRelease = (at: number): boolean =>
    tokens
      .slice(tokens.findLastIndex(({ text }, start) => start < at && [";", "{", "}"].includes(text)) + 1, at)
      .some(({ text }) => suggestsRelease(text) || text.includes("realloc"));
  const last = disposals.every(isRelease) ? (disposals.at(-1) ?? Infinity) : Infinity;
  const values = uses
    .filter((at) => tokens[at + 1]?.text === "=")
    .map((at) => ({
      at,
      value: tokens.slice(
        at + 2,
        tokens.findIndex(({ text }, end) => end > at && text === ";"),
      ),
    }));
  const isNew = (value: Token[]): boolean => value.some(({ text }) => text === "new" || text === "(");
  return values.every(({ value }) => isNew(value)) && values.some(({ at, value }) => at + 2 + value.length > last);
}

function isDisposal(tokens: Token[], at: number, user: Definition): boolean {
  const text = (index: number): string => tokens[index]?.text ?? "";
  const disposes = (name: string): boolean =>
    suggestsRelease(name) || suggestsEnding(name) || /realloc|swap|exchange|move|_ptr$/.test(name);
  if (text(at + 1) === "=") return false;
  if (text(at + 1) === "->") return text(at + 3) === "(" && suggestsRelease(text(at + 2));
  let start = at;
  while (["->", "."].includes(text(start - 1))) start -= 2;
  if (text(start - 1) === ":" && text(at + 1) === ")")
    return tokens.slice(at).some(({ kind, text }) => kind === "name" && disposes(text));
  let depth = 0;
  for (let index = start - 1; index >= 0 && ![";", "{", "}"].includes(text(index)); index--) {
    const word = text(index);
    if (
      word === "delete" ||
      (depth === 0 &&
        (word === "return" || word === "=") &&
        [";", ",", ")"].includes(text(at + 1)) &&
        isHandOver(tokens, index, user))
    )
      return true;
    if (word === ")") depth++;
    else if (word === "(" && depth > 0) depth--;
    // In `Owner<T> old(field)` the name is a variable's, and the object that it declares takes the value.
    else if (word === "(" && tokens[index - 1]?.kind === "name" && text(index - 2) === ">") return true;
    else if (word === "(" && tokens[index - 1]?.kind === "name")
      return disposes(text(index - 1)) || (suggestsKeeping(text(index - 1)) && text(at + 1) !== "[");
    else if (word === "(" && text(index - 1) === ">") {
      const template = tokens.findLast((_, i) => i < index && text(i + 1) === "<")?.text ?? "";
      if (!template.endsWith("_cast") || disposes(user.name)) return true;
    }
  }
  return false;
}

/** A copy into another field or out of the function hands the value over; one into a local may, if something is released there. */
function isHandOver(tokens: Token[], operator: number, user: Definition): boolean {
  if (tokens[operator]?.text === "return")
    return (
      !/^(get|operator)|^[a-z_]+$/i.test(user.name) ||
      suggestsRelease(user.name) ||
      /take|detach|steal/i.test(user.name)
    );
  const isLocal =
    tokens[operator - 1]?.kind === "name" &&
    !["->", "."].includes(tokens[operator - 2]?.text ?? "") &&
    !(tokens[operator - 2]?.text === "*" && [";", "{", "}", ")"].includes(tokens[operator - 3]?.text ?? ""));
  return !isLocal || tokens.some(({ kind, text }) => kind === "name" && suggestsRelease(text));
}

/** The destructor of a class, or the function that releases a struct: one named so, which takes a pointer to it. */
export function finisherOf(program: Program, record: ClassInfo, near: Definition[]): Definition | undefined {
  const { callees, types, frontEnd } = program;
  const destructor = callees.destructorOf(record);
  if (destructor) return destructor.bodies[0] ?? destructor.declaration;
  const siblings = record.fields.map(({ name }) => name);
  const takesRecord = (candidate: Definition): boolean =>
    frontEnd
      .signature(candidate)
      .parameters.some(({ type }) => types.resolve(type, types.contextOf(candidate)).record === record);
  const candidates = uniqueBy(near, ({ file }) => file).flatMap(({ file }) =>
    file.functions().filter(({ name }) => suggestsRelease(name)),
  );
  const disposed = (candidate: Definition): number =>
    siblings.filter((name) => mentions(candidate, name) && mayDisposeOf(candidate, name)).length;
  // `rule_free` may be the one for `filter_rule`, but `rule_free_pattern` is not.
  const isNamedFor = ({ name }: Definition): boolean => {
    const words = wordsOf(name);
    const last = words.findLast((word) => !suggestsRelease(word)) ?? "";
    return wordsOf(record.name).some((word) => word.startsWith(last) || last.startsWith(word));
  };
  return candidates.find(
    (candidate) => takesRecord(candidate) && disposed(candidate) + Number(isNamedFor(candidate)) * 2 >= 2,
  );
}
