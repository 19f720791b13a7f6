/** A second opinion on where a file has statements: the grammar reads the whole file, and nothing of Tenure's is used. */
import { Language, Parser, type Tree } from "web-tree-sitter";
import { grammarFile } from "../../src/frontend/syntax/grammar-file.js";
import { loadParser } from "../../src/frontend/syntax/parser-runtime.js";

/** A function's or a lambda's body, or a statement outside any. Lines count from 1. */
export interface Body {
  first: number;
  last: number;
  /** Its code, without comments or white space. */
  code: string;
}

export interface Reading {
  bodies: Body[];
  /** Each line without its comments. A directive's is empty. */
  lines: string[];
  /** All of `lines`, without white space. */
  code: string;
}

const OWNERS = ["function_definition", "lambda_expression"];
const STATEMENTS = ["if", "for", "while", "do", "switch", "return", "goto"].map((word) => `${word}_statement`);
const LITERAL_OR_COMMENT =
  /R"(\w*)\([^]*?\)\1"|"(?:\\[^]|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\/\*[^]*?\*\/|\/\/(?:\\\r?\n|.)*/g;
const DIRECTIVE = /^[ \t]*#(?:\\\r?\n|.)*/gm;

// The binding is set up once in a process, and the review needs it set up its way.
await loadParser();
const parserOf = async (name: string): Promise<Parser> =>
  new Parser().setLanguage(await Language.load(grammarFile(name)));
const [C, CPP] = [await parserOf("tree-sitter-c"), await parserOf("tree-sitter-cpp")];

const blank = (text: string): string => text.replace(/[^\n]/g, " ");
const squeeze = (text: string): string => text.replace(/\s+/g, "");

export function read(path: string, text: string): Reading {
  const bare = text
    .replace(LITERAL_OR_COMMENT, (found) => (found[0] === "/" ? blank(found) : found))
    .replace(DIRECTIVE, blank);
  const tree = (path.endsWith(".c") ? C : CPP).parse(text) as Tree;
  const bodies: Body[] = [];
  let end = 0;
  for (const node of tree.rootNode.descendantsOfType([...OWNERS, ...STATEMENTS])) {
    const isOwner = OWNERS.includes(node.type);
    const body = isOwner ? node.childForFieldName("body") : node;
    // The grammar takes `class API Name {` and `OPEN_NAMESPACE(name) {` for functions.
    const isScope =
      node.type === "function_definition" &&
      (!bare.slice(node.startIndex, body?.startIndex).includes("(") ||
        (!node.childForFieldName("type") && body?.namedChildren.some(({ type }) => type === "function_definition")));
    if (!body || isScope || (!isOwner && node.startIndex < end)) continue;
    const code = squeeze(bare.slice(body.startIndex, body.endIndex));
    if (code.includes(";")) bodies.push({ first: body.startPosition.row + 1, last: body.endPosition.row + 1, code });
    end = Math.max(end, body.endIndex);
  }
  tree.delete();
  return { bodies, lines: bare.split("\n"), code: squeeze(bare) };
}
