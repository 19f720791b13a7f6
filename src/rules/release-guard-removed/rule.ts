/**
 * Asks about a release that has lost the test of its handle, where the releaser is not known to accept such a handle.
 * Misses guards that were written as an early return.
 */
import {
  demandAt,
  hasNullCase,
  isRequired,
  Level,
  suggestsRelease,
  type Analysis,
  type Pass,
} from "../../analysis/facts.js";
import { uniqueBy } from "../../base/core/collections.js";
import { textOf } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Definition } from "../../frontend/index/definition.js";
import { instructionsOf } from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import type { Call, Expression, If } from "../../frontend/syntax/ast.js";
import { codeIn, codeOf } from "../../frontend/syntax/code.js";
import { Intrinsic } from "../../frontend/syntax/intrinsics.js";
import { calleeName, spell, walk, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";
import type { Comparison, Rule } from "../rule.js";

interface Site {
  call: Call;
  handle: string;
  /** The conditions that lie on the way to the call. */
  conditions: Expression[];
  /** The `if` whose first statement the call is. */
  guard: If | undefined;
  pass: Pass;
}

const MAX_CANDIDATES = 12;

function releaseSites({ passes }: Analysis): Site[] {
  const sites = uniqueBy(passes, ({ syntax }) => syntax).flatMap((pass) => {
    const found: Site[] = [];
    const conditions: Expression[] = [];
    walk(pass.syntax.body, (node, ancestors) => {
      if ((node.kind === "if" || node.kind === "conditional" || node.kind === "loop") && node.condition)
        conditions.push(node.condition);
      if (node.kind === "call" && calleeName(node.callee) === Intrinsic.assume) conditions.push(...node.args);
      const handle = node.kind === "call" && node.args.length === 1 ? node.args[0] : undefined;
      if (node.kind !== "call" || !handle || !suggestsRelease(calleeName(node.callee))) return;
      found.push({ call: node, handle: spell(handle), conditions: [...conditions], guard: guardOf(ancestors), pass });
    });
    return found;
  });
  return uniqueBy(sites, ({ call }) => call.span.start);
}

function guardOf(ancestors: readonly SyntaxNode[]): If | undefined {
  const [statement, parent, grandparent] = ancestors.toReversed();
  const guard = parent?.kind === "block" && parent.statements[0] === statement ? grandparent : parent;
  return statement?.kind === "expression" && guard?.kind === "if" && !guard.otherwise && !guard.span.macro
    ? guard
    : undefined;
}

/** The fields of the handle that a condition tests; "" stands for the handle itself. */
function testedParts(condition: Expression, handle: string): string[] {
  const parts: string[] = [];
  walk(condition, (node) => {
    if (node.kind === "member" && spell(node.object) === handle) parts.push(node.name);
    else if (!["name", "member", "index"].includes(node.kind) || spell(node as Expression) !== handle) return true;
    else parts.push("");
    return false;
  });
  return parts;
}

function isSimpleTest(condition: Expression): boolean {
  const plain = withoutCasts(condition);
  return plain.kind === "binary"
    ? ["!=", ">", ">="].includes(plain.operator) && plain.right.kind === "number"
    : plain.kind !== "call" && plain.kind !== "assign";
}

function calleeAt({ passes }: Analysis, call: Call): Callee | undefined {
  const steps = passes.flatMap((pass) => instructionsOf(pass.ir));
  const step = steps.find((candidate) => candidate.kind === "call" && candidate.source === call);
  return step?.kind === "call" ? step.callee : undefined;
}

function testsPart(pass: Pass, body: Definition, part: string): boolean {
  const { frontEnd } = pass.program;
  const parameter = frontEnd.signature(body).parameters[0]?.name ?? "";
  let isTested = false;
  const syntax = frontEnd.syntax(body);
  if (syntax)
    walk(
      syntax.body,
      (node) => void (isTested ||= node.kind === "if" && testedParts(node.condition, parameter).includes(part)),
    );
  return isTested;
}

function needsTest(site: Site, callee: Callee, part: string): boolean {
  const { pass } = site;
  if (callee.model)
    return part === "" && callee.model.releases?.acceptsNull !== true && callee.model.releases?.family !== "descriptor";
  const bodies = callee.hasOtherBodies
    ? pass.program.index.methods(callee.name).slice(0, MAX_CANDIDATES)
    : callee.bodies;
  if (part !== "") return bodies.length === 0 || !bodies.every((body) => testsPart(site.pass, body, part));
  // A null pointer does harm only to a body that reads through it without looking.
  return bodies.some((body) => {
    const position = Number(callee.isMethod);
    const summary = pass.analyzer.summaryOf([body], demandAt(position, Level.validity));
    const parameter = pass.analyzer.values.parameter(position);
    return (
      summary && isRequired(summary, parameter) && !hasNullCase(summary, parameter) && !testsPart(site.pass, body, "")
    );
  });
}

const comparison: Comparison = {
  isConcerned: ({ head, removed, added }) => {
    const tests = (text: string): string[] => text.match(/\bif\s*\(.*/g)?.map((line) => line.replace(/\s+/g, "")) ?? [];
    const before = tests(removed);
    const kept = new Set(before.length > 0 ? tests(added) : []);
    const lost = before.filter((test) => !kept.has(test));
    if (lost.length === 0) return false;
    const handles = [...codeOf(head.definition).matchAll(/(\w+)\s*\(\s*([^(),;]+)\)/g)].flatMap(
      ([, name = "", handle = ""]) => (suggestsRelease(name) ? [handle.replace(/\s+/g, "")] : []),
    );
    return lost.some((test) => handles.some((handle) => test.includes(handle)));
  },
  compare({ base, head, successorOf }) {
    const after = releaseSites(head);
    return releaseSites(base).flatMap(({ call, handle, guard, conditions }): Fault[] => {
      const [part, ...rest] = guard && isSimpleTest(guard.condition) ? testedParts(guard.condition, handle) : [];
      if (!guard || part === undefined || rest.length > 0) return [];
      const others = new Set(conditions.filter((condition) => condition !== guard.condition).map(spell));
      const place = successorOf(guard.span);
      const site = after.find(
        (other) =>
          other.handle === handle &&
          calleeName(other.call.callee) === calleeName(call.callee) &&
          other.call.span.start >= place.start &&
          other.call.span.start < place.end,
      );
      if (
        !site ||
        site.guard ||
        site.conditions.some(
          (condition) =>
            testedParts(condition, handle).includes(part) && (part === "" || !others.has(spell(condition))),
        )
      )
        return [];
      const callee = calleeAt(head, site.call);
      const isDereferenced = codeIn(head.definition, {
        start: head.definition.bodyStart,
        end: site.call.span.start,
      }).includes(`${handle}->`);
      const isKnownSet =
        part === "" &&
        (isDereferenced ||
          site.pass.releases.some(({ release, acquisition }) => release.source === site.call && acquisition));
      if (!callee || isKnownSet || !needsTest(site, callee, part)) return [];
      const test = code(textOf(guard.condition.span));
      const at = site.call.span;
      return [
        {
          rule: "release-guard-removed",
          restsOn: ["base"],
          definition: head.definition,
          pass: site.pass,
          cause: { kind: "lost-test", before: guard.span, after: place },
          at,
          origin: at,
          subject: handle,
          message: `${code(callee.name)} used to be called only when ${guard.condition.kind === "binary" ? test : `${test} was set`}. Is it safe to call when ${code(handle)} fails that test?`,
          trace: [{ span: at, note: `${code(handle)} is now released without the test ${test}` }],
          evidence: callee.declaration
            ? [{ span: callee.declaration.nameSpan, note: `${code(callee.name)} is not seen to make that test itself` }]
            : [],
        },
      ];
    });
  },
};

export const releaseGuardRemoved = {
  id: "release-guard-removed",
  kind: "weakened-check",
  level: "note",
  summary: "A test that protected a release is gone",
  comparisons: [comparison],
} as const satisfies Rule;
