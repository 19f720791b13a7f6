/** Operators, by precedence. */
import { as, NOT_PLAIN, type PlainNode } from "./cursor.js";
import { OperandParser } from "./operands.js";

const LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"];
const PRECEDENCE = new Map(LEVELS.flatMap((marks, level) => marks.split(" ").map((mark) => [mark, level + 1])));
const PREFIXES = new Map([
  ["*", "pointer_expression"],
  ["&", "pointer_expression"],
  ["++", "update_expression"],
  ["--", "update_expression"],
  ...["!", "~", "-", "+"].map((mark) => [mark, "unary_expression"] as const),
]);
const ASSIGNABLE = new Set(
  "identifier call_expression field_expression pointer_expression subscript_expression parenthesized_expression".split(
    " ",
  ),
);
const STARTS_OPERAND = new Set("name number string constant this sizeof primitive new :: ! ~ {".split(" "));
/** After `(a)`, each of these may go on a value or start what is cast. */
const MAY_START_OPERAND = new Set("( * & - + ++ --".split(" "));

export abstract class ExpressionParser extends OperandParser {
  /** Inside a template's arguments, and no other bracket, `>` closes them. */
  private closers = false;
  /** The operators that would be prefixes, if what stands in parentheses before them were a type. */
  private readonly doubtful = new Set<number>();

  protected commaExpression(): PlainNode {
    const left = this.expression();
    if (!this.accept(",")) return left;
    this.enter();
    return this.leave(
      this.node("comma_expression", left.from, [as("left", left), as("right", this.commaExpression())]),
    );
  }

  protected expression(): PlainNode {
    const { closers } = this;
    this.closers = false;
    const node = this.assignment();
    this.closers = closers;
    return node;
  }

  protected templateValue(): void {
    const { closers } = this;
    this.closers = true;
    this.assignment();
    this.closers = closers;
  }

  private assignment(): PlainNode {
    const left = this.binary(1);
    const shape = this.shapes[this.at];
    if (shape === "?") return this.conditional(left);
    if (shape !== "=" && shape !== "op=") return left;
    if (!ASSIGNABLE.has(left.type)) throw NOT_PLAIN;
    this.at++;
    this.enter();
    const right = this.leave(this.isCpp && this.shapes[this.at] === "{" ? this.list() : this.assignment());
    return this.node("assignment_expression", left.from, [as("left", left), as("right", right)]);
  }

  private conditional(condition: PlainNode): PlainNode {
    const children = [as("condition", condition)];
    this.at++;
    this.enter();
    if (this.shapes[this.at] !== ":") children.push(as("consequence", this.commaExpression()));
    this.expect(":");
    const alternative = this.leave(this.assignment());
    if (alternative.type === "assignment_expression") throw NOT_PLAIN;
    children.push(as("alternative", alternative));
    return this.node("conditional_expression", condition.from, children);
  }

  private binary(lowest: number): PlainNode {
    let left = this.unary();
    for (;;) {
      const shape = this.shapes[this.at] as string;
      const level = PRECEDENCE.get(shape) ?? 0;
      if (level < lowest || (this.closers && (shape === ">" || shape === ">>"))) return left;
      const operator = this.at;
      this.at += shape === ">>" ? 2 : 1;
      const right = this.binary(level + 1);
      // The grammar reads `(a) - b` as a difference, but `(a) - b * c` mostly as a cast.
      if (right.type === "binary_expression" && this.doubtful.has(operator)) throw NOT_PLAIN;
      left = this.node("binary_expression", left.from, [as("left", left), as("right", right)]);
    }
  }

  private unary(): PlainNode {
    const from = this.at;
    const shape = this.shapes[from] as string;
    if (shape === "name") return this.operand();
    this.enter();
    if (shape === "(") return this.leave(this.castOrOperand());
    if (shape === "delete") return this.leave(this.deletion());
    const type = shape === "sizeof" ? "sizeof_expression" : PREFIXES.get(shape);
    if (!type) return this.leave(this.operand());
    this.at++;
    const argument = this.leave(this.unary());
    // The grammar binds these otherwise than the language does.
    const isPostfix = argument.type === "update_expression" && argument.children[0]?.from === argument.from;
    if ((isPostfix && type !== "pointer_expression") || (shape === "sizeof" && this.shapes[from + 1] === "("))
      throw NOT_PLAIN;
    return this.node(type, from, [as("argument", argument)]);
  }

  private castOrOperand(): PlainNode {
    const from = this.at;
    if (!this.startsCast(from)) return this.operand();
    const type = as("type", this.leaf("type_descriptor", this.afterType(++this.at)));
    if (this.shapes[++this.at] !== "{") return this.node("cast_expression", from, [type, as("value", this.unary())]);
    return this.suffixes(this.node("compound_literal_expression", from, [type, as("value", this.list())]));
  }

  private startsCast(open: number): boolean {
    const close = this.afterType(open + 1);
    this.enter();
    return this.leave(this.shapes[close] === ")" && this.isCast(open + 1, close, this.shapes[close + 1] ?? ""));
  }

  /** The tokens from `from` to `to` could be a type. Where they could be a value too, this decides as the grammar does. */
  private isCast(from: number, to: number, next: string): boolean {
    const { shapes } = this;
    if (STARTS_OPERAND.has(next)) return true;
    if (!MAY_START_OPERAND.has(next)) return false;
    const nameEnd = this.afterName(from, true);
    if (nameEnd < 0 || (nameEnd < to && shapes[nameEnd] !== "(" && shapes[nameEnd] !== "[")) return true;
    if (next === "++" || next === "--") return shapes[to + 2] === "name" || shapes[to + 2] === "(";
    const isQualified = nameEnd === to && to > from + 1;
    if (next === "(") return isQualified || this.startsCast(to + 1);
    if (isQualified) throw NOT_PLAIN;
    this.doubtful.add(to + 1);
    return false;
  }

  private deletion(): PlainNode {
    const from = this.at++;
    if (this.accept("[")) this.expect("]");
    const operand = this.unary();
    if (![";", ")", ","].includes(this.shapes[this.at] ?? "")) throw NOT_PLAIN;
    return this.node("delete_expression", from, [operand]);
  }
}
