/** What the plain parser needs to know of a token: a keyword or mark as itself, and any other by its sort. */
import { Intrinsic } from "../intrinsics.js";
import { isShift } from "../layout.js";
import type { Language } from "../parser.js";
import type { Token } from "../tokens.js";

/** A word or mark that only the grammar knows what to do with. */
const RARE = "rare";

function table(own: string, sorts: Record<string, string>): [string, string][] {
  return [
    ...own.split(" ").map((word): [string, string] => [word, word]),
    ...Object.entries(sorts).flatMap(([sort, words]) => words.split(" ").map((word): [string, string] => [word, sort])),
  ];
}

const SHARED = table(
  "( ) [ ] { } ; , : ? . -> ++ -- + - * / % & | ^ ~ ! && || << < > <= >= == != = ... const typedef sizeof " +
    "if else switch case default while do for return break continue goto",
  {
    "op=": "+= -= *= /= %= &= |= ^= <<= >>=",
    primitive:
      "bool char int float double void size_t ssize_t ptrdiff_t intptr_t uintptr_t charptr_t nullptr_t max_align_t " +
      "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t char8_t char16_t char32_t char64_t typeof",
    sized: "signed unsigned long short",
    tag: "struct union enum",
    storage: "static extern constexpr",
    constant: "NULL nullptr true false TRUE FALSE",
    [RARE]:
      "inline register volatile restrict _Atomic _Noreturn noreturn _Nonnull alignas _Alignas __try __except __finally " +
      "__leave __alignof__ __alignof _alignof alignof _Alignof offsetof _Generic asm __asm__ __asm __attribute__ " +
      "__declspec __based __clrcall __thiscall __vectorcall __uptr __sptr _unaligned __unaligned",
  },
);
const SHAPES = {
  c: new Map([...SHARED, ...table(RARE, { [RARE]: "auto" })]),
  cpp: new Map([
    ...SHARED,
    ...table(":: auto new delete this throw try catch using namespace template mutable noexcept", {
      tag: "class",
      [RARE]:
        "virtual explicit typename operator decltype static_assert concept requires co_return co_yield co_await " +
        "friend constinit consteval compl xor bitand bitor not_eq and_eq or_eq xor_eq",
    }),
  ]),
};

/** The first `>` of `>>` has the shape `>>`. */
export function shapesOf(tokens: Token[], language: Language): string[] {
  const known = SHAPES[language];
  const shapes: string[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    const { kind, text } = token;
    const shape = kind === "number" || kind === "string" ? kind : known.get(text);
    if (shape === undefined) shapes.push(kind === "name" && !text.startsWith(Intrinsic.cleanup) ? "name" : RARE);
    else if (shape === ">" && isShift(token, tokens[at + 1])) shapes.push(">>");
    else shapes.push(text === "typeof" && tokens[at + 1]?.text === "::" ? "name" : shape);
  }
  return shapes;
}
