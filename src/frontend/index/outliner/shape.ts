/** What the order of a declaration's tokens says about it. */
import type { Statement } from "./statement.js";

/** Indexes of the tokens that decide what a declaration is, or -1. */
export interface Shape {
  namespace: number;
  classKey: number;
  typedef: number;
  using: number;
  friend: number;
  equals: number;
  colon: number;
  /** The name before the parameter list, and that list's opening parenthesis. */
  functionName: number;
  parameters: number;
  /** The `f` of `int (f)(int)`, or the `NAME` of `int NAME(f)(int)`. Only a body shows that it names a function. */
  wrappedName: number;
  /** The names that the statement would declare as variables. */
  declarators: number[];
}

/** Words that stand beside a class's name, as in `class dll_export File sealed`. */
const CLASS_ANNOTATION = /(^|_)(final|sealed|abstract|export|import|api|packed|deprecated)(_|$)/i;

export function shapeOf(statement: Statement): Shape {
  const shape: Shape = {
    namespace: -1,
    classKey: -1,
    typedef: -1,
    using: -1,
    friend: -1,
    equals: -1,
    colon: -1,
    functionName: -1,
    parameters: -1,
    wrappedName: -1,
    declarators: [],
  };
  let name = -1;
  let isNamed = false;
  for (let at = 0; at <= statement.last; at++) {
    const kind = statement.kind(at);
    const previous = statement.kind(at - 1);
    switch (kind) {
      case "name":
        // An annotation after a name is not the name.
        if (!isNamed && previous !== "classKey" && !(name > 0 && name === at - 1 && isTrailingMacro(statement, at)))
          name = at;
        break;
      case "namespace":
      case "typedef":
      case "using":
      case "friend":
        shape[kind] = at;
        break;
      case "classKey":
      case "enumKey":
        if (previous !== "enumKey" && previous !== "->") shape.classKey = at;
        break;
      case "->":
      case "requires":
        isNamed ||= shape.functionName >= 0 && !statement.isShouted(shape.functionName);
        break;
      case "operator":
        shape.functionName = at;
        at += 2;
        while (at <= statement.last && statement.kind(at) !== "(") at++;
        shape.parameters = at;
        at = Math.max(at, statement.partner(at));
        break;
      case "<":
        if (shape.equals < 0) at = Math.max(at, statement.partner(at));
        break;
      case "[":
        at = Math.max(at, statement.partner(at));
        break;
      case "(": {
        const close = statement.partner(at);
        if (close < 0) return shape;
        if (!isNamed && previous !== "attribute" && previous !== "requires") {
          const inner = readParentheses(statement, shape, at, close, name);
          isNamed = inner >= 0;
          if (isNamed) name = inner;
        }
        at = close;
        break;
      }
      case "=":
        if (shape.equals < 0) shape.equals = at;
        isNamed = true;
        break;
      case ":":
        if (shape.colon < 0) shape.colon = at;
        isNamed = true;
        break;
      case ",":
        if (shape.colon >= 0 && shape.functionName >= 0) break;
        if (name > 0) shape.declarators.push(name);
        name = -1;
        isNamed = false;
        break;
      default:
        break;
    }
  }
  if (name > 0) shape.declarators.push(name);
  return shape;
}

/** Returns the name that they enclose if they are part of a declarator, as in `(*hook)(int)`, and otherwise -1. */
function readParentheses(statement: Statement, shape: Shape, open: number, close: number, lastName: number): number {
  const after = statement.kind(close + 1);
  if (after === "(" || after === "[") {
    const isWrapped = close === open + 2;
    if (statement.kind(close - 1) === "name" && (isWrapped || statement.kind(close - 2) === "*")) {
      if (isWrapped && after === "(") shape.wrappedName = statement.isShouted(open - 1) ? open - 1 : close - 1;
      return close - 1;
    }
    const name = functionInside(statement, open, close);
    if (name >= 0) {
      shape.functionName = name;
      shape.parameters = name + 1;
      return name;
    }
  }
  const before = statement.kind(open - 1) === ">" ? statement.partner(open - 1) - 1 : open - 1;
  if (statement.kind(before) === "name" && before === lastName && !isAnnotation(statement, shape, before)) {
    shape.functionName = before;
    shape.parameters = open;
  }
  return -1;
}

/** The `f` of `void (*f(int))(int)`, which returns a pointer to a function, or -1. */
function functionInside(statement: Statement, open: number, close: number): number {
  let isPointer = false;
  for (let at = open + 1; at < close; at++) {
    const kind = statement.kind(at);
    isPointer ||= kind === "*" || kind === "&";
    if (kind === "name" && statement.kind(at + 1) === "(") return isPointer ? at : -1;
  }
  return -1;
}

/** Of two names with parentheses the later is the function's, unless it looks like `LOCKS(m)` or `__acquires(m)`. */
function isAnnotation(statement: Statement, { functionName }: Shape, name: number): boolean {
  if (functionName < 0 || statement.isShouted(functionName)) return false;
  return (
    statement.kind(functionName) === "operator" ||
    statement.isShouted(name) ||
    (functionName > 0 && statement.kind(name - 1) === ")" && statement.text(name).startsWith("_"))
  );
}

function isTrailingMacro(statement: Statement, index: number): boolean {
  const earlier = statement.kind(index - 2);
  return (
    statement.isShouted(index) && !statement.isShouted(index - 1) && earlier !== "qualifier" && earlier !== "typedef"
  );
}

/** Of the words between a class's key and its bases, the last of those that look least like a macro, or -1. */
export function classNameOf(statement: Statement, shape: Shape, isMacro: (hash: number) => boolean): number {
  const end = shape.colon > shape.classKey ? shape.colon : statement.tokens.length;
  const names: number[] = [];
  for (let at = shape.classKey + 1; at < end && statement.kind(at) !== "<"; at++) {
    const next = statement.kind(at + 1);
    if (statement.kind(at) === "(" || statement.kind(at) === "[") at = Math.max(at, statement.partner(at));
    else if (statement.kind(at) === "name" && next !== "(" && next !== "::") names.push(at);
  }
  const signs = (at: number): number =>
    4 * Number(isMacro(statement.at(at).hash)) +
    2 * Number(statement.isShouted(at)) +
    Number(CLASS_ANNOTATION.test(statement.text(at)));
  return names.length > 0 ? names.reduce((best, at) => (signs(at) <= signs(best) ? at : best)) : -1;
}
