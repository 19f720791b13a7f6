/** What a name means when no local or field has it: a constant, a global variable or a function. */
import { memoize } from "../../base/core/memoize.js";
import { query } from "../../queries/query.js";
import type { Definition, IndexedFile } from "../index/definition.js";
import { parseVariable } from "../syntax/declarations.js";
import { closingIndex, isShouted, numberValue, splitAtCommas, tokenize, type Token } from "../syntax/tokens.js";
import { isHeader } from "./includes.js";
import type { Program } from "./program.js";
import { categoryOf, INTEGER, UNKNOWN, type Type } from "./type.js";

export type Global =
  | { kind: "constant"; value: number; type: Type }
  /** A constant whose value is out of reach. */
  | { kind: "symbol"; isFailure: boolean; type: Type }
  | { kind: "variable"; type: Type; isDeclared: boolean }
  | { kind: "function"; type: Type };

const STANDARD_CONSTANTS = new Map([
  ["INVALID_SOCKET", -1],
  ["EOF", -1],
  ["STDIN_FILENO", 0],
  ["STDOUT_FILENO", 1],
  ["STDERR_FILENO", 2],
]);
const SUCCESS = /(^|_)(SUCCESS|OK|NO_ERROR)$|[a-z]Success$|^kO[Kk]$/;
const FAILURE =
  /^(WSA)?E[A-Z2]{2,}$|^EAI_|NOT_FOUND$|(^|_)(ERR|ERROR|FAIL|FAILED|FAILURE|E)(_|$)|[a-z](Error|Invalid)([A-Z]|$)/;
const WRITES = /^([-+*/%&|^]|<<|>>)?=$|^\+\+$|^--$/;
const MAX_NAMESAKES = 8;

const enumeratorsOf = memoize((definition: Definition) => {
  const tokens = tokenize({ ...definition.span, start: definition.bodyStart }).filter(
    ({ kind }) => kind !== "directive",
  );
  const values = new Map<string, number>();
  let next: number | undefined = 0;
  for (const [name, ...rest] of splitAtCommas(tokens.slice(1, -1), false)) {
    const equals = rest.findIndex(({ text }) => text === "=");
    const value: number | undefined =
      equals >= 0 ? constantValue(rest.slice(equals + 1), values) : rest[0]?.text === "(" ? undefined : next;
    if (name && value !== undefined) values.set(name.text, value);
    next = value === undefined ? undefined : value + 1;
  }
  return values;
});

export class Globals {
  private static readonly find = query(
    "global",
    ({ globals }: Program, file: IndexedFile, name: string, qualifier: string | undefined): Global =>
      globals.look(name, qualifier, file),
    { key: (_, name, qualifier) => (qualifier ? `${qualifier}::${name}` : name) },
  );

  constructor(private readonly program: Program) {}

  find(name: string, qualifier: string | undefined, file: IndexedFile): Global {
    return Globals.find(this.program, file, name, qualifier);
  }

  private look(name: string, qualifier: string | undefined, from: IndexedFile): Global {
    const { index, includes } = this.program;
    const all = index
      .globals(name)
      .filter(
        ({ kind, file }) =>
          kind === "variable" ||
          kind === "function" ||
          (kind === "enumerator" && (file === from || isHeader(file.path))),
      );
    const scoped = all.filter(
      ({ parent }) => qualifier !== undefined && (parent?.name === qualifier || parent?.parent?.name === qualifier),
    );
    const near = includes
      .nearest(qualifier ? scoped : all, from)
      .slice(0, MAX_NAMESAKES)
      .filter((candidate) => candidate.name === name);
    const [first] = near;
    if (first?.kind === "function") return { kind: "function", type: UNKNOWN };
    if (first?.kind === "variable") return this.variable(first, all, from);
    const values = new Set(near.map(({ parent }) => parent && enumeratorsOf(parent).get(name)));
    const [value] = values;
    if (values.size === 1 && value !== undefined) return { kind: "constant", value, type: INTEGER };
    const standard = first ? undefined : STANDARD_CONSTANTS.get(name);
    if (standard !== undefined) return { kind: "constant", value: standard, type: INTEGER };
    if (!first && SUCCESS.test(name)) return { kind: "constant", value: 0, type: INTEGER };
    const isConstant = first !== undefined || isShouted(name) || /^k[A-Z]/.test(name) || FAILURE.test(name);
    return isConstant
      ? { kind: "symbol", isFailure: FAILURE.test(name), type: UNKNOWN }
      : { kind: "variable", type: UNKNOWN, isDeclared: false };
  }

  private variable(nearest: Definition, namesakes: Definition[], from: IndexedFile): Global {
    const { frontEnd, types } = this.program;
    const read = (definition: Definition): ReturnType<typeof parseVariable> =>
      parseVariable(frontEnd.declarationTokens(definition), nearest.name);
    const isExtern = read(nearest).specifiers.has("extern");
    const defining = isExtern
      ? namesakes.filter(({ kind, file }) => kind === "variable" && !isHeader(file.path))
      : [nearest];
    const definition = defining.length === 1 && defining[0] ? defining[0] : nearest;
    const declared = read(definition);
    if (declared.specifiers.has("static") && definition.file !== from && !isHeader(definition.file.path))
      return { kind: "variable", type: UNKNOWN, isDeclared: false };
    const type = types.resolve(declared.type, types.contextOf(definition));
    const value =
      categoryOf(type) === "scalar" && declared.initializer
        ? constantValue(declared.initializer, new Map())
        : undefined;
    const isFixed =
      value !== undefined &&
      (type.isConst ||
        declared.specifiers.has("constexpr") ||
        (declared.specifiers.has("static") && isNeverWritten(definition)));
    return isFixed ? { kind: "constant", value, type } : { kind: "variable", type, isDeclared: true };
  }
}

function constantValue(tokens: Token[], known: ReadonlyMap<string, number>): number | undefined {
  const [first, second, third] = tokens;
  if (!first) return undefined;
  if (tokens.length === 1)
    return first.kind === "number"
      ? numberValue(first.text)
      : first.text === "true"
        ? 1
        : first.text === "false"
          ? 0
          : known.get(first.text);
  if (first.text === "(" && closingIndex(tokens, 0) === tokens.length - 1)
    return constantValue(tokens.slice(1, -1), known);
  const rest = first.text === "-" && tokens.length === 2 ? constantValue(tokens.slice(1), known) : undefined;
  if (rest !== undefined) return -rest;
  const [left, right] =
    tokens.length === 3 && third && second?.text === "<<"
      ? [constantValue([first], known), constantValue([third], known)]
      : [];
  return left === undefined || right === undefined ? undefined : left * 2 ** right;
}

/** For a variable that only its own file can name. */
function isNeverWritten(variable: Definition): boolean {
  const { file, end } = variable.span;
  if (isHeader(file.path)) return false;
  const tokens = tokenize({ file, start: end, end: file.text.length }, false);
  return !tokens.some(
    ({ text }, at) =>
      text === variable.name &&
      (WRITES.test(tokens[at + 1]?.text ?? "") || ["&", "++", "--", ","].includes(tokens[at - 1]?.text ?? "")),
  );
}
