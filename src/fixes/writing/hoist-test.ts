/** Moves a test that turns bad input away ahead of the declaration that already relies on that input. */
import { contains, type Span } from "../../base/core/source.js";
import type { Candidate } from "../candidate.js";
import type { Body } from "../reading/body.js";
import { findAll, isJump, isWritten, namesIn, statementsOf } from "../reading/tree.js";

/**
 * Only declarations without effects may lie between the two. Then the test sees the same values where it goes, and its arm
 * has nothing more to undo.
 */
export function hoistTest(body: Body, test: Span, use: Span): Candidate[] {
  const [first, late] = [body.placeOf(use), body.placeOf(test)];
  const statement = late?.statement;
  if (!first?.block || !late || statement?.kind !== "if" || first.block !== late.block || first.statement === statement)
    return [];
  const { condition, setup, then, otherwise } = statement;
  const isAlone =
    contains(condition.span, test) &&
    findAll(condition, "binary").every(({ node }) => !/^(&&|\|\|)$/.test(node.operator));
  if (!isAlone || otherwise || setup.length > 0 || !isWritten(statement) || !isJump(statementsOf(then).at(-1)))
    return [];
  const passed = body
    .placesIn(first.block)
    .filter(({ span }) => span.start >= first.span.start && span.start < late.span.start)
    .map((place) => place.statement);
  const declared = passed.flatMap((one) => (one.kind === "declaration" ? one.declarators : []));
  const isPlain = ({ name, type }: (typeof declared)[number]): boolean =>
    !body.ir.isCpp ||
    type.pointers > 0 ||
    type.reference !== "" ||
    type.builtin !== undefined ||
    /_t$/.test(type.name) ||
    name === "";
  const hasEffects =
    findAll([...passed, condition], "call", "assign", "update", "new", "statements", "lambda").length > 0;
  if (
    passed.some((one) => one.kind !== "declaration" || one.cleanup !== undefined) ||
    hasEffects ||
    !declared.every(isPlain)
  )
    return [];
  const text = body.file.text.slice(first.span.start, late.span.end);
  // A label's clean-up may read what is declared here, and so may a macro.
  const names = namesIn(statement);
  if (findAll(then, "goto").length > 0 || /^\s*#/m.test(text) || declared.some(({ name }) => names.includes(name)))
    return [];
  const rewrites = [
    { place: first, before: [body.copyOf(late)] },
    { place: late, instead: [] },
  ];
  return [{ title: "Make the test before the use.", rewrites }];
}
