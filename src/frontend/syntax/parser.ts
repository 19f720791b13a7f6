/** The only file that sees tree-sitter's nodes. It copies the tree into plain nodes that index the token list. */
import { type Language as TreeSitterLanguage, Parser, type Tree, type TreeCursor } from "web-tree-sitter";
import { NONE } from "../../base/core/collections.js";
import { LimitExceeded, MAX_NESTING } from "../../base/core/limits.js";
import { memoize } from "../../base/core/memoize.js";
import { layOut } from "./layout.js";
import { loadGrammar, unwind } from "./parser-runtime.js";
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

/** What a node's type says about it. */
interface NodeKind {
  type: string;
  isNamed: boolean;
  isLeaf: boolean;
  isOpaque: boolean;
}

interface Grammar {
  language: TreeSitterLanguage;
  parser: Parser;
  kinds: Map<number, NodeKind>;
}

/** A grammar is loaded when first needed: each costs start-up time. */
const grammarOf = memoize((name: Language): Grammar => {
  const language = loadGrammar(`tree-sitter-${name}`);
  return { language, parser: new Parser().setLanguage(language), kinds: new Map() };
});

const abandoned: Parser[] = [];

/** Undefined if the grammar rejects the tokens. */
export function parseTokens(tokens: Token[], language: Language): ParseTree | undefined {
  return parse(tokens, language, (copier) => (copier.isDamaged ? undefined : copier.all()));
}

/** Whatever the grammar makes of the tokens. */
export function parseAnyway(tokens: Token[], language: Language): ParseTree {
  return parse(tokens, language, (copier) => copier.all());
}

function parse<T>(tokens: Token[], language: Language, read: (copier: TreeCopier) => T): T {
  const grammar = grammarOf(language);
  const { text, tokenAt } = layOut(tokens, language === "cpp");
  const tree = treeOf(text, grammar);
  const cursor = tree.walk();
  try {
    return read(new TreeCopier(grammar, cursor, tokenAt));
  } finally {
    // They lie in WebAssembly's memory, and no finaliser runs until the analysis gives the event loop a turn.
    cursor.delete();
    tree.delete();
  }
}

function treeOf(text: string, grammar: Grammar): Tree {
  try {
    return grammar.parser.parse(text) as Tree;
  } catch (error) {
    unwind();
    // A parser that stopped halfway can be neither used nor deleted, not even by its finaliser.
    abandoned.push(grammar.parser);
    grammar.parser = new Parser().setLanguage(grammar.language);
    throw error instanceof RangeError
      ? new LimitExceeded("the code has more readings than the parser can follow")
      : error;
  }
}

/** Each question to the cursor is a call into WebAssembly, so none is asked that the node's kind answers. */
class TreeCopier {
  readonly isDamaged: boolean;
  private damagedAt = -1;

  constructor(
    private readonly grammar: Grammar,
    private readonly cursor: TreeCursor,
    private readonly tokenAt: number[],
  ) {
    this.isDamaged = cursor.currentNode.hasError;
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
    const field = this.grammar.language.fields[cursor.currentFieldId] ?? undefined;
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
}
