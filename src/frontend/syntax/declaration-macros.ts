/** Macros with no definition in reach that stand in a local declaration: as its type, or as an attribute. */
import { Intrinsic } from "./intrinsics.js";
import { STATEMENT_KEYWORDS } from "./keywords.js";
import { closingIndex, isShouted, synthetic, type Token } from "./tokens.js";

const words = (list: string): Set<string> => new Set(list.split(" "));

const BUILTINS = words("void int char long short unsigned signed float double bool _Bool auto typeof");
const QUALIFIERS = words("const static extern constexpr constinit inline struct union enum class _Noreturn _Atomic");
const NO_DECLARATION = words("using typedef namespace template operator co_return co_yield sizeof");
const TERMINATORS = words("= ; , { ( :");
/** These say nothing of a variable's lifetime. Any other attribute may be a `cleanup`. */
const HARMLESS = /used|align|deprecated|const|volatile|restrict|null|packed|section|init|^_+(user|iomem|force|far)$/i;

/** A name with its scope and arguments: tokens `from` up to, but not including, `to`. */
interface Word {
  from: number;
  to: number;
  text: string;
  /** The `(` of a macro's arguments, or -1. */
  open: number;
  isAfterPointer: boolean;
}

interface Declarator {
  words: Word[];
  hasBuiltinType: boolean;
  /** The index of the token that ends it. */
  end: number;
}

export function dropDeclarationMacros(tokens: Token[]): Token[] {
  const replacements = new Map<number, Token[]>();
  const replace = (from: number, to: number, replacement: Token[]): void => {
    for (let at = from; at < to; at++) replacements.set(at, at === from ? replacement : []);
  };
  for (let start = 1; start < tokens.length; start++) {
    if (!startsStatement(tokens, start)) continue;
    for (let at = start, isFirst = true; at >= 0; isFirst = false) {
      const declarator = readDeclarator(tokens, at, isFirst);
      const typeWords = declarator && isFirst && !declarator.hasBuiltinType ? 1 : 0;
      const attributes = declarator && attributesAmong(declarator.words, typeWords);
      if (!attributes) break;
      for (const word of declarator.words) {
        const mark = HARMLESS.test(word.text) ? [] : synthetic(tokens[word.from] as Token, Intrinsic.cleanup);
        if (attributes.includes(word)) replace(word.from, word.to, mark);
        // The `LIST(Node)` of `LIST(Node) *nodes` is a type like any other.
        else if (word.open >= 0 && word !== declarator.words.findLast((other) => !attributes.includes(other)))
          replace(word.open, word.to, []);
      }
      at = nextDeclarator(tokens, declarator.end);
    }
  }
  return replacements.size === 0 ? tokens : tokens.flatMap((token, at) => replacements.get(at) ?? [token]);
}

function startsStatement(tokens: Token[], at: number): boolean {
  const previous = tokens[at - 1]?.text;
  const isAfterBoundary = previous === ";" || previous === "{" || previous === "}" || previous === ":";
  return tokens[at]?.kind === "name" && (isAfterBoundary || (previous === "(" && tokens[at - 2]?.text === "for"));
}

function looksLikeMacro(text: string): boolean {
  return isShouted(text) || text.startsWith("_") || /unused|cleanup|aligned|^attr/i.test(text);
}

/** Undefined if the tokens from `start` on are no declarator, with a type before it if it `isFirst`. */
function readDeclarator(tokens: Token[], start: number, isFirst: boolean): Declarator | undefined {
  const declarator: Declarator = { words: [], hasBuiltinType: false, end: start };
  const text = (at: number): string => tokens[at]?.text ?? "";
  let isAfterPointer = false;
  let at = start;
  for (; !TERMINATORS.has(text(at)); at++) {
    const word = text(at);
    if (BUILTINS.has(word)) declarator.hasBuiltinType = true;
    else if (word === "*" || word === "&") isAfterPointer = true;
    else if (word === "[") at = closingIndex(tokens, at);
    else if (tokens[at]?.kind !== "name" || STATEMENT_KEYWORDS.has(word) || NO_DECLARATION.has(word)) return undefined;
    else if (!QUALIFIERS.has(word) && !word.startsWith(Intrinsic.cleanup)) {
      const from = at;
      while (at >= 0 && (text(at + 1) === "<" || text(at + 1) === "::"))
        at = text(at + 1) === "<" ? closingIndex(tokens, at + 1) : at + 2;
      const mayBeType = isFirst && declarator.words.length === 0 && !declarator.hasBuiltinType;
      const open = at >= 0 && text(at + 1) === "(" && (mayBeType || looksLikeMacro(word)) ? at + 1 : -1;
      if (open >= 0) at = closingIndex(tokens, open);
      declarator.words.push({ from, to: at + 1, text: word, open, isAfterPointer });
    }
    if (at < 0) return undefined;
  }
  // `f(a) * b` and `f(a) & g(b)` are expressions, where they are items of a list or follow the colon of a `?`.
  const [first] = declarator.words;
  const mayBeExpression =
    first && first.open >= 0 && isAfterPointer && (text(start - 1) === ":" || text(start - 1) === "{");
  if (mayBeExpression && text(at) !== "=" && !(text(at) === ";" && text(start - 1) === "{")) return undefined;
  return { ...declarator, end: at };
}

/** The words beyond the type and the name. Undefined if there is no name, or if one of them looks like no macro. */
function attributesAmong(all: Word[], typeWords: number): Word[] | undefined {
  const excess = all.length - typeWords - 1;
  if (excess <= 0) return excess === 0 ? [] : undefined;
  const plainest = (candidates: Word[]): Word | undefined => {
    const signs = ({ text, open }: Word): number =>
      looksLikeMacro(text)
        ? 1 + Number(open >= 0) + 2 * Number(HARMLESS.test(text)) + Number(text.includes("_")) / 2
        : 0;
    return candidates.toSorted((a, b) => signs(a) - signs(b) || b.from - a.from)[0];
  };
  const afterPointer = all.filter(({ isAfterPointer }) => isAfterPointer);
  const name = plainest(afterPointer.length > 0 ? afterPointer : all.slice(typeWords));
  const type =
    typeWords > 0 ? plainest(all.filter((word) => !word.isAfterPointer && word.from < (name?.from ?? 0))) : name;
  const attributes = all.filter((word) => word !== name && word !== type);
  return type && attributes.every(({ text }) => looksLikeMacro(text)) ? attributes : undefined;
}

/** The index after the comma that ends this declarator's initializer, or -1. */
function nextDeclarator(tokens: Token[], from: number): number {
  for (let at = from; at >= 0 && at < tokens.length; at++) {
    const { text } = tokens[at] as Token;
    if (text === ",") return at + 1;
    if (text === ";" || text === ")" || text === "}" || text === "<") break;
    if (text === "(" || text === "[" || text === "{") at = Math.max(at, closingIndex(tokens, at));
  }
  return -1;
}
