/** Loops that go on for as long as their caller's text does, and store through a counter that is compared with nothing. */
import { contains } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import type { FunctionIR } from "../../frontend/ir/ir.js";
import type { Expression, Loop } from "../../frontend/syntax/ast.js";
import { bodyCodeOf, codeAt, codeIn, codeOf } from "../../frontend/syntax/code.js";
import { argumentsAt, asPattern, patternOf } from "../hazards/text.js";
import { isAsserted, isTestCode, nodesAround, type Observation } from "../hazards/verdict.js";
import type { Tally } from "./accesses.js";
import { namesIn, type PathOverrun } from "./overrun.js";

const TAKES_TOKEN = /\b(strto\w+|strsep|strchr)\(/;
const READS_TEXT = /\*\w|\w\[|strlen/;
const HAS_OTHER_LIMIT = /(?<!-)[<>](?!=?(strlen|'))/;

export function uncounted({ ir, syntax }: Observation, { access, storage, unbounded }: Tally): PathOverrun | undefined {
  const { source, amount, isWrite, call } = access;
  if (unbounded !== "counter" || storage?.kind !== "array" || !isWrite || call) return undefined;
  const { definition } = ir;
  const [counter, other] = namesIn(amount);
  const loop = nodesAround(syntax, source.span).findLast((node) => node.kind === "loop");
  if (!loop || !counter || other || isTestCode(definition) || isCompared(definition, counter)) return undefined;
  if (!followsText(definition, loop) || !mayBeOfAnyLength(ir, loop)) return undefined;
  const origin = loop.condition?.span ?? source.span;
  return { kind: "overrun", reason: "uncounted", access, storage, at: source, origin, basis: "model" };
}

function isCompared(definition: Definition, counter: Expression): boolean {
  const name = `(?<![\\w.]|->)${patternOf(counter)}\\b`;
  const operator = "(?<!-)([<>]|[=!]=)";
  const comparison = new RegExp(`${name}[^;,?&|\\]=]*?${operator}|${operator}[^;,?&|[]*${name}|%=`);
  return comparison.test(bodyCodeOf(definition)) || isAsserted(definition, counter, definition.span);
}

function followsText(definition: Definition, { condition, span }: Loop): boolean {
  if (!condition || condition.kind === "number") return TAKES_TOKEN.test(codeIn(definition, span));
  const text = codeAt(condition.span);
  return READS_TEXT.test(text) && !HAS_OTHER_LIMIT.test(text);
}

/** The text is a parameter that comes without a length, is never measured, and is not copied into an array first. */
function mayBeOfAnyLength(
  { definition, parameters, layout, hasReceiver }: FunctionIR,
  { condition, span }: Loop,
): boolean {
  const position = parameters.findIndex(({ type }) => type.pointers === 1 && /char/.test(type.builtin ?? ""));
  if (position < 0 || parameters.some(({ type, name }) => type.pointers === 0 && /len|size|count|^n$/i.test(name)))
    return false;
  const outside = bodyCodeOf(definition)
    .replace(codeIn(definition, condition?.span ?? span), "")
    .replace(/\bmemset\([^;]*;/g, "");
  const isSource = (array: Expression): boolean =>
    (condition !== undefined && contains(condition.span, array.span)) ||
    new RegExp(`=${patternOf(array)}[;,]`).test(outside);
  if (/strn?len|sizeof/.test(outside) || [...layout.arrays.values()].some(({ source }) => isSource(source)))
    return false;
  return !isGivenOnlyLiterals(definition, position - Number(hasReceiver));
}

function isGivenOnlyLiterals(definition: Definition, position: number): boolean {
  const call = new RegExp(`\\b${asPattern(definition.name)}\\(`, "g");
  const given = definition.file.functions().flatMap((caller) => {
    const text = caller !== definition && caller.text.includes(definition.name) ? codeOf(caller) : "";
    return [...text.matchAll(call)].map(({ index, 0: head }) => argumentsAt(text, index + head.length)[position] ?? "");
  });
  return given.length > 0 && given.every((argument) => argument.startsWith('"'));
}
