/** The overruns among what the paths of one function have noted. */
import { memoize } from "../../base/core/memoize.js";
import { isSelfContained } from "../../base/core/model.js";
import { contains, type Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, instructionsOf, type FunctionIR } from "../../frontend/ir/ir.js";
import { type Expression, type FunctionSyntax } from "../../frontend/syntax/ast.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { spell, walk, type SyntaxNode } from "../../frontend/syntax/walk.js";
import { isLogging } from "../hazards/clobbers.js";
import { branchesOf, isAuthored, touchesOf } from "../hazards/operands.js";
import { asPattern, patternOf } from "../hazards/text.js";
import {
  ifTesting,
  isAsserted,
  leavesAtOnce,
  mayChangeInLoop,
  nodesAround,
  type Observation,
} from "../hazards/verdict.js";
import type { Excess, Tally } from "./accesses.js";
import { keepsLength } from "./containers.js";
import type { Storage } from "./extents.js";
import { namesIn, takesAddress, type PathOverrun } from "./overrun.js";
import { suspectsOf } from "./suspects.js";
import { uncounted } from "./text-loops.js";
import type { LateGuard } from "./watch.js";

/** A guard that allows more than this many times the room is a check of sanity, and not meant for this array. */
const MAX_LOOSENESS = 8;

export function pathOverrunsOf(observation: Observation): PathOverrun[] {
  const { tallies, lateGuards } = observation.hazards;
  return [
    ...tallies.flatMap((tally) => excessOf(observation, tally) ?? uncounted(observation, tally) ?? []),
    ...suspectsOf(observation),
    ...lateGuards.flatMap((late) => accessBefore(observation, late)),
  ];
}

function excessOf(observation: Observation, tally: Tally): PathOverrun | undefined {
  const { access } = tally;
  const excess = tally.excesses.find((one) => isCredible(observation, tally, one));
  if (!excess) return undefined;
  const at = access.call ?? access.source;
  const { guard, storage } = excess;
  const origin = guard?.span ?? (storage.kind === "block" ? storage.span : undefined) ?? at.span;
  return { kind: "overrun", reason: "excess", access, excess, at, origin, basis: storage.isGuessed ? "name" : "model" };
}

function isCredible(
  { ir, syntax }: Observation,
  { access, visits, certain, isMixed, isOpen }: Tally,
  excess: Excess,
): boolean {
  const { source, amount, call, isTerminator } = access;
  const { how, by, room, guard, storage, isCounted, isSizeAssumed } = excess;
  const { definition } = ir;
  const { span } = source;
  if (takesAddress(syntax, source) || (span.macro !== undefined && storage.kind === "variable")) return false;
  const names = namesIn(amount ?? source);
  if (mayBeStale(ir, names, excess, span) || (how === "allowed" && isOpen)) return false;
  // Of a container that is not the standard's, only the plainest mistake can be told from a convention.
  if (storage.kind === "container" && storage.isGuessed)
    return how === "allowed" && by === 1 && names[0] === amount && guard !== undefined && isAuthored(guard);
  if (how === "certain") {
    if (excess.side === "end" && isCountedOut(syntax, definition, storage, names)) return false;
    const isSettled = !names.some((name) => mayChangeInLoop(syntax, name, definition.nameSpan, span));
    return (
      (certain === visits && isSettled) ||
      (!isMixed && !isSizeAssumed && startsEveryTurn(syntax, source, names) && !hasMovingLimit(syntax, span))
    );
  }
  if (names.some((name) => isAsserted(definition, name, span))) return false;
  // The guard of a copy is there for its destination, and a string ends inside its own array.
  const isMeasured = (): boolean => new RegExp(`len\\(${asPattern(storage.name)}\\)`, "i").test(codeOf(definition));
  if (call ? !access.isWrite : isMeasured()) return false;
  if (how === "highest") return isTerminator === true && by === 1 && room !== undefined;
  if (how === "units") return true;
  const isCallsLimit = guard?.kind === "call";
  if (!guard || !isAuthored(guard) || (!isCallsLimit && names.some((name) => takesStrides(codeOf(definition), name))))
    return false;
  // A loop's condition says nothing of an index that is a number, though its first turn has that number too.
  if (names.length === 0 && nodesAround(syntax, span).some((node) => node.kind === "loop" && node.condition === guard))
    return false;
  if (by === 1) return !call || !isCounted;
  if (isMixed) return false;
  // A guard that is far too loose may not be what ends the loop or limits the number.
  const loop = nodesAround(syntax, span).findLast((node) => node.kind === "loop");
  const isLoopsOwn = loop?.condition !== undefined && contains(loop.condition.span, guard.span);
  if (isLoopsOwn) return loop.condition === guard && startsEveryTurn(syntax, source, names) && !hasExit(loop.body);
  return (
    !isCounted &&
    storage.kind !== "container" &&
    by !== undefined &&
    room !== undefined &&
    by <= MAX_LOOSENESS * room &&
    isUnconditionalAfter(syntax, guard.span, span)
  );
}

/** One loop counts the entries and the next fills them in. Both take as many turns, though a path may not. */
function isCountedOut(
  syntax: FunctionSyntax,
  { nameSpan }: Definition,
  { kind, span }: Storage,
  indexes: Expression[],
): boolean {
  const allocation = kind === "block" && span && nodesAround(syntax, span).findLast((node) => node.kind === "call");
  if (!allocation) return false;
  const own = indexes.map(spell);
  return allocation.args
    .flatMap(namesIn)
    .some((name) => !own.includes(spell(name)) && mayChangeInLoop(syntax, name, nameSpan, span));
}

/** The engine lets a field or a global keep its value across a call, which may be there to change just that. */
function mayBeStale(ir: FunctionIR, names: Expression[], { guard, storage }: Excess, access: Span): boolean {
  const isShared = (name: Expression): boolean => name.kind === "member" || sharedLoadsOf(ir).has(name);
  if (storage.kind !== "container" && !names.some(isShared)) return false;
  const from = guard?.span.end ?? (names.some(isShared) ? 0 : access.start);
  return callsOf(ir).some((call) => {
    const { start, end } = call.source.span;
    return (
      start >= from &&
      end <= access.start &&
      call.form === "function" &&
      !isSelfContained(call.callee.model) &&
      !isLogging(call) &&
      !keepsLength(call)
    );
  });
}

const sharedLoadsOf = memoize(
  (ir: FunctionIR) =>
    new Set(
      instructionsOf(ir)
        .flatMap(touchesOf)
        .concat(branchesOf(ir).flatMap(touchesOf))
        .map(({ source }) => source),
    ),
);

/** A number that grows by 2, or is tested for being odd, never is the highest that `i < 16` allows. */
function takesStrides(text: string, name: Expression): boolean {
  const own = `(?<![\\w.]|->)${patternOf(name)}`;
  const steps = new RegExp(`${own}(([-+]=)(?!1[;),])|\\*=|<<=|%|&(?!&)|=${own}[-+*](?!1[;),]))`);
  const twice = new RegExp(`${own}\\+\\+[^{}]*${own}\\+\\+`);
  return steps.test(text) || twice.test(text.replace(/\bfor\(/g, "{"));
}

export function isBranching(node: SyntaxNode): boolean {
  return (
    ["if", "conditional", "switch"].includes(node.kind) || (node.kind === "binary" && /^(&&|\|\|)$/.test(node.operator))
  );
}

function hasExit(body: SyntaxNode, before = Infinity): boolean {
  let found = false;
  walk(
    body,
    ({ kind, span }) => void (found ||= span.start < before && /^(break|continue|return|goto|throw)$/.test(kind)),
  );
  return found;
}

/** Whether a loop makes the access on each turn, with its own counter. */
function startsEveryTurn(syntax: FunctionSyntax, { span }: Expression, names: Expression[]): boolean {
  const around = nodesAround(syntax, span);
  const at = around.findLastIndex(({ kind }) => kind === "loop");
  const loop = around[at];
  if (loop?.kind !== "loop" || !loop.step || !contains(loop.body.span, span) || hasExit(loop.body, span.start))
    return false;
  const isInTest = (node: SyntaxNode): boolean => node.kind === "if" && contains(node.condition.span, span);
  const stepped = namesIn(loop.step).map(spell);
  return (
    names.some((name) => stepped.includes(spell(name))) &&
    !around.slice(at + 1).some((node) => isBranching(node) && !isInTest(node))
  );
}

/** As in `for (i = 0; i < depth; i++)` inside a loop that steps `depth`, whose two turns say little of how high that gets. */
function hasMovingLimit(syntax: FunctionSyntax, access: Span): boolean {
  const [outer, ...inner] = nodesAround(syntax, access).filter((node) => node.kind === "loop");
  const { condition, step } = inner.at(-1) ?? {};
  if (!outer || !condition || !step) return false;
  const counters = namesIn(step).map(spell);
  const limits = namesIn(condition)
    .map(spell)
    .filter((name) => !counters.includes(name));
  let isStepped = false;
  walk(outer.body, (node) => void (isStepped ||= node.kind === "update" && limits.includes(spell(node.operand))));
  return isStepped;
}

/** Whether no other condition, which may imply a lower limit, lies between a guard and an access. */
function isUnconditionalAfter(syntax: FunctionSyntax, guard: Span, access: Span): boolean {
  return !nodesAround(syntax, access).some((node) => isBranching(node) && !contains(node.span, guard));
}

function accessBefore({ syntax, ir }: Observation, { test, reliance }: LateGuard): PathOverrun[] {
  const statement = ifTesting(syntax, test.span);
  const condition =
    statement?.condition ?? nodesAround(syntax, test.span).findLast((node) => node.kind === "loop")?.condition;
  if (!reliance || !condition || !isAuthored(test) || isAsserted(ir.definition, reliance.subject, test.span)) return [];
  const isRejected =
    statement !== undefined &&
    leavesAtOnce(statement) &&
    test.kind === "binary" &&
    spell(test.operator[0] === ">" ? test.left : test.right) === spell(reliance.subject);
  let isRepeated = false;
  if (statement)
    walk(statement.then, (node) => void (isRepeated ||= node.kind === "index" && spell(node) === spell(reliance.at)));
  if (!isRejected && !isRepeated && !contains(condition.span, reliance.at.span)) return [];
  return [
    {
      kind: "overrun",
      reason: "late-guard",
      subject: reliance.subject,
      at: reliance.at,
      origin: test.span,
      basis: "model",
    },
  ];
}
