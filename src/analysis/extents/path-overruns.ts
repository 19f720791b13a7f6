/** The overruns among what the paths of one function have noted. */
import type { Basis } from "../../base/core/basis.js";

import { isSelfContained } from "../../base/core/model.js";
import { memoize } from "../../base/core/memoize.js";
import { callsOf, instructionsOf, type FunctionIR } from "../../frontend/ir/ir.js";
import { contains, textOf, type Span } from "../../base/core/source.js";
import type { Expression, FunctionSyntax } from "../../frontend/syntax/ast.js";
import { calleeName, spell, walk, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";
import type { Origin } from "../domain/observed.js";
import { isLogging } from "../hazards/clobbers.js";
import { branchesOf, isAuthored, touchesOf } from "../hazards/operands.js";
import type { Arrival, Lead } from "../hazards/suspicions.js";
import { asPattern, codeIn, codeOf } from "../hazards/text.js";
import {
  endsSearch,
  faultyArrivals,
  ifTesting,
  isAsserted,
  isTestCode,
  leavesAtOnce,
  mayChangeInLoop,
  mayGiveUp,
  mayHideStores,
  nodesAround,
  type Observation,
} from "../hazards/verdict.js";
import { callsInFile } from "../nullness/habits.js";
import type { Access, Excess, Tally } from "./accesses.js";

import { keepsLength } from "./containers.js";
import type { LateGuard } from "./watch.js";

/** A guard that allows more than this many times the room is a check of sanity, and not meant for this array. */
const MAX_LOOSENESS = 8;
const MIN_TESTING_CALLERS = 3;

export type PathOverrun = { kind: "overrun"; at: Expression; origin: Span; basis: Basis } & (
  | { reason: "excess"; access: Access; excess: Excess }
  | { reason: "uncounted"; access: Access; storage: NonNullable<Tally["storage"]> }
  | { reason: "suspect"; subject: Expression; from: Origin }
  | { reason: "late-guard"; subject: Expression }
);

export function pathOverrunsOf(observation: Observation): PathOverrun[] {
  const { tallies, leads, lateGuards } = observation.hazards;
  return [
    ...tallies.flatMap((tally) => excessOf(observation, tally) ?? uncounted(observation, tally) ?? []),
    ...leads.flatMap((lead) => (lead.origin.flaw === "null" ? [] : suspectOf(observation, lead))),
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
  const { how, by, room, guard, storage, isCounted } = excess;
  const { definition } = ir;
  const { span } = source;
  if (takesAddress(source) || (span.macro !== undefined && storage.kind === "variable")) return false;
  const names = namesIn(amount ?? source);
  if (mayBeStale(ir, names, excess, span) || (how === "allowed" && isOpen)) return false;
  // Of a container that is not the standard's, only the plainest mistake can be told from a convention.
  if (storage.kind === "container" && storage.isGuessed)
    return how === "allowed" && by === 1 && names[0] === amount && guard !== undefined && isAuthored(guard);
  if (how === "certain") {
    const isSettled = !names.some((name) => mayChangeInLoop(syntax, name, definition.nameSpan, span));
    return (certain === visits && isSettled) || (!isMixed && startsEveryTurn(syntax, source, names));
  }
  if (names.some((name) => isAsserted(definition, name, span))) return false;
  if (how === "highest") return isTerminator === true && by === 1 && room !== undefined;
  if (how === "units") return true;
  const isCallsLimit = guard?.kind === "call";
  if (!guard || !isAuthored(guard) || (!isCallsLimit && names.some((name) => takesStrides(codeOf(definition), name))))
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

function namesIn(amount: Expression | undefined): Expression[] {
  const names: Expression[] = [];
  if (amount)
    walk(amount, (node) => {
      if (node.kind !== "name" && node.kind !== "member") return true;
      names.push(node);
      return false;
    });
  return names;
}

/** `&v[n]` is where a container ends, and reads nothing. */
function takesAddress({ span: { file, start } }: Expression): boolean {
  return /(^|[^&\w)\]\s])\s*&\s*\(?\s*$/.test(file.text.slice(Math.max(0, start - 12), start));
}

/** A number that grows by 2 never is the highest that `i < 16` allows. */
function takesStrides(text: string, name: Expression): boolean {
  const own = `(?<![\\w.>])${asPattern(spell(name))}`;
  const steps = new RegExp(`${own}\\s*(([-+]=)(?!\\s*1\\s*[;),])|\\*=|<<=|=\\s*${own}\\s*[-+*](?!\\s*1\\s*[;),]))`);
  const twice = new RegExp(`${own}\\+\\+[^{}]*${own}\\+\\+`);
  return steps.test(text) || twice.test(text.replace(/\bfor\s*\(/g, "{"));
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

/** Whether no other condition, which may imply a lower limit, lies between a guard and an access. */
function isUnconditionalAfter(syntax: FunctionSyntax, guard: Span, access: Span): boolean {
  return !nodesAround(syntax, access).some((node) => isBranching(node) && !contains(node.span, guard));
}

/** A loop that goes on for as long as its caller's text does, and stores through a counter that is compared with nothing. */
function uncounted({ ir, syntax }: Observation, { access, storage, unbounded }: Tally): PathOverrun | undefined {
  const [counter, other] = namesIn(access.amount);
  if (unbounded !== "counter" || storage?.kind !== "array" || !access.isWrite || access.call || !counter || other)
    return undefined;
  const { definition } = ir;
  const text = codeIn(definition, { start: definition.bodyStart, end: definition.span.end });
  const name = `(?<![\\w.>])${asPattern(spell(counter))}\\b`;
  if (
    new RegExp(`${name}[^;,?&|\\]=]*?(?<!-)([<>]|[=!]=)|(?<!-)([<>]|[=!]=)[^;,?&|[]*${name}|%=`).test(text) ||
    isTestCode(definition)
  )
    return undefined;
  const loop = nodesAround(syntax, access.source.span).findLast((node) => node.kind === "loop");
  const texts = ir.parameters.filter(({ type }) => type.pointers === 1 && /char/.test(type.builtin ?? ""));
  const takesLength = ir.parameters.some(({ type, name }) => type.pointers === 0 && /len|size|count|^n$/i.test(name));
  if (!loop || texts.length === 0 || takesLength || isAsserted(definition, counter, definition.span)) return undefined;
  const outside = text.replace(codeIn(definition, loop.condition?.span ?? loop.span), "");
  const condition = loop.condition && loop.condition.kind !== "number" ? textOf(loop.condition.span) : undefined;
  const followsText =
    condition === undefined
      ? /\b(strto\w+|strtok\w*|strsep|strchr)\s*\(/.test(codeIn(definition, loop.span))
      : /\*\s*\w|\w\[|strlen/.test(condition) && !/[<>](?!=?\s*(strlen|'))/.test(condition.replaceAll("->", "."));
  const readsParameter = texts.some((parameter) => new RegExp(`\\b${parameter.name}\\b`).test(text));
  if (!followsText || !readsParameter || /strn?len|sizeof/.test(outside.replace(/\bmemset\s*\([^;]*;/g, "")))
    return undefined;
  return {
    kind: "overrun",
    reason: "uncounted",
    access,
    storage,
    at: access.source,
    origin: loop.condition?.span ?? access.source.span,
    basis: "model",
  };
}

function suspectOf(observation: Observation, lead: Lead): PathOverrun[] {
  const { ir, syntax } = observation;
  const { definition } = ir;
  const { origin } = lead;
  const { kind, span, flaw } = origin;
  if (kind === "result" && !isUnfitResult(observation, origin)) return [];
  const isHarmful = ({ reliance: { subject, at, isTerminator } }: Arrival): boolean => {
    if (isAsserted(definition, subject, at.span) || takesAddress(at)) return false;
    if (kind === "result") return true;
    if (mayGiveUp(definition, syntax, lead, at.span) || mayChangeInLoop(syntax, subject, span, at.span)) return false;
    return kind === "test"
      ? (isTerminator === true && flaw === "high") || !endsSearch(syntax, span)
      : !mayHideStores(definition, span, at.span);
  };
  // That a string is ended only sometimes has nothing to do with how long it is.
  const isTerminated = flaw === "high" && lead.arrivals.every(({ reliance }) => reliance.isTerminator);
  const least = flaw === "unbounded" ? 0 : isTerminated || origin.call?.callee.model ? 1 / 4 : 1;
  const [first] = faultyArrivals(lead, isHarmful, least);
  if (!first) return [];
  const { subject, at } = first.reliance;
  return [
    {
      kind: "overrun",
      reason: "suspect",
      subject,
      from: origin,
      at,
      origin: span,
      basis: origin.call?.callee.bodies.length ? "body" : "model",
    },
  ];
}

function isUnfitResult({ ir: { definition }, syntax }: Observation, { call, span }: Origin): boolean {
  const model = call?.callee.model;
  if (!call || isTestCode(definition)) return false;
  if (!model) {
    const others = callsInFile(definition.file, call.callee.name).filter(
      (other) => !contains(span, other.span) && !contains(other.span, span),
    );
    return others.length >= MIN_TESTING_CALLERS && others.every(({ isTested }) => isTested);
  }
  if (model.returnsLength?.kind !== "wanted") return true;
  // A few numbers fit into any buffer that is meant for them. Text, and any amount in a loop, need not.
  const around = nodesAround(syntax, span);
  const isSummed = around.some((node) => node.kind === "assign" && node.operator === "+=");
  return isSummed && around.some(({ kind }) => kind === "loop" || kind === "range-for")
    ? true
    : printsText(call.args.map(({ source }) => source));
}

function printsText(args: Expression[]): boolean {
  const format = args.findIndex((argument) => withoutCasts(argument).kind === "string");
  const conversions = args[format]
    ? (textOf(args[format].span).match(/%[^a-zA-Z%"]*[hlzjt]*[a-zA-Z%]/g) ?? []).filter((one) => one !== "%%")
    : [];
  return conversions.some((conversion, at) => {
    const argument = args[format + 1 + at];
    const plain = argument && withoutCasts(argument);
    const isText =
      plain?.kind === "name" ||
      plain?.kind === "member" ||
      (plain?.kind === "call" && calleeName(plain.callee) === "c_str");
    return conversion === "%s" && isText;
  });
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
