/** Valid code that the grammar, which knows no names, would read otherwise than a compiler. */
import { expect, test } from "@jest/globals";
import { SourceFile } from "../../src/base/core/source.js";
import { parseFunction } from "../../src/frontend/syntax/parse-function.js";
import { tokenize } from "../../src/frontend/syntax/tokens.js";

function statementsOf(code: string, language) {
  const file = new SourceFile("a", Buffer.from(`void f() { ${code} }`));
  const { body, damage } = parseFunction(tokenize({ file, start: 0, end: file.text.length }), "f", file, language);
  expect(damage?.start).toBeUndefined();
  // A span's file would swamp a failure.
  return JSON.parse(JSON.stringify(body.statements, (key, value) => (key === "span" ? undefined : value)));
}

const declares = (name: string, type: object) => ({ declarators: [{ name, type, args: [{ kind: "binary" }] }] });
const returns = (operator: string, left: object, right: object) => ({ value: { operator, left, right } });

test.each([
  ["cpp", "T *p(q + 1);", declares("p", { name: "T", pointers: 1 })],
  ["cpp", "a::T **p(q + 1);", declares("p", { name: "T", pointers: 2 })],
  ["cpp", "T<U> &r(q + 1);", declares("r", { name: "T", reference: "&" })],
  ["cpp", "ok && run(q + 1);", { kind: "expression" }],
  ["cpp", "return i < 0 || i >= n;", returns("||", { operator: "<" }, { operator: ">=" })],
  ["cpp", "return i < n && j > -1;", returns("&&", { operator: "<" }, { operator: ">" })],
  ["cpp", "return p->n < a || p->n > 9;", returns("||", { operator: "<" }, { operator: ">" })],
  ["cpp", "return size_v<T> - 1;", returns("-", { name: "size_v" }, { value: 1 })],
  ["cpp", "return (p) && (p)->n == 1;", returns("&&", { name: "p" }, { operator: "==" })],
  ["c", "return (p) && (p)->n == 1;", returns("&&", { name: "p" }, { operator: "==" })],
  ["c", "return ready(p) && q;", returns("&&", { kind: "call", args: [{ name: "p" }] }, { name: "q" })],
  ["cpp", "return p->start<true>(a, b);", { value: { kind: "call", callee: { name: "start" }, args: [{}, {}] } }],
  ["cpp", "return t.get<0>().at<N>(a);", { value: { callee: { name: "at", object: { callee: { name: "get" } } } } }],
  ["cpp", "return start<true>(a, b);", { value: { kind: "call", callee: { name: "start" }, args: [{}, {}] } }],
])("%s: %s", (language, code, statement) => {
  expect(statementsOf(code, language)).toMatchObject([statement]);
});
