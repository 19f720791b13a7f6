/** Decides which leads are faults, by what arrived and by what the code around them says. */
import { contains, type Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import type { CallInstruction, FunctionIR } from "../../frontend/ir/ir.js";
import type { Expression, FunctionSyntax, If, Statement } from "../../frontend/syntax/ast.js";
import { codeAt, codeIn, codeOf, codeOfFile } from "../../frontend/syntax/code.js";
import { spell, walk, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";
import type { Analyzer } from "../analyzer.js";
import { suggestsFailure } from "../contracts/naming.js";
import { isLogging } from "./clobbers.js";
import type { Hazards } from "./lookout.js";
import type { Arrival, Lead } from "./suspicions.js";
import { asPattern, closingOffset, patternOf } from "./text.js";

const ROUNDING = 1e-9;
const ASSERTION =
  /\b\w*(assert|check|verify|require|expect|ensure|enforce|assume|bug_on|precond|invariant|must)\w*\s*\(/gi;
const GIVES_UP =
  /fatal|abort|panic|crash|\bdie|_die\b|\bbug\b|bug_on|assert|unreach|not_?reached|throw|raise|exit|\bfail|_fail\b|\btodo\b|longjmp|trap/i;

const TEST_CODE =
  /(^|[/_.-])(tests?|testers?|testing|unittests?|bench(marks?)?|fuzz(ers?|ing)?|examples?|samples?)([/_.-]|$)|[a-z]Test\.\w+$/i;

/** One pass over a function. */
export interface Observation {
  analyzer: Analyzer;
  syntax: FunctionSyntax;
  ir: FunctionIR;
  hazards: Hazards;
}

/** A test that crashes on bad input has failed, which is all that its author asks. */
export function isTestCode({ file }: Definition): boolean {
  return TEST_CODE.test(file.path);
}

/**
 * The arrivals that make a lead a fault. Either `least` of what the origin sent out arrives somewhere, or there is a use
 * that no path reaches without the flaw.
 */
export function faultyArrivals(
  { sent, arrivals }: Lead,
  isHarmful: (arrival: Arrival) => boolean,
  least = 1,
): Arrival[] {
  const isEnough = (some: Arrival[]): boolean =>
    some.length > 0 && some.reduce((sum, { share }) => sum + share, 0) >= least * sent - ROUNDING;
  const harmful = isEnough(arrivals) ? arrivals.filter(isHarmful) : [];
  return isEnough(harmful) ? harmful : arrivals.filter((one) => isAlwaysFlawed(one) && isHarmful(one));
}

export function isAlwaysFlawed({ visits }: Arrival): boolean {
  return visits.flawed === visits.all;
}

/** Whether an assertion ahead of `use` names `subject`. It counts even where the usual configuration leaves it out. */
export function isAsserted(
  definition: Definition,
  subject: Expression,
  use: Span,
  start = definition.bodyStart,
): boolean {
  const text = codeIn(definition, { start, end: use.start });
  const name = new RegExp(`(?<![\\w.]|->)${patternOf(subject)}(?!\\w|->)`);
  for (const { index, 0: head } of text.matchAll(ASSERTION)) {
    const from = index + head.length;
    if (name.test(text.slice(from, closingOffset(text, from)))) return true;
  }
  return false;
}

/** The nodes around `span`, outermost first. */
export function nodesAround({ body }: FunctionSyntax, span: Span): SyntaxNode[] {
  const around: SyntaxNode[] = [];
  walk(body, (node) => contains(node.span, span) && void around.push(node));
  return around;
}

export function ifTesting(syntax: FunctionSyntax, test: Span): If | undefined {
  return nodesAround(syntax, test).findLast(
    (node): node is If => node.kind === "if" && contains(node.condition.span, test),
  );
}

export function lastOf(statement: Statement | undefined): Statement | undefined {
  return statement?.kind === "block"
    ? lastOf(statement.statements.findLast(({ kind }) => kind !== "empty"))
    : statement;
}

/** Whether the arm that the flaw leads into may end the program, in code that is out of reach or left out. */
export function mayGiveUp(definition: Definition, syntax: FunctionSyntax, { origin, calls }: Lead, use: Span): boolean {
  const test = ifTesting(syntax, origin.span);
  return [test?.then, test?.otherwise].some((arm) => {
    if (!arm || contains(arm.span, use)) return false;
    if (GIVES_UP.test(codeIn(definition, arm.span))) return true;
    const last = lastOf(arm);
    return [...calls].some((call) => last && contains(last.span, call.source.span) && !isSeenToReturn(call));
  });
}

function isSeenToReturn(call: CallInstruction): boolean {
  const { callee, form } = call;
  const { span } = call.source;
  const name = span.macro ?? callee.name;
  // Some loggers do not come back from their higher levels.
  const isSevere = /err|crit|emerg|alert/i.test(codeAt(span).replace(/"[^]*/, "").replace("stderr", ""));
  if (form !== "function" || callee.model || (isLogging(call) && !isSevere)) return true;
  if (callee.bodies.length > 0 && !isSevere && !suggestsFailure(name) && !suggestsFailure(callee.name)) return true;
  const goesOn = new RegExp(`[{;}]\\s*${asPattern(name)}\\s*\\([^;{}]*\\);\\s*(return|goto|continue)\\b`);
  return name !== "" && goesOn.test(codeOfFile(span.file));
}

/** Whether a loop around `use`, and not around `origin`, may change the subject on a turn that was not followed. */
export function mayChangeInLoop(syntax: FunctionSyntax, subject: Expression, origin: Span, use: Span): boolean {
  const name = spell(subject);
  let isChanged = false;
  walk(syntax.body, (loop) => {
    if (loop.kind !== "loop" && loop.kind !== "range-for") return;
    if (contains(loop.span, origin) || loop.span.start > use.start || loop.span.end < origin.start) return;
    walk(loop, (node) => {
      const isTaken = node.kind === "update" || (node.kind === "unary" && node.operator === "&");
      const isMethod = node.kind === "call" && node.callee.kind === "member" && !node.callee.isArrow;
      const target =
        node.kind === "assign"
          ? node.target
          : isTaken
            ? node.operand
            : isMethod && node.callee.kind === "member"
              ? node.callee.object
              : undefined;
      isChanged ||= target !== undefined && spell(withoutCasts(target)) === name && !contains(use, target.span);
    });
    return false;
  });
  return isChanged;
}

/** Code that another configuration has, assembly and jumps backwards may all set what seems never to be set. */
export function mayHideStores(definition: Definition, origin: Span, use: Span): boolean {
  const between = codeAt({ ...origin, start: origin.end, end: Math.max(origin.end, use.start) });
  return (
    /#(if|el|endif)|\b(__)?asm(__)?\b|setjmp/.test(between) ||
    /\bgoto\s+(again|retry|restart|loop|top|redo)/.test(codeOf(definition))
  );
}

/** A search that runs off its end mostly cannot, since what it looks for is known to be there. */
export function endsSearch(syntax: FunctionSyntax, test: Span): boolean {
  const loop = nodesAround(syntax, test).findLast((node) => node.kind === "loop");
  if (!loop?.condition || !contains(loop.condition.span, test)) return false;
  let hasOtherWayOut = loop.condition.kind === "binary" && loop.condition.operator === "&&";
  walk(loop.body, ({ kind }) => void (hasOtherWayOut ||= kind === "break" || kind === "goto"));
  return hasOtherWayOut;
}

export function leavesAtOnce({ then }: If): boolean {
  return /^(return|goto|continue|break|throw)$/.test(lastOf(then)?.kind ?? "");
}
