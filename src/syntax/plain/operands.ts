/** Names, literals, brackets, `new` and lambdas, with the calls and member accesses that follow them. */
import { as, NOT_PLAIN, type PlainNode } from "./cursor.js";
import { TypeScanner } from "./types.js";

const SINGLE_TOKENS = new Map([
  ["number", "number_literal"],
  ["string", "string_literal"],
  ["constant", "null"],
  ["this", "this"],
]);

export abstract class OperandParser extends TypeScanner {
  protected abstract commaExpression(): PlainNode;
  protected abstract block(): PlainNode;

  protected operand(): PlainNode {
    const { shapes, at } = this;
    const shape = shapes[at] as string;
    if (shape === "new" || (shape === "::" && shapes[at + 1] === "new")) return this.allocation();
    if (shape === "(") return this.suffixes(this.parenthesized());
    if (shape === "[" && this.isCpp) return this.suffixes(this.lambda());
    const isType = shape === "primitive" && this.isCpp && (shapes[at + 1] === "(" || shapes[at + 1] === "{");
    if (shape !== "name" && shape !== "::" && !isType) {
      const type = SINGLE_TOKENS.get(shape);
      if (!type) throw NOT_PLAIN;
      return this.suffixes(this.leaf(type));
    }
    const name = isType ? this.leaf("primitive_type") : this.leaf("identifier", this.afterName(at, false));
    if (shapes[this.at] !== "{" || !this.isCpp) return this.suffixes(name);
    return this.suffixes(this.node("compound_literal_expression", at, [as("type", name), as("value", this.list())]));
  }

  protected suffixes(first: PlainNode): PlainNode {
    const { from } = first;
    for (let node = first; ;) {
      const shape = this.shapes[this.at];
      if (shape === "(")
        node = this.node("call_expression", from, [as("function", node), as("arguments", this.arguments())]);
      else if (shape === "." || shape === "->")
        node = this.node("field_expression", from, [as("argument", node), as("field", this.member())]);
      else if (shape === "[") node = this.node("subscript_expression", from, [as("argument", node), this.index()]);
      else if (this.accept("++") || this.accept("--"))
        node = this.node("update_expression", from, [as("argument", node)]);
      else return node;
    }
  }

  protected arguments(): PlainNode {
    const from = this.at++;
    const items: PlainNode[] = [];
    this.enter();
    if (this.shapes[this.at] !== ")")
      do items.push(this.isCpp ? this.value() : this.expression());
      while (this.accept(","));
    this.expect(")");
    return this.leave(this.node("argument_list", from, items));
  }

  protected value(): PlainNode {
    return this.shapes[this.at] === "{" ? this.list() : this.expression();
  }

  protected list(): PlainNode {
    const from = this.at++;
    const items: PlainNode[] = [];
    this.enter();
    while (this.shapes[this.at] !== "}") {
      const shape = this.shapes[this.at];
      items.push(shape === "." || (shape === "[" && !this.isCpp) ? this.designated() : this.value());
      if (!this.accept(",")) break;
    }
    this.expect("}");
    return this.leave(this.node("initializer_list", from, items));
  }

  protected parenthesized(): PlainNode {
    const from = this.at;
    this.expect("(");
    const inner = this.shapes[this.at] === "{" ? this.block() : this.commaExpression();
    // The C++ grammar rejects `(a = b, c)`.
    if (this.isCpp && inner.type === "comma_expression" && inner.children[0]?.type === "assignment_expression")
      throw NOT_PLAIN;
    this.expect(")");
    return this.node("parenthesized_expression", from, [inner]);
  }

  protected index(): PlainNode {
    this.at++;
    this.enter();
    const index = this.leave(this.expression());
    this.expect("]");
    return index;
  }

  private designated(): PlainNode {
    const from = this.at;
    while (!this.accept("=")) {
      if (this.shapes[this.at] === "[") this.index();
      else if (!this.accept(".") || !this.accept("name")) throw NOT_PLAIN;
    }
    return this.node("initializer_pair", from, [as("value", this.value())]);
  }

  private member(): PlainNode {
    const at = ++this.at;
    const start = this.isCpp && (this.shapes[at] === "template" || this.shapes[at] === "~") ? at + 1 : at;
    const end = this.afterName(start, false);
    if (this.shapes[at] === "~" && end !== at + 2) throw NOT_PLAIN;
    return this.leaf("field_identifier", end);
  }

  private allocation(): PlainNode {
    const { shapes, at: from } = this;
    this.accept("::");
    this.at++;
    const children = shapes[this.at] === "(" ? [as("placement", this.arguments())] : [];
    this.accept("const");
    children.push(as("type", this.leaf("type_identifier", this.afterSpecifier(this.at))));
    while (this.accept("*"));
    const start = this.at;
    if (shapes[start] === "[") children.push(as("declarator", this.node("new", start, [as("length", this.index())])));
    if (shapes[this.at] === "(") children.push(as("arguments", this.arguments()));
    else if (shapes[this.at] === "{") children.push(as("arguments", this.list()));
    if (![";", ")", ",", ":", "}"].includes(shapes[this.at] ?? "")) throw NOT_PLAIN;
    return this.node("new_expression", from, children);
  }

  private lambda(): PlainNode {
    const from = this.at++;
    const captures: PlainNode[] = [];
    if (this.shapes[this.at] !== "]")
      do captures.push(this.capture());
      while (this.accept(","));
    this.expect("]");
    const children = [as("captures", this.node("lambda_capture_specifier", from, captures))];
    const start = this.at;
    if (this.shapes[start] === "(") {
      const parts = [as("parameters", this.leaf("parameter_list", this.afterParameters(start)))];
      this.accept("mutable");
      this.accept("noexcept");
      if (this.shapes[this.at] === "->") parts.push(this.leaf("trailing_return_type", this.afterType(this.at + 1)));
      children.push(as("declarator", this.node("abstract_function_declarator", start, parts)));
    }
    children.push(as("body", this.block()));
    return this.node("lambda_expression", from, children);
  }

  private capture(): PlainNode {
    const { shapes, at } = this;
    if (shapes[at] === "this") return this.leaf("this");
    if (shapes[at] === "=" || (shapes[at] === "&" && shapes[at + 1] !== "name"))
      return this.leaf("lambda_default_capture");
    this.accept("&");
    if (shapes[this.at] !== "name") throw NOT_PLAIN;
    const name = this.leaf("identifier");
    if (!this.accept("=")) return name;
    return this.node("lambda_capture_initializer", at, [as("left", name), as("right", this.expression())]);
  }
}
