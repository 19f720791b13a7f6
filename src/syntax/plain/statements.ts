/**
 * Parses the code that most functions consist of, several times as fast as tree-sitter and without loading it. It gives
 * the tree that the grammar would, as far as the readers look, and leaves whatever is rare or doubtful to the grammar.
 */
import type { Language, ParseTree } from "../parser.js";
import type { Token } from "../tokens.js";
import { as, NOT_PLAIN, type PlainNode } from "./cursor.js";
import { DeclarationParser } from "./declarations.js";
import { shapesOf } from "./shapes.js";

/** `tokens` are a body under the head `void f ( )`, or under `X :: X ( ) :` and its initializers. */
export function parsePlain(tokens: Token[], language: Language): ParseTree | undefined {
  const parser = new StatementParser(shapesOf(tokens, language), language === "cpp");
  try {
    return { root: parser.unit(), damagedAt: -1 };
  } catch (error) {
    if (error === NOT_PLAIN) return undefined;
    throw error;
  }
}

class StatementParser extends DeclarationParser {
  unit(): PlainNode {
    this.at = this.shapes.indexOf(")") + 1;
    const children = this.isCpp && this.shapes[this.at] === ":" ? [this.initializers()] : [];
    children.push(as("body", this.block()));
    if (this.at < this.shapes.length) throw NOT_PLAIN;
    return this.node("translation_unit", 0, [this.node("function_definition", 0, children)]);
  }

  protected block(): PlainNode {
    const from = this.at;
    const items: PlainNode[] = [];
    this.expect("{");
    this.enter();
    while (!this.accept("}")) items.push(this.item());
    return this.leave(this.node("compound_statement", from, items));
  }

  private initializers(): PlainNode {
    const from = this.at++;
    const items: PlainNode[] = [];
    do {
      const name = this.leaf("field_identifier", this.afterName(this.at, true));
      const shape = this.shapes[this.at];
      if (shape !== "(" && shape !== "{") throw NOT_PLAIN;
      items.push(this.node("field_initializer", name.from, [name, shape === "(" ? this.arguments() : this.list()]));
    } while (this.accept(","));
    return this.node("field_initializer_list", from, items);
  }

  /** The readers put what follows a label or a case beside it, so here it stands there from the start. */
  private item(): PlainNode {
    const { shapes, at: from } = this;
    const shape = shapes[from];
    if (shape === "typedef") return this.typeDefinition();
    if (shape === "using" || shape === "namespace") return this.alias();
    if (shape === "tag" && shapes[this.afterMembers(from)] === ";") {
      const type = this.leaf("struct_specifier", this.afterMembers(from));
      this.at++;
      return type;
    }
    if (shape === "case" || shape === "default") {
      this.at++;
      const value = shape === "case" ? [as("value", this.expression())] : [];
      this.expect(":");
      return this.node("case_statement", from, value);
    }
    if (shape === "name" && shapes[from + 1] === ":") {
      const label = as("label", this.leaf("statement_identifier"));
      if (shapes[++this.at] === "}") throw NOT_PLAIN;
      return this.node("labeled_statement", from, [label]);
    }
    const start = this.declaratorStart();
    return start < 0 ? this.statement() : this.declaration(start);
  }

  private statement(): PlainNode {
    const from = this.at++;
    switch (this.shapes[from]) {
      case "if":
        return this.choice(from);
      case "switch":
        return this.node("switch_statement", from, [this.condition(), this.body("body")]);
      case "while":
        return this.node("while_statement", from, [this.condition(), this.body("body")]);
      case "do":
        return this.doLoop(from);
      case "for":
        return this.forLoop(from);
      case "return":
        return this.ending("return_statement", from, this.isCpp && this.shapes[this.at] === "{" ? [this.list()] : []);
      case "throw":
        return this.ending("throw_statement", from, []);
      case "goto":
        this.expect("name");
        return this.bare("goto_statement", from);
      case "break":
        return this.bare("break_statement", from);
      case "continue":
        return this.bare("continue_statement", from);
      case "try":
        return this.attempt(from);
      default:
        this.at = from;
        return this.shapes[from] === "{" ? this.block() : this.ending("expression_statement", from, []);
    }
  }

  private body(field: string): PlainNode {
    this.enter();
    return this.leave(as(field, this.statement()));
  }

  private bare(type: string, from: number): PlainNode {
    this.expect(";");
    return this.node(type, from, []);
  }

  /** Takes an expression, unless `children` has one already, and the `;`. */
  private ending(type: string, from: number, children: PlainNode[]): PlainNode {
    if (children.length === 0 && this.shapes[this.at] !== ";") children.push(this.commaExpression());
    this.expect(";");
    return this.node(type, from, children);
  }

  private choice(from: number): PlainNode {
    if (this.isCpp) this.accept("storage");
    const children = [this.condition(), this.body("consequence")];
    const start = this.at;
    if (this.accept("else")) children.push(as("alternative", this.node("else_clause", start, [this.body("body")])));
    return this.node("if_statement", from, children);
  }

  private condition(): PlainNode {
    if (!this.isCpp) return as("condition", this.parenthesized());
    const from = this.at;
    this.expect("(");
    const children = [as("value", this.tested())];
    if (this.accept(";")) {
      const first = children.pop() as PlainNode;
      if (first.type !== "declaration") throw NOT_PLAIN;
      first.to++;
      children.push(as("initializer", first), as("value", this.tested()));
    }
    this.expect(")");
    return as("condition", this.node("condition_clause", from, children));
  }

  /** An expression, or a variable with its value. */
  private tested(): PlainNode {
    const from = this.at;
    const start = this.afterSpecifiers(from);
    const name = start < 0 ? start : this.afterPointers(start);
    if (this.shapes[name] !== "name" || this.shapes[name + 1] !== "=") return this.commaExpression();
    this.at = start;
    const declarator = as("declarator", this.declarator());
    this.at++;
    const value = as("value", this.expression());
    if (this.shapes[this.at] !== ";") return this.node("declaration", from, [declarator, value]);
    return this.node("declaration", from, [as("declarator", this.node("init_declarator", start, [declarator, value]))]);
  }

  private doLoop(from: number): PlainNode {
    const body = this.body("body");
    this.expect("while");
    const condition = as("condition", this.parenthesized());
    this.expect(";");
    return this.node("do_statement", from, [body, condition]);
  }

  private forLoop(from: number): PlainNode {
    this.expect("(");
    const first = this.at;
    const start = this.declaratorStart();
    const children: PlainNode[] = [];
    if (start >= 0 && this.isCpp) {
      this.at = start;
      const element = this.declarator();
      if (this.accept(":")) return this.rangeLoop(from, element);
      this.at = first;
    }
    if (start >= 0) children.push(as("initializer", this.declaration(start)));
    else this.clause("initializer", ";", children);
    this.clause("condition", ";", children);
    this.clause("update", ")", children);
    children.push(this.body("body"));
    return this.node("for_statement", from, children);
  }

  private clause(field: string, end: string, children: PlainNode[]): void {
    if (this.shapes[this.at] !== end) children.push(as(field, this.commaExpression()));
    this.expect(end);
  }

  private rangeLoop(from: number, element: PlainNode): PlainNode {
    const range = as("right", this.value());
    this.expect(")");
    return this.node("for_range_loop", from, [as("declarator", element), range, this.body("body")]);
  }

  private attempt(from: number): PlainNode {
    const children = [as("body", this.block())];
    do {
      const start = this.at;
      this.expect("catch");
      if (this.shapes[this.at] !== "(") throw NOT_PLAIN;
      const parameters = as("parameters", this.leaf("parameter_list", this.afterParameters(this.at)));
      children.push(this.node("catch_clause", start, [parameters, as("body", this.block())]));
    } while (this.shapes[this.at] === "catch");
    return this.node("try_statement", from, children);
  }
}
