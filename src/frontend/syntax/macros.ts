import { LimitExceeded, MAX_FUNCTION_TOKENS, MAX_MACRO_DEPTH } from "../../base/core/limits.js";
import type { SourceFile, Span } from "../../base/core/source.js";
import { Intrinsic } from "./intrinsics.js";
import { retext, tokenize, type Expansion, type Token } from "./tokens.js";

export interface Macro {
  name: string;
  /** Undefined for an object-like macro. */
  parameters: string[] | undefined;
  isVariadic: boolean;
  body: Token[];
}

/** `pending` has the tokens after the name, the next one last. They tell `LOG(FATAL)` from `LOG("...")`. */
export type FindMacro = (name: Token, pending: readonly Token[]) => Macro | undefined;

/** An argument with statements and more tokens than this is substituted once, however often it is named. */
const MAX_REPEATED_ARGUMENT = 24;

export function parseMacro(directive: Span): Macro {
  const [, , name, ...rest] = tokenize(directive, false);
  const macro: Macro = { name: name?.text ?? "", parameters: undefined, isVariadic: false, body: rest };
  if (rest[0]?.text !== "(" || rest[0].start !== name?.end) return macro;
  const close = rest.findIndex(({ text }) => text === ")");
  const list = rest.slice(1, close);
  const parameters = list.filter(({ kind }) => kind === "name").map(({ text }) => text);
  const isVariadic = list.at(-1)?.text === "...";
  if (isVariadic && list.at(-2)?.kind !== "name") parameters.push("__VA_ARGS__");
  return { ...macro, parameters, isVariadic, body: rest.slice(close + 1) };
}

/** Expands macros. A token from a replacement text takes the span of the invocation; an argument keeps its own. */
export class Expander {
  private produced = 0;
  private nesting = 0;

  constructor(
    private readonly file: SourceFile,
    private readonly findMacro: FindMacro,
  ) {}

  expand(tokens: Token[]): Token[] {
    if (++this.nesting > MAX_MACRO_DEPTH) throw new LimitExceeded(`macros nest deeper than ${MAX_MACRO_DEPTH}`);
    const output: Token[] = [];
    const pending = tokens.toReversed();
    for (let token = pending.pop(); token; token = pending.pop()) {
      const macro = token.kind === "name" && !isExpanding(token) ? this.findMacro(token, pending) : undefined;
      const call = macro && (macro.parameters ? takeArguments(pending, macro) : { args: [], last: token });
      if (!macro || !call) {
        output.push(token);
        continue;
      }
      const replacement = this.substitute(macro, token, call.args, call.last);
      this.produced += replacement.length + 1;
      if (this.produced > MAX_FUNCTION_TOKENS * 4)
        throw new LimitExceeded(`macros expand to more than ${MAX_FUNCTION_TOKENS} tokens`);
      for (let at = replacement.length - 1; at >= 0; at--) pending.push(replacement[at] as Token);
    }
    this.nesting--;
    return output;
  }

  private substitute(macro: Macro, name: Token, args: Token[][], last: Token): Token[] {
    const expansion: Expansion = { name: macro.name, outer: name.expansion, depth: (name.expansion?.depth ?? 0) + 1 };
    if (expansion.depth > MAX_MACRO_DEPTH) throw new LimitExceeded(`macros nest deeper than ${MAX_MACRO_DEPTH}`);
    const invocation: Span = { file: this.file, start: name.start, end: Math.max(name.end, last.end) };
    const own = ({ kind, text }: Pick<Token, "kind" | "text">): Token => ({
      kind,
      text,
      start: invocation.start,
      end: invocation.end,
      macro: name.macro ?? macro.name,
      argumentOf: name.argumentOf,
      expansion,
    });
    const argumentFor = (token: Token | undefined): Token[] | undefined => {
      const position = token?.kind === "name" ? (macro.parameters?.indexOf(token.text) ?? -1) : -1;
      return position < 0 ? undefined : (args[position] ?? []);
    };
    const expanded = new Map<Token[], Token[]>();
    const result: Token[] = [];
    const { body } = macro;
    let isLeftEmpty = false;
    for (let at = 0; at < body.length; at++) {
      const token = body[at] as Token;
      const argument = argumentFor(token);
      if (token.text === "#" && argumentFor(body[at + 1])) {
        result.push(own({ kind: "string", text: '""' }));
        at++;
      } else if (token.text === "##" && at + 1 < body.length) {
        const next = body[++at] as Token;
        paste(result, argumentFor(next) ?? [own(next)], isLeftEmpty, own);
        isLeftEmpty = false;
      } else if (token.text === "__VA_OPT__") {
        const close = body.findIndex(({ text }, index) => index > at && text === ")");
        if (args[(macro.parameters?.length ?? 0) - 1]?.length) result.push(...body.slice(at + 2, close).map(own));
        at = Math.max(at, close);
      } else if (!argument) {
        result.push(own(token));
        isLeftEmpty = false;
      } else if (body[at + 1]?.text === "##") {
        for (const part of argument) result.push(part);
        isLeftEmpty = argument.length === 0;
      } else {
        const earlier = expanded.get(argument);
        const tokens =
          earlier ?? this.expand(argument.map((part) => (part.argumentOf ? part : asArgument(part, invocation))));
        expanded.set(argument, tokens);
        if (earlier && isLongBlock(earlier)) result.push(...stopInPlaceOf(earlier).map(own));
        else for (const part of tokens) result.push(part);
      }
      if (result.length > MAX_FUNCTION_TOKENS)
        throw new LimitExceeded(`macros expand to more than ${MAX_FUNCTION_TOKENS} tokens`);
    }
    return result;
  }
}

function asArgument(token: Token, invocation: Span): Token {
  const copy = retext(token, token.kind, token.text);
  copy.argumentOf = invocation;
  return copy;
}

function isExpanding({ text, expansion }: Token): boolean {
  for (let link = expansion; link; link = link.outer) if (link.name === text) return true;
  return false;
}

function takeArguments(pending: Token[], macro: Macro): { args: Token[][]; last: Token } | undefined {
  if (pending.at(-1)?.text !== "(") return undefined;
  const count = macro.parameters?.length ?? 0;
  const args: Token[][] = [[]];
  let depth = 0;
  for (let at = pending.length - 2; at >= 0; at--) {
    const token = pending[at] as Token;
    if (token.text === ")" && depth === 0) {
      // A different count means that some function shares the macro's name.
      if (!macro.isVariadic && args.length !== Math.max(1, count)) return undefined;
      pending.length = at;
      return { args, last: token };
    }
    depth += token.text === "(" ? 1 : token.text === ")" ? -1 : 0;
    if (token.text === "," && depth === 0 && !(macro.isVariadic && args.length >= count)) args.push([]);
    else args.at(-1)?.push(token);
  }
  return undefined;
}

function paste(result: Token[], right: Token[], isLeftEmpty: boolean, own: (token: Token) => Token): void {
  const left = result.at(-1);
  const [first, ...rest] = right;
  if (left?.text === "," && !first) result.pop();
  if (!first) return;
  // GNU's `, ## __VA_ARGS__` joins nothing: it only drops the comma before no arguments.
  const staysApart = left?.text === "," || (left?.kind === "punctuation" && first.kind !== "punctuation");
  if (!left || isLeftEmpty || staysApart) result.push(first);
  else result[result.length - 1] = own(retext(left, left.kind, left.text + first.text));
  for (const token of rest) result.push(token);
}

/** Type switches name one body many times, and nest. Its first copy stands for all. */
function isLongBlock(tokens: Token[]): boolean {
  const first = tokens[0]?.text;
  const last = tokens.at(-1)?.text;
  return (
    tokens.length > MAX_REPEATED_ARGUMENT &&
    first !== "[" &&
    first !== "(" &&
    (last === ";" || last === "}") &&
    tokens.some(({ text }) => text === ";")
  );
}

function stopInPlaceOf(block: Token[]): Pick<Token, "kind" | "text">[] {
  const words = [Intrinsic.stop, "(", ")", ";"];
  return (block[0]?.text === "{" ? ["{", ...words, "}"] : words).map((text) => ({
    kind: text === Intrinsic.stop ? "name" : "punctuation",
    text,
  }));
}
