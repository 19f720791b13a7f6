/** Looks ahead over names and types. Each method gives the index after what it found, or -1, and moves nothing. */
import { Cursor, NOT_PLAIN, type PlainNode } from "./cursor.js";

/** What may follow a whole name in an expression, and cannot start an operand. */
const AFTER_TEMPLATE = new Set(["(", "{", ")", "]", "}", ",", ";", ":", "==", "!=", "||", "?", ".", "->"]);
/** After these, `a < b > c` can only be two comparisons. */
const STARTS_OPERAND = new Set(["name", "number", "string", "constant", "this", "sizeof", "!", "~"]);
const ENDS_ARGUMENTS = new Set([")", "]", "}", ";", undefined]);

export abstract class TypeScanner extends Cursor {
  /** Trying each `<` afresh would take exponential time on a chain of comparisons. */
  private readonly argumentEnds = new Map<number, number>();

  protected abstract expression(): PlainNode;
  protected abstract templateValue(): void;

  /** `a`, `::a` or `a<b>::c`. In a type, a last `<` can only open arguments. */
  protected afterName(from: number, isType: boolean): number {
    const { shapes } = this;
    for (let at = shapes[from] === "::" ? from + 1 : from; ; at++) {
      if (shapes[at] === "template" && at > from) at++;
      if (shapes[at++] !== "name") return -1;
      if (shapes[at] === "<" && this.isCpp) {
        const end = this.afterArguments(at);
        if (end >= 0 && (isType || shapes[end] === "::" || AFTER_TEMPLATE.has(shapes[end] ?? ""))) at = end;
        else if (end >= 0 && !STARTS_OPERAND.has(shapes[end] ?? "") && shapes[end - 1] !== ">>") throw NOT_PLAIN;
      }
      if (shapes[at] !== "::") return at;
      // `std::size_t` is a name like any other.
      if (shapes[at + 1] === "primitive") return at + 2;
    }
  }

  /** A type without its qualifiers, such as `unsigned long`, `struct a` or `a::b<c>`. */
  protected afterSpecifier(from: number): number {
    const { shapes } = this;
    let at = from;
    while (shapes[at] === "sized") at++;
    if (shapes[at] === "primitive" || (shapes[at] === "auto" && at === from)) return at + 1;
    if (at > from) return at;
    return this.afterName(shapes[at] === "tag" ? at + 1 : at, true);
  }

  /** What stands before the first declarator. */
  protected afterSpecifiers(from: number): number {
    const start = this.afterQualifiers(from);
    const end = (this.shapes[start] === "tag" && this.afterMembers(start)) || this.afterSpecifier(start);
    return end < 0 ? end : this.afterQualifiers(end);
  }

  /** From the `struct` of a local type. The readers do not look at its members. 0 if it has none. */
  protected afterMembers(from: number): number {
    const { shapes } = this;
    let at = shapes[from + 1] === "name" ? from + 2 : from + 1;
    if (shapes[at] === ":" && this.isCpp) while (at < shapes.length && shapes[at] !== "{" && shapes[at] !== ";") at++;
    if (shapes[at] !== "{") return 0;
    for (let depth = 0; at < shapes.length; at++)
      if (shapes[at] === "{") depth++;
      else if (shapes[at] === "}" && --depth === 0) return at + 1;
    return -1;
  }

  /** A type as a cast or a template's argument has it. */
  protected afterType(from: number): number {
    const end = this.afterSpecifiers(from);
    return end < 0 ? end : this.afterDeclarator(end, false);
  }

  /** From the `(`. */
  protected afterParameters(from: number): number {
    const { shapes } = this;
    if (shapes[from + 1] === ")") return from + 2;
    for (let at = from; ;) {
      if (shapes[++at] === "...") at++;
      else if ((at = this.afterSpecifiers(at)) < 0 || (at = this.afterDeclarator(at, true)) < 0) return -1;
      if (shapes[at] !== ",") return shapes[at] === ")" ? at + 1 : -1;
    }
  }

  /** Any run of `*`, `&` and `const`. */
  protected afterPointers(from: number): number {
    const { shapes } = this;
    let at = from;
    while (shapes[at] === "*") at = this.afterQualifiers(at + 1);
    return this.isCpp && (shapes[at] === "&" || shapes[at] === "&&") ? at + 1 : at;
  }

  protected afterQualifiers(from: number): number {
    let at = from;
    while (this.shapes[at] === "const" || this.shapes[at] === "storage") at++;
    return at;
  }

  private afterDeclarator(from: number, mayBeNamed: boolean): number {
    const { shapes } = this;
    this.enter();
    let at = this.afterPointers(from);
    if (mayBeNamed && shapes[at] === "name") at++;
    else if (shapes[at] === "(" && (shapes[at + 1] === "*" || shapes[at + 1] === "&")) {
      at = this.afterDeclarator(at + 1, mayBeNamed);
      at = shapes[at] === ")" ? at + 1 : -1;
    }
    while (shapes[at] === "(" || shapes[at] === "[")
      at = shapes[at] === "(" ? this.afterParameters(at) : this.afterLength(at);
    return this.leave(at);
  }

  /** From the `[`. */
  private afterLength(from: number): number {
    const end = this.shapes[from + 1] === "]" ? from + 1 : this.after(from + 1, () => this.expression());
    return this.shapes[end] === "]" ? end + 1 : -1;
  }

  /** From the `<`. */
  private afterArguments(from: number): number {
    const known = this.argumentEnds.get(from);
    if (known !== undefined) return known;
    this.enter();
    const end = this.leave(this.mayClose(from) ? this.scanArguments(from) : -1);
    this.argumentEnds.set(from, end);
    return end;
  }

  private scanArguments(from: number): number {
    const { shapes } = this;
    const isEnd = (at: number): boolean => shapes[at] === ">" || shapes[at] === ">>";
    if (isEnd(from + 1)) return from + 2;
    for (let at = from; ;) {
      const end = this.afterType(++at);
      at = shapes[end] === "," || isEnd(end) ? end : this.after(at, () => this.templateValue());
      if (shapes[at] !== ",") return isEnd(at) ? at + 1 : -1;
    }
  }

  /** Whether a `>` follows inside the same brackets. Most comparisons have none. */
  private mayClose(from: number): boolean {
    const { shapes } = this;
    for (let at = from, depth = 0; at < shapes.length; at++) {
      const shape = shapes[at];
      if (shape === "(" || shape === "[" || shape === "{") depth++;
      else if (depth === 0 && (shape === ">" || shape === ">>")) return true;
      else if (ENDS_ARGUMENTS.has(shape) && (depth === 0 || (shape !== ";" && --depth < 0))) return false;
    }
    return false;
  }

  /** Where `parse` stops when it starts at `from`. */
  private after(from: number, parse: () => void): number {
    const { at } = this;
    this.at = from;
    parse();
    const end = this.at;
    this.at = at;
    return end;
  }
}
