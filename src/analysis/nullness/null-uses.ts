/** The null dereferences among what the paths of one function have noted. */
import type { Basis } from "../../base/core/basis.js";
import { uniqueBy } from "../../base/core/collections.js";
import { contains, type Span } from "../../base/core/source.js";
import { callsOf, type CallInstruction } from "../../frontend/ir/ir.js";
import type { Expression, FunctionSyntax } from "../../frontend/syntax/ast.js";
import { codeAt, codeOf, offsetInFile } from "../../frontend/syntax/code.js";
import { tokenize } from "../../frontend/syntax/tokens.js";
import { spell, walk, withoutCasts } from "../../frontend/syntax/walk.js";
import type { Evidence } from "../domain/events.js";
import type { Origin, Reliance } from "../domain/observed.js";
import { isAuthored } from "../hazards/operands.js";
import type { Arrival, Lead } from "../hazards/suspicions.js";
import { asPattern } from "../hazards/text.js";
import {
  endsSearch,
  faultyArrivals,
  ifTesting,
  isAsserted,
  isTestCode,
  leavesAtOnce,
  type Observation,
  mayChangeInLoop,
  mayGiveUp,
  mayHideStores,
  nodesAround,
} from "../hazards/verdict.js";
import { harmOf } from "./callees.js";
import { nullResultOf, resultToTest, type NullResult } from "./results.js";
import type { LateTest } from "./watch.js";

/** A failed allocation goes with no condition, so its result need not be used on every path. */
const SHARE_OF_ALLOCATION = 1 / 4;
const STRONGEST_FIRST: NullUse["reason"][] = ["test", "jump", "skip", "assignment", "result", "late-test", "argument"];

export interface NullUse {
  kind: "null-use";
  /** What shows that the pointer may be null, and where. */
  reason: Exclude<Origin["kind"], "parameter"> | "late-test" | "argument";
  origin: Span;
  reliance: Reliance;
  result?: NullResult | undefined;
  basis: Basis;
  evidence: Evidence[];
}

export function nullUsesOf(observation: Observation): NullUse[] {
  const { hazards, ir } = observation;
  const uses = [
    ...hazards.leads.flatMap((lead) => (lead.origin.flaw === "null" ? useFrom(observation, lead) : [])),
    ...hazards.lateTests.flatMap((late) => useBefore(observation, late)),
    ...callsOf(ir).flatMap((call) => nullArguments(observation, call)),
  ];
  const ranked = uses.toSorted((a, b) => STRONGEST_FIRST.indexOf(a.reason) - STRONGEST_FIRST.indexOf(b.reason));
  return uniqueBy(ranked, ({ reliance }) => reliance.subject).filter(({ reliance }) =>
    isEvaluated(observation, reliance.at),
  );
}

function isEvaluated({ syntax }: Observation, { span }: Expression): boolean {
  return !nodesAround(syntax, span).some((node) => node.kind === "call" && spell(node.callee) === "noexcept");
}

function useOf(
  { analyzer }: Observation,
  reason: NullUse["reason"],
  origin: Span,
  reliance: Reliance,
  result?: NullResult,
): NullUse[] {
  const harm = harmOf(analyzer.program, reliance);
  if (!harm) return [];
  const basis = result?.basis ?? (harm.evidence.length > 0 ? "body" : "model");
  return [
    {
      kind: "null-use",
      reason,
      origin,
      reliance,
      result,
      basis,
      evidence: [...(result?.evidence ?? []), ...harm.evidence],
    },
  ];
}

function useFrom(observation: Observation, lead: Lead): NullUse[] {
  const { analyzer, syntax, ir } = observation;
  const { kind, span } = lead.origin;
  const { definition } = ir;
  if (kind === "parameter") return [];
  if (kind === "result") return untestedResult(observation, lead);
  const isHarmful = ({ reliance }: Arrival): boolean => {
    const { subject, at } = reliance;
    if (
      isAsserted(definition, subject, at.span, wayIn(observation, lead.origin, at.span)) ||
      mayGiveUp(definition, syntax, lead, at.span)
    )
      return false;
    if (mayChangeInLoop(syntax, subject, span, at.span)) return false;
    if (
      kind === "test"
        ? endsSearch(syntax, span)
        : mayHideStores(definition, span, at.span) || isSetInLoop(syntax, subject, at.span)
    )
      return false;
    return harmOf(analyzer.program, reliance) !== undefined;
  };
  const [first] = faultyArrivals(lead, isHarmful);
  return first ? useOf(observation, kind, span, first.reliance) : [];
}

/** Where the code starts that a path from `origin` passes on its way to `use`. */
function wayIn({ syntax, ir: { definition } }: Observation, { kind, span }: Origin, use: Span): number {
  if (kind === "skip")
    return (
      nodesAround(syntax, span).find((node) => node.kind === "if" && !contains(node.span, use))?.span.end ?? span.end
    );
  const label = kind === "jump" ? /\w+(?=\s*;?$)/.exec(codeAt(span))?.[0] : undefined;
  const at = label === undefined ? -1 : codeOf(definition).search(new RegExp(`(?<![\\w?.>])${label}:(?!:)`));
  return at < 0 ? definition.bodyStart : offsetInFile(definition, at);
}

/** An earlier turn, or a loop that always runs, may have set it. */
function isSetInLoop(syntax: FunctionSyntax, subject: Expression, use: Span): boolean {
  const name = spell(subject);
  let isSet = false;
  walk(syntax.body, (node, ancestors) => {
    if (node.kind !== "assign" || spell(node.target) !== name || node.value.kind === "number") return;
    const loop = ancestors.find(({ kind }) => kind === "loop" || kind === "range-for");
    const isOnce = loop?.kind === "loop" && loop.condition?.kind === "number" && loop.condition.value === 0;
    isSet ||= loop !== undefined && !isOnce && loop.span.start < use.start;
  });
  return isSet;
}

/** The first use of a result that no test stands in the way of. */
export function firstUntestedUse(observation: Observation, lead: Lead, least: number): Reliance | undefined {
  const { analyzer, ir } = observation;
  const isHarmful = ({ reliance }: Arrival): boolean =>
    !isAsserted(ir.definition, reliance.subject, reliance.at.span) &&
    harmOf(analyzer.program, reliance)?.isAsserted === false;
  return isProbed(observation, lead.origin) ? undefined : faultyArrivals(lead, isHarmful, least)[0]?.reliance;
}

function untestedResult(observation: Observation, lead: Lead): NullUse[] {
  const { analyzer, ir } = observation;
  const { origin } = lead;
  if (isTestCode(ir.definition) || faultyArrivals(lead, () => true, SHARE_OF_ALLOCATION).length === 0) return [];
  const own = lead.lateTest && nullResultOf(analyzer, origin);
  const early = own && firstUntestedUse(observation, lead, own.cause === "out-of-memory" ? SHARE_OF_ALLOCATION : 1);
  if (lead.lateTest && early && early.at.span.start < lead.lateTest.start)
    return useOf(observation, "late-test", lead.lateTest, early, own);
  let reliance: Reliance | undefined;
  const result = resultToTest(analyzer, ir.definition, origin, ({ cause }) => {
    reliance = firstUntestedUse(observation, lead, cause === "out-of-memory" ? SHARE_OF_ALLOCATION : 1);
    return reliance !== undefined;
  });
  return result && reliance ? useOf(observation, "result", origin.span, reliance, result) : [];
}

/** Whether an earlier condition asks about the same things, as `if (has(key))` does ahead of `get(key)`. */
function isProbed({ ir: { definition }, syntax }: Observation, { call, span }: Origin): boolean {
  if (!call || call.callee.model?.returnsNull === "out-of-memory") return false;
  if (call.callee.name.endsWith("getenv") && /\b(set|put)env\b/.test(codeOf(definition))) return true;
  const given =
    call.args.length > 0 ? call.args : call.receiver && call.receiver.source.kind !== "this" ? [call.receiver] : [];
  const inputs = given.map(({ source }) => asPattern(tokensAt(source.span)));
  const patterns =
    inputs.length > 0
      ? inputs.map((input) => `[(,]${input}[,)]|(?<!\\w)${input}(\\.|->)\\w+\\(`)
      : [`\\b${asPattern(call.callee.name)}\\(`];
  let isAsked = false;
  walk(syntax.body, (node) => {
    if (node.span.start >= span.start) return false;
    const condition =
      node.kind === "if" || node.kind === "loop" || node.kind === "conditional"
        ? node.condition
        : node.kind === "switch"
          ? node.value
          : undefined;
    if (!condition || condition.span.file !== definition.span.file) return;
    const { start, end } = condition.span.argumentOf ?? condition.span;
    const text = tokensAt({ ...span, start, end: Math.min(end, span.start) });
    isAsked ||= patterns.every((pattern) => new RegExp(pattern).test(text));
  });
  return isAsked;
}

/** With the insides of its strings, since `has("a")` says nothing of `get("b")`. */
function tokensAt(span: Span): string {
  return tokenize(span)
    .map(({ text }) => text)
    .join("");
}

/** Only a test that turns null away shows that its author expects one. `if (p) free(p)` is a reflex. */
function useBefore(observation: Observation, { test, subject, reliance }: LateTest): NullUse[] {
  const { syntax, ir } = observation;
  const statement = ifTesting(syntax, test.span);
  if (!reliance || !statement || !isAuthored(test) || isAsserted(ir.definition, subject, test.span)) return [];
  const isRejected =
    leavesAtOnce(statement) &&
    alternativesOf(statement.condition).some((one) => contains(one.span, test.span) && saysNull(one));
  const isInSameTest = contains(statement.condition.span, reliance.at.span);
  return isRejected || isInSameTest ? useOf(observation, "late-test", test.span, reliance) : [];
}

function alternativesOf(condition: Expression): Expression[] {
  const isOr = condition.kind === "binary" && condition.operator === "||";
  return isOr ? [...alternativesOf(condition.left), ...alternativesOf(condition.right)] : [condition];
}

function saysNull(test: Expression): boolean {
  const plain = withoutCasts(test);
  return plain.kind === "unary" && plain.operator === "!"
    ? !saysNull(plain.operand)
    : plain.kind === "binary" && plain.operator === "==";
}

/** `NULL`, written out as an argument. */
function nullArguments(observation: Observation, call: CallInstruction): NullUse[] {
  const { model, bodies } = call.callee;
  if (call.form !== "function" || call.source.span.macro || call.source.span.argumentOf) return [];
  return call.args.flatMap((argument, position) => {
    const { value, source } = argument;
    const isNull = value.kind === "constant" && /^(NULL|nullptr)$/.test(codeAt(source.span));
    if (!isNull || !(model ? model.dereferences?.includes(position) : bodies.length > 0)) return [];
    return useOf(observation, "argument", source.span, {
      subject: source,
      at: call.source,
      passed: { call, argument },
    });
  });
}
