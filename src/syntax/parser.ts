/** The only file that sees tree-sitter. It copies the tree into plain nodes that index the token list. */
import { createRequire } from "node:module";
import type Parser from "tree-sitter";
import { cached } from "../core/collections.js";
import { LimitExceeded, MAX_NESTING } from "../core/limits.js";
import { Intrinsic } from "./intrinsics.js";
import type { Token } from "./tokens.js";

export type Language = "c" | "cpp";

export interface ParseNode {
  type: string;
  field: string | undefined;
  /** Tokens `from` up to, but not including, `to`. */
  from: number;
  to: number;
  children: readonly ParseNode[];
}

export interface ParseTree {
  root: ParseNode;
  /** The first token that the parser could not place, or -1. */
  damagedAt: number;
}

/** Their insides are read from the tokens instead. */
const OPAQUE = new Set([
  "template_argument_list",
  "type_descriptor",
  "parameter_list",
  "string_literal",
  "struct_specifier",
  "class_specifier",
  "enum_specifier",
  "union_specifier",
  "sizeof_expression",
  "qualified_identifier",
]);
const LEAVES = new Set(["identifier", "field_identifier", "number_literal", "type_identifier", "primitive_type"]);

/** What a node's type says about it. The binding gives a number much sooner than a string. */
interface NodeKind {
  type: string;
  isNamed: boolean;
  isLeaf: boolean;
  isOpaque: boolean;
}

interface Grammar {
  parser: Parser;
  kinds: Map<number, NodeKind>;
  fields: Map<number, string | undefined>;
}

const NO_CHILDREN: readonly ParseNode[] = [];
const grammars = new Map<Language, Grammar>();

/** A grammar is loaded when first needed: each costs start-up time. */
function grammarOf(language: Language): Grammar {
  return cached(grammars, language, () => {
    const require = createRequire(import.meta.url);
    const parser = new (require("tree-sitter") as typeof Parser)();
    const grammar = require(language === "c" ? "tree-sitter-c" : "tree-sitter-cpp") as object;
    // Without the node types, the binding does not generate a class for each of them.
    parser.setLanguage({ ...grammar, nodeTypeInfo: [] });
    return { parser, kinds: new Map(), fields: new Map() };
  });
}

const UNSPELLABLE = /\W/g;
const ENDS_TYPE_OF_NEW = new Set(["[", "(", ";", "{", ")"]);

function spelling({ kind, text }: Token, next: Token | undefined): string {
  if (kind !== "name") return kind === "string" ? '""' : kind === "number" ? "0" : text;
  if (text === "typeof") return next?.text === "::" ? "T" : "int";
  const isHidden = text[0] === "_" && (text.startsWith(Intrinsic.cleanup) || text === "_Noreturn");
  return isHidden ? "" : text.replace(UNSPELLABLE, "_");
}

/** The text that the grammar is shown, and the token at each of its offsets. */
function layOut(tokens: Token[], isCpp: boolean): { text: string; tokenAt: number[] } {
  const tokenAt: number[] = [];
  let text = "";
  let isInNew = false;
  let previous = "";
  let earlier = "";
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as Token;
    const next = tokens[index + 1];
    const word = token.text;
    // The grammar has no `new const T *[n]`, so it is shown only the type's name.
    if (isInNew && ENDS_TYPE_OF_NEW.has(word) && previous !== "new" && previous !== "nothrow") isInNew = false;
    else if (word === "new") isInNew = isCpp;
    // It would also read `delete [] (T *) p` as a lambda.
    const isDeleteBracket =
      isCpp && (word === "[" ? previous === "delete" && next?.text === "]" : word === "]" && earlier === "delete");
    if (!isDeleteBracket && !(isInNew && (word === "*" || word === "const"))) text += spelling(token, next);
    const isShift = word === ">" && next?.text === ">" && (next.start === token.end || next.start === token.start);
    if (!isShift) text += " ";
    for (let at = tokenAt.length; at < text.length; at++) tokenAt.push(index);
    earlier = previous;
    previous = word;
  }
  tokenAt.push(tokens.length - 1);
  return { text, tokenAt };
}

export function parseTokens(tokens: Token[], language: Language): ParseTree {
  const { text, tokenAt } = layOut(tokens, language === "cpp");
  const grammar = grammarOf(language);
  const tree = grammar.parser.parse(text, undefined, { bufferSize: text.length + 2 });
  const copier = new TreeCopier(grammar, tree.walk(), tokenAt, tree.rootNode.hasError);
  return { root: copier.copy(copier.kind(), 0), damagedAt: copier.damagedAt };
}

/** Each question to the cursor is a native call, and together they cost as much as the parse. */
class TreeCopier {
  damagedAt = -1;

  constructor(
    private readonly grammar: Grammar,
    private readonly cursor: Parser.TreeCursor,
    private readonly tokenAt: number[],
    private readonly isDamaged: boolean,
  ) {}

  kind(): NodeKind {
    const { cursor } = this;
    const id = cursor.nodeTypeId;
    let kind = this.grammar.kinds.get(id);
    if (!kind) {
      const type = cursor.nodeType;
      kind = { type, isNamed: cursor.nodeIsNamed, isLeaf: LEAVES.has(type), isOpaque: OPAQUE.has(type) };
      this.grammar.kinds.set(id, kind);
    }
    return kind;
  }

  copy({ type, isLeaf, isOpaque }: NodeKind, depth: number): ParseNode {
    if (depth > MAX_NESTING) throw new LimitExceeded(`code nests deeper than ${MAX_NESTING}`);
    const { cursor, tokenAt } = this;
    const from = tokenAt[cursor.startIndex] ?? 0;
    const field = this.field();
    const to = (isLeaf ? from : (tokenAt[cursor.endIndex - 1] ?? from)) + 1;
    if (this.isDamaged && this.damagedAt < 0 && type === "ERROR") this.damagedAt = from;
    const children = isLeaf || isOpaque || !cursor.gotoFirstChild() ? NO_CHILDREN : this.children(to, depth + 1);
    return { type, field, from, to, children };
  }

  private children(to: number, depth: number): ParseNode[] {
    const { cursor, isDamaged } = this;
    const children: ParseNode[] = [];
    do {
      if (isDamaged && this.damagedAt < 0 && cursor.nodeIsMissing)
        this.damagedAt = this.tokenAt[cursor.startIndex] ?? 0;
      const kind = this.kind();
      if (!kind.isNamed) continue;
      const child = this.copy(kind, depth);
      children.push(child);
      if (child.to === to && !isDamaged) break;
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return children;
  }

  private field(): string | undefined {
    const { fields } = this.grammar;
    const id = this.cursor.currentFieldId;
    if (!id) return undefined;
    return fields.get(id) ?? fields.set(id, this.cursor.currentFieldName).get(id);
  }
}
