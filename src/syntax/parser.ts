/** The only file that sees tree-sitter. It copies the tree into plain nodes that index the token list. */
import { createRequire } from "node:module";
import type Parser from "tree-sitter";
import { cached } from "../core/collections.js";
import { LimitExceeded, MAX_NESTING } from "../core/limits.js";
import { layOut, type Layout } from "./layout.js";
import { KnownBlocks, type BlockTexts } from "./repeated-blocks.js";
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
  blocks: KnownBlocks;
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
    return { parser, kinds: new Map(), fields: new Map(), blocks: new KnownBlocks() };
  });
}

export function parseTokens(tokens: Token[], language: Language): ParseTree {
  const grammar = grammarOf(language);
  const layout = layOut(tokens, language === "cpp");
  const blocks = grammar.blocks.find(tokens, layout);
  return parse(grammar, layout, blocks) ?? (parse(grammar, layout, new Map()) as ParseTree);
}

/** Undefined if leaving out the repeats among `blocks` may have changed the result. */
function parse(grammar: Grammar, { text: whole, starts }: Layout, blocks: BlockTexts): ParseTree | undefined {
  const tokenAt: number[] = [];
  let text = "";
  let next = 0;
  let repeats = 0;
  const show = (until: number): void => {
    const shift = text.length - (starts[next] as number);
    text += whole.slice(starts[next], starts[until]);
    for (; next < until; next++)
      for (let at = tokenAt.length; at < (starts[next + 1] as number) + shift; at++) tokenAt.push(next);
  };
  blocks.forEach(({ close, isRepeat }, open) => {
    if (!isRepeat) return;
    show(open + 1);
    // An empty statement keeps the braces from being read as a list.
    text += ";";
    next = close;
    repeats++;
  });
  show(starts.length - 1);
  tokenAt.push(next - 1);
  const tree = grammar.parser.parse(text, undefined, { bufferSize: text.length + 2 });
  const isDamaged = tree.rootNode.hasError;
  if (isDamaged && repeats > 0) return undefined;
  const copier = new TreeCopier(grammar, tree.walk(), tokenAt, isDamaged ? undefined : blocks);
  const root = copier.copy(copier.kind(), 0);
  return copier.recalled === repeats ? { root, damagedAt: copier.damagedAt } : undefined;
}

/** Each question to the cursor is a native call, and together they cost as much as the parse. */
class TreeCopier {
  damagedAt = -1;
  recalled = 0;

  constructor(
    private readonly grammar: Grammar,
    private readonly cursor: Parser.TreeCursor,
    private readonly tokenAt: number[],
    /** Undefined for a damaged tree, whose blocks are not to be trusted. */
    private readonly blocks: BlockTexts | undefined,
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
    if (!this.blocks && this.damagedAt < 0 && type === "ERROR") this.damagedAt = from;
    const block = type === "compound_statement" ? this.blocks?.get(from) : undefined;
    if (block?.isRepeat) {
      const children = this.grammar.blocks.recall(block, from, depth);
      if (children) this.recalled++;
      return { type, field, from, to, children: children ?? NO_CHILDREN };
    }
    const children = isLeaf || isOpaque || !cursor.gotoFirstChild() ? NO_CHILDREN : this.children(to, depth + 1);
    const node = { type, field, from, to, children };
    if (block) this.grammar.blocks.remember(block, node);
    return node;
  }

  private children(to: number, depth: number): ParseNode[] {
    const { cursor } = this;
    const isDamaged = !this.blocks;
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
