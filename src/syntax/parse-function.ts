import { LimitExceeded, MAX_FUNCTION_TOKENS } from "../core/limits.js";
import type { SourceFile } from "../core/source.js";
import type { Expression, FunctionSyntax } from "./ast.js";
import { parseHeader } from "./declarations.js";
import { child, childOfType } from "./node-reader.js";
import { dropExtensions, normalize } from "./normalize.js";
import { parseAnyway, parseTokens, type Language, type ParseNode, type ParseTree } from "./parser.js";
import { StatementReader } from "./read-statement.js";
import { simplify } from "./second-try.js";
import { retext, type Token } from "./tokens.js";

function synthetic(origin: Token, words: string): Token[] {
  return words.split(" ").map((text) => retext(origin, /\w/.test(text) ? "name" : "punctuation", text));
}

/** The `{` that pairs with the last token, or -1. */
function bodyIndex(tokens: Token[]): number {
  let depth = 0;
  for (let at = tokens.length - 1; at >= 0 && (depth > 0 || at === tokens.length - 1); at--) {
    const { text } = tokens[at] as Token;
    if (text === "}") depth++;
    else if (text === "{" && --depth === 0) return at;
  }
  return -1;
}

interface Reading {
  reader: StatementReader;
  definition: ParseNode | undefined;
  damagedAt: number;
}

function read(tokens: Token[], { root, damagedAt }: ParseTree, file: SourceFile, language: Language): Reading {
  const reader = new StatementReader(file, tokens);
  reader.parseArguments = (list) => {
    const expression =
      list[0] && parseExpression([...synthetic(list[0], "f ("), ...list, ...synthetic(list[0], ")")], file, language);
    return expression?.kind === "call" ? expression.args : undefined;
  };
  const definition = childOfType(root, "function_definition");
  return {
    reader,
    definition,
    damagedAt: definition && root.children.length === 1 ? damagedAt : Math.max(damagedAt, 0),
  };
}

function readIfWhole(tokens: Token[], file: SourceFile, language: Language): Reading | undefined {
  const tree = parseTokens(tokens, language);
  const reading = tree && read(tokens, tree, file, language);
  return reading && reading.damagedAt < 0 ? reading : undefined;
}

/** Simplifies the body if it must, and last of all looks for the damage. */
function readBody(start: Token[], body: Token[], file: SourceFile, language: Language): Reading {
  const asWritten = readIfWhole(start.concat(body), file, language);
  if (asWritten) return asWritten;
  const simple = start.concat(simplify(body));
  return read(simple, parseAnyway(simple, language), file, language);
}

/**
 * Parses one function from its expanded tokens. The grammar sees only the body, under a plain head: annotation macros
 * in real heads are its commonest cause of errors. Undefined if there is no body to find.
 */
export function parseFunction(
  tokens: Token[],
  name: string,
  file: SourceFile,
  language: Language,
): FunctionSyntax | undefined {
  if (tokens.length > MAX_FUNCTION_TOKENS)
    throw new LimitExceeded(`the function has more than ${MAX_FUNCTION_TOKENS} tokens`);
  const open = bodyIndex(tokens);
  const brace = tokens[open];
  if (!brace) return undefined;
  const head = dropExtensions(tokens.slice(0, open));
  const { signature, colon } = parseHeader(head, name);
  const start = colon < 0 ? synthetic(brace, "void f ( )") : [...synthetic(brace, "X :: X ( )"), ...head.slice(colon)];
  const body = normalize(tokens.slice(open), file);
  const { reader, definition, damagedAt } = readBody(start, body, file, language);
  const block = child(definition, "body");
  const damage = damagedAt < 0 ? undefined : reader.span({ from: damagedAt, to: damagedAt + 1 });
  return {
    signature,
    initializers: reader.initializers(childOfType(definition, "field_initializer_list")),
    body: block ? reader.block(block) : { kind: "block", statements: [], span: reader.span({ from: 0, to: 1 }) },
    damage,
  };
}

function parseExpression(tokens: Token[], file: SourceFile, language: Language): Expression | undefined {
  const [first] = tokens;
  if (!first) return undefined;
  const whole = [...synthetic(first, "void f ( ) { return"), ...tokens, ...synthetic(first, "; }")];
  const reading = readIfWhole(whole, file, language);
  const block = child(reading?.definition, "body");
  const statement = block && reading?.reader.block(block).statements[0];
  return statement?.kind === "return" ? statement.value : undefined;
}
