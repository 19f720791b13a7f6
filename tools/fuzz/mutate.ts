/** Damaged source files, made from the rules' fixtures. */
import { readdirSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isSourcePath } from "../../src/base/core/languages.js";
import { pick, type Random, seededRandom } from "../load/random.js";

export interface Input {
  path: string;
  /** One character for each byte. */
  text: string;
}

const FIXTURES = fileURLToPath(new URL("../../test/fixtures/rules", import.meta.url));
const MAX_MUTATIONS = 6;

/** What opens, closes or redirects something in the outliner, the preprocessor or the lowering. */
const FRAGMENTS = [
  ...'{ } ( ) [ ] < > <<< >>> ; , : :: ? * & && = ... ~ # ## " \' /* */ // R"x( [[ ]] [&] -> \\'.split(" "),
  ..."if else for while do switch case default: break; continue; return goto try catch(...) throw".split(" "),
  ..."new delete delete[] this operator template typename class struct union namespace using typedef".split(" "),
  ...["#if A", "#ifdef B", "#elif (", "#else", "#endif", "#if 1 / 0", '#include "input.c"'].map(onOwnLine),
  ...["#define p p p", "#define free(x) free(x", "#define M(...) M(__VA_ARGS__) ## #", "#define"].map(onOwnLine),
  ...["typedef T T;", "using A = B; using B = A;", "struct S : S { S s; };", "again: goto again;"],
  ...["\0", "\xff\xfe", "\r", "\\\n"],
];

function onOwnLine(text: string): string {
  return `\n${text}\n`;
}

export function loadCorpus(): Input[] {
  return readdirSync(FIXTURES, { recursive: true, encoding: "utf8" })
    .filter(isSourcePath)
    .sort()
    .map((path) => ({ path: `input${extname(path)}`, text: readFileSync(join(FIXTURES, path), "latin1") }));
}

function mutate(text: string, corpus: Input[], random: Random): string {
  const below = (limit: number): number => Math.floor(random() * limit);
  const at = below(text.length);
  const splice = (length: number, insert: string): string => text.slice(0, at) + insert + text.slice(at + length);
  const fragment = (): string => ` ${pick(random, FRAGMENTS)} `;
  const replaceOne = (pattern: RegExp, donor: string): string => {
    const target = pick(random, [...text.matchAll(pattern)]);
    const replacement = pick(random, donor.match(pattern) ?? []) ?? "";
    return target ? text.slice(0, target.index) + replacement + text.slice(target.index + target[0].length) : text;
  };
  const other = pick(random, corpus)?.text ?? "";
  // Swapped names and statements mostly still parse, so they get past the parser to the lowering and the engine.
  const mutations = [
    () => replaceOne(/\b[A-Za-z_]\w*/g, text),
    () => replaceOne(/\b[A-Za-z_]\w*/g, other),
    () => replaceOne(/^ +.*;$/gm, text),
    () => replaceOne(/^ +.*;$/gm, other),
    () => replaceOne(/\([^()]*\)/g, other),
    () => splice(below(40), ""),
    () => splice(0, fragment()),
    () => splice(0, fragment().repeat(2 ** below(13))),
    () => splice(0, text.slice(at, at + below(80)).repeat(2 ** below(7))),
    () => splice(1, String.fromCharCode(below(256))),
    () => splice(Infinity, other.slice(below(other.length))),
  ];
  return pick(random, mutations)?.() ?? text;
}

/** The same seed and corpus always give the same input. */
export function mutatedInput(corpus: Input[], seed: string): Input {
  const random = seededRandom(seed);
  const original = pick(random, corpus);
  if (!original) throw new Error(`No fixtures under ${FIXTURES}`);
  let { text } = original;
  for (let left = 1 + Math.floor(random() * MAX_MUTATIONS); left > 0; left--) text = mutate(text, corpus, random);
  return { path: original.path, text };
}
