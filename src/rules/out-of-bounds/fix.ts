/** Mends the slips that have one reading: a guard that is off by one, a missing `+ 1`, the size of a pointer, a late test. */
import type { Overrun } from "../../analysis/facts.js";
import { contains, textOf } from "../../base/core/source.js";
import type { FaultGroup } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Candidate, Workbench } from "../../fixes/candidate.js";
import type { Body } from "../../fixes/reading/body.js";
import {
  findAll,
  hasJump,
  isAlwaysEvaluated,
  isJump,
  isWritten,
  namesIn,
  statementsOf,
  usesOf,
} from "../../fixes/reading/tree.js";
import { hoistTest } from "../../fixes/writing/hoist-test.js";
import { insert, replace } from "../../fixes/writing/patch.js";
import type { Binary, Expression, If, Loop, Statement } from "../../frontend/syntax/ast.js";
import { measuredBy } from "../../frontend/syntax/measured.js";
import { calleeName, spell } from "../../frontend/syntax/walk.js";

type Because<Reason> = Extract<Overrun, { reason: Reason }>;

const TIGHTER_ADMISSION: Record<string, string> = { "<=": "<", ">=": ">" };
const TIGHTER_REJECTION: Record<string, string> = { ">": ">=", "<": "<=" };

export function candidatesFor([{ cause }]: FaultGroup, { body }: Workbench): Candidate[] {
  if (cause.kind !== "overrun") return [];
  if (cause.reason === "late-guard") return hoistTest(body, cause.origin, cause.at.span);
  if (cause.reason === "misfit") return measureThePointee(cause);
  return cause.reason === "excess" && cause.excess.by === 1 ? [...tighten(body, cause), ...addOne(body, cause)] : [];
}

/** The value that the guard no longer lets through must be one that always led to the overrun. */
function tighten(body: Body, { excess: { how, guard, storage }, access, at }: Because<"excess">): Candidate[] {
  const place = body.placeOf(at.span);
  if (how !== "allowed" || guard?.kind !== "binary" || !isWritten(guard) || !place || access.call || !access.amount)
    return [];
  const index = spell(access.amount);
  const owner = findAll(body.root, "if", "loop").findLast(
    ({ node }) => node.condition && contains(node.condition.span, guard.span),
  )?.node;
  if (
    !owner?.condition ||
    ![guard.left, guard.right].map(spell).includes(index) ||
    !isAlwaysEvaluated(body.pathTo(at.span), place.statement)
  )
    return [];
  const inside = owner.kind === "loop" ? owner.body : owner.then;
  const isAdmission = contains(inside.span, at.span);
  const siblings = isAdmission ? statementsOf(inside) : body.around(place).earlier.map(({ statement }) => statement);
  const isDirect = isAdmission
    ? siblings.includes(place.statement)
    : siblings.includes(owner) && isJump(statementsOf(inside).at(-1));
  const between = siblings.filter(({ span }) => span.start > owner.span.start && span.end <= at.span.start);
  if (!isDirect || hasJump(between) || !partsOf(owner.condition, isAdmission ? "&&" : "||").includes(guard)) return [];
  if (storage.kind === "block" || mayNeedLastValue(body, owner, place.statement, access.source)) return [];
  // A loop from 1 to `n` more likely lacks a `- 1` in its subscript.
  if (owner.kind === "loop" && !startsAtZero(owner.initializer, index)) return [];
  const operator = (isAdmission ? TIGHTER_ADMISSION : TIGHTER_REJECTION)[guard.operator];
  return operator && !rejectsZero(owner.condition, index) ? withOperator(guard, operator) : [];
}

/** Whether anything but the overrun is done with the value that is kept out. Then the array may be what is too small. */
function mayNeedLastValue(body: Body, owner: If | Loop, statement: Statement, access: Expression): boolean {
  if (access.kind !== "index") return true;
  const index = spell(access.index);
  const others = findAll(body.root, "index").filter(
    ({ node }) => !contains(statement.span, node.span) && namesIn(node.index).includes(index),
  );
  const isShared = others.some(
    ({ node }) => spell(node.object) !== spell(access.object) && node.span.start > owner.span.start,
  );
  if (owner.kind !== "loop") return isShared;
  const isReadLater =
    owner.initializer?.kind !== "declaration" &&
    usesOf(body.root, index).some(({ node }) => node.span.start > owner.span.end);
  const effects = findAll(owner.body, "assign", "update", "call");
  return isShared || isReadLater || statementsOf(owner.body).length > 1 || effects.length > 1;
}

function partsOf(condition: Expression, connective: string): Expression[] {
  const isJoined = condition.kind === "binary" && condition.operator === connective;
  return isJoined ? [...partsOf(condition.left, connective), ...partsOf(condition.right, connective)] : [condition];
}

function startsAtZero(initializer: Statement | undefined, index: string): boolean {
  if (initializer?.kind === "expression") return spell(initializer.expression) === `${index} = 0`;
  const declarators = initializer?.kind === "declaration" ? initializer.declarators : [];
  return declarators.some(
    ({ name, initializer: value }) => name === index && value !== undefined && spell(value) === "0",
  );
}

/** `n < 1 || n > COUNT` is the test of a number that counts from 1. */
function rejectsZero(condition: Expression, index: string): boolean {
  const tests = ["< 1", "<= 0", "== 0", "> 0", ">= 1", "!= 0"].map((test) => `${index} ${test}`);
  return findAll(condition, "binary", "unary").some(({ node }) => [...tests, `!${index}`].includes(spell(node)));
}

function withOperator({ left, right, operator, span }: Binary, tighter: string): Candidate[] {
  const gap = span.file.text.slice(left.span.end, right.span.start);
  if (!/^[\s()]*[<>]=?[\s()]*$/.test(gap)) return [];
  const start = left.span.end + gap.indexOf(operator);
  const rewrites = [replace({ ...span, start, end: start + operator.length }, tighter)];
  return [{ title: `Compare with ${code(tighter)}.`, rewrites }];
}

/** A block for a string that has no room for its terminator. One byte more can harm nothing. */
function addOne(body: Body, { excess: { how, storage }, access }: Because<"excess">): Candidate[] {
  const isString =
    access.isTerminator === true ||
    (access.call?.kind === "call" && /^str(cpy|cat)$/.test(calleeName(access.call.callee)));
  const allocation = findAll(body.root, "call", "new").find(({ node }) => node.span === storage.span)?.node;
  const isPlain =
    allocation?.kind === "new"
      ? allocation.type.name === "char"
      : allocation && /^(malloc|alloca)$/.test(calleeName(allocation.callee));
  const [size, other] = allocation?.args ?? [];
  if (how !== "certain" || !isString || !isPlain || !size || other || !isWritten(size)) return [];
  const isSum = ["name", "call", "member"].includes(size.kind) || (size.kind === "binary" && size.operator === "+");
  // `length + 1` could wrap round where `length` is a caller's number. That of a string in memory cannot.
  const isOfString = access.call !== undefined || /\bstrlen\s*\(/.test(textOf(size.span));
  return isSum && isOfString
    ? [{ title: "Make room for the terminator.", rewrites: [insert(size.span.file, size.span.end, " + 1")] }]
    : [];
}

function measureThePointee({ misfit: { what, subject, size } }: Because<"misfit">): Candidate[] {
  const name = spell(subject);
  if (what !== "allocation" || !size || !isWritten(size) || measuredBy(spell(size))?.join("") !== name) return [];
  return [{ title: `Measure what ${code(name)} points to.`, rewrites: [replace(size.span, `sizeof(*${name})`)] }];
}
