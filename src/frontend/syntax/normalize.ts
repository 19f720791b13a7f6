/** Rewrites extensions, dialects and macros with no definition into code that the grammars accept. */
import type { SourceFile } from "../../base/core/source.js";
import { dropDeclarationMacros } from "./declaration-macros.js";
import { Intrinsic } from "./intrinsics.js";
import { STATEMENT_KEYWORDS } from "./keywords.js";
import { endOfBareOperand, nameOfSize } from "./measured.js";
import { completeStatements } from "./statement-macros.js";
import { closingIndex, isShouted, retext, type Token } from "./tokens.js";

const words = (list: string): Set<string> => new Set(list.split(" "));

const DROPPED = words(
  "__extension__ __restrict __restrict__ restrict register __volatile__ volatile __device__ __host__ __global__ " +
    "__constant__ __forceinline__ __forceinline __inline __inline__ __cdecl __stdcall __fastcall typename __unused co_await",
);
const ANNOTATIONS = words("__attribute__ __attribute __declspec alignas _Alignas __align__ _Pragma __pragma");
const UNEVALUATED = words(
  "offsetof __builtin_offsetof va_arg __builtin_va_arg typeid static_assert _Static_assert __builtin_types_compatible_p " +
    "__builtin_available __builtin_constant_p _Generic asm __asm __asm__ alignof _Alignof __alignof__",
);
const TYPE_OF = words("typeof __typeof __typeof__ decltype");
const STATIC = words("__shared__ thread_local __thread _Thread_local");
/** Every token that `dropExtensions` may do something about, apart from strings and what follows them. */
const REWRITTEN = new Set([
  ...DROPPED,
  ...ANNOTATIONS,
  ...UNEVALUATED,
  ...TYPE_OF,
  ...STATIC,
  ...words("sizeof [ << ->* . ..."),
]);

export function normalize(tokens: Token[], file: SourceFile, isCpp: boolean): Token[] {
  return dropDeclarationMacros(completeStatements(joinNames(dropExtensions(tokens), isCpp), file));
}

/** Makes one name of `operator->` and `operator T *`, and drops the macros and suffixes that stand beside a name or number. */
function joinNames(tokens: Token[], isCpp: boolean): Token[] {
  const output: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    if (token.kind !== "name") {
      output.push(token);
      continue;
    }
    const previous = output.at(-1);
    const open =
      isCpp &&
      token.text === "operator" &&
      ([".", "->", "::"].includes(previous?.text ?? "") || ["new", "delete"].includes(tokens[at + 1]?.text ?? ""))
        ? tokens.findIndex(({ text }, index) => index > at + 1 && text === "(")
        : -1;
    const isSuffix = previous?.kind === "number";
    const isSpecifier =
      previous?.text === "static" &&
      isShouted(token.text) &&
      tokens[at + 1]?.kind === "name" &&
      (tokens[at + 2]?.kind === "name" || tokens[at + 2]?.text === "::");
    if (open >= 0) {
      output.push(
        retext(
          token,
          "name",
          tokens
            .slice(at, open)
            .map(({ text }) => text)
            .join(""),
        ),
      );
      at = open - 1;
    } else if (!isSuffix && !isSpecifier) output.push(token);
  }
  return output;
}

export function dropExtensions(tokens: Token[]): Token[] {
  const output: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    const { text } = token;
    const previous = output.at(-1);
    if (token.kind !== "string" && previous?.kind !== "string" && !REWRITTEN.has(text)) {
      output.push(token);
      continue;
    }
    const next = tokens[at + 1];
    if (token.kind === "string") {
      // Literals join up, also across macros such as PRIu64.
      if (previous?.kind === "name" && !STATEMENT_KEYWORDS.has(previous.text) && previous.text !== "extern")
        output.pop();
      if (output.at(-1)?.kind !== "string") output.push(token);
    } else if (token.kind !== "name") {
      if (text === "[" && next?.text === "[" && tokens[at + 2]?.kind === "name") {
        const close = Math.max(at, closingIndex(tokens, at));
        const cleanup = cleanupIn(tokens.slice(at, close));
        if (cleanup) output.push(covering(token, tokens[close], cleanup));
        at = close;
      } else if (text === "<<" && next?.text === "<" && previous?.text !== "operator")
        at = rewriteLaunch(tokens, at, output);
      // A pointer to a member stands for a member of its own name.
      else if (text === "->*" || (text === "." && next?.text === "*" && ++at))
        output.push(retext(token, "punctuation", tokens[at + 1]?.kind === "name" ? text.replace("*", "") : "+"));
      else if (text === "..." && previous?.text !== "(" && next?.kind !== "name") at = dropEllipsis(tokens, at, output);
      else output.push(token);
    } else if (previous?.kind === "string") {
      if (next?.text === "(") at = Math.max(at, closingIndex(tokens, at + 1));
    } else if (STATIC.has(text)) {
      if (previous?.text !== "static" && previous?.text !== "extern" && next?.text !== "static")
        output.push(retext(token, "name", "static"));
    } else if (text === "typename" && next?.kind !== "name" && next?.text !== "::" && next?.text !== "...") {
      // In C it is a name like any other.
      output.push(token);
    } else if (!DROPPED.has(text) || previous?.text === "." || previous?.text === "->")
      at = replaceOperator(tokens, at, output);
  }
  return output;
}

/** Handles a word that takes parentheses and runs nothing. Returns the index of the last token used. */
function replaceOperator(tokens: Token[], at: number, output: Token[]): number {
  const token = tokens[at] as Token;
  const { text } = token;
  let open = at + 1;
  const isSpecial = text === "sizeof" || ANNOTATIONS.has(text) || UNEVALUATED.has(text) || TYPE_OF.has(text);
  while (isSpecial && (DROPPED.has(tokens[open]?.text ?? "") || tokens[open]?.text === "...")) open++;
  const close = isSpecial && tokens[open]?.text === "(" ? closingIndex(tokens, open) : -1;
  const bare = text === "sizeof" && open === at + 1 ? endOfBareOperand(tokens, open) : -1;
  if (bare >= 0) {
    output.push(covering(token, tokens[bare], nameOfSize(tokens.slice(open, bare + 1))));
    return bare;
  }
  if (close < 0 || (text === "sizeof" && ["->", ".", "["].includes(tokens[close + 1]?.text ?? ""))) {
    output.push(token);
    return at;
  }
  const inner = tokens.slice(open + 1, close).map((part) => part.text);
  const whole = (name: string): Token => covering(token, tokens[close], name);
  const cleanup = cleanupIn(tokens.slice(open, close));
  if (text === "sizeof") output.push(whole(nameOfSize(tokens.slice(open + 1, close))));
  else if (UNEVALUATED.has(text)) output.push(whole(Intrinsic.unknown));
  else if (TYPE_OF.has(text)) output.push(whole("typeof"));
  else if (cleanup) output.push(whole(cleanup));
  else if (inner.some((word) => word.includes("noreturn"))) output.push(whole("_Noreturn"));
  return close;
}

/** A name that stands for the tokens from `first` to `last`. */
function covering(first: Token, last: Token | undefined, name: string): Token {
  return Object.assign(retext(first, "name", name), { end: Math.max(first.end, last?.end ?? 0) });
}

/** The intrinsic for the `cleanup(f)` in a list of attributes, if it has one. */
function cleanupIn(list: Token[]): string | undefined {
  const word = list.findIndex(({ text }, at) => /^(__)?cleanup(__)?$/.test(text) && list[at + 1]?.text === "(");
  if (word < 0) return undefined;
  const argument = list.slice(word + 2, closingIndex(list, word + 1));
  const angle = argument.findIndex(({ text }) => text === "<");
  const name = argument.slice(0, angle < 0 ? undefined : angle).findLast(({ kind }) => kind === "name");
  return Intrinsic.cleanup + (name?.text ?? "");
}

/** Turns `<<<grid, block>>>(` into `(launch(grid, block),`. Returns the index of the last token used. */
function rewriteLaunch(tokens: Token[], start: number, output: Token[]): number {
  const origin = tokens[start] as Token;
  const mark = (text: string): Token => retext(origin, text === Intrinsic.launch ? "name" : "punctuation", text);
  for (let at = start; at < tokens.length && tokens[at]?.text !== ";"; at++) {
    if (![">", ">", ">", "("].every((text, offset) => tokens[at + offset]?.text === text)) continue;
    output.push(...["(", Intrinsic.launch, "("].map(mark), ...dropExtensions(tokens.slice(start + 2, at)), mark(")"));
    if (tokens[at + 4]?.text !== ")") output.push(mark(","));
    return at + 3;
  }
  return start;
}

/** Keeps the `...` of a parameter list, and drops that of a pack expansion or of `case 1 ... 9:`. */
function dropEllipsis(tokens: Token[], at: number, output: Token[]): number {
  if (output.at(-1)?.text === "," && tokens[at + 1]?.text === ")") output.push(tokens[at] as Token);
  return tokens[at + 1]?.kind === "number" ? at + 1 : at;
}
