import type { Span } from "../../base/core/source.js";
import {
  plainName,
  type Block,
  type Declaration,
  type Declarator,
  type Expression,
  type Lambda,
  type Loop,
  type MemberInitializer,
  type Statement,
  type Try,
  type TypeName,
} from "./ast.js";
import { parseHeader, parseParameters, parseType, parseVariable, typeNamed } from "./declarations.js";
import { Intrinsic } from "./intrinsics.js";
import { lengthOfList } from "./measured.js";
import { child, childOfType } from "./node-reader.js";
import type { ParseNode } from "./parser.js";
import { ExpressionReader } from "./read-expression.js";
import { splitAtCommas, type Token } from "./tokens.js";

/** Parses a list of tokens as a call's arguments, or gives undefined if they are none. */
export type ParseArguments = (tokens: Token[]) => Expression[] | undefined;

const TYPE_NAMES = new Set(["identifier", "qualified_identifier", "template_function"]);

export class StatementReader extends ExpressionReader {
  parseArguments: ParseArguments = () => undefined;

  block(node: ParseNode): Block {
    const statements: Statement[] = [];
    for (const item of node.children) this.addStatements(item, statements);
    return { kind: "block", statements, span: this.span(node) };
  }

  initializers(list: ParseNode | undefined): MemberInitializer[] {
    return (list?.children ?? []).map((item) => {
      const args = item.children.at(-1);
      return {
        name: this.name({ from: item.from, to: args?.from ?? item.to }).name,
        args: this.expressions(args),
        span: this.span(item),
      };
    });
  }

  /** A label or a case gives its marker, then the statements after it. */
  private addStatements(node: ParseNode, statements: Statement[]): void {
    if (node.type !== "case_statement" && node.type !== "labeled_statement")
      return void statements.push(this.plain(node));
    const head = child(node, "value") ?? child(node, "label");
    const span = this.span({ from: node.from, to: (head?.to ?? node.from + 1) + 1 });
    const marker: Statement =
      node.type === "case_statement"
        ? { kind: "case", value: head && this.expression(head, node), span }
        : { kind: "label", label: this.text(node.from), span };
    statements.push(marker);
    for (const item of node.children) if (item !== head) this.addStatements(item, statements);
  }

  private statement(node: ParseNode | undefined, parent: ParseNode): Statement {
    const statements: Statement[] = [];
    if (node) this.addStatements(node, statements);
    return statements.length === 1 && statements[0]
      ? statements[0]
      : { kind: "block", statements, span: this.span(node ?? parent) };
  }

  private plain(node: ParseNode): Statement {
    const span = this.span(node);
    const first = node.children[0];
    switch (node.type) {
      case "compound_statement":
        return this.block(node);
      case "expression_statement":
        if (!first) return { kind: "empty", span };
        return (
          this.misreadDeclaration(first, span) ?? { kind: "expression", expression: this.expression(first, node), span }
        );
      case "declaration":
        return this.declaration(node);
      case "init_statement":
      case "else_clause":
      case "attributed_statement":
        return this.statement(node.children.at(-1), node);
      case "if_statement": {
        const otherwise = child(node, "alternative");
        const { setup, condition } = this.condition(node);
        return {
          kind: "if",
          setup,
          condition,
          then: this.statement(child(node, "consequence"), node),
          otherwise: otherwise && this.plain(otherwise),
          span,
        };
      }
      case "switch_statement": {
        const { setup, condition } = this.condition(node);
        return { kind: "switch", setup, value: condition, body: this.statement(child(node, "body"), node), span };
      }
      case "while_statement":
      case "do_statement":
      case "for_statement":
        return this.loop(node);
      case "for_range_loop":
        return {
          kind: "range-for",
          element: this.declarator(child(node, "declarator") ?? node, this.baseType(node)),
          range: this.expression(child(node, "right"), node),
          body: this.statement(child(node, "body"), node),
          span,
        };
      case "return_statement":
      case "co_return_statement":
        return { kind: "return", value: first && this.expression(first, node), span };
      case "throw_statement":
        return { kind: "throw", value: first && this.expression(first, node), span };
      case "goto_statement":
        return { kind: "goto", label: this.text(node.from + 1), span };
      case "break_statement":
        return { kind: "break", span };
      case "continue_statement":
        return { kind: "continue", span };
      case "try_statement":
        return this.attempt(node);
      case "function_definition":
        return { kind: "expression", expression: this.nestedFunction(node), span };
      case "alias_declaration":
        return { kind: "alias", name: this.text(node.from + 1), type: this.type(child(node, "type")), span };
      case "type_definition": {
        const name = this.text(node.to - 2);
        return { kind: "alias", name, type: parseVariable(this.slice(node), name).type, span };
      }
      default:
        return { kind: "empty", span };
    }
  }

  /** The grammar reads `T *p(q + 1);` as a product, which nobody computes only to drop it. */
  private misreadDeclaration(node: ParseNode, span: Span): Declaration | undefined {
    const left = node.type === "binary_expression" ? child(node, "left") : undefined;
    if (!left || !TYPE_NAMES.has(left.type) || !["*", "&"].includes(this.text(left.to))) return undefined;
    let call = child(node, "right");
    while (call?.type === "pointer_expression") call = child(call, "argument");
    if (call?.type !== "call_expression" || child(call, "function")?.type !== "identifier") return undefined;
    const declarator: Declarator = {
      name: this.text(call.from),
      type: parseType(this.slice({ from: node.from, to: call.from })),
      initializer: undefined,
      args: this.expressions(child(call, "arguments")),
      bindings: [],
      span: this.span({ from: left.to, to: node.to }),
    };
    return { kind: "declaration", declarators: [declarator], isStatic: false, cleanup: undefined, span };
  }

  /** GNU C's nested function is a lambda in all but its spelling. */
  private nestedFunction(node: ParseNode): Lambda {
    const body = child(node, "body") ?? node;
    const { parameters, returns } = parseHeader(this.slice({ from: node.from, to: body.from }), "").signature;
    return {
      kind: "lambda",
      captureDefault: "&",
      captures: [],
      parameters,
      returns,
      body: this.block(body),
      span: this.span(node),
    };
  }

  private condition(node: ParseNode): { setup: Statement[]; condition: Expression } {
    const clause = child(node, "condition");
    const initializer = child(clause, "initializer");
    const setup = initializer ? [this.plain(initializer)] : [];
    const value = child(clause, "value");
    if (value?.type !== "declaration") return { setup, condition: this.expression(clause, node) };
    const declaration = this.declaration(value);
    const name = declaration.declarators[0]?.name ?? "";
    return {
      setup: [...setup, declaration],
      condition: plainName({ name, span: declaration.span }),
    };
  }

  private loop(node: ParseNode): Loop {
    const [start, step] = [child(node, "initializer"), child(node, "update")];
    const initializer: Statement | undefined =
      start &&
      (start.type === "declaration"
        ? this.declaration(start)
        : { kind: "expression", expression: this.expression(start, node), span: this.span(start) });
    return {
      kind: "loop",
      form: node.type === "for_statement" ? "for" : node.type === "do_statement" ? "do" : "while",
      initializer,
      ...(child(node, "condition") ? this.condition(node) : { setup: [], condition: undefined }),
      step: step && this.expression(step, node),
      body: this.statement(child(node, "body"), node),
      span: this.span(node),
    };
  }

  private attempt(node: ParseNode): Try {
    const handlers = node.children
      .filter(({ type }) => type === "catch_clause")
      .map((clause) => {
        const [parameter] = parseParameters(this.slice(child(clause, "parameters") ?? clause).slice(1, -1));
        return { parameter, body: this.block(child(clause, "body") ?? clause) };
      });
    return { kind: "try", body: this.block(child(node, "body") ?? node), handlers, span: this.span(node) };
  }

  private baseType(node: ParseNode): TypeName {
    const from = node.type === "for_range_loop" ? node.from + 2 : node.from;
    const tokens = this.slice({ from, to: child(node, "declarator")?.from ?? node.to });
    const body = tokens.findIndex(({ text }) => text === "{");
    return parseType(
      tokens.slice(0, body < 0 ? undefined : body).filter(({ text }) => !text.startsWith(Intrinsic.cleanup)),
    );
  }

  private declaration(node: ParseNode): Declaration {
    const type = this.baseType(node);
    const declarators = node.children
      .filter(({ field }) => field === "declarator")
      .map((item) => this.declarator(item, type));
    const value = child(node, "value");
    if (value && declarators[0]) declarators[0].initializer = this.expression(value, node);
    let from = node.from;
    while (this.text(from - 1).startsWith(Intrinsic.cleanup)) from--;
    const words = this.slice({ from, to: child(node, "declarator")?.from ?? from }).map(({ text }) => text);
    const cleanup = this.slice({ from, to: node.to }).find(({ text }) => text.startsWith(Intrinsic.cleanup));
    return {
      kind: "declaration",
      declarators,
      isStatic: words.includes("static") || words.includes("extern"),
      cleanup: cleanup?.text.slice(Intrinsic.cleanup.length),
      span: this.span(node),
    };
  }

  private declarator(outer: ParseNode, base: TypeName): Declarator {
    const type = typeNamed(base.name, base);
    const declarator: Declarator = {
      name: "",
      type,
      initializer: undefined,
      args: undefined,
      bindings: [],
      span: this.span(outer),
    };
    let list: ParseNode | undefined;
    for (let node: ParseNode | undefined = outer; node; node = child(node, "declarator") ?? node.children.at(-1)) {
      const value = child(node, "value");
      if (value?.type === "initializer_list") list = value;
      if (value?.type === "argument_list") declarator.args = this.expressions(value);
      else if (value) declarator.initializer = this.expression(value, node);
      if (node.type === "pointer_declarator") type.pointers++;
      else if (node.type === "reference_declarator") type.reference = this.text(node.from) === "&" ? "&" : "&&";
      else if (node.type === "array_declarator") this.readArray(node, type);
      else if (node.type === "function_declarator") this.readFunctionLike(node, declarator);
      else if (node.type === "identifier") declarator.name = this.text(node.from);
      else if (node.type === "structured_binding_declarator") {
        declarator.bindings = node.children.map(({ from }) => this.text(from));
        break;
      }
    }
    if (list && type.lengths?.length === 1 && type.lengths[0]?.length === 0 && type.name !== "function")
      type.lengths = [lengthOfList(this.slice(list))];
    return declarator;
  }

  /** `T (*p)[4]` is a pointer, whose length is left open. */
  private readArray(node: ParseNode, type: TypeName): void {
    const size = childOfType(node, "parenthesized_declarator") ? undefined : child(node, "size");
    type.isArray = true;
    type.lengths = [
      size ? this.slice(size).map(({ text }) => text) : childOfType(node, "parenthesized_declarator") ? ["?"] : [],
      ...(type.lengths ?? []),
    ];
  }

  /** The grammar reads `T x(y)` as a function's prototype, which inside a body it hardly ever is. */
  private readFunctionLike(node: ParseNode, declarator: Declarator): void {
    const list = this.slice(child(node, "parameters") ?? node).slice(1, -1);
    const parts = splitAtCommas(list, false);
    if (childOfType(node, "parenthesized_declarator"))
      Object.assign(declarator.type, { name: "function", scope: [], pointers: 0, args: [] });
    else if (parts.every((part) => part.length === 1 && part[0]?.kind === "name"))
      declarator.args = parts.map((_, index) => {
        const from = (child(node, "parameters")?.from ?? 0) + 1 + 2 * index;
        return this.expression(
          {
            type: this.text(from) === "this" ? "this" : "identifier",
            field: undefined,
            from,
            to: from + 1,
            children: [],
          },
          node,
        );
      });
    else declarator.args = this.parseArguments(list) ?? [];
  }
}
