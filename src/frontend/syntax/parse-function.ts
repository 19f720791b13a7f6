import { LimitExceeded, MAX_FUNCTION_TOKENS } from "../../base/core/limits.js";
import type { SourceFile } from "../../base/core/source.js";
import type { Expression, FunctionSyntax } from "./ast.js";
import { parseHeader } from "./declarations.js";
import { child, childOfType } from "./node-reader.js";
import { dropExtensions, normalize } from "./normalize.js";
import { parseAnyway, parseTokens, type Language, type ParseNode, type ParseTree } from "./parser.js";
import { StatementReader } from "./read-statement.js";
import { simplify } from "./second-try.js";
import { openingIndex, synthetic, type Token } from "./tokens.js";

/** The handlers of a function-try-block go into the body, with the `try`. */
function splitAtBody(tokens: Token[]): { head: Token[]; body: Token[] } | undefined {
  const last = openingIndex(tokens, tokens.length - 1);
  let open = last;
  for (
    let word;
    open > 0 && tokens[(word = openingIndex(tokens, open - 1) - 1)]?.text === "catch" && tokens[word - 1]?.text === "}";
  )
    open = openingIndex(tokens, word - 1);
  const brace = tokens[open];
  if (brace?.text !== "{") return undefined;
  const [head, body] = [tokens.slice(0, open), tokens.slice(open)];
  if (open === last) return { head, body };
  return {
    head: head.filter(({ text }) => text !== "try"),
    body: [...synthetic(brace, "{ try"), ...body, ...synthetic(tokens.at(-1) as Token, "}")],
  };
}

/** Macros or `#if` may make several functions of what was outlined as one. All but the last would go unread. */
function earlierBodyIn(head: Token[]): Token | undefined {
  if (head.some(({ text }) => text === "requires" || text === "[")) return undefined;
  return head.find(({ text, macro }, at) => text === "{" && head[at - 1]?.text === ")" && macro === undefined);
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
  const parts = splitAtBody(tokens);
  if (!parts) return undefined;
  const brace = parts.body[0] as Token;
  const head = dropExtensions(parts.head);
  const { signature, colon } = parseHeader(head, name);
  const start = colon < 0 ? synthetic(brace, "void f ( )") : [...synthetic(brace, "X :: X ( )"), ...head.slice(colon)];
  const body = normalize(parts.body, file, language === "cpp");
  const { reader, definition, damagedAt } = readBody(start, body, file, language);
  const block = child(definition, "body");
  const unread = earlierBodyIn(colon < 0 ? head : head.slice(0, colon));
  const damage =
    damagedAt < 0
      ? unread && { file, start: unread.start, end: unread.end }
      : reader.span({ from: damagedAt, to: damagedAt + 1 });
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
