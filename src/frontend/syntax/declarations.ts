/** Reads types, variables and signatures from tokens, passing over the annotation macros that surround them. */
import { NONE } from "../../base/core/collections.js";
import { MAX_MACRO_DEPTH } from "../../base/core/limits.js";
import type { Parameter, Signature, TypeName } from "./ast.js";
import { lengthOfList } from "./measured.js";
import { closingIndex, isShouted, splitAtCommas, type Token } from "./tokens.js";

const SPECIFIERS = new Set(
  "static inline extern virtual explicit constexpr consteval constinit mutable friend typedef _Noreturn noreturn struct class union enum template public private protected".split(
    " ",
  ),
);
const BUILTINS = new Set("void int char long short unsigned signed float double bool _Bool".split(" "));

export function typeNamed(name: string, changes: Partial<TypeName> = {}): TypeName {
  const { scope = NONE, args = NONE, pointers = 0, reference = "", isArray = false, isConst = false } = changes;
  const { isTagged, builtin, lengths } = changes;
  return { name, scope, args, pointers, reference, isArray, isConst, isTagged, builtin, lengths };
}

export interface Declared {
  name: string;
  type: TypeName;
  specifiers: Set<string>;
  initializer: Token[] | undefined;
}

/** Reads a type and, if `expectsName`, the name that it declares. */
function parseDeclared(tokens: readonly Token[], expectsName: boolean, depth = 0): Declared {
  const declared: Declared = { name: "", type: typeNamed(""), specifiers: new Set(), initializer: undefined };
  const { type } = declared;
  const words: Pick<TypeName, "name" | "scope" | "args">[] = [];
  let wordsBeforeStar = -1;
  for (let at = 0; at < tokens.length; at++) {
    const { text, kind } = tokens[at] as Token;
    const last = words.at(-1);
    if (text === "=" || text === "{" || text === ":") {
      if (text !== ":") declared.initializer = tokens.slice(text === "=" ? at + 1 : at);
      break;
    } else if (text === "const") type.isConst ||= type.pointers === 0;
    else if (SPECIFIERS.has(text) && !(expectsName && endsDeclarator(tokens[at + 1]))) declared.specifiers.add(text);
    else if (kind === "name") {
      if (BUILTINS.has(text)) type.builtin = type.builtin ? `${type.builtin} ${text}` : text;
      if (last && tokens[at - 1]?.text === "::")
        words[words.length - 1] = { name: text, scope: last.scope.concat(last.name), args: NONE };
      else if (!(last && BUILTINS.has(text) && BUILTINS.has(last.name)))
        words.push({ name: text === "typeof" ? "auto" : text, scope: NONE, args: NONE });
    } else if (text === "*" || text === "&" || text === "&&") {
      if (wordsBeforeStar < 0) wordsBeforeStar = words.length;
      if (text === "*") type.pointers++;
      else type.reference = text;
    } else if (text === "<" || text === "[" || text === "(") {
      const close = closingIndex(tokens, at);
      if (close < 0) break;
      const inner = tokens.slice(at + 1, close);
      if (text === "[") {
        type.isArray = true;
        type.lengths = [...(type.lengths ?? []), inner.map((token) => token.text)];
      } else if (
        text === "(" &&
        (inner[0]?.text === "*" || inner[0]?.text === "&" || tokens[close + 1]?.text === "(")
      ) {
        const name = inner.findLast((token) => token.kind === "name")?.text ?? "";
        const equals = tokens.findIndex((token, index) => index > close && token.text === "=");
        return {
          ...declared,
          name,
          type: typeNamed("function", { pointers: 1 }),
          initializer: equals < 0 ? undefined : tokens.slice(equals + 1),
        };
      } else if (text === "(" && last && isShouted(last.name) && words.length > 1) words.pop();
      else if (text === "<" && last && tokens[at - 1]?.text !== "template" && depth < MAX_MACRO_DEPTH)
        last.args = splitAtCommas(inner, true).map((part) => parseDeclared(part, false, depth + 1).type);
      at = close;
    }
  }
  if (declared.initializer && type.lengths?.length === 1 && type.lengths[0]?.length === 0)
    type.lengths = [lengthOfList(declared.initializer)];
  const after = wordsBeforeStar < 0 ? undefined : words.splice(wordsBeforeStar);
  if (expectsName && after) declared.name = (after.find(({ name }) => !isShouted(name)) ?? after[0])?.name ?? "";
  else if (expectsName && words.length > 1) {
    while (words.length > 2 && isShouted(words.at(-1)?.name ?? "")) words.pop();
    declared.name = words.pop()?.name ?? "";
  }
  const word = words.length > 1 ? (words.findLast(({ name }) => !isShouted(name)) ?? words.at(-1)) : words[0];
  if (word) ({ name: type.name, scope: type.scope, args: type.args } = word);
  type.isTagged = declared.specifiers.has("struct") || declared.specifiers.has("union");
  return declared;
}

/** A specifier never does, so the `class` of `int class;` is a name, as C allows. */
function endsDeclarator(token: Token | undefined): boolean {
  return token === undefined || token.text === "=" || token.text === "[" || token.text === ";";
}

export function parseType(tokens: readonly Token[]): TypeName {
  return parseDeclared(tokens, false).type;
}

/** The declarator called `name` in a statement that may declare several. */
export function parseVariable(tokens: readonly Token[], name: string): Declared {
  const [first = [], ...others] = splitAtCommas(tokens.at(-1)?.text === ";" ? tokens.slice(0, -1) : tokens, true);
  const body = first.findIndex(({ text }) => text === "{");
  const definesType =
    body >= 0 &&
    body < first.findLastIndex(({ text }) => text === name) &&
    !first.slice(0, body).some(({ text }) => text === "=");
  const lead = definesType ? [...first.slice(0, body), ...first.slice(closingIndex(first, body) + 1 || body)] : first;
  const head = parseDeclared(lead, true);
  if (definesType && head.name === "")
    return { ...head, name, type: { ...head.type, name: head.type.name === name ? "" : head.type.name } };
  const own = head.name === name ? undefined : others.find((part) => part.some(({ text }) => text === name));
  if (!own || !lead[0]) return head;
  const { type, initializer } = parseDeclared([{ ...lead[0], kind: "name", text: "T" }, ...own], true);
  return {
    ...head,
    name,
    initializer,
    type: {
      ...head.type,
      pointers: type.pointers,
      isArray: type.isArray,
      reference: type.reference,
      lengths: type.lengths,
    },
  };
}

export function parseParameters(tokens: readonly Token[]): Parameter[] {
  const isParameter = (part: Token[]): boolean =>
    part.length > 1 || (part.length === 1 && part[0]?.text !== "void" && part[0]?.text !== "...");
  return splitAtCommas(tokens, true)
    .filter(isParameter)
    .map((part) => {
      const { name, type, initializer } = parseDeclared(part, true);
      return asParameter(name, type, initializer !== undefined);
    });
}

function asParameter(name: string, type: TypeName, hasDefault: boolean): Parameter {
  return {
    name,
    type: typeNamed(type.name, { ...type, pointers: type.pointers + Number(type.isArray), isArray: false }),
    hasDefault,
  };
}

export interface Header {
  signature: Signature;
  /** The index of the `:` before a constructor's initializers, or -1. */
  colon: number;
}

/** Reads everything before a function's body. `name` finds the parameter list among annotations. */
export function parseHeader(tokens: readonly Token[], name: string): Header {
  const templateParameters: string[] = [];
  const word = name[0] === "~" ? name.slice(1) : name;
  let from = 0;
  let open = -1;
  let close = -1;
  let nameAt = -1;
  let colon = -1;
  let isNamed = false;
  let returnsPointer = false;
  let oldStyle: Parameter[] | undefined;
  for (let at = 0; at < tokens.length && colon < 0; at++) {
    const { text } = tokens[at] as Token;
    const start = at;
    if (text === "template" && tokens[at + 1]?.text === "<") {
      at = Math.max(at, closingIndex(tokens, at + 1));
      for (const part of splitAtCommas(tokens.slice(start + 2, at), true))
        templateParameters.push(templateParameterName(part));
      from = at + 1;
    } else if (text === "(" && !isNamed && holdsDeclarator(tokens, at, word)) returnsPointer = true;
    else if (text === "operator" && !isNamed && name !== "operator") {
      at += 2;
      while (at < tokens.length && tokens[at]?.text !== "(") at++;
      [nameAt, open, close, isNamed] = [start, at, (at = Math.max(at, closingIndex(tokens, at))), true];
    } else if (text === "(" || text === "[" || text === "{") {
      at = Math.max(at, closingIndex(tokens, at));
      if (isNamed || text !== "(" || tokens[start - 1]?.text === "noexcept") continue;
      nameAt =
        tokens[start - 1]?.text === ">"
          ? tokens.findLastIndex((token, index) => index < start && token.text === word)
          : start - 1;
      open = start;
      close = at;
      isNamed = tokens[nameAt]?.text === word;
    } else if (text === ":" && open >= 0) colon = at;
    else if (text === ";" && isNamed && (oldStyle = oldStyleParameters(tokens, open, close))) break;
    else if (text === ";" && at < tokens.length - 1) [from, open, isNamed] = [at + 1, -1, false];
  }
  const { type, specifiers } = parseDeclared(tokens.slice(from, Math.max(from, startOfName(tokens, nameAt))), false);
  const trailing = open < 0 || oldStyle ? [] : tokens.slice(close + 1, colon < 0 ? undefined : colon);
  const arrow = trailing.findIndex(({ text }) => text === "->");
  for (const { text } of arrow < 0 ? trailing : trailing.slice(0, arrow))
    specifiers.add(/NO_?RETURN/.test(text) ? "_Noreturn" : text);
  if (tokens.slice(from, nameAt).some(({ text }) => /no_?return/i.test(text))) specifiers.add("_Noreturn");
  const list = open < 0 ? [] : tokens.slice(open + 1, close);
  const returns = arrow < 0 ? type : parseType(trailing.slice(arrow + 1).filter(({ text }) => text !== "override"));
  return {
    signature: {
      returns: returnsPointer ? typeNamed("function", { pointers: 1 }) : returns,
      parameters: oldStyle ?? parseParameters(list),
      isVariadic: list.some(({ text }) => text === "..."),
      specifiers,
      templateParameters,
    },
    colon,
  };
}

/** Whether the parenthesis at `open` is the first of `void (*name(int))(int)`. */
function holdsDeclarator(tokens: readonly Token[], open: number, name: string): boolean {
  const inner = tokens.slice(open + 1, closingIndex(tokens, open));
  const isPointer = inner.some(({ text }) => text === "*" || text === "&");
  return isPointer && inner.some(({ text }, at) => text === name && inner[at + 1]?.text === "(");
}

/** The parameters of `f(a, b) char *b;`, in the style of K&R, where one that is not declared is an `int`. */
function oldStyleParameters(tokens: readonly Token[], open: number, close: number): Parameter[] | undefined {
  const list = splitAtCommas(tokens.slice(open + 1, close), false);
  const declarations: Token[][] = [[]];
  for (const token of tokens.slice(close + 1)) {
    if (token.text === ";") declarations.push([]);
    else if (token.kind === "name" || declarations.length > 1 || declarations[0]?.length)
      declarations.at(-1)?.push(token);
  }
  const names = list.map((part) => (part.length === 1 ? (part[0] as Token).text : ""));
  const declarationOf = (name: string): Token[] | undefined =>
    declarations.find((own) =>
      own.some(({ text }, at) => text === name && own[at - 1]?.text !== "struct" && own[at + 1]?.text !== "]"),
    );
  if (names.includes("") || !names.some(declarationOf)) return undefined;
  return names.map((name) => {
    const declaration = declarationOf(name);
    return asParameter(name, declaration ? parseVariable(declaration, name).type : typeNamed("int"), false);
  });
}

export function templateParameterName(tokens: Token[]): string {
  const equals = tokens.findIndex(({ text }) => text === "=");
  return tokens.slice(0, equals < 0 ? undefined : equals).findLast(({ kind }) => kind === "name")?.text ?? "";
}

/** Steps back over `A<T>::~` in front of a function's name. */
function startOfName(tokens: readonly Token[], nameAt: number): number {
  let at = tokens[nameAt - 1]?.text === "~" ? nameAt - 1 : nameAt;
  while (tokens[at - 1]?.text === "::") {
    at -= 2;
    for (let depth = 0; at > 0 && (depth > 0 || tokens[at]?.text === ">"); at--)
      depth += tokens[at]?.text === ">" ? 1 : tokens[at]?.text === "<" ? -1 : 0;
  }
  return at;
}
