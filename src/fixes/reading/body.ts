/** One function, to be edited: where its statements can be edited, and which names are taken. */
import { cached, groupBy } from "../../base/core/collections.js";
import { textOf, wordsIn, type Span } from "../../base/core/source.js";
import type { Block, Expression, Statement } from "../../frontend/syntax/ast.js";
import { tokenize } from "../../frontend/syntax/tokens.js";
import type { SyntaxNode } from "../../frontend/syntax/walk.js";
import { Code } from "./code.js";
import type { Observed } from "./observed.js";
import { indentAt, type Style } from "./style.js";
import { isStatement, namesIn } from "./tree.js";

/** A statement as the author wrote it: a macro's invocation counts as one. */
export interface Place {
  body: Body;
  statement: Statement;
  /** With its semicolon. */
  span: Span;
  /** Outermost first. */
  ancestors: SyntaxNode[];
  /** Undefined for the body of an `if` or a loop without braces. */
  block: Block | undefined;
}

const KEYWORDS = new Set(wordsIn("int long short char float double bool class new this default union signed auto"));

export class Body extends Code {
  private readonly taken: Set<string>;
  private readonly statementsByStart = new Map<Block, Map<number, Statement[]>>();
  private readonly places = new Map<Block, readonly Place[]>();

  /** `reserved` holds the names that other fixes declare. */
  constructor(
    readonly observed: Observed,
    readonly style: Style,
    reserved: Iterable<string> = [],
  ) {
    super(observed);
    const fields = this.program.types.contextOf(this.definition).record?.fields.map(({ name }) => name) ?? [];
    const written = tokenize(this.definition.span, false).filter(
      (_, at, tokens) => !["->", "."].includes(tokens[at - 1]?.text ?? ""),
    );
    const expanded = [...namesIn(this.root), ...this.locals.map(({ declarator }) => declarator.name)];
    this.taken = new Set([...written.map(({ text }) => text), ...expanded, ...fields, ...reserved]);
  }

  /** The innermost statement around `span` that other statements can be put next to. */
  placeOf(span: Span): Place | undefined {
    const path = this.pathTo(span);
    const at = path.findLastIndex((node, index) => {
      const parent = path[index - 1];
      return parent && isStatement(node) && parent.span.start < node.span.start && isBodyOf(parent, node);
    });
    return at < 0 ? undefined : this.placeAt(path[at] as Statement, path.slice(0, at));
  }

  placeAt(statement: Statement, ancestors: SyntaxNode[]): Place {
    const parent = ancestors.at(-1);
    const block = parent?.kind === "block" ? parent : undefined;
    // A macro may expand to several statements, or leave its semicolon to an empty one.
    const byStart =
      block && cached(this.statementsByStart, block, () => groupBy(block.statements, ({ span }) => span.start));
    const twins = byStart?.get(statement.span.start) ?? [statement];
    let end = Math.max(...twins.map(({ span }) => span.end));
    if (this.file.text[end - 1] === ")" || (block && this.file.text[end - 1] === "}"))
      end += /^[ \t]*;/.exec(this.file.text.slice(end, end + 8))?.[0].length ?? 0;
    return { body: this, statement, ancestors, block, span: { ...statement.span, end } };
  }

  /** The statements of a block, one for each that the author wrote. */
  placesIn(block: Block): readonly Place[] {
    return cached(this.places, block, () => {
      const path = this.pathTo(block.span);
      const ancestors = path.slice(0, path.indexOf(block) + 1);
      const places: Place[] = [];
      for (const statement of ancestors.length > 0 ? block.statements : [])
        if (statement.span.start >= (places.at(-1)?.span.end ?? block.span.start + 1))
          places.push(this.placeAt(statement, ancestors));
      return places;
    });
  }

  /** The statements before and after one in its block. */
  around(place: Place): { earlier: Place[]; later: Place[] } {
    const all = place.block ? this.placesIn(place.block) : [];
    return {
      earlier: all.filter(({ span }) => span.start < place.span.start),
      later: all.filter(({ span }) => span.start > place.span.start),
    };
  }

  /** The first of `wishes`, in the file's own case, that names nothing here. */
  freeName(...wishes: string[]): string {
    const names = wishes
      .map((wish) => this.style.nameOf(wish.replace(/__+/g, "_").replace(/^_|_$/g, "")))
      .filter((name) => /^[a-z]\w*$/i.test(name));
    const isFree = (name: string): boolean =>
      !this.taken.has(name) && !KEYWORDS.has(name) && !this.program.frontEnd.macro(name, this.definition.file);
    let name = names.find(isFree);
    for (let suffix = 2; name === undefined; suffix++) name = [`${names.at(-1) ?? "value"}${suffix}`].find(isFree);
    return name;
  }

  /** Code that is to be written elsewhere, without the indentation of its later lines. */
  copyOf({ span }: Pick<Expression, "span">): string {
    return textOf(span).replaceAll(`\n${indentAt(span.file, span.start)}`, "\n");
  }
}

function isBodyOf(parent: SyntaxNode, node: Statement): boolean {
  if (parent.kind === "if") return parent.then === node || parent.otherwise === node;
  return parent.kind === "block" || ((parent.kind === "loop" || parent.kind === "range-for") && parent.body === node);
}
