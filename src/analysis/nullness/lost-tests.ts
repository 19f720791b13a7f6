/** Uses of a pointer that a test for null used to stand in front of. */
import type { Span } from "../../base/core/source.js";
import { blocksOf } from "../../frontend/ir/ir.js";
import { callersOf } from "../../frontend/sema/mentions.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { codeOf, offsetInFile } from "../../frontend/syntax/code.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";
import type { Evidence } from "../domain/events.js";
import type { Reliance } from "../domain/observed.js";
import { isAuthored, simpleTestOf } from "../hazards/operands.js";
import { argumentsAt } from "../hazards/text.js";
import { ifTesting, isAsserted, type Observation } from "../hazards/verdict.js";
import { harmOf } from "./callees.js";
import { nullResultOf } from "./results.js";

const MAX_CALLER_FILES = 4;

export interface LostNullTest {
  /** In the base: the test, and the statement that holds it. */
  test: Expression;
  statement: Span;
  /** In the head. */
  reliance: Reliance;
  /** What shows that the pointer can still be null. Without it, only the lost test does. */
  evidence: Evidence | undefined;
}

function nullTestsIn({ ir }: Observation): { test: Expression; name: string }[] {
  return blocksOf(ir).flatMap(({ terminator }) => {
    const found = terminator.kind === "branch" ? simpleTestOf(terminator.condition) : undefined;
    if (!found?.isOfZero || terminator.kind !== "branch" || !terminator.source) return [];
    const subject = withoutCasts(found.subject.source);
    return [{ test: terminator.source, name: spell(subject.kind === "assign" ? subject.target : subject) }];
  });
}

export function lostNullTests(
  base: Observation,
  head: Observation,
  isRemoved: (span: Span) => boolean,
): LostNullTest[] {
  const kept = new Set(nullTestsIn(head).map(({ name }) => name));
  const usesOf = ({ analyzer, hazards }: Observation, name: string): Reliance | undefined =>
    hazards.blindUses.find((use) => spell(use.subject) === name && harmOf(analyzer.program, use)?.isAsserted === false);
  return nullTestsIn(base).flatMap(({ test, name }): LostNullTest[] => {
    const statement = !kept.has(name) && isAuthored(test) && isRemoved(test.span) && ifTesting(base.syntax, test.span);
    const reliance = statement && !usesOf(base, name) && usesOf(head, name);
    if (!statement || !reliance || isAsserted(head.ir.definition, reliance.subject, reliance.at.span)) return [];
    kept.add(name);
    const lead = head.hazards.leads.find(({ arrivals }) =>
      arrivals.some((one) => one.reliance.subject === reliance.subject),
    );
    const result = lead?.origin.kind === "result" ? nullResultOf(head.analyzer, lead.origin) : undefined;
    // A callee that is seen never to give null is a good reason to drop the test.
    if (lead && !result && lead.origin.call?.callee.bodies.length) return [];
    const evidence =
      lead && result
        ? (result.evidence[0] ?? { span: lead.origin.span, note: `\`${result.by}\` may return null` })
        : nullFromCaller(head, name);
    return [{ test, statement: statement.span, reliance, evidence }];
  });
}

function nullFromCaller(
  { analyzer, ir: { definition, parameters, hasReceiver } }: Observation,
  name: string,
): Evidence | undefined {
  const position = parameters.findIndex((parameter) => parameter.name === name) - Number(hasReceiver);
  if (position < 0 || !/^\w+$/.test(definition.name)) return undefined;
  for (const caller of callersOf(analyzer.program, definition.name, MAX_CALLER_FILES)) {
    const text = codeOf(caller);
    for (const { index, 0: head } of text.matchAll(new RegExp(`\\b${definition.name}\\(`, "g"))) {
      const args = argumentsAt(text, index + head.length);
      const start = offsetInFile(caller, index);
      if (args.length === parameters.length - Number(hasReceiver) && /^(NULL|nullptr)$/.test(args[position] ?? ""))
        return {
          span: { file: caller.span.file, start, end: start + definition.name.length },
          note: `\`${caller.name}\` passes null`,
        };
    }
  }
  return undefined;
}
