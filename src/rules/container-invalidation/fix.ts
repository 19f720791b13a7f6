/** A loop that erases the element under its iterator goes on from the one that `erase` returns. */
import { textOf } from "../../base/core/source.js";
import type { Cause, FaultGroup } from "../../faults/fault.js";
import type { Candidate, Workbench } from "../../fixes/candidate.js";
import type { Body } from "../../fixes/reading/body.js";
import { indentAt } from "../../fixes/reading/style.js";
import { findAll, hasJump, isLoop, isWritten, statementsOf, usesOf } from "../../fixes/reading/tree.js";
import { insert, replace } from "../../fixes/writing/patch.js";
import { calleeName, spell } from "../../frontend/syntax/walk.js";

export function candidatesFor([{ cause }]: FaultGroup, { body }: Workbench): Candidate[] {
  return cause.kind === "stale-use" ? continueFromErase(body, cause) : [];
}

/** Only for `for (...; ++it) { ... if (...) { c.erase(it); ... } }`, where no other path needs the step. */
function continueFromErase(body: Body, { invalidation, use }: Cause<"stale-use">): Candidate[] {
  const { style, file } = body;
  const erase = body.placeOf(invalidation.span);
  const call = erase?.statement.kind === "expression" ? erase.statement.expression : undefined;
  const loop = erase?.ancestors.findLast(isLoop);
  const iterator = spell(use);
  if (!erase || call?.kind !== "call" || invalidation.by !== "erase" || call.args.map(spell).join() !== iterator)
    return [];
  if (loop?.kind !== "loop" || loop.step?.kind !== "update" || spell(loop.step) !== `++${iterator}`) return [];
  const test = statementsOf(loop.body).at(-1);
  if (test?.kind !== "if" || test.otherwise || test.then !== erase.block || ![loop, test, call].every(isWritten))
    return [];
  const rest = body.around(erase).later.map(({ statement }) => statement);
  const container = invalidation.subject && spell(invalidation.subject);
  // An end that was fetched ahead of the loop is invalidated too.
  const fetchesEnd = findAll(loop.condition ?? [], "call").some(({ node }) => /^c?end$/.test(calleeName(node.callee)));
  const isUndisturbed =
    container !== undefined && [iterator, container].every((name) => usesOf(rest, name).length === 0);
  // Before C++11, the `erase` of a map or a set returns nothing.
  if (!style.isModern || !fetchesEnd || !isUndisturbed || hasJump(rest) || findAll(loop.body, "continue").length > 0)
    return [];
  const indent = indentAt(file, test.span.start);
  const otherwise = style.layOut([style.block("else", [`${textOf(loop.step.span)};`], true)], indent);
  const rewrites = [
    replace({ ...loop.step.span, start: file.text.lastIndexOf(";", loop.step.span.start) + 1 }, ""),
    insert(file, call.span.start, `${iterator} = `),
    insert(file, test.span.end, style.cuddlesElse ? ` ${otherwise.trimStart()}` : `\n${otherwise}`),
  ];
  return [{ title: "Go on from the element after the erased one.", rewrites }];
}
