/** Local variables and aliases. */
import { as, NOT_PLAIN, type PlainNode } from "./cursor.js";
import { ExpressionParser } from "./expressions.js";

export abstract class DeclarationParser extends ExpressionParser {
  /** Where the first declarator starts, or -1 if the statement is no declaration. The grammar takes `a * b` for one. */
  protected declaratorStart(): number {
    const { shapes, at } = this;
    const end = this.afterSpecifiers(at);
    const next = shapes[end];
    if (next === "name" || next === "*" || (this.isCpp && (next === "&" || next === "&&"))) return end;
    if (next === "[" && shapes[this.afterQualifiers(at)] === "auto") return end;
    const isNamedType = shapes[at] === "name" || shapes[at] === "::";
    if (!isNamedType) return end;
    // `a (*b)(c)` and `a (&b)[1]` could be either.
    if (next === "(" && this.afterPointers(end + 1) > end + 1 && shapes[end + 3] === ")" && shapes[end + 4] !== ";")
      if (shapes[end + 4] === "(" || shapes[end + 4] === "[" || shapes[end + 4] === "=") throw NOT_PLAIN;
    return -1;
  }

  /** With its `;`. */
  protected declaration(start: number): PlainNode {
    const from = this.at;
    const declarators: PlainNode[] = [];
    this.at = start;
    do declarators.push(as("declarator", this.initialized(this.declarator())));
    while (this.accept(","));
    this.expect(";");
    return this.node("declaration", from, declarators);
  }

  protected declarator(): PlainNode {
    const { shapes, at: from } = this;
    const shape = shapes[from];
    if (shape === "*" || (this.isCpp && (shape === "&" || shape === "&&"))) {
      this.at = shape === "*" ? this.afterQualifiers(from + 1) : from + 1;
      this.enter();
      const inner = as("declarator", this.leave(this.declarator()));
      return this.node(shape === "*" ? "pointer_declarator" : "reference_declarator", from, [inner]);
    }
    if (shape === "[" && this.isCpp) return this.bindings();
    let node = shape === "(" ? this.functionPointer() : this.identifier();
    while (shapes[this.at] === "[") {
      if (shapes[this.at + 1] === "]") this.at += 2;
      else this.index();
      node = this.node("array_declarator", from, [as("declarator", node)]);
    }
    return node;
  }

  protected typeDefinition(): PlainNode {
    const from = this.at;
    if ((this.at = this.afterSpecifiers(from + 1)) < 0) throw NOT_PLAIN;
    this.declarator();
    this.expect(";");
    return this.node("type_definition", from, []);
  }

  /** What starts with `using` or `namespace`. */
  protected alias(): PlainNode {
    const from = this.at++;
    const isNamed = this.shapes[from + 1] === "name" && this.shapes[from + 2] === "=";
    const isAlias = isNamed && this.shapes[from] === "using";
    if (isNamed) this.at += 2;
    else this.accept("namespace");
    const target = this.leaf("type_descriptor", isAlias ? this.afterType(this.at) : this.afterName(this.at, false));
    this.expect(";");
    return this.node(isAlias ? "alias_declaration" : "using_declaration", from, [as("type", target)]);
  }

  private initialized(declarator: PlainNode): PlainNode {
    const shape = this.shapes[this.at];
    let value: PlainNode;
    if (this.accept("=")) value = this.value();
    else if (this.isCpp && (shape === "(" || shape === "{")) value = shape === "(" ? this.arguments() : this.list();
    else return declarator;
    return this.node("init_declarator", declarator.from, [as("declarator", declarator), as("value", value)]);
  }

  private identifier(): PlainNode {
    if (this.shapes[this.at] !== "name") throw NOT_PLAIN;
    return this.leaf("identifier");
  }

  private functionPointer(): PlainNode {
    const from = this.at++;
    if (this.shapes[this.at] !== "*") throw NOT_PLAIN;
    const pointer = this.declarator();
    this.expect(")");
    const inner = as("declarator", this.node("parenthesized_declarator", from, [pointer]));
    if (this.shapes[this.at] !== "(") throw NOT_PLAIN;
    const parameters = as("parameters", this.leaf("parameter_list", this.afterParameters(this.at)));
    return this.node("function_declarator", from, [inner, parameters]);
  }

  private bindings(): PlainNode {
    const from = this.at++;
    const names: PlainNode[] = [];
    do names.push(this.identifier());
    while (this.accept(","));
    this.expect("]");
    return this.node("structured_binding_declarator", from, names);
  }
}
