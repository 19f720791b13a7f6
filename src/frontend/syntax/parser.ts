/** The only file that sees tree-sitter. It copies the tree into plain nodes that index the token list. */
import { createRequire } from "node:module";
import type Parser from "tree-sitter";
import { NONE } from "../../base/core/collections.js";
import { LimitExceeded, MAX_NESTING } from "../../base/core/limits.js";
import { memoize } from "../../base/core/memoize.js";
import { layOut } from "./layout.js";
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

/** A grammar is loaded when first needed: each costs start-up time. */
const grammarOf = memoize((language: Language): Grammar => {
  const require = createRequire(import.meta.url);
  const parser = new (require("tree-sitter") as typeof Parser)();
  const grammar = require(language === "c" ? "tree-sitter-c" : "tree-sitter-cpp") as object;
  // Without the node types, the binding does not generate a class for each of them.
  parser.setLanguage({ ...grammar, nodeTypeInfo: [] });
  return { parser, kinds: new Map(), fields: new Map() };
});

/** Undefined if the grammar rejects the tokens. */
export function parseTokens(tokens: Token[], language: Language): ParseTree | undefined {
  const copier = parse(tokens, language);
  return copier.isDamaged ? undefined : copier.all();
}

/** Whatever the grammar makes of the tokens. */
export function parseAnyway(tokens: Token[], language: Language): ParseTree {
  return parse(tokens, language).all();
}

function parse(tokens: Token[], language: Language): TreeCopier {
  const grammar = grammarOf(language);
  const { text, tokenAt } = layOut(tokens, language === "cpp");
  return new TreeCopier(grammar, grammar.parser.parse(text, undefined, { bufferSize: text.length + 2 }), tokenAt);
}

/** Each question to the cursor is a native call, and together they cost as much as the parse. */
class TreeCopier {
  readonly isDamaged: boolean;
  private damagedAt = -1;
  private readonly cursor: Parser.TreeCursor;

  constructor(
    private readonly grammar: Grammar,
    tree: Parser.Tree,
    private readonly tokenAt: number[],
  ) {
    this.isDamaged = tree.rootNode.hasError;
    this.cursor = tree.walk();
  }

  all(): ParseTree {
    return { root: this.copy(this.kind(), 0), damagedAt: this.damagedAt };
  }

  private kind(): NodeKind {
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

  private copy({ type, isLeaf, isOpaque }: NodeKind, depth: number): ParseNode {
    if (depth > MAX_NESTING) throw new LimitExceeded(`code nests deeper than ${MAX_NESTING}`);
    const { cursor, tokenAt } = this;
    const from = tokenAt[cursor.startIndex] ?? 0;
    const field = this.field();
    const to = (isLeaf ? from : (tokenAt[cursor.endIndex - 1] ?? from)) + 1;
    if (this.damagedAt < 0 && type === "ERROR") this.damagedAt = from;
    const children = isLeaf || isOpaque || !cursor.gotoFirstChild() ? NONE : this.children(to, depth + 1);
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
