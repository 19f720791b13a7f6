/** The plain parser must read code as the grammar does, or leave it to the grammar. */
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { SourceFile } from "../../src/core/source.js";
import { CodeIndex } from "../../src/index/code-index.js";
import { languageOf } from "../../src/sema/front-end.js";
import { child } from "../../src/syntax/node-reader.js";
import { normalize } from "../../src/syntax/normalize.js";
import { parseTokens } from "../../src/syntax/parser.js";
import { parsePlain } from "../../src/syntax/plain/statements.js";
import { StatementReader } from "../../src/syntax/read-statement.js";
import { retext, tokenize } from "../../src/syntax/tokens.js";

function blockOf(parse, tokens, file, language) {
  const tree = parse(tokens, language);
  const reader = new StatementReader(file, tokens);
  // The grammar takes `T x(make());` for a prototype, whose parameters are then read again as arguments.
  reader.parseArguments = (list) => {
    const around = (text) =>
      text.split(" ").map((word) => retext(list[0], /\w/.test(word) ? "name" : "punctuation", word));
    const call = [...around("void f ( ) { return f ("), ...list, ...around(") ; }")];
    return blockOf(parse, call, file, language)?.statements[0].value.args;
  };
  return tree && reader.block(child(tree.root.children[0], "body"));
}

/** Undefined if the parser does not take the body. Spans are given without their file, which would swamp a failure. */
function read(parse, body: string, language: string) {
  const file = new SourceFile("a", Buffer.from(`void f() ${body}`));
  const block = blockOf(parse, normalize(tokenize({ file, start: 0, end: file.text.length }), file), file, language);
  return block && JSON.parse(JSON.stringify(block, (key, value) => (key === "file" ? undefined : value)));
}

const SHARED = [
  "a = b + c * d - e << 2 >> 1 & f | g ^ h && !i || ~j;",
  "*p++ = *--q; x += -y; a[i][j]->k.l++; f(a, g(b), (c, d));",
  "x = a ? b : c ? d : e; y = a ?: b; z = sizeof *p + 1;",
  "p = (struct node *)(void *)q; n = (size_t)-1; m = (count) - 1; k = (hook)(1); t = (Kind)u;",
  "static const unsigned long a = 1, *const b, c[2][N] = {{1}, {2, 3,}}; Name *d; int (*hook)(int, char *);",
  "struct point p = {.x = 1, .y.z = 2}; use((struct point){1, 2});",
  "struct local { int a; }; enum { A, B } kind; typedef unsigned char byte;",
  "if (a) b(); else if (c) { d(); } else ; while (e) continue; do f(); while (0);",
  "for (int i = 0, j; i < n; i++, j--) break; for (;;) {} for (p = q; p; ) {}",
  "switch (a) { case 1: case B: f(); break; default: { g(); } } goto out; out: again: return a < b;",
  "n = ({ int t = a; t; }); x = i < n && j > 0;",
];
const CPP = [
  "std::map<int, std::vector<const T *>> m; a::b<c>::d e(f, g), h{1}; auto &[k, v] = *it; T &&r = std::move(e);",
  "auto *p = new (std::nothrow) T<U>(1); q = new const char *[n]; delete p; delete[] q; p->~T();",
  "x = static_cast<int>(y) + int(z) + T{1}.n + ::g<3>(a) + p->template get<U>() + this->n;",
  "run([&, a, &b, c = d](int i, const T &t) mutable -> bool { return i; }, [] {}, [=]() {}, {1, 2});",
  "if (T *p = find(); p != end) {} if (auto q = get()) {} if constexpr (N) {} for (const auto &x : {a, b}) {}",
  "try { throw E(1); } catch (const E &e) { throw; } catch (...) { return {}; }",
  "using U = std::function<void(int)>; using namespace a::b; using a::c; namespace n = a::b;",
  "class Local : public Base { int a; }; std::cout << a << (b >> 1);",
];

test.each([
  ...SHARED.flatMap((code) => [
    ["c", code],
    ["cpp", code],
  ]),
  ["c", "int *new = class, table[] = {[A] = 1}; delete(this);"],
  ...CPP.map((code) => ["cpp", code]),
])("%s: %s", (language, code) => {
  const plain = read(parsePlain, `{ ${code} }`, language);
  expect(plain?.statements.length).toBeGreaterThan(0);
  expect(plain).toEqual(read(parseTokens, `{ ${code} }`, language));
});

test("the functions of the fixtures are read alike, and nearly all are plain", () => {
  const folder = new URL("../fixtures/", import.meta.url);
  const paths = readdirSync(folder, { recursive: true }).filter((path) => /\.(c|cc|cpp|cu)$/.test(path));
  const index = new CodeIndex([]).withFiles(new Map(paths.map((path) => [path, readFileSync(new URL(path, folder))])));
  const bodies = paths
    .flatMap((path) => index.file(path)?.definitions("function") ?? [])
    .map(({ file, bodyStart, span }) => [file.source.text.slice(bodyStart, span.end), languageOf(file)]);
  const plain = bodies.filter((body) => read(parsePlain, ...body));
  for (const body of plain) expect([body, read(parsePlain, ...body)]).toEqual([body, read(parseTokens, ...body)]);
  expect(plain.length / bodies.length).toBeGreaterThan(0.9);
});

test.each([
  "x = (a) - b * c;",
  "x = !p++;",
  "a ? b : c = d;",
  "T (*p)[2];",
  "co_return 1;",
  "f(a, );",
  "if (a) { b(;",
  "out:",
  `x = ${"(".repeat(20_000)}1${")".repeat(20_000)};`,
  `x = ${"a + ".repeat(20_000)}1;`,
  `x = ${"a < ".repeat(20_000)}b > c;`,
  `x = ${"(a)".repeat(20_000)}b;`,
  `${"if (a) ".repeat(20_000)};`,
  `x = ${"new (".repeat(20_000)};`,
])("what is doubtful, rare, damaged or very deep is left to the grammar (%#)", (code) => {
  expect(read(parsePlain, `{ ${code} }`, "cpp")).toBeUndefined();
});

test.each([
  ["T *p(q + 1);", { kind: "declaration" }],
  ["return i < 0 || i >= n;", { value: { operator: "||" } }],
  ["return (p) && (p)->n == 1;", { value: { operator: "&&" } }],
  ["return p->start<true>(a, b);", { value: { kind: "call" } }],
])("%s is read as a compiler would, though the grammar may not", (code, statement) => {
  expect(read(parsePlain, `{ ${code} }`, "cpp").statements).toMatchObject([statement]);
});

test("code with tokens dropped or swapped is read or left, and never fails", () => {
  const edit = fc.record({ at: fc.nat(), from: fc.option(fc.nat()) });
  fc.assert(
    fc.property(fc.constantFrom(...SHARED, ...CPP), fc.array(edit, { minLength: 1, maxLength: 4 }), (code, edits) => {
      const words = code.match(/\w+|::|->|\S/g);
      for (const { at, from } of edits) words[at % words.length] = from === null ? "" : words[from % words.length];
      for (const language of ["c", "cpp"])
        expect([undefined, "block"]).toContain(read(parsePlain, `{ ${words.join(" ")} }`, language)?.kind);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
