import { NONE } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import {
  plainName,
  type Block,
  type Capture,
  type Expression,
  type Lambda,
  type List,
  type Name,
  type TypeName,
} from "./ast.js";
import { parseParameters, parseType, typeNamed } from "./declarations.js";
import { child, childOfType, NodeReader } from "./node-reader.js";
import type { ParseNode } from "./parser.js";
import { closingIndex, numberValue, splitAtCommas } from "./tokens.js";

const CASTS = /^(static|reinterpret|const|dynamic)_cast$/;
const NAMES = new Set(
  "identifier qualified_identifier template_function type_identifier primitive_type null true false".split(" "),
);
const CONSTANTS = new Map([
  ["NULL", 0],
  ["nullptr", 0],
  ["false", 0],
  ["FALSE", 0],
  ["true", 1],
  ["TRUE", 1],
]);

export abstract class ExpressionReader extends NodeReader {
  abstract block(node: ParseNode): Block;

  expression(node: ParseNode | undefined, parent: ParseNode): Expression {
    if (!node) return { kind: "unknown", span: this.span(parent) };
    if (NAMES.has(node.type)) return this.nameOrConstant(node);
    const span = this.span(node);
    switch (node.type) {
      case "number_literal":
        return { kind: "number", value: numberValue(this.text(node.from)), span };
      case "string_literal":
      case "concatenated_string":
        return { kind: "string", text: this.text(node.from), span };
      case "this":
        return { kind: "this", span };
      case "parenthesized_expression":
      case "condition_clause":
      case "subscript_argument_list":
        return this.expression(node.children.at(-1), node);
      case "compound_statement":
        return { kind: "statements", body: this.block(node), span };
      case "field_expression": {
        const { name, typeArguments } = this.name({ from: child(node, "field")?.from ?? node.to - 1, to: node.to });
        return {
          kind: "member",
          object: this.part(node, "argument"),
          name,
          isArrow: this.operatorAfter(node, "argument") === "->",
          typeArguments,
          span,
        };
      }
      case "subscript_expression":
        return {
          kind: "index",
          object: this.part(node, "argument"),
          index: this.expression(node.children[1], node),
          span,
        };
      case "call_expression":
        return this.call(node, span);
      case "pointer_expression":
      case "unary_expression":
        return { kind: "unary", operator: this.text(node.from), operand: this.part(node, "argument"), span };
      case "update_expression": {
        const isPrefix = child(node, "argument")?.from !== node.from;
        return {
          kind: "update",
          operator: this.text(isPrefix ? node.from : node.to - 1),
          isPrefix,
          operand: this.part(node, "argument"),
          span,
        };
      }
      case "binary_expression":
      case "comma_expression":
        return {
          kind: "binary",
          operator: this.operatorAfter(node, "left"),
          left: this.part(node, "left"),
          right: this.part(node, "right"),
          span,
        };
      case "assignment_expression":
        return {
          kind: "assign",
          operator: this.operatorAfter(node, "left"),
          target: this.part(node, "left"),
          value: this.part(node, "right"),
          span,
        };
      case "conditional_expression":
        return {
          kind: "conditional",
          condition: this.part(node, "condition"),
          whenTrue: child(node, "consequence") && this.part(node, "consequence"),
          whenFalse: this.part(node, "alternative"),
          span,
        };
      case "cast_expression":
        return { kind: "cast", type: this.type(child(node, "type")), operand: this.part(node, "value"), span };
      case "initializer_list":
        return this.list(node);
      case "compound_literal_expression":
        return { ...this.list(child(node, "value") ?? node), type: this.type(child(node, "type")), span };
      case "new_expression":
        return this.allocation(node);
      case "delete_expression": {
        const operand = node.children.at(-1);
        return {
          kind: "delete",
          isArray: this.text((operand?.from ?? 0) - 1) === "]",
          operand: this.expression(operand, node),
          span,
        };
      }
      case "lambda_expression":
        return this.lambda(node);
      case "parameter_pack_expansion":
      case "extension_expression":
        return this.expression(node.children[0], node);
      default:
        return { kind: "unknown", span };
    }
  }

  protected expressions(list: ParseNode | undefined): Expression[] {
    return list?.type === "initializer_list"
      ? this.list(list).items
      : (list?.children.map((item) => this.expression(item, list)) ?? []);
  }

  protected type(node: ParseNode | undefined): TypeName {
    return node ? parseType(this.slice(node)) : typeNamed("");
  }

  protected name(range: Pick<ParseNode, "from" | "to">): Name {
    const span = this.span(range);
    if (range.to - range.from === 1) return plainName({ name: this.text(range.from), span });
    const name = plainName({ name: "", span });
    const tokens = this.slice(range);
    for (let at = 0; at < tokens.length; at++) {
      const text = tokens[at]?.text ?? "";
      if (text === "<" && !name.name.startsWith("operator")) {
        const close = closingIndex(tokens, at);
        name.typeArguments = splitAtCommas(tokens.slice(at + 1, close), true).map(parseType);
        at = close < 0 ? tokens.length : close;
      } else if (text === "::") {
        if (name.name) name.scope = name.scope.concat(name.name);
        name.name = "";
        name.typeArguments = NONE;
      } else if (text !== "template") name.name += text;
    }
    return name;
  }

  private part(node: ParseNode, field: string): Expression {
    return this.expression(child(node, field), node);
  }

  private operatorAfter(node: ParseNode, field: string): string {
    const at = child(node, field)?.to ?? 0;
    return this.text(at) === ">" && this.text(at + 1) === ">" ? ">>" : this.text(at);
  }

  private nameOrConstant(node: ParseNode): Expression {
    const name = this.name(node);
    const value = CONSTANTS.get(name.name);
    return value === undefined ? name : { kind: "number", value, span: name.span };
  }

  private call(node: ParseNode, span: Span): Expression {
    const target = child(node, "function");
    const callee = this.expression(target, node);
    const args = this.expressions(child(node, "arguments"));
    const [operand] = args;
    if (callee.kind === "name" && operand && args.length === 1) {
      if (CASTS.test(callee.name))
        return { kind: "cast", type: callee.typeArguments[0] ?? typeNamed(""), operand, span };
      if (target?.type === "primitive_type") return { kind: "cast", type: typeNamed(callee.name), operand, span };
    }
    return { kind: "call", callee, args, span };
  }

  private list(node: ParseNode): List {
    const isPair = (item: ParseNode): boolean => item.type === "initializer_pair";
    return {
      kind: "list",
      type: undefined,
      items: node.children.map((item) => this.expression(isPair(item) ? child(item, "value") : item, node)),
      designators: node.children.map((item) => (isPair(item) ? this.text(item.from + 1) : undefined)),
      span: this.span(node),
    };
  }

  private allocation(node: ParseNode): Expression {
    const length = child(node, "declarator");
    const isNothrow = (argument: Expression): boolean => argument.kind === "name" && argument.name === "nothrow";
    return {
      kind: "new",
      type: parseType(
        this.slice({
          from: child(node, "type")?.from ?? node.from,
          to: (length ?? child(node, "arguments"))?.from ?? node.to,
        }),
      ),
      isArray: length !== undefined,
      placement: this.expressions(child(node, "placement")).filter((argument) => !isNothrow(argument)),
      args: length ? [this.expression(child(length, "length"), length)] : this.expressions(child(node, "arguments")),
      span: this.span(node),
    };
  }

  private lambda(node: ParseNode): Lambda {
    const list = child(node, "captures");
    const declarator = child(node, "declarator");
    const parameters = child(declarator, "parameters");
    const returns = childOfType(declarator, "trailing_return_type");
    const lambda: Lambda = {
      kind: "lambda",
      captureDefault: "",
      captures: [],
      parameters: parameters ? parseParameters(this.slice(parameters).slice(1, -1)) : [],
      returns: returns ? parseType(this.slice(returns).slice(1)) : typeNamed("auto"),
      body: this.block(child(node, "body") ?? node),
      span: this.span(node),
    };
    for (const item of list?.children ?? []) {
      if (item.type === "lambda_default_capture") lambda.captureDefault = this.text(item.from) === "&" ? "&" : "=";
      else lambda.captures.push(this.capture(item));
    }
    return lambda;
  }

  private capture(item: ParseNode): Capture {
    const at = child(item, "left")?.from ?? item.to - 1;
    const capture = { name: this.text(at), byReference: this.text(at - 1) === "&" };
    return child(item, "right") ? { ...capture, initializer: this.expression(child(item, "right"), item) } : capture;
  }
}
