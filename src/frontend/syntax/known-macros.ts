/** Models of assertion and logging macros that many projects share, used in place of their long definitions. */
import { memoize } from "../../base/core/memoize.js";
import { SourceFile } from "../../base/core/source.js";
import { Intrinsic } from "./intrinsics.js";
import { parseMacro, type Macro } from "./macros.js";
import type { Token } from "./tokens.js";

const COMPARISONS: Record<string, string> = { EQ: "==", NE: "!=", LT: "<", LE: "<=", GT: ">", GE: ">=" };
const ASSERTION =
  /^(?:[DIPQ]?CHECK|ABSL_D?CHECK|ASSERT|EXPECT|TEST_CHECK|TEST_ASSERT|BOOST_CHECK|BOOST_REQUIRE)(?:_(\w+))?$/;
const LOG = /^(ABSL_)?[DP]?LOG$/;
const SEVERITY = /^(INFO|WARNING|WARN|ERROR|DEBUG|NOTICE|TRACE|VERBOSE|[DQ]?FATAL)$/;

const FIXED: Record<string, string> = {
  assert: `(c) ${Intrinsic.assume}(c)`,
  __builtin_expect: "(c, ...) (c)",
  __builtin_assume: `(c) ${Intrinsic.assume}(c)`,
  FAIL: `() ${Intrinsic.stop}()`,
  GTEST_SKIP: `() ${Intrinsic.stop}()`,
  VLOG: `(level) ${Intrinsic.read}()`,
  DVLOG: `(level) ${Intrinsic.read}()`,
};

/** Used only when the repository has no definition of its own. */
const FALLBACKS: [RegExp, string][] = [
  [/^(\w+_)?(un)?likely$/i, "(c) (c)"],
  [/^_?(\w+_)?container_?of$/i, "(pointer, ...) ((void *)((char *)(pointer) - __tenure_unknown))"],
  [/^(ARRAY_?SIZE|_countof)$/i, "(array) (sizeof(array) / sizeof((array)[0]))"],
  [/^(Q_)?UNUSED$/, "(...) ((void)0)"],
];

const parseDirective = memoize((directive: string) => {
  const file = new SourceFile("", Buffer.from(directive));
  return parseMacro({ file, start: 0, end: file.text.length });
});

/** `rest` is what follows the name in a `#define`. */
export function define(name: string, rest: string): Macro {
  return parseDirective(`#define ${name}${rest}`);
}

function assertionBody(name: string, suffix: string | undefined): string | undefined {
  if (suffix === undefined || suffix === "TRUE") return `(...) ${Intrinsic.assume}((__VA_ARGS__))`;
  if (suffix === "FALSE") return `(...) ${Intrinsic.assume}(!(__VA_ARGS__))`;
  if (suffix === "NOTNULL") return "(...) (__VA_ARGS__)";
  if (suffix === "OK") return `(...) ${Intrinsic.assume}((__VA_ARGS__) == 0)`;
  if (Object.hasOwn(COMPARISONS, suffix))
    return `(a, ...) ${Intrinsic.assume}((a) ${COMPARISONS[suffix]} (__VA_ARGS__))`;
  if (/^(ANY_|NO_)?THROW$|DEATH|^EXIT$/.test(suffix)) return `(statement, ...) ${Intrinsic.read}([&] { statement; })`;
  if (suffix === "NO_FATAL_FAILURE") return "(...) __VA_ARGS__";
  const isTest = !name.includes("CHECK") && /^(STR|FLOAT_|DOUBLE_|NEAR|THAT|PRED)/.test(suffix);
  return isTest ? `(...) ${Intrinsic.read}(__VA_ARGS__)` : undefined;
}

/** The model that stands for `name`, unless the project's own definition jumps or takes other arguments. */
export function knownMacro(
  name: string,
  firstArgument: Token | undefined,
  own: () => Macro | undefined,
): Macro | undefined {
  if (Object.hasOwn(FIXED, name))
    return name === "FAIL" && own()?.parameters?.length ? undefined : define(name, FIXED[name] as string);
  if (LOG.test(name) && SEVERITY.test(firstArgument?.text ?? ""))
    return define(name, `(severity) ${firstArgument?.text.endsWith("FATAL") ? Intrinsic.stop : Intrinsic.read}()`);
  const match = ASSERTION.exec(name);
  const body = match ? assertionBody(name, match[1]) : undefined;
  if (body === undefined) return undefined;
  const definition = own();
  const isStream = definition?.body.some(
    ({ text }) => text === "<<" || /^GTEST_|stream/i.test(text) || ASSERTION.test(text),
  );
  const jumps = definition?.body.some(({ text }) => text === "goto" || text === "return");
  return definition && (jumps || (!isStream && match?.[1] === undefined && !name.includes("_")))
    ? undefined
    : define(name, body);
}

/** Whether `knownMacro` or `fallbackMacro` may have something for this name. */
export const isModelledMacro = memoize(
  (name: string) =>
    Object.hasOwn(FIXED, name) || LOG.test(name) || ASSERTION.test(name) || fallbackMacro(name) !== undefined,
);

export function fallbackMacro(name: string): Macro | undefined {
  const rest = FALLBACKS.find((fallback) => fallback[0].test(name))?.[1];
  return rest === undefined ? undefined : define(name, rest);
}

/** Macros that head a test's body. Their expansion only registers the test. */
export function isTestHead(name: string): boolean {
  return /^(TYPED_)?TEST(_[FP]|_CASE)?$/.test(name);
}

/** A way out that such a macro hides is a failed assertion: a leak on it is true but of no interest. */
export function isAssertion(macro: string | undefined, exit: "return" | "throw"): boolean {
  const pattern =
    exit === "return" ? /^(ASSERT|REQUIRE)_/ : /CHECK|ASSERT|ENFORCE|VERIFY|EXPECT|REQUIRE|THROW_(IF|ON|UNLESS)|_CALL/i;
  return macro !== undefined && pattern.test(macro);
}
